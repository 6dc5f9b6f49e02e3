"""Arguments that several commands share."""

import argparse
from typing import Any

from .values import parse_setting

KERNELS = "rbf, laplacian, polynomial, sigmoid, such as 'RBF(0.5)', or your own module:Class"
NO_COUNT = "Give the number of clusters with -k, or the true classes with --label."


def add_n_clusters(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-k", "--n-clusters", metavar="K", type=int, help="clusters (default: one for each class)"
    )


def add_settings(parser: argparse.ArgumentParser) -> None:
    """`--set`, which gives a list of (name, value)."""
    parser.add_argument(
        "--set",
        metavar="NAME=VALUE",
        type=parse_setting,
        action="append",
        default=[],
        help="an argument of the method, such as c=0.5 or kernel=rbf; may be repeated",
    )


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", metavar="N", type=int, default=0, help="the random seed (default: 0)"
    )


def count_classes(y: Any) -> int:
    """The number of clusters where -k is left out."""
    from ..workbench import scores

    return scores.count_classes(y.factorize()[0])
