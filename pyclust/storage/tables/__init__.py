"""Writes a table in the format that its file's suffix names. Text stays text in each of them."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from ..atomic import FilePath, check_writable, replacing
from .delimited import write_delimited
from .markup import write_latex, write_markdown
from .records import write_json
from .sheet import write_sheet

_WRITERS: dict[str, Callable[[BinaryIO, pd.DataFrame, Collection[str]], None]] = {
    ".csv": partial(write_delimited, separator=","),
    ".tsv": partial(write_delimited, separator="\t"),
    ".json": write_json,
    ".md": write_markdown,
    ".tex": write_latex,
    ".xlsx": write_sheet,
}


def check_table_path(path: FilePath) -> None:
    """Refuse a name or a place that `write_table` would refuse."""
    if Path(path).suffix.lower() not in _WRITERS:
        raise ValueError(f"Cannot tell the format of {path}. End it in {', '.join(_WRITERS)}.")
    check_writable(path)


def write_table(frame: pd.DataFrame, path: FilePath) -> None:
    """Write `frame`, without its index, as .csv, .tsv, .json, .md, .tex or .xlsx."""
    check_table_path(path)
    with replacing(path) as file:
        write_to(file, frame, Path(path).suffix)


def write_to(
    file: BinaryIO, frame: pd.DataFrame, suffix: str, numerals: Collection[str] = ()
) -> None:
    """`numerals` names the columns of text that spell numbers, whose spelling is to be kept."""
    _WRITERS[suffix.lower()](file, frame, numerals)
