"""`pyclust fit`: cluster the rows of a file."""

import argparse
import sys
import time
from typing import TYPE_CHECKING, Any

from . import data, options, outputs
from .terminal import plain_warnings

if TYPE_CHECKING:
    from ..datasets import Table

_SHORTCUTS = {
    "kernel": "rbf, laplacian, polynomial, sigmoid, or such as 'RBF(0.5)'",
    "solver": "a back end that `pyclust solvers` lists",
    "init": "the start, such as k-means, planes, nng or random",
}
_COUNTS = ("n_clusters", "n_components")  # The second is what mixtures call it.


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
    add_shortcuts(parser)
    options.add_settings(parser)
    options.add_seed(parser)
    outputs.add_arguments(parser)
    data.add_arguments(parser)
    return parser


def add_shortcuts(parser: argparse.ArgumentParser) -> None:
    for name, meaning in _SHORTCUTS.items():
        parser.add_argument(f"--{name}", metavar="NAME", type=options.parse_value, help=meaning)


def run(arguments: argparse.Namespace) -> int:
    with plain_warnings():
        estimator, settings = build_estimator(arguments, arguments.n_clusters)
        is_ours = type(estimator).__module__.startswith("pyclust.")
        if (
            is_ours
            and sys.stderr.isatty()
            and "verbose" in estimator.get_params().keys() - settings
        ):
            estimator.set_params(verbose=1)
        outputs.check(arguments, estimator)
        table = data.load(arguments)
        _count_clusters(estimator, settings, table)
        started = time.perf_counter()
        labels = estimator.fit_predict(table.X)
        seconds = time.perf_counter() - started
        outputs.deliver(arguments, table, estimator, labels, [("Time", f"{seconds:,.3f} s to fit")])
    return 0


def build_estimator(arguments: argparse.Namespace, k: int | None) -> tuple[Any, dict[str, Any]]:
    """The method with its arguments, and those of them that the user gave."""
    from ..workbench.methods import find_method, with_defaults

    kind, given = find_method(arguments.method), vars(arguments)
    estimator = with_defaults(kind)
    taken = estimator.get_params()
    settings = {
        name: options.usual_spelling(given[name]) for name in _SHORTCUTS if given[name] is not None
    }
    if k is not None:
        if (count := _name_of_count(estimator)) is None:
            raise ValueError(
                f"{kind.__name__} has no argument n_clusters. Leave out -k; --set takes "
                f"{', '.join(taken)}."
            )
        settings[count] = k
    for name, value in arguments.set:
        if name in settings and settings[name] != value:
            raise ValueError(f"{name} is given twice, as {settings[name]} and as {value}.")
        settings[name] = value
    for name in settings.keys() - taken.keys():
        raise ValueError(f"{kind.__name__} has no argument {name!r}. It takes {', '.join(taken)}.")

    if settings.get("distance_threshold") is not None:  # scikit-learn's alternative to a count
        settings.setdefault("n_clusters", None)

    usual = {"random_state": arguments.seed} if "random_state" in taken else {}
    return estimator.set_params(**usual | settings), settings


def _name_of_count(estimator: Any) -> str | None:
    return next((name for name in _COUNTS if name in estimator.get_params()), None)


def _count_clusters(estimator: Any, settings: dict[str, Any], table: "Table") -> None:
    if (count := _name_of_count(estimator)) is None or count in settings:
        return
    if table.y is None:
        raise ValueError(
            "Give the number of clusters with -k, or the true classes with --label. "
            "`pyclust tune` can choose the number."
        )
    estimator.set_params(**{count: options.count_classes(table.y)})
