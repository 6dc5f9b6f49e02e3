"""`pyclust compare`: methods and back ends side by side."""

import argparse
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import data, options, outputs, searching
from .facts import paragraphs
from .paths import check_files
from .terminal import complain
from .values import parse_names, parse_own, parse_part, parse_values

if TYPE_CHECKING:
    import pandas as pd


def add_parser(commands: Any) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "compare",
        help="run methods and back ends side by side",
        description="Fit several methods from one start, and print their scores and costs.",
        epilog="Example: pyclust compare data.csv --label species --methods twsvc,lstwsvc,dbscan "
        "--seeds 5 -o table.tex",
    )
    add = parser.add_argument
    options.add_n_clusters(parser)
    names = {"metavar": "NAMES", "nargs": "+", "action": "extend"}
    add(
        "-m",
        "--methods",
        **names,
        help="ours, scikit-learn's or module:Class, with commas or spaces (default: "
        "kpc,twsvc,lstwsvc,ilstwsvc)",
    )
    add(
        "--solvers",
        **names,
        type=_solvers,
        help="back ends for all methods, by name or as module:Class (default: twsvc runs on each)",
    )
    starts = "auto, k-means, planes, nng or random"
    add("--init", metavar="START", type=parse_part, default="auto", help=starts)
    add("--own-starts", action="store_true", help="let each plane method make its own start")
    add("--kernel", metavar="NAME", type=parse_part, help=f"{options.KERNELS} (default: none)")
    options.add_settings(parser)
    options.add_seed(parser)

    add = parser.add_argument_group("repeating").add_argument
    add("--seeds", metavar="N", type=int, help="run this many seeds, from --seed on")
    add("--cv", metavar="FOLDS", type=int, help="score held-out rows")
    add(
        "--noise",
        metavar="LEVELS",
        type=parse_values,
        default=[0.0],
        help="add Gaussian noise, in each column's deviations, such as 0,0.1,0.3",
    )
    add("--score", type=str.lower, help="what to summarise: ari (default), rand, nmi or seconds")
    searching.add_grid(parser, default_select="ari, if there are classes")
    searching.add_workers(parser)

    group = parser.add_argument_group("writing")
    outputs.add_tables(group, "-o", "--output")
    group.add_argument("--plot", metavar="FILE", help="a chart of the scores: .png, .pdf or .svg")
    data.add_arguments(parser, nargs="+")
    return parser


def run(arguments: argparse.Namespace) -> int:
    from ..storage.atomic import replacing
    from ..workbench import compare
    from ..workbench.summary import check_score
    from .exhibits import write_study
    from .report import Report, grouped_messages

    files = [("--output", path) for path in arguments.output]
    files += [("--plot", arguments.plot), ("--checkpoint", arguments.checkpoint)]
    check_files(files, [("the data", name) for name in arguments.data])
    datasets = _load(arguments)
    check_score(arguments.score, any(each.y is not None for each in datasets.values()))
    with searching.workers(arguments) as workers:
        table = compare(
            datasets,
            n_clusters=arguments.n_clusters,
            methods=parse_names(arguments.methods),
            solvers=arguments.solvers and [*chain(*arguments.solvers)],
            init=arguments.init,
            share_start=not arguments.own_starts,
            kernel=arguments.kernel,
            params=dict(arguments.set),
            grid=_by_method(searching.grid_of(arguments)),
            select=arguments.select,
            seeds=arguments.seeds,
            cv=arguments.cv,
            noise=arguments.noise,
            random_state=arguments.seed,
            **workers,
        )
    report = Report(table, arguments.score)
    is_parallel = bool(arguments.dask) or arguments.jobs not in (None, 1)
    print(report.text(datasets, is_parallel), flush=True)
    with ExitStack() as drafts:
        write_study(drafts, arguments.output, table, report.exhibits)
        if arguments.plot:
            _draw(drafts.enter_context(replacing(arguments.plot)), arguments.plot, report.summary)
    if written := [*arguments.output, *filter(None, [arguments.plot])]:
        print(paragraphs([("Wrote", ", ".join(written))]), flush=True)
    for message in grouped_messages(table, "error"):
        complain(message)
    return int(_has_failed(table, named_solvers=bool(arguments.solvers)))


def _load(arguments: argparse.Namespace) -> dict[str, Any]:
    """The sets by their files' stems or, if two of those are alike, by their paths."""
    sources = list(dict.fromkeys(arguments.data))
    stems = [Path(source).stem for source in sources]
    names = stems if len(set(stems)) == len(stems) else sources
    datasets = {name: data.load(arguments, each) for name, each in zip(names, sources, strict=True)}
    if arguments.n_clusters is None and any(each.y is None for each in datasets.values()):
        raise ValueError(options.NO_COUNT)
    return datasets


def _solvers(word: str) -> list[Any]:
    return [parse_own(name) for name in parse_names([word]) or ()]


def _by_method(grid: Any) -> Any:
    """Nests the values of a name such as lstwsvc.c under its method."""
    if not isinstance(grid, dict):
        return grid
    nested: dict[str, Any] = {}
    for name, values in grid.items():
        method, _, argument = name.rpartition(".")
        (nested.setdefault(method, {}) if method else nested)[argument] = values
    return nested


def _draw(file: Any, path: str, summary: Any) -> None:
    from .. import plot
    from ..plot.canvas import new_figure, write_figure

    if summary is None:
        raise ValueError("Every fit failed, so there is nothing to plot.")
    figure = new_figure()
    plot.scores(summary, ax=figure.add_subplot())
    write_figure(file, figure, Path(path).suffix)


def _has_failed(table: "pd.DataFrame", named_solvers: bool) -> bool:
    """A broken plug-in, which runs only because it is installed, is reported but is no failure."""
    from .. import solvers

    def is_excused(solver: Any) -> bool:
        is_unasked = not named_solvers and solver in solvers.available()
        return is_unasked and solvers.diagnose(solver) is not None

    return not all(map(is_excused, table.loc[table["error"].notna(), "solver"].unique()))
