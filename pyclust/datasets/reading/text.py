"""CSV, TSV and tables laid out with spaces."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from statistics import mode
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from .cells import Cells, Hints
from .encoding import as_utf8
from .layout import SAMPLED_ROWS, Rows, data_rows, fewest_names, find_layout, numbered
from .numerals import find_decimal, is_numeral

_SEPARATORS = "\t;|, "  # On a tie the earlier wins: commas and spaces also occur inside cells.
_SAMPLED_BYTES, _FEWEST_SAMPLED_LINES, _BLOCK_BYTES = 1 << 16, 8, 1 << 22


def read_text(file: BinaryIO, hints: Hints) -> Cells:
    data, notes = as_utf8(file.read(), hints.encoding)
    lines = _first_lines(data, hints.header or 0)
    separators = _SEPARATORS.replace(",", "") if _has_comma_numbers(lines, hints) else _SEPARATORS
    splits = {separator: _split(lines, separator) for separator in separators}
    separator = max(splits, key=lambda candidate: _merit(splits[candidate]))
    layout = find_layout(_with_whole_phrases(splits[separator], lines, separator, hints), hints)

    above = _reader(lines, separator)
    list(islice(above, layout.first_row - 1))
    body = pa.py_buffer(data)[len("".join(lines[: above.line_num]).encode()) :]
    n_quotes, columns = data.count(b'"') if b'"' in data else 0, None
    # Arrow would let an unclosed quote swallow the rest, and sees no quote after a space.
    if separator != " " and not (n_quotes and (n_quotes % 2 or f'{separator} "'.encode() in data)):
        with suppress(pa.ArrowInvalid):
            columns = _read_regular(body, separator, layout.most_cells, n_quotes > 0)
    if columns is None:
        columns = read_ragged(body, separator, layout.most_cells, layout.first_row)

    # Files with semicolons come from places where a point may group thousands.
    doubtful = ",." if separator == ";" else ","
    decimal = hints.decimal or ("." if separator == "," and not n_quotes else None)
    decimal = decimal or find_decimal(columns, layout.first_row, doubtful)
    return layout.cells(columns, decimal, notes)


def _first_lines(data: bytes, n_skipped: int) -> list[str]:
    lines, size = [], 0
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    for line in islice(text, n_skipped + SAMPLED_ROWS):
        lines.append(line)
        size += len(line)
        if size > _SAMPLED_BYTES and len(lines) >= n_skipped + _FEWEST_SAMPLED_LINES:
            break
    return lines


def _reader(lines: list[str], separator: str) -> Any:
    cleaned: Iterator[str] = iter(lines)
    if separator == " ":
        cleaned = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
    return csv.reader(cleaned, delimiter=separator, skipinitialspace=True)


def _split(lines: list[str], separator: str) -> Rows:
    try:
        return numbered(_reader(lines, separator))
    except csv.Error:  # A cell of absurd length: this is not the separator.
        return {}


def _merit(rows: Rows) -> int:
    """The right separator splits the rows alike, and leaves the most digits in numbers."""
    numerals = [(len(row), "".join(filter(is_numeral, row))) for row in rows.values()]
    width = mode([width for width, found in reversed(numerals) if found] or [1])
    if width == 1:
        return 0
    return sum(sum(map(str.isdigit, found)) for each, found in numerals if each == width)


def _has_comma_numbers(lines: list[str], hints: Hints) -> bool:
    """Whether commas are decimal marks, even where no other separator turns up."""
    if hints.decimal is not None:
        return hints.decimal == "," and not any('"' in line for line in lines)
    # No whole number is written as the 05 of 1,05 or the -0 of -0,5.
    with_commas = [line.strip() for line in lines if "," in line]
    return all(map(is_numeral, with_commas)) and any(
        re.search(r",0\d|^-0,", line) for line in with_commas
    )


def _with_whole_phrases(rows: Rows, lines: list[str], separator: str, hints: Hints) -> Rows:
    """Above the numbers, spaces and commas also stand inside titles and names."""
    if separator not in " ," or (hints.header or min(rows, default=0)) not in rows:
        return rows
    data = data_rows(rows, hints.header or 0)
    fitting = range(fewest_names(data), max(map(len, data.values())) + 1)
    above, mended = [number for number in rows if number < min(data)], dict(rows)
    for number in above:
        line, is_last = lines[number - 1].strip(), number == above[-1]
        is_title = not is_last and line.startswith("# ")
        if separator == ",":
            is_prose = ", " in line and ", " not in lines[(min(data) if is_last else above[-1]) - 1]
            is_title |= is_prose and (not is_last or len(rows[number]) < fitting.start)
        elif len(rows[number]) - (rows[number][0] == "#") not in fitting:
            if len(aligned := re.split(r"\s{2,}|\t", line.lstrip("# "))) in fitting:
                mended[number] = aligned
            else:
                is_title = True
        if is_title and number != hints.header:
            mended[number] = [line]
    return mended


def _read_regular(body: pa.Buffer, separator: str, width: int, is_quoted: bool) -> list:
    """On all cores, but only if each row has `width` cells."""
    names = [str(position) for position in range(width)]
    return arrow_csv.read_csv(
        pa.BufferReader(body),
        arrow_csv.ReadOptions(column_names=names, block_size=max(_BLOCK_BYTES, 4096 * width)),
        arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values=is_quoted, ignore_empty_lines=False
        ),
        arrow_csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.large_string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    ).columns


def read_ragged(
    body: pa.Buffer, separator: str, width: int, first_row: int, **dialect: str
) -> list:
    """Columns of text, from rows of up to `width` cells."""
    try:
        cells = pd.read_csv(
            pa.BufferReader(body),
            sep=r"\s+" if separator == " " else separator,
            names=range(width),
            dtype=object,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
            **dialect,
        )
    except pd.errors.ParserError as error:
        if found := re.search(r"fields in line (\d+)", str(error)):
            raise ValueError(
                f"row {int(found[1]) + first_row - 1} has more cells than the rows above it. "
                "Quote any cell that contains the separator."
            ) from None
        if found := re.search(r"starting at row (\d+)", str(error)):
            raise ValueError(f"row {int(found[1]) + first_row} has an unclosed quote.") from None
        raise
    if not isinstance(cells.index, pd.RangeIndex):  # pandas makes an index of the spare cells
        raise ValueError(f"row {first_row} has too many cells.")
    return [pa.array(column, pa.large_string()) for _, column in cells.items()]
