"""Finds the header of a table, and where its numbers begin, from its first rows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import mode

import pyarrow as pa
import pyarrow.compute as pc

from .cells import Cells, Hints
from .numerals import are_numbers, decimal_mark, is_missing, is_numeral
from .numeric_names import are_names

SAMPLED_ROWS = 200
_RULE = re.compile(r"[-=:+]{3,}")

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
    """A line that is only drawn, as below a header, counts as blank."""
    stripped = enumerate(([cell.strip() for cell in row] for row in rows), 1)
    return {n: row for n, row in stripped if not all(map(_RULE.fullmatch, filter(None, row)))}


def fewest_names(data: Rows) -> int:
    """A header may leave out an empty last column, or R's row names, which are no measurements."""
    may_lack_one = not decimal_mark(row[0] for row in data.values()) or not any(
        row[-1] for row in data.values()
    )
    return mode(map(len, data.values())) - may_lack_one


def find_layout(rows: Rows, hints: Hints) -> Layout:
    header = hints.header
    if not rows:
        raise ValueError("the file is empty.")
    if header and header not in rows:
        raise ValueError(f"row {header} is blank or out of reach, so it cannot be the header.")

    data = data_rows(rows, header or 0)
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


def data_rows(every_row: Rows, header: int) -> Rows:
    """The rows from the first that has numbers, or gaps, where most rows have numbers."""
    rows = {number: row for number, row in every_row.items() if number > header}
    with_numbers = [row for row in rows.values() if any(map(is_numeral, row))]
    width = mode(map(len, reversed(with_numbers))) if with_numbers else 0
    typical = [row for row in with_numbers if len(row) == width]
    columns = [j for j in range(width) if are_numbers(row[j] for row in typical)]
    if not columns:
        raise ValueError("found no rows of numbers. Each feature needs a column of its own.")
    cells = {number: [row[j] for j in columns if j < len(row)] for number, row in rows.items()}
    names = _row_of_names(cells, len(columns))
    first = next(
        n for n in rows if n > names and 2 * sum(map(is_numeral, cells[n])) >= len(columns)
    )
    above = [number for number in rows if number < first]
    worded = [n for n in above if not all(is_numeral(c) or is_missing(c) for c in cells[n])]
    last_words = max([header, *worded])
    # With no words above it, a row that is blank in these columns is a title.
    first = min([first, *(n for n in above if n > last_words and (last_words or any(cells[n])))])
    return {number: row for number, row in rows.items() if number >= first}


def _row_of_names(cells: Rows, width: int) -> int:
    """A row of distinct words above the first complete row, or 0. Titles may hold numbers too."""
    found = 0
    for number, row in cells.items():
        if sum(map(is_numeral, row)) == width:
            return found
        words = {cell for cell in row if not (is_numeral(cell) or is_missing(cell))}
        if len(words) == width and (not found or number - 1 not in cells):
            found = number
    return 0


def _header_row(rows: Rows, data: Rows, width: int, wanted: tuple[str, ...]) -> int:
    """The number of the row of names, or 0 if there is none."""
    first = min(data)
    last = max((number for number in rows if number < first), default=0)
    filled = {number: sum(map(bool, row)) for number, row in rows.items()}
    has_rival = filled.get(last - 1, 0) >= max(filled.get(last, 0), 2)
    if has_rival and filled[last - 1] <= width and not any(map(is_numeral, rows[last - 1])):
        raise ValueError(
            f"rows {last - 1} and {last} could both be the header. Pass --header {last - 1} or "
            f"--header {last}; the rows from there to the first numbers are skipped."
        )
    could_name_one = width == 1 or (width == 2 and last == first - 1 and fewest_names(data) == 1)
    is_title = filled.get(last) == 1 and not could_name_one
    if not last or is_title:
        return first if are_names(list(data.values()), wanted, first) else 0
    if len(rows[last]) < max(fewest_names(data), min(width, 2)):
        raise ValueError(
            f"row {last} has {len(rows[last])} cell(s) and row {first} has {width}. Name every "
            "column and quote numbers that contain the separator, or pass --header 0 for no header."
            + " For one column with decimal commas, pass --decimal ,"
            * (width == 2)
        )
    return last
