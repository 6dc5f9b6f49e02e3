"""Runs the suites, and with --write replaces their rows in docs/performance.md."""

import argparse
import importlib
import pkgutil
import re
import sys
import time
import traceback
import warnings

from sklearn.exceptions import ConvergenceWarning

from . import suites
from .case import measure, verify
from .table import HEADER, PAGE, make_row, write_rows


def run_suite(suite: str, arguments: argparse.Namespace) -> None:
    started, rows = time.perf_counter(), []
    for case in importlib.import_module(f"{suites.__name__}.{suite}").cases():
        if not re.search(arguments.k, name := f"{case.feature} {case.input}"):
            continue
        if arguments.check:
            times = ", ".join(f"{peer} {at:.2g} s" for peer, at in verify(case)[1].items())
            print(f"{suite}: {name} agrees with {times}", flush=True)
        else:
            rows.append(make_row(suite, measure(case)))
            print(rows[-1], flush=True)
    if arguments.write:
        write_rows(suite, rows)
    print(f"{suite} took {time.perf_counter() - started:.0f} s", file=sys.stderr)


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(names)} (default: all)")
    parser.add_argument("-k", default="", help="only the cases whose feature and input match this")
    parser.add_argument("--check", action="store_true", help="only compare the results")
    parser.add_argument("--write", action="store_true", help=f"update {PAGE.name}")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(names):
        parser.error(f"there is no suite {', '.join(sorted(unknown))}")
    if arguments.write and (arguments.k or arguments.check):
        parser.error("--write replaces all rows of a suite, so it takes neither -k nor --check")

    warnings.simplefilter("ignore", ConvergenceWarning)  # Many cases fix the iteration count.
    if not arguments.check:
        print(HEADER)
    failed = []
    for suite in arguments.suites or names:
        try:
            run_suite(suite, arguments)
        except Exception:  # One failure should not cost the minutes that the other suites take.
            traceback.print_exc()
            failed.append(suite)
    if failed:
        sys.exit(f"Failed, and left as they were in the table: {', '.join(failed)}")


main()
