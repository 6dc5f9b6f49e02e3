"""A column's cells as Python's own numbers, text and None."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

LONGEST_EXACT = 10**15  # Spreadsheets and JavaScript round longer whole numbers.


def listed(column: pd.Series, convert: Callable[[Any], Any] | None) -> list:
    """The cells as Python's own values, converted, and with None for the missing."""
    cells = column.to_numpy(object, copy=True, na_value=None).tolist()
    return cells if convert is None else [None if c is None else convert(c) for c in cells]


def typed(column: pd.Series, is_numerals: bool) -> list:
    """With numbers for the text that spells them, and text for what no number can hold."""
    if is_numerals:
        if column.str.contains(r"^[-+]?(?:0\d|\d{16})|^\D*$").any():
            return listed(column, _from_numeral)
        is_whole = not column.str.contains("[.eE+]").any()
        return listed(column.astype("int64[pyarrow]" if is_whole else "float64[pyarrow]"), None)
    is_plain = column.dtype.kind in "iuf" and bool(
        (column.dropna().astype(float).abs() < LONGEST_EXACT).all()
    )
    return listed(column, None if is_plain else _from_object)


def _from_numeral(cell: str) -> Any:
    if not re.search(r"\d", cell):  # such as NA
        return None
    if re.match(r"[-+]?0\d", cell):  # 007 is a code.
        return cell
    return _from_object(int(cell) if re.fullmatch(r"[-+]?\d+", cell) else float(cell))


def _from_object(cell: Any) -> Any:
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if isinstance(cell, int):
        return cell if abs(cell) < LONGEST_EXACT else str(cell)
    return cell if isinstance(cell, float) and np.isfinite(cell) else str(cell)
