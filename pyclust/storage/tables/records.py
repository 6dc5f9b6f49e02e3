"""Writes JSON, as a list with an object for each row. pandas' writer would round to 15 digits."""

import json
from collections.abc import Collection
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .cells import typed
from .lines import TEXT, as_text, joined, write_lines

_NUMBER = r"^-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][-+]?\d+)?$"
_NO_ESCAPES = r'^[^"\\\x00-\x1f]*$'
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def write_json(file: BinaryIO, frame: pd.DataFrame, numerals: Collection[str]) -> None:
    def lines_of(part: pd.DataFrame) -> pa.Array:
        pieces: list[pa.Array | str] = []
        for name, column in part.items():
            before = ", " if pieces else ",\n  {"
            pieces += [f"{before}{_encode(str(name))}: ", _values(column, name in numerals)]
        return joined(*pieces, "}", missing="null")

    file.write(b"[")
    write_lines(file, frame, lines_of, skip=1)  # No comma comes before the first row.
    file.write(b"\n]\n")


def _values(column: pd.Series, is_numerals: bool) -> pa.Array:
    """Most cells are JSON as they stand, or within quotes. Python encodes the others."""
    text = as_text(column)
    if is_numerals or column.dtype.kind in "iuf":
        is_plain = pc.match_substring_regex(text, _NUMBER)
        if column.dtype.kind == "f":  # Arrow writes 1.0 as 1.
            is_whole = pc.match_substring_regex(text, r"^-?\d+$")
            text = pc.if_else(is_whole, joined(text, ".0"), text)
    elif pd.api.types.is_string_dtype(column):
        is_plain = pc.match_substring_regex(text, _NO_ESCAPES)
        text = pc.if_else(is_plain, joined('"', text, '"'), text)
    else:
        is_plain = text.is_null()
    is_odd = pc.invert(is_plain.fill_null(True))
    if not is_odd.true_count:
        return text
    odd = typed(column[is_odd.to_numpy(zero_copy_only=False)], is_numerals)
    return pc.replace_with_mask(text, is_odd, pa.array(map(_encode, odd), TEXT))
