"""The arguments that name a data set, for every command that reads one."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..datasets import Table

_FILE_OPTIONS = ("label", "header", "decimal", "encoding", "sheet")


def add_arguments(
    parser: argparse.ArgumentParser, nargs: str | None = None, *, may_scale: bool = True
) -> None:
    several: dict[str, Any] = {"nargs": nargs} if nargs else {}
    parser.add_argument(
        "data",
        metavar="DATA",
        help="a CSV, TSV, text, xlsx, mat, ARFF or npy file, or one of iris, wine, breast-cancer, "
        "digits, planes",
        **several,
    )
    add = parser.add_argument_group("choosing the data").add_argument
    add("--label", metavar="COLUMN", help="the true classes: a name, or a position from 1")
    add(
        "--columns",
        metavar="COLUMNS",
        nargs="+",
        action="extend",
        help="the features, such as x,y,z or 2-5 (default: the columns of numbers)",
    )
    if may_scale:
        add("--scale", action="store_true", help="give each feature mean 0 and deviation 1")
    add(
        "--missing",
        choices=["error", "skip"],
        default="error",
        help="what to do with an incomplete row (default: error)",
    )
    add = parser.add_argument_group("reading a file").add_argument
    add("--header", metavar="ROW", type=int, help="the row of names, 0 for none (default: found)")
    add("--decimal", metavar="MARK", choices=[".", ","], help="'.' or ',' (default: found)")
    add("--encoding", metavar="NAME", help="such as gbk, cp1252 or big5 (default: guessed)")
    add("--sheet", "--variable", metavar="NAME", help="in a workbook, or a mat or npz file")


def load(
    arguments: argparse.Namespace, name: str | None = None, like: list[str] | None = None
) -> "Table":
    """The set called `name`, by default DATA. `like` are the features of a model."""
    from ..datasets import BUNDLED, load_bundled
    from ..datasets.table import as_table, read_table

    source, given = name or arguments.data, vars(arguments)
    path, name = Path(source), source.lower().replace("_", "-")
    options = {option: given[option] for option in _FILE_OPTIONS if given[option] is not None}
    if name in BUNDLED and not path.is_file():
        sources = arguments.data if isinstance(arguments.data, list) else []
        if options and not any(Path(each).is_file() for each in sources):
            raise ValueError(f"--{min(options)} is for files, and {name} is a bundled set.")
        table = as_table(load_bundled(name), arguments.columns, like)
    elif path.exists():
        options |= {"columns": arguments.columns, "missing": arguments.missing}
        table = read_table(path, like=like, **options)
    else:
        raise ValueError(f"There is no file {path}. The bundled sets are {', '.join(BUNDLED)}.")
    return table.standardized() if given.get("scale") else table
