"""Numbers as people write them: with a decimal point or comma, and perhaps grouped in thousands."""

import re
from collections.abc import Iterable

import pandas as pd

_SPACES = " \u00a0\u202f"
_GROUPING = {".": "," + _SPACES, ",": "." + _SPACES, None: ""}
_MISSING = {"", "-", "?", ".", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf"}


def _numeral(decimal: str | None) -> re.Pattern[str]:
    point, whole = re.escape(decimal or "."), r"\d+"
    if decimal:
        whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{_GROUPING[decimal]}]\d{{3}})+)"
    return re.compile(rf"[-+\u2212]?(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?")


# Where the decimal mark is unknown (None), a point is decimal and nothing is grouped.
_NUMERALS = {decimal: _numeral(decimal) for decimal in _GROUPING}


def is_numeral(cell: str) -> bool:
    """Whether `cell` is a number under either decimal mark."""
    return bool(_NUMERALS["."].fullmatch(cell) or _NUMERALS[","].fullmatch(cell))


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def are_numbers(cells: Iterable[str]) -> bool:
    """Whether these are a column of numbers, perhaps with some bad cells, rather than of text."""
    votes = [is_numeral(cell) for cell in cells if not is_missing(cell)]
    return any(votes) and 2 * sum(votes) >= len(votes)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most cells prove. "1.5" and "0,125" prove one; "12" and "1,234" do not."""
    point, comma = _NUMERALS["."].fullmatch, _NUMERALS[","].fullmatch
    lead = sum(bool(point(cell)) - bool(comma(cell)) for cell in cells)
    return None if lead == 0 else "." if lead > 0 else ","


def to_numbers(cells: pd.Series, decimal: str | None) -> pd.Series:
    """The values of text cells; NaN for each that is no number under this decimal mark."""
    is_number = _NUMERALS[decimal].fullmatch
    plain = str.maketrans({"\u2212": "-", ",": "."} | dict.fromkeys(_GROUPING[decimal]))
    values = [float(cell.translate(plain)) if is_number(cell) else None for cell in cells]
    return pd.Series(values, cells.index, dtype=float)
