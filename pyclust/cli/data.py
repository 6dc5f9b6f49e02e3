"""The arguments that name a data set, for every command that reads one."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..datasets import Dataset

_FILE_OPTIONS = ("label", "header", "decimal", "encoding")


def add_arguments(parser: argparse.ArgumentParser, nargs: str | None = None) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        **({"nargs": nargs} if nargs else {}),  # type: ignore[arg-type]
        help="a CSV or TSV file, or one of iris, wine, breast-cancer, digits, planes",
    )
    add = parser.add_argument_group("reading a file").add_argument
    add("--label", metavar="COLUMN", help="the true classes: a name, or a position from 1")
    add("--header", metavar="ROW", type=int, help="the row of names, 0 for none (default: found)")
    add("--decimal", metavar="MARK", choices=[".", ","], help="'.' or ',' (default: found)")
    add("--encoding", metavar="NAME", help="such as gbk, cp1252 or utf-16 (default: utf-8)")


def load(arguments: argparse.Namespace, name: str | None = None) -> "Dataset":
    from ..datasets import BUNDLED, load_bundled, read_table

    source = name or arguments.data
    path, name = Path(source), source.lower().replace("_", "-")
    given = vars(arguments)
    options = {option: given[option] for option in _FILE_OPTIONS if given[option] is not None}
    if name in BUNDLED and not path.is_file():
        if options:
            raise ValueError(f"--{min(options)} is for files, and {name} is a bundled set.")
        return load_bundled(name)
    if not path.exists():
        raise ValueError(f"There is no file {path}. The bundled sets are {', '.join(BUNDLED)}.")
    return read_table(path, **options)
