"""Rows below a table that are not data: notes after a blank row, and totals."""

import re

import numpy as np

from .columns import Column

_MOST_ROWS = 10
_SUMMARY = re.compile(r"((grand|sub) ?)?totals?|sum(me)?|mean|average|gesamt|[合总]计|平均值?")
_ROUNDING = 0.01


def count_data_rows(columns: list[Column]) -> int:
    """How many rows are above the footer."""
    rows = columns[0].rows
    end = len(rows)
    for at in range(end - 1, max(0, end - 1 - _MOST_ROWS), -1):
        words = [cell for each in columns if isinstance(cell := each.cells[at].as_py(), str)]
        has_numbers = any(not np.isnan(each.values[at]) for each in columns)
        if has_numbers and not _sums_up(columns, at, words):
            break
        if not has_numbers and len(words) != 1:
            break
        if has_numbers or rows[at] > rows[at - 1] + 1:
            end = at
    return end


def _sums_up(columns: list[Column], at: int, words: list[str]) -> bool:
    """Whether a row says that it is a total or a mean, and in some column is."""
    if not any(_SUMMARY.fullmatch(word.casefold().rstrip(":")) for word in words):
        return False
    sums = np.array([np.nansum(each.values[:at]) for each in columns])
    given = [each.values[at] for each in columns]
    return bool(np.isclose(given, [sums, sums / at], rtol=_ROUNDING, atol=0).any())
