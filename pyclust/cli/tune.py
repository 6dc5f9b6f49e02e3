"""`pyclust tune`: pick a method's arguments, and its number of clusters if asked."""

import argparse
import re
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from . import data, method, options, outputs, searching
from .values import parse_values

if TYPE_CHECKING:
    import pandas as pd

    from .exhibits import Exhibit

_MOST_SHOWN = 12


def add_parser(commands: Any) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "tune",
        help="pick a method's arguments, with or without true classes",
        description="Fit a method at each point of a grid, and keep the best.",
        epilog="Example: pyclust tune data.csv --method lstwsvc -k 2..6 -o out.csv",
    )
    parser.add_argument(
        "-m", "--method", metavar="NAME", default="lstwsvc", help="as for fit (default: lstwsvc)"
    )
    parser.add_argument(
        "-k",
        "--n-clusters",
        metavar="K",
        type=_counts,
        help="one number of clusters, or those to try, such as 2..6 or auto, which is 2..10 "
        "(default: one for each class, or else auto)",
    )
    method.add_arguments(parser)
    searching.add_grid(parser, default_select="label-free")
    searching.add_workers(parser)
    outputs.add_tables(outputs.add_arguments(parser), "--table")
    data.add_arguments(parser)
    return parser


def run(arguments: argparse.Namespace) -> int:
    from ..workbench import tune
    from ..workbench.arguments import count_argument, describe
    from .exhibits import write_study
    from .report import picked_by

    estimator, settings = method.build_estimator(arguments, k=None)
    more_files = [("--table", path) for path in arguments.table]
    outputs.check(arguments, estimator, [*more_files, ("--checkpoint", arguments.checkpoint)])
    table, grid = data.load(arguments), searching.grid_of(arguments)
    counts, name = arguments.n_clusters, count_argument(estimator)
    is_open = name and name not in settings | dict(arguments.grid)
    if counts is None and is_open:
        counts = "auto" if table.y is None else [options.count_classes(table.y)]
    if is_open and counts != "auto" and len(counts) == 1:
        estimator.set_params(**{str(name): counts[0]})
        counts = None
    with searching.workers(arguments) as workers:
        best = tune(
            estimator,
            table,
            grid,
            n_clusters=counts,
            select=arguments.select,
            random_state=arguments.seed,
            **workers,
        )
    fits = best.tuning_
    chosen = fits.loc[fits["best"], fits.attrs["arguments"]].to_dict("records")[0]
    facts = [
        ("Grid", f"{len(fits):,} points; {picked_by([fits.attrs['rule']])}"),
        ("Chosen", describe(chosen)),
    ]
    with ExitStack() as drafts:
        write_study(drafts, arguments.table, fits, [_exhibit(fits)])
        labels = best.labels_ if hasattr(best, "labels_") else best.predict(table.X)
        outputs.deliver(arguments, table, best, labels, facts, also_written=arguments.table)
    print(f"\n{_exhibit(fits, _MOST_SHOWN)}", file=sys.stderr if arguments.output == "-" else None)
    return 0


def _exhibit(fits: "pd.DataFrame", most: int | None = None) -> "Exhibit":
    """All points in order, or the chosen one and the next `most` by the rule's measure."""
    from .exhibits import Column, Exhibit, figure
    from .report import SCORE_COLUMNS, TIME

    measures = SCORE_COLUMNS | {
        "likelihood": figure("Likelihood", "z.3f"),
        "cut": figure("Cut", "z.4f"),
        "variance_ratio": figure("Variance ratio", ",.1f"),
        "n_found": figure("Clusters", ","),
        "seconds": TIME,
    }
    columns = {"best": Column("Best", lambda is_best: "*" * is_best)}
    columns |= {name: Column(name, _written) for name in fits.attrs["arguments"]}
    columns |= {name: column for name, column in measures.items() if name in fits}
    if most is None or len(fits) <= most:
        return Exhibit.of("", fits, columns)
    measure = fits.attrs["rule"].replace("-", "_")
    leading = fits.sort_values(
        ["best", measure], ascending=[False, measure == "cut"], kind="stable"
    )
    return Exhibit.of(f"The {most} leading points; --table writes all", leading[:most], columns)


def _written(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _counts(text: str) -> Any:
    return "auto" if text.lower() == "auto" else parse_values(re.sub(r"(?<=\d)-", "..", text))
