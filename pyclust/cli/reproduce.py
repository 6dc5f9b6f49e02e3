"""`pyclust reproduce`: run a paper's study, and check its claims."""

import argparse
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from . import outputs, searching
from .facts import paragraphs
from .paths import check_files
from .values import parse_names

if TYPE_CHECKING:
    import pandas as pd

    from .exhibits import Exhibit


def add_parser(commands: Any) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "reproduce",
        help="run a paper's study, and check its claims",
        description="Run the study of one family's paper by its own protocol, beside baselines.",
        epilog="Example: pyclust reproduce planes --data my-sets -o planes.tex",
    )
    add = parser.add_argument
    add("paper", choices=["planes", "fuzzy", "projected", "kmeans"], type=str.lower)
    add(
        "--data",
        metavar="FOLDER",
        help="holds a table for each set, such as glass.csv, with the classes last; sets that are "
        "not there come with scikit-learn or from OpenML",
    )
    add(
        "--sets", metavar="NAMES", nargs="+", action="extend", help="only these of the paper's sets"
    )
    add("--offline", action="store_true", help="do not ask OpenML")
    add(
        "--kernel",
        nargs="?",
        const="coarse",
        choices=["coarse", "full"],
        help="for planes, the kernel study in place of the linear one: on a coarse grid of c and "
        "v, or on the paper's full one, which has 13 times the fits",
    )
    outputs.add_tables(parser, "-o", "--output")
    searching.add_workers(parser, default_jobs=-1)
    return parser


def run(arguments: argparse.Namespace) -> int:
    from ..workbench import reproduce
    from ..workbench.papers.sources import files_in
    from .exhibits import Column, Exhibit, write_study

    files = [("--output", path) for path in arguments.output]
    sets = [("a data set", str(path)) for path in files_in(arguments.data).values()]
    check_files([*files, ("--checkpoint", arguments.checkpoint)], sets)
    with searching.workers(arguments) as workers:
        result = reproduce(
            arguments.paper,
            arguments.data,
            sets=parse_names(arguments.sets),
            kernel=arguments.kernel,
            download=not arguments.offline,
            **workers,
        )
    exhibits = [_exhibit(caption, table) for caption, table in result.tables.items()]
    origins = ", ".join(f"{name} ({origin})" for name, origin in result.origins.items())
    facts = [("Protocol", result.protocol), ("Data", origins or "generated")]
    notes = [
        fact
        for claim, verdict, evidence in result.claims.itertuples(index=False)
        for fact in [("Claim", claim), ("", f"{verdict}: {evidence}.")]
    ]
    notes += [("Missing", how) for how in result.missing.values()]
    print(paragraphs(facts), *exhibits, paragraphs(notes), sep="\n\n", flush=True)

    columns = {name: Column(name.capitalize()) for name in result.claims}
    exhibits.append(Exhibit.of("The paper's claims", result.claims, columns))
    with ExitStack() as drafts:
        write_study(drafts, arguments.output, result.runs, exhibits)
    if arguments.output:
        print(paragraphs([("Wrote", ", ".join(arguments.output))]))
    return 0


def _exhibit(caption: str, table: "pd.DataFrame") -> "Exhibit":
    from .exhibits import Column, Exhibit, figure

    numbers = table.select_dtypes("number")
    # The study has rounded its figures to one decimal or to three.
    decimals = 1 if numbers.equals(numbers.round(1)) else 3
    columns = {table.index.name: Column(str(table.index.name).capitalize())} | {
        name: figure(name, f"z,.{decimals}f") if name in numbers else Column(name) for name in table
    }
    return Exhibit.of(caption, table.reset_index(), columns)
