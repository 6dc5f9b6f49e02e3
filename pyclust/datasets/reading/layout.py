"""Finds the header of a table, and where its numbers begin, from its first rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from statistics import mode

import pyarrow as pa
import pyarrow.compute as pc

from .cells import Cells, Hints
from .numerals import are_numbers, decimal_mark, is_missing, is_numeral

SAMPLED_ROWS = 200

Rows = dict[int, list[str]]  # the rows that are not blank, by their number in a spreadsheet


@dataclass(frozen=True)
class Layout:
    """`names` has one entry per column, "" where there is none. Some rows end in spare cells."""

    names: list[str]
    first_row: int
    most_cells: int
    notes: list[str]

    def cells(self, columns: list[pa.Array], decimal: str, notes: list[str]) -> Cells:
        """The table whose rows from `first_row` on are `columns`."""
        width = len(self.names)
        for spare in columns[width:]:
            if (at := pc.index(pc.match_substring_regex(spare, r"\S"), True).as_py()) >= 0:
                raise ValueError(
                    f"row {self.first_row + at} has more than the table's {width} cells. "
                    "Quote any cell that contains the separator."
                )
        notes = [*notes, *self.notes]
        return Cells(self.names, columns[:width], self.first_row, decimal, notes=notes)


def span(first: int, last: int) -> str:
    return f"row {first}" if first == last else f"rows {first} to {last}"


def numbered(rows: Iterable[list[str]]) -> Rows:
    stripped = ([cell.strip() for cell in row] for row in rows)
    return {number: row for number, row in enumerate(stripped, 1) if any(row)}


def find_layout(rows: Rows, hints: Hints) -> Layout:
    header = hints.header
    if not rows:
        raise ValueError("the file is empty.")
    if header and header not in rows:
        raise ValueError(f"row {header} is blank or out of reach, so it cannot be the header.")

    data = _data_rows(rows, header or 0)
    width = mode(map(len, data.values()))
    notes = []
    if header is None:
        header = _header_row(rows, data, width, hints.names)
        if data.pop(header, None):
            notes.append(f"Took row {header} for the header. If it is data, pass --header 0.")
        elif not header:
            notes.append(f"Found no header. If row {min(data)} is one, pass --header {min(data)}.")
    if not data:
        raise ValueError("there are no rows below the header.")
    names = _without_comment_mark(rows[header], width) if header else []
    if header and len(names) == width - 1 and any(row[-1] for row in data.values()):
        names = ["", *names]  # R writes no name above its row names.
    names = names + [""] * (width - len(names))
    most_cells = max(len(names), *map(len, data.values()))
    if skipped := [number for number in rows if number < min(data) and number != header]:
        notes.append(f"Skipped {span(skipped[0], skipped[-1])}, above the numbers.")
    return Layout(names, min(data), most_cells, notes)


def _without_comment_mark(names: list[str], width: int) -> list[str]:
    """NumPy and gnuplot write their header as a comment."""
    if names[0] == "#" and len(names) > width:
        return names[1:]
    return [names[0].removeprefix("# "), *names[1:]]


def _data_rows(every_row: Rows, header: int) -> Rows:
    """The rows from the first that has numbers, or gaps, where most rows have numbers."""
    rows = {number: row for number, row in every_row.items() if number > header}
    with_numbers = [row for row in rows.values() if any(map(is_numeral, row))]
    width = mode(map(len, reversed(with_numbers))) if with_numbers else 0
    typical = [row for row in with_numbers if len(row) == width]
    columns = [j for j in range(width) if are_numbers(row[j] for row in typical)]
    if not columns:
        raise ValueError("found no rows of numbers. Each feature needs a column of its own.")
    cells = {number: [row[j] for j in columns if j < len(row)] for number, row in rows.items()}
    first = next(n for n in rows if 2 * sum(map(is_numeral, cells[n])) >= len(columns))
    above = [number for number in rows if number < first]
    worded = [n for n in above if not all(is_numeral(c) or is_missing(c) for c in cells[n])]
    last_words = max([header, *worded])
    # With no words above it, a row that is blank in these columns is a title.
    first = min([first, *(n for n in above if n > last_words and (last_words or any(cells[n])))])
    return {number: row for number, row in rows.items() if number >= first}


def _header_row(rows: Rows, data: Rows, width: int, wanted: tuple[str, ...]) -> int:
    """The number of the row of names, or 0 if there is none."""
    first = min(data)
    last = max((number for number in rows if number < first), default=0)
    filled = {number: sum(map(bool, row)) for number, row in rows.items()}
    if filled.get(last - 1, 0) >= max(filled.get(last, 0), 2):
        raise ValueError(
            f"rows {last - 1} and {last} could both be the header. Pass --header {last - 1} or "
            f"--header {last}; the rows from there to the first numbers are skipped."
        )
    is_title = filled.get(last) == 1 and (width > 2 or (width == 2 and last < first - 1))
    if not last or is_title:
        return first if _names_are_numbers(data, wanted) else 0
    if len(rows[last]) < width - 1 or (len(rows[last]) == 1 and width > 1):
        raise ValueError(
            f"row {last} has {len(rows[last])} cell(s) and row {first} has {width}. Name every "
            "column and quote numbers that contain the separator, or pass --header 0 for no header."
        )
    return last


def _names_are_numbers(data: Rows, wanted: tuple[str, ...]) -> bool:
    """Whether the first row of numbers is a header, such as 0,1,2 or 2019,2020,class."""
    first, *others = data.values()
    words = {
        part.casefold()
        for name in wanted
        for part in name.split(",")
        if any(map(str.isalpha, part))
    }
    if words and words <= {*map(str.casefold, first)}:
        return True
    numerals = list(filter(is_numeral, first))
    if len(numerals) < 2 or not all(map(str.isdigit, numerals)):
        return False
    if not decimal_mark(cell for row in others for cell in row):
        return False
    steps = {int(b) - int(a) for a, b in pairwise(numerals)}
    if steps == {1} and numerals[0] == "0":
        return True
    are_years = all(1900 < int(each) < 2100 for each in numerals)
    if len(steps) == 1 and min(steps) > 0 and (are_years or len(numerals) > 2):
        raise ValueError(
            f"row {min(data)} could be names or data. Pass --header {min(data)} if it is the "
            "header, and --header 0 if there is none."
        )
    return False
