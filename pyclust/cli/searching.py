"""The arguments of the commands that run many fits: grids, workers and checkpoints."""

import argparse
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from .options import parse_value

_MOST_IN_RANGE = 10_000
_RANGE = re.compile(r"(?:(\d+)\^)?(-?\d+)(?:\.\.(?:(\d+)\^)?(-?\d+))?")
_OUTER_COMMA = re.compile(r",(?![^(\[]*[)\]])(?![^()]*\))")


def add_grid(parser: argparse.ArgumentParser, default_select: str) -> None:
    add = parser.add_argument_group("searching").add_argument
    add(
        "--grid",
        metavar="NAME=VALUES",
        type=_axis,
        action="append",
        default=[],
        help="values to try, such as c=0.1,1 or v=2^-5..2^5 or n_neighbors=1..5, or the word auto "
        "for the method's usual grid; may be repeated",
    )
    add(
        "--select",
        metavar="RULE",
        type=str.lower,
        help="what picks the best point: ari, rand or nmi, by the true classes; or label-free, "
        f"likelihood, cut or variance-ratio (default: {default_select})",
    )


def grid_of(arguments: argparse.Namespace) -> Any:
    """None, "auto", or a dict of each name's values."""
    grid = dict(arguments.grid)
    if len(grid) < len(arguments.grid):
        raise ValueError(
            "--grid names an argument twice. Give all its values at once, with commas."
        )
    if "auto" in grid and len(grid) > 1:
        raise ValueError("--grid auto cannot be mixed with values. Use --set to fix an argument.")
    if both := [name for name, _ in arguments.set if name in grid]:
        raise ValueError(f"{both[0]} is in both --set and --grid. Give it in one place.")
    return "auto" if "auto" in grid else grid or None


def add_workers(parser: argparse.ArgumentParser, default_jobs: int | None = None) -> None:
    group = parser.add_argument_group("running")
    where = group.add_mutually_exclusive_group()
    where.add_argument(
        "-j",
        "--jobs",
        metavar="N",
        type=int,
        default=default_jobs,
        help=f"worker processes, -1 for all cores (default: {default_jobs or 1})",
    )
    where.add_argument("--dask", metavar="ADDRESS", help="run on this Dask scheduler's workers")
    group.add_argument(
        "--checkpoint", metavar="FILE", help="keep finished fits here, and resume from them"
    )


@contextmanager
def workers(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """Gives the keywords that make `compare`, `tune` and `reproduce` run as the user asks."""
    with ExitStack() as stack:
        if arguments.dask:
            import joblib

            try:
                from distributed import Client
            except ImportError:
                raise ValueError("--dask needs Dask: pip install 'dask[distributed]'") from None
            stack.enter_context(Client(arguments.dask))
            stack.enter_context(joblib.parallel_config(backend="dask"))
        yield {
            "n_jobs": None if arguments.dask else arguments.jobs,
            "checkpoint": arguments.checkpoint,
            "verbose": sys.stderr.isatty(),
        }


def values(text: str) -> list[Any]:
    """Values separated by commas, each of which may be a range or a power.

    >>> values("2..4, 2^-1..2^1, 10^-2, rbf, RBF(1, columns=[0, 1])")
    [2, 3, 4, 0.5, 1, 2, 0.01, 'rbf', RBF(sigma=1.0, columns=[0, 1])]
    """
    words = [word.strip() for word in _OUTER_COMMA.split(text)]
    if not all(words):
        raise argparse.ArgumentTypeError(f"a value is missing in {text!r}")
    return [value for word in words for value in _expanded(word)]


def _expanded(word: str) -> list[Any]:
    match = _RANGE.fullmatch(word)
    if match is None and ".." not in word:
        return [parse_value(word)]
    if match is not None:
        base, first, last_base, last = match.groups()
        steps = range(int(first), int(last or first) + 1)
        is_sane = not steps[_MOST_IN_RANGE:] and (last is None or last_base == base)
        if steps and is_sane and base is None:
            return list(steps)
        if steps and is_sane and 1 < int(base) <= 100 and max(-steps[0], steps[-1]) <= 100:
            return [int(base) ** exponent for exponent in steps]
    raise argparse.ArgumentTypeError(
        f"{word!r} is no rising range of at most {_MOST_IN_RANGE:,} values, such as 1..5 or "
        "2^-5..2^5"
    )


def _axis(text: str) -> tuple[str, list[Any]]:
    name, _, listed = (part.strip() for part in text.partition("="))
    if text.lower() == "auto":
        return "auto", []
    if not name or not listed:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUES, such as c=0.1,1, not {text!r}")
    return name, values(listed)
