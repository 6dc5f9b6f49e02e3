"""The files that a command writes from one model: the labelled rows, a picture, the model."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .facts import Fact, data_facts, paragraphs
from .paths import Named, check_files

if TYPE_CHECKING:
    from ..datasets import Table

_STANDARD_OUTPUT = "-"


def add_arguments(parser: argparse.ArgumentParser, *, may_save: bool = True) -> Any:
    """Returns their group."""
    group = parser.add_argument_group("writing")
    add = group.add_argument
    add(
        "-o",
        "--output",
        metavar="FILE",
        help="the input's rows with a cluster column: .csv, .tsv, .json, .md, .tex or .xlsx, or - "
        "for CSV on standard output",
    )
    add("--memberships", action="store_true", help="add a fuzzy method's memberships to those rows")
    add("--plot", metavar="FILE", help="a picture of the clusters: .png, .pdf or .svg")
    if may_save:
        add("--model", metavar="FILE", help="the fitted model, for `pyclust predict`")
    return group


def add_tables(group: Any, *flags: str) -> None:
    """The option by which a study writes its tables. It gives a list of paths."""
    group.add_argument(
        *flags,
        metavar="FILE",
        action="append",
        default=[],
        help="the tables as .md or .tex, or every fit as .csv, .tsv, .json or .xlsx; may be "
        "repeated",
    )


def check(arguments: argparse.Namespace, estimator: Any, more_files: Sequence[Named] = ()) -> None:
    """Refuse now, before the fit, what `deliver` would refuse after it."""
    files = _files(arguments)
    inputs = [("the data", arguments.data), ("the model", vars(arguments).get("saved"))]
    check_files([*files.items(), *more_files], inputs)
    if "--model" in files:
        from ..storage.models import check_storable

        check_storable(estimator)
    if arguments.memberships and not hasattr(estimator, "predict_proba"):
        raise ValueError(f"{type(estimator).__name__} has no memberships. Try fuzzy-cmeans.")
    if arguments.memberships and not arguments.output:
        raise ValueError("--memberships adds columns to the output. Name it with -o.")


def features(table: "Table", fitted: Any) -> Any:
    """The table's features, with their names only if the estimator was fitted with names."""
    return table.X if hasattr(fitted, "feature_names_in_") else table.X.to_numpy()


def deliver(
    arguments: argparse.Namespace,
    table: "Table",
    fitted: Any,
    labels: Any,
    more_facts: Sequence[Fact] = (),
    also_written: Sequence[str] = (),
) -> None:
    """Write the files that were asked for, all or none, and say what was found.

    `fitted` was fitted to, or has labelled, `table.X`.
    """
    from ..storage.atomic import replacing
    from ..storage.tables import write_to
    from .findings import findings
    from .labelled import labelled_rows

    facts = [*data_facts(table), *findings(table, fitted, labels), *more_facts]
    paths, is_piped = _files(arguments), arguments.output == _STANDARD_OUTPUT
    with ExitStack() as drafts:
        files = {option: drafts.enter_context(replacing(path)) for option, path in paths.items()}
        if "--model" in files:
            from ..storage.models import write_model
            from ..storage.scaled import Scaled

            write_model(
                files["--model"], Scaled.around(fitted, *table.scaling) if table.scaling else fitted
            )
        if "--plot" in files:
            from .picture import write_picture

            write_picture(files["--plot"], Path(paths["--plot"]).suffix, table, fitted, labels)
        if arguments.output:
            shares = (
                fitted.predict_proba(features(table, fitted)) if arguments.memberships else None
            )
            rows, numerals, notes = labelled_rows(table, labels, shares)
            if is_piped:
                write_to(sys.stdout.buffer, rows, ".csv", numerals)
            else:
                write_to(files["--output"], rows, Path(arguments.output).suffix, numerals)
            facts += [("Note", note) for note in notes]
        for file in files.values():
            file.flush()  # A full disk must show before any file takes its place.
    if not is_piped:
        written = ", ".join([*paths.values(), *also_written])
        facts.append(("Wrote", written or "nothing; -o FILE writes the labels"))
    print(paragraphs(facts), file=sys.stderr if is_piped else sys.stdout)


def _files(arguments: argparse.Namespace) -> dict[str, str]:
    files = {f"--{name}": vars(arguments).get(name) for name in ("output", "plot", "model")}
    if files["--output"] == _STANDARD_OUTPUT:
        del files["--output"]
    return {option: path for option, path in files.items() if path is not None}
