"""`pyclust compare`: methods and back ends side by side."""

import argparse
import ast
import sys
from typing import Any

from . import data
from .terminal import complain


def add_parser(commands: Any) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "compare",
        help="run methods and back ends side by side",
        description="Fit several methods from one start, and print their scores and costs.",
        epilog="Example: pyclust compare data.csv --label species --methods twsvc,lstwsvc",
    )
    add = parser.add_argument
    add("-k", "--n-clusters", metavar="K", type=int, help="clusters (default: one for each class)")
    names = {"metavar": "NAMES", "nargs": "+", "action": "extend"}
    add("--methods", **names, help="with commas or spaces (default: kpc,twsvc,lstwsvc,ilstwsvc)")
    add("--solvers", **names, help="back ends for all methods (default: twsvc runs on each)")
    add("--init", metavar="START", default="auto", help="auto, k-means, planes, nng or random")
    add("--kernel", metavar="NAME", help="rbf, laplacian, polynomial or sigmoid (default: none)")
    add(
        "--set",
        metavar="NAME=VALUE",
        type=_setting,
        action="append",
        default=[],
        help="an argument for each method that takes it, such as c=0.5; may be repeated",
    )
    add("--seed", metavar="N", type=int, default=0, help="the random seed (default: 0)")
    data.add_arguments(parser)
    return parser


def run(arguments: argparse.Namespace) -> int:
    from ..workbench import compare
    from .report import grouped_messages, report

    dataset = data.load(arguments)
    if dataset.y is None and arguments.n_clusters is None:
        raise ValueError("Give the number of clusters with -k, or the true classes with --label.")
    table = compare(
        dataset,
        n_clusters=arguments.n_clusters,
        methods=_names(arguments.methods),
        solvers=_names(arguments.solvers),
        init=arguments.init.lower().replace("kmeans", "k-means"),
        kernel=arguments.kernel and arguments.kernel.lower(),
        params=dict(arguments.set),
        random_state=arguments.seed,
        verbose=sys.stderr.isatty(),
    )
    print(report(dataset, table, arguments.seed), flush=True)
    failures = grouped_messages(table, "error")
    for message in failures:
        complain(message)
    return 1 if failures else 0


def _names(words: list[str] | None) -> list[str] | None:
    return None if words is None else " ".join(words).replace(",", " ").split()


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not name or not value:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, such as c=0.5, not {text!r}")
    try:
        is_keyword = value.lower() in ("true", "false", "none")
        return name, ast.literal_eval(value.capitalize() if is_keyword else value)
    except (ValueError, SyntaxError):
        return name, value
