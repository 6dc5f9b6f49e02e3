"""Finds what parts the cells of a text table, from its first lines."""

import csv
import re
from collections.abc import Iterator
from itertools import dropwhile, pairwise
from statistics import mode
from typing import Any

from .cells import Hints
from .layout import Layout, Rows, data_rows, fewest_names, numbered
from .numerals import is_numeral

_SEPARATORS = "\t;|, "  # On a tie the earlier wins: commas and spaces also occur inside cells.
_TELLING_FRACTIONS = 44  # Of so many with several digits, one starts with 0, in 99 cases of 100.


def find_separator(lines: list[str], hints: Hints) -> tuple[str, Rows]:
    """The separator, and the rows that it gives."""
    separators = _SEPARATORS.replace(",", "") if _has_comma_numbers(lines, hints) else _SEPARATORS
    splits = {separator: _split(lines, separator) for separator in separators}
    if any(_leaves_spaces_in_text(each, splits[each]) for each in separators.strip(" ")):
        del splits[" "]
    separator = max(splits, key=lambda candidate: _merit(splits[candidate]))
    return separator, _with_whole_phrases(splits[separator], lines, separator, hints)


def check_lone_comma(rows: Rows, layout: Layout, hints: Hints) -> list[str]:
    """Without a header, rows such as 1,5 are one column or two. Gives a note, or raises."""
    pairs = [",".join(row) for number, row in rows.items() if number >= layout.first_row]
    if hints.decimal or any(layout.names) or not all(re.fullmatch(r"-?\d+,\d+", p) for p in pairs):
        return []
    fractions = [pair.partition(",")[2] for pair in pairs]
    long = [each for each in fractions if len(each) > 1]
    is_padded_unevenly = len({*map(len, fractions)}) > 1 and any(each[-1] == "0" for each in long)
    if is_padded_unevenly or len(long) >= _TELLING_FRACTIONS or hints.names or hints.header == 0:
        return [f"Read {pairs[0]} as two columns. If it is one number, pass --decimal ,"]
    raise ValueError(
        f"row {layout.first_row}: {pairs[0]!r} could be one number or two. Pass --decimal , for "
        "one column, and --decimal . for two."
    )


def row_reader(lines: list[str], separator: str) -> Any:
    cleaned: Iterator[str] = iter(lines)
    if separator == " ":
        cleaned = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
    return csv.reader(cleaned, delimiter=separator, skipinitialspace=True)


def _split(lines: list[str], separator: str) -> Rows:
    try:
        return numbered(row_reader(lines, separator))
    except csv.Error:  # A cell of absurd length: this is not the separator.
        return {}


def _merit(rows: Rows) -> int:
    """The right separator splits the rows alike, and leaves the most digits in numbers."""
    numerals = [(len(row), "".join(filter(is_numeral, row))) for row in rows.values()]
    width = mode([width for width, found in reversed(numerals) if found] or [1])
    if width == 1:
        return 0
    return sum(sum(map(str.isdigit, found)) for each, found in numerals if each == width)


def _leaves_spaces_in_text(separator: str, rows: Rows) -> bool:
    """Whether the rows split evenly, so that spaces belong to cells such as 1 Mar 2024."""
    numeric = [row for row in rows.values() if any(map(is_numeral, row))]
    if (width := mode([*map(len, numeric)] or [1])) == 1:
        return False
    # A comma may be a decimal mark, unless it parts the names too.
    has_names = any(len(row) == width and row not in numeric for row in rows.values())
    table = list(dropwhile(lambda row: len(row) != width, numeric))
    phrases = (cell.split() for row in table for cell in row if not is_numeral(cell))
    return (
        (separator != "," or has_names)
        and all(len(row) == width for row in table)
        and not any(is_numeral(a) and is_numeral(b) for each in phrases for a, b in pairwise(each))
    )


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
