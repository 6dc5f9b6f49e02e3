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
        if fault := solvers.diagnose(name):
            line, status = [name, "failed", fault], 1
        else:
            about = type(solvers.get(name)).__doc__ or ""
            line = [name, "ok", about.strip().partition("\n")[0]]
        lines.append([printable(cell) for cell in line])
    print(tabulate(lines, ["Solver", "Status", "About"], disable_numparse=True))
    return status
