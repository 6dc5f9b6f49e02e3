"""Tells a header of numbers, such as years or wavelengths, from a first row of data."""

import numpy as np

from .numerals import decimal_mark, is_numeral, value_of

_FEWEST_ROWS = 5  # Fewer say nothing of what is usual in a column.
_MOSTLY = 0.8


def are_names(rows: list[list[str]], wanted: tuple[str, ...], number: int) -> bool:
    """Whether the first of `rows`, row `number` of the file, is a header. Raises if in doubt."""
    first, *others = rows
    parts = (part for name in wanted for part in name.split(","))
    words = {part.casefold() for part in parts if any(map(str.isalpha, part))}
    if words and words <= {*map(str.casefold, first)}:
        return True
    places = [j for j, cell in enumerate(first) if is_numeral(cell)]
    if len(places) < 2:
        return False
    mark = decimal_mark(cell for row in others for cell in row)
    full = [row for row in rows if len(row) > places[-1]]
    values = np.array([[value_of(row[j], mark or ".") for j in places] for row in full])
    top, below = values[0], values[1:][~np.isnan(values[1:]).any(axis=1)]
    is_whole = all(first[j].isdigit() for j in places)
    counts = is_whole and np.array_equal(top, np.arange(len(top)))
    if counts and (mark or not first[0]):
        return True
    is_even = is_whole and len(set(np.diff(top))) == 1 and top[1] > top[0]
    are_years = is_whole and bool(((top > 1900) & (top < 2100)).all())
    if (mark and is_even and (are_years or len(top) > 2)) or _stands_out(top, below, is_whole):
        raise ValueError(
            f"row {number} could be names or data. Pass --header {number} if it is the header, "
            "and --header 0 if there is none."
        )
    return False


def _stands_out(top: np.ndarray, below: np.ndarray, is_whole: bool) -> bool:
    """Whether `top` is in order, as an axis is, and is unlike the rows `below` in each column."""
    steps = np.diff(top)
    if len(below) < _FEWEST_ROWS or not ((steps > 0).all() or (steps < 0).all()):
        return False
    low, high = below.min(axis=0), below.max(axis=0)
    if ((top < 2 * low - high) | (top > 2 * high - low)).all():
        return is_whole or (len(top) > 2 and bool(abs(steps).max() < 1.5 * abs(steps).min()))
    if len(top) < 3 or not is_whole:
        return False
    if np.array_equal(top, np.arange(len(top))):  # as pandas names them
        return bool((np.diff(below) == 1).all(axis=1).mean() < _MOSTLY)
    return bool(((below % 1 != 0).mean(axis=0) > _MOSTLY).all())
