"""Writes a table in the format that its file's suffix names. Text stays text in each of them."""

import json
import re
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from .atomic import FilePath, check_writable, replacing
from .delimited import write_delimited

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_575, 16_384, 32_767
_LONGEST_EXACT = 10**15  # Spreadsheets and JavaScript round longer whole numbers.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[*"}  # After a line break, these would be its options.
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "−": "$-$",
    }
)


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


def _write_json(file: BinaryIO, frame: pd.DataFrame, numerals: Collection[str]) -> None:
    names = [str(name) for name in frame.columns]
    encode = json.JSONEncoder(ensure_ascii=False).encode
    file.write(b"[")
    for position, row in enumerate(_typed_rows(frame, numerals)):
        record = encode(dict(zip(names, row, strict=True)))
        file.write(f"{',' * bool(position)}\n  {record}".encode())
    file.write(b"\n]\n")


def _write_sheet(file: BinaryIO, frame: pd.DataFrame, numerals: Collection[str]) -> None:
    import xlsxwriter

    if len(frame) > _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise ValueError(
            f"A sheet holds {_SHEET_ROWS:,} rows of {_SHEET_COLUMNS:,} columns. Write .csv instead."
        )
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, type(sheet).write_string)  # never a formula or a link
        for position, row in enumerate([map(str, frame.columns), *_typed_rows(frame, numerals)]):
            if sheet.write_row(position, 0, row):
                raise ValueError(
                    f"A sheet's cell holds {_SHEET_CELL:,} characters. Write .csv instead."
                )


def _write_markdown(file: BinaryIO, frame: pd.DataFrame, numerals: Collection[str]) -> None:
    header, *rows = _shown_rows(frame, partial(_MARKDOWN.sub, r"\\\g<0>"))
    rule = ["---:" if right else "---" for right in _are_numeric(frame, numerals)]
    file.writelines(f"| {' | '.join(row)} |\n".encode() for row in [header, rule, *rows])


def _write_latex(file: BinaryIO, frame: pd.DataFrame, numerals: Collection[str]) -> None:
    rows = _shown_rows(frame, lambda text: text.translate(_LATEX))
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    alignment = "".join("r" if right else "l" for right in _are_numeric(frame, numerals))
    top = [r"% Needs \usepackage{booktabs}", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    lines = [*top, header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    file.writelines(f"{line}\n".encode() for line in lines)


def _are_numeric(frame: pd.DataFrame, numerals: Collection[str]) -> list[bool]:
    return [name in numerals or dtype.kind in "iuf" for name, dtype in frame.dtypes.items()]


def _rows(frame: pd.DataFrame, convert: Callable[[Any, Any], Any]) -> list[tuple]:
    """The rows, after `convert(name, cell)` of each cell. Missing cells are None."""
    columns = [
        [
            None if is_missing else convert(name, cell)
            for cell, is_missing in zip(column.tolist(), column.isna(), strict=True)
        ]
        for name, column in frame.items()
    ]
    return list(zip(*columns, strict=True))


def _typed_rows(frame: pd.DataFrame, numerals: Collection[str]) -> list[tuple]:
    def typed(name: Any, cell: Any) -> Any:
        if name in numerals and not re.search(r"\d", cell):  # such as NA
            return None
        if name in numerals and not re.match(r"[-+]?0\d", cell):  # 007 is a code.
            cell = int(cell) if re.fullmatch(r"[-+]?\d+", cell) else float(cell)
        cell = cell.item() if isinstance(cell, np.generic) else cell
        if isinstance(cell, int):
            return cell if abs(cell) < _LONGEST_EXACT else str(cell)
        return cell if isinstance(cell, float) and np.isfinite(cell) else str(cell)

    return _rows(frame, typed)


def _shown_rows(frame: pd.DataFrame, escape: Callable[[str], str]) -> list[list[str]]:
    """The header and rows as people should read them: one line each, and floats rounded."""

    def shown(_: Any, cell: Any) -> str:
        if isinstance(cell, float):
            return f"{cell:z.0f}" if 1e3 <= abs(cell) < _LONGEST_EXACT else f"{cell:z.4g}"
        return escape(re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", str(cell)))

    header = [shown(None, name) for name in frame.columns]
    return [header, *([cell or "" for cell in row] for row in _rows(frame, shown))]


_WRITERS: dict[str, Callable[[BinaryIO, pd.DataFrame, Collection[str]], None]] = {
    ".csv": partial(write_delimited, separator=","),
    ".tsv": partial(write_delimited, separator="\t"),
    ".json": _write_json,
    ".md": _write_markdown,
    ".tex": _write_latex,
    ".xlsx": _write_sheet,
}
