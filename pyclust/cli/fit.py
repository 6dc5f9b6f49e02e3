"""`pyclust fit`: cluster the rows of a file."""

import argparse
import sys
import time
from typing import Any

from . import data, method, options, outputs


def add_parser(commands: Any) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "fit",
        help="cluster the rows of a file",
        description="Cluster the rows of a file, and write them again with a cluster column.",
        epilog="Example: pyclust fit data.csv --method lstwsvc -k 3 -o out.csv",
    )
    parser.add_argument(
        "-m",
        "--method",
        metavar="NAME",
        default="kmeans",
        help="one of ours, such as lstwsvc, twsvc, fuzzy-cmeans or pccsgmm; one of "
        "scikit-learn's, such as dbscan; or your own module:Class (default: kmeans)",
    )
    options.add_n_clusters(parser)
    method.add_arguments(parser)
    outputs.add_arguments(parser)
    data.add_arguments(parser)
    return parser


def run(arguments: argparse.Namespace) -> int:
    from ..workbench.arguments import count_argument, is_ours

    estimator, settings = method.build_estimator(arguments, arguments.n_clusters)
    left_open = estimator.get_params().keys() - settings
    if "verbose" in left_open and is_ours(estimator) and sys.stderr.isatty():
        estimator.set_params(verbose=1)
    outputs.check(arguments, estimator)
    table = data.load(arguments)
    if (count := count_argument(estimator)) and count in left_open:
        if table.y is None:
            raise ValueError(f"{options.NO_COUNT} `pyclust tune` can choose the number.")
        estimator.set_params(**{count: options.count_classes(table.y)})
    started = time.perf_counter()
    labels = estimator.fit_predict(table.X)
    seconds = time.perf_counter() - started
    outputs.deliver(arguments, table, estimator, labels, [("Time", f"{seconds:,.3f} s to fit")])
    return 0
