"""Writes CSV and TSV. Arrow's own writer would quote every cell of text."""

from collections.abc import Collection
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .lines import TEXT, as_text, joined, write_lines

# A spreadsheet would run such a cell as a formula, unless it is a number or only signs.
_FORMULA, _HARMLESS = r"^\s*[-+=@]", r"^\s*([-+=@]+|[-+][\d.,]+([eE][-+]?\d+)?%?)$"


def write_delimited(
    file: BinaryIO, frame: pd.DataFrame, numerals: Collection[str], separator: str
) -> None:
    header = _quoted(pa.array(map(str, frame.columns), TEXT), separator)
    file.write((separator.join(header.to_pylist()) + "\n").encode())

    def lines_of(part: pd.DataFrame) -> pa.Array:
        *cells, last = (_cells(each, name in numerals, separator) for name, each in part.items())
        return joined(*cells, joined(last, "\n"), separator=separator)

    write_lines(file, frame, lines_of)


def _cells(column: pd.Series, is_numerals: bool, separator: str) -> pa.Array:
    text = as_text(column)
    return text if is_numerals or column.dtype.kind in "iuf" else _quoted(text, separator)


def _quoted(text: pa.Array, separator: str) -> pa.Array:
    matches = pc.match_substring_regex
    is_formula = pc.and_not(matches(text, _FORMULA), matches(text, _HARMLESS))
    text = pc.if_else(is_formula, joined("'", text), text)
    # Where the semicolon is the separator, a spreadsheet would start a new cell at it.
    needs_quotes = matches(text, f'[{separator};"\r\n]')
    return pc.if_else(needs_quotes, joined('"', pc.replace_substring(text, '"', '""'), '"'), text)
