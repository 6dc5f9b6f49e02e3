"""`pyclust solvers`: the installed back ends, each tried on a small problem."""

import argparse
from typing import Any

from .terminal import printable


def add_parser(commands: Any) -> argparse.ArgumentParser:
    return commands.add_parser(
        "solvers",
        help="list the solver back ends",
        description="List the installed back ends, and try each on a small quadratic program.",
    )


def run(arguments: argparse.Namespace) -> int:
    from tabulate import tabulate

    from .. import solvers

    lines, status = [], 0
    for name in solvers.available():
        try:
            backend = solvers.get(name)
            backend.prepare(solvers.LowRank([[1, 0], [1, 1]])).solve([-1, -2], lower=0, upper=1)
            line = [name, "ok", (type(backend).__doc__ or "").strip().partition("\n")[0]]
        except Exception as error:
            line, status = [name, "failed", str(error)], 1
        lines.append([printable(cell) for cell in line])
    print(tabulate(lines, ["Solver", "Status", "About"], disable_numparse=True))
    return status
