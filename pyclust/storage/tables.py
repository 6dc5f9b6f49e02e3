"""Writes a table in the format that its file's suffix names. Text stays text in each of them."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from .atomic import FilePath, check_writable, replacing
from .delimited import write_delimited

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_575, 16_384, 32_767
_ROWS_AT_ONCE = 16_384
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
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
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
        for position, row in enumerate(
            chain([map(str, frame.columns)], _typed_rows(frame, numerals))
        ):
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


def _listed(column: pd.Series, convert: Callable[[Any], Any] | None) -> list:
    """The cells as Python's own values, converted, and with None for the missing."""
    cells = column.to_numpy(object, copy=True, na_value=None).tolist()
    return cells if convert is None else [None if c is None else convert(c) for c in cells]


def _typed_rows(frame: pd.DataFrame, numerals: Collection[str]) -> Iterator[tuple]:
    """Rows of numbers, text and None, made a part at a time."""
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        part = frame.iloc[start : start + _ROWS_AT_ONCE].items()
        yield from zip(*(_typed(column, name in numerals) for name, column in part), strict=True)


def _typed(column: pd.Series, is_numerals: bool) -> list:
    if is_numerals:
        if column.str.contains(r"^[-+]?(?:0\d|\d{16})|^\D*$").any():
            return _listed(column, _from_numeral)
        is_whole = not column.str.contains("[.eE+]").any()
        return _listed(column.astype("int64[pyarrow]" if is_whole else "float64[pyarrow]"), None)
    is_plain = column.dtype.kind in "iuf" and bool(
        (column.dropna().astype(float).abs() < _LONGEST_EXACT).all()
    )
    return _listed(column, None if is_plain else _from_object)


def _from_numeral(cell: str) -> Any:
    if not re.search(r"\d", cell):  # such as NA
        return None
    if re.match(r"[-+]?0\d", cell):  # 007 is a code.
        return cell
    return _from_object(int(cell) if re.fullmatch(r"[-+]?\d+", cell) else float(cell))


def _from_object(cell: Any) -> Any:
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if isinstance(cell, int):
        return cell if abs(cell) < _LONGEST_EXACT else str(cell)
    return cell if isinstance(cell, float) and np.isfinite(cell) else str(cell)


def _shown_rows(frame: pd.DataFrame, escape: Callable[[str], str]) -> list[list[str]]:
    """The header and rows as people should read them: one line each, and floats rounded."""

    def shown(cell: Any) -> str:
        if isinstance(cell, float):
            return f"{cell:z.0f}" if 1e3 <= abs(cell) < _LONGEST_EXACT else f"{cell:z.4g}"
        return escape(re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", str(cell)))

    header = [shown(name) for name in frame.columns]
    rows = zip(*(_listed(column, shown) for _, column in frame.items()), strict=True)
    return [header, *([cell or "" for cell in row] for row in rows)]


_WRITERS: dict[str, Callable[[BinaryIO, pd.DataFrame, Collection[str]], None]] = {
    ".csv": partial(write_delimited, separator=","),
    ".tsv": partial(write_delimited, separator="\t"),
    ".json": _write_json,
    ".md": _write_markdown,
    ".tex": _write_latex,
    ".xlsx": _write_sheet,
}
