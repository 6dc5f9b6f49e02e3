"""CSV, TSV and tables laid out with spaces."""

import io
import re
from contextlib import suppress
from itertools import islice
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from .cells import Cells, Hints
from .encoding import as_utf8
from .layout import SAMPLED_ROWS, find_layout
from .numerals import find_decimal
from .separators import check_lone_comma, find_separator, row_reader

_SAMPLED_BYTES, _FEWEST_SAMPLED_LINES, _BLOCK_BYTES = 1 << 16, 8, 1 << 22


def read_text(file: BinaryIO, hints: Hints) -> Cells:
    data, notes = as_utf8(file.read(), hints.encoding)
    lines = _first_lines(data, hints.header or 0)
    separator, rows = find_separator(lines, hints)
    layout = find_layout(rows, hints)
    if separator == ",":
        notes += check_lone_comma(rows, layout, hints)

    above = row_reader(lines, separator)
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
