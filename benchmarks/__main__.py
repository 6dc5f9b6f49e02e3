"""Runs the suites, and with --write replaces their tables in docs/performance.md."""

import argparse
import importlib
import pkgutil
import re
import warnings
from pathlib import Path

from sklearn.exceptions import ConvergenceWarning

from . import suites
from .case import Measurement, measure

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
HEADER = [
    "| Feature | Input | Ours | Fastest peer | Its time | Ratio | Target | Our memory |",
    "|---|---|--:|---|--:|--:|--:|--:|",
]


def duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 0.9995 else ("ms", 1e-3)
    return f"{seconds / size:.3g} {unit}"


def table_row(result: Measurement) -> str:
    ratio, target = result.peer_seconds / result.seconds, result.case.target
    cells = [
        result.case.feature,
        result.case.input,
        duration(result.seconds),
        result.peer,
        duration(result.peer_seconds),
        f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×",
        "" if target is None else f"{target:g}×" + " (missed)" * (ratio < target),
        f"{result.peak_bytes / 1e6:,.1f} MB",
    ]
    return f"| {' | '.join(cells)} |"


def write_table(suite: str, lines: list[str]) -> None:
    begin, end = f"<!-- {suite} -->", f"<!-- /{suite} -->"
    table = "\n".join([begin, *lines, end])
    page, found = re.subn(f"{begin}.*{end}", lambda _: table, PAGE.read_text("utf-8"), flags=re.S)
    PAGE.write_text(page if found else f"{page}\n## {suite.title()}\n\n{table}\n", "utf-8")


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(names)} (default: all)")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("-k", default="", help="only the cases whose feature and input match this")
    mode.add_argument("--write", action="store_true", help=f"update {PAGE.name}")
    arguments = parser.parse_args()

    warnings.simplefilter("ignore", ConvergenceWarning)  # Many cases fix the iteration count.
    for suite in arguments.suites or names:
        lines = list(HEADER)
        print(f"\n{suite}", *lines, sep="\n")
        for case in importlib.import_module(f"{suites.__name__}.{suite}").cases():
            if re.search(arguments.k, f"{case.feature} {case.input}"):
                lines.append(table_row(measure(case)))
                print(lines[-1], flush=True)
        if arguments.write:
            write_table(suite, lines)


main()
