"""Numbers as people write them: with a decimal point or comma, and perhaps grouped in thousands."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_SPACES = " '\u2019\u00a0\u2009\u202f"
_GROUPING = {".": "," + _SPACES, ",": "." + _SPACES}
_MISSING = ["", "-", "?", ".", "na", "n/a", "#n/a", "nan", "-nan", "<na>", "null", "none"]
_MINUS = "\u2212"
_SAMPLED_CELLS = 200


def _numeral(decimal: str) -> re.Pattern[str]:
    point, whole = re.escape(decimal), rf"(?:\d+|[1-9]\d{{0,2}}(?:[{_GROUPING[decimal]}]\d{{3}})+)"
    return re.compile(
        rf"[-+{_MINUS}]?(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?", re.ASCII
    )


_NUMERALS = {decimal: _numeral(decimal) for decimal in _GROUPING}


def is_numeral(cell: str) -> bool:
    """Whether `cell` is a number under either decimal mark."""
    return bool(_NUMERALS["."].fullmatch(cell) or _NUMERALS[","].fullmatch(cell))


def value_of(cell: str, decimal: str) -> float:
    """NaN if `cell` is no number under this mark."""
    if not _NUMERALS[decimal].fullmatch(cell):
        return np.nan
    return float(re.sub(f"[{_GROUPING[decimal]}]", "", cell).replace(",", ".").replace(_MINUS, "-"))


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


def find_decimal(columns: list[pa.Array], first_row: int, doubtful: str) -> str:
    """The decimal mark of columns of text. A mark in `doubtful` might also group thousands."""
    for stop in (_SAMPLED_CELLS, None):
        marked = [cell for column in columns for cell in _marked_numerals(column[:stop])]
        if mark := decimal_mark(cell for _, cell in marked):
            return mark
    for at, cell in marked:
        if set(doubtful) & set(cell):
            raise ValueError(
                f"row {first_row + at}: {cell!r} could have a decimal mark or a thousands mark. "
                "Name the decimal mark, with --decimal . or --decimal ,"
            )
    return "."


def read_numbers(cells: pa.Array, decimal: str) -> tuple[pa.Array, np.ndarray]:
    """Cells of text, trimmed, and their values, with NaN for each that is no number.

    If most are numbers, those are spelt anew with a decimal point and no thousands marks.
    """
    if decimal == "." or not pc.any(pc.match_substring(cells, ".")).as_py():
        plain = cells if decimal == "." else pc.replace_substring(cells, ",", ".")
        with suppress(pa.ArrowInvalid):
            plain[:_SAMPLED_CELLS].cast(pa.float64())  # A failure is slow, so let it be short.
            return plain, plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
    cells = pc.utf8_trim_whitespace(cells)
    cells = pc.if_else(pc.equal(cells, ""), None, cells)
    is_number = pc.match_substring_regex(cells, f"^{_NUMERALS[decimal].pattern}$")
    plain = pc.replace_substring_regex(
        pc.if_else(is_number, cells, None), f"[{_GROUPING[decimal]}]", ""
    )
    plain = pc.replace_substring(pc.replace_substring(plain, ",", "."), _MINUS, "-")
    values = plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return pc.coalesce(plain, cells) if are_mostly_numbers(cells, values) else cells, values


def are_missing(cells: pa.Array) -> np.ndarray:
    """Which cells are empty, or hold a word for that such as NA."""
    text = pc.utf8_lower(cells.cast(pa.large_string()).fill_null(""))
    return pc.is_in(text, pa.array(_MISSING, text.type)).to_numpy(zero_copy_only=False)


def are_mostly_numbers(cells: pa.Array, values: np.ndarray) -> bool:
    """`are_numbers` for a whole column, whose `values` are known."""
    n_numbers = int(np.count_nonzero(~np.isnan(values)))
    if not n_numbers or 2 * n_numbers >= len(cells):
        return n_numbers > 0
    return 2 * n_numbers >= int(np.count_nonzero(~are_missing(cells)))


def _marked_numerals(cells: pa.Array) -> list[tuple[int, str]]:
    """The first few numerals that have a point or a comma, with their positions."""
    is_marked = pc.match_substring_regex(cells, r"^\PL*[.,]\PL*([eE]\PL+)?$")
    found = pc.indices_nonzero(is_marked)[:_SAMPLED_CELLS]
    pairs = zip(found.to_pylist(), map(str.strip, cells.take(found).to_pylist()), strict=True)
    return [(at, cell) for at, cell in pairs if is_numeral(cell)]
