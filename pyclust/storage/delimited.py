"""Writes CSV and TSV a column at a time. Arrow's own writer would quote every cell of text."""

from collections.abc import Collection
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_CELLS_AT_ONCE = 1 << 18
_TEXT = pa.large_string()

# A spreadsheet would run such a cell as a formula, unless it is a number or only signs.
_FORMULA, _HARMLESS = r"^\s*[-+=@]", r"^\s*([-+=@]+|[-+][\d.,]+([eE][-+]?\d+)?%?)$"


def write_delimited(
    file: BinaryIO, frame: pd.DataFrame, numerals: Collection[str], separator: str
) -> None:
    header = _quoted(pa.array(map(str, frame.columns), _TEXT), separator)
    file.write((separator.join(header.to_pylist()) + "\n").encode())
    columns = [_cells(column, name in numerals, separator) for name, column in frame.items()]
    rows = pa.table(columns, names=[""] * len(columns))
    for batch in rows.to_batches(max(1024, _CELLS_AT_ONCE // len(columns))):
        *cells, last = batch.columns
        lines = _joined(*cells, _joined(last, "\n", ""), separator)
        file.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines), min_count=0).as_py()])


def _cells(column: pd.Series, is_numerals: bool, separator: str) -> pa.Array:
    if is_numerals or column.dtype.kind in "iuf":
        return pa.array(column).cast(_TEXT)
    if column.dtype == np.dtype(object):
        column = column.map(str, na_action="ignore").astype(object)
    return _quoted(pa.array(column).cast(_TEXT), separator)


def _quoted(text: pa.Array, separator: str) -> pa.Array:
    matches = pc.match_substring_regex
    is_formula = pc.and_not(matches(text, _FORMULA), matches(text, _HARMLESS))
    text = pc.if_else(is_formula, _joined("'", text, ""), text)
    # Where the semicolon is the separator, a spreadsheet would start a new cell at it.
    needs_quotes = matches(text, f'[{separator};"\r\n]')
    return pc.if_else(
        needs_quotes, _joined('"', pc.replace_substring(text, '"', '""'), '"', ""), text
    )


def _joined(*parts: pa.Array | str) -> pa.Array:
    """Row by row, all parts but the last, with the last between them."""
    typed = [pa.scalar(part, _TEXT) if isinstance(part, str) else part for part in parts]
    return pc.binary_join_element_wise(*typed, null_handling="replace")
