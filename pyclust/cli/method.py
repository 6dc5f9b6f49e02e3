"""The one method that `fit` and `tune` run, with its arguments."""

import argparse
from typing import Any

from . import options
from .values import parse_part

_SHORTCUTS = {
    "kernel": options.KERNELS,
    "solver": "a back end that `pyclust solvers` lists, or your own module:Class",
    "init": "the start, such as k-means, planes, nng or random",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, meaning in _SHORTCUTS.items():
        parser.add_argument(f"--{name}", metavar="NAME", type=parse_part, help=meaning)
    options.add_settings(parser)
    options.add_seed(parser)


def build_estimator(arguments: argparse.Namespace, k: int | None) -> tuple[Any, dict[str, Any]]:
    """The method with its arguments, and those of them that the user gave."""
    from ..workbench.arguments import count_argument
    from ..workbench.methods import find_method, with_defaults

    kind, given = find_method(arguments.method), vars(arguments)
    estimator = with_defaults(kind)
    taken = estimator.get_params()
    settings = {name: given[name] for name in _SHORTCUTS if given[name] is not None}
    if k is not None:
        if (count := count_argument(estimator)) is None:
            raise ValueError(
                f"{kind.__name__} has no argument n_clusters. Leave out -k; --set takes "
                f"{', '.join(taken)}."
            )
        settings[count] = k
    for name, value in arguments.set:
        if name in settings and settings[name] != value:
            raise ValueError(f"{name} is given twice, as {settings[name]} and as {value}.")
        settings[name] = value
    if unknown := [name for name in settings if name not in taken]:
        raise ValueError(
            f"{kind.__name__} has no argument {unknown[0]!r}. It takes {', '.join(taken)}."
        )

    if settings.get("distance_threshold") is not None:  # scikit-learn's alternative to a count
        settings.setdefault("n_clusters", None)

    usual = {"random_state": arguments.seed} if "random_state" in taken else {}
    return estimator.set_params(**usual | settings), settings
