"""The arguments of the commands that run many fits: grids, workers and checkpoints."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from .process import prepare_worker
from .values import parse_axis


def add_grid(parser: argparse.ArgumentParser, default_select: str) -> None:
    add = parser.add_argument_group("searching").add_argument
    add(
        "--grid",
        metavar="NAME=VALUES",
        type=parse_axis,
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
    import joblib

    with ExitStack() as stack:
        if arguments.dask:
            try:
                from distributed import Client
            except ImportError:
                raise ValueError("--dask needs Dask: pip install 'dask[distributed]'") from None
            stack.enter_context(Client(arguments.dask))
            stack.enter_context(joblib.parallel_config(backend="dask"))
        else:
            stack.enter_context(joblib.parallel_config("loky", initializer=prepare_worker))
        yield {
            "n_jobs": None if arguments.dask else arguments.jobs,
            "checkpoint": arguments.checkpoint,
            "verbose": sys.stderr.isatty(),
        }
