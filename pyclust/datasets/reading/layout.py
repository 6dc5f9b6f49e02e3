"""Finds the header of a table, and where its numbers begin, from its first rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import mode

import pyarrow as pa
import pyarrow.compute as pc

from .cells import Cells, Hints
from .numerals import are_numbers, decimal_mark, is_numeral

SAMPLED_ROWS = 200

Rows = dict[int, list[str]]  # the rows that are not blank, by their number in a spreadsheet


@dataclass(frozen=True)
class Layout:
    """`names` has one entry per column, "" where there is none. Some rows end in spare cells."""

    names: list[str]
    first_row: int
    most_cells: int
    skipped: list[int]

    def cells(self, columns: list[pa.Array], decimal: str, notes: list[str]) -> Cells:
        """The table whose rows from `first_row` on are `columns`."""
        width = len(self.names)
        for spare in columns[width:]:
            if (at := pc.index(pc.match_substring_regex(spare, r"\S"), True).as_py()) >= 0:
                raise ValueError(
                    f"row {self.first_row + at} has more than the table's {width} cells. "
                    "Quote any cell that contains the separator."
                )
        if self.skipped:
            first, last = self.skipped[0], self.skipped[-1]
            rows = f"row {first}" if first == last else f"rows {first} to {last}"
            notes = [*notes, f"Skipped {rows}, above the table."]
        return Cells(self.names, columns[:width], self.first_row, decimal, notes=notes)


def numbered(rows: Iterable[list[str]]) -> Rows:
    stripped = ([cell.strip() for cell in row] for row in rows)
    return {number: row for number, row in enumerate(stripped, 1) if any(row)}


def find_layout(rows: Rows, hints: Hints) -> Layout:
    header = hints.header
    if not rows:
        raise ValueError("the file is empty.")
    if header and header not in rows:
        raise ValueError(f"row {header} is blank or out of reach, so it cannot be the header.")

    data = _data_rows({number: row for number, row in rows.items() if number > (header or 0)})
    width = mode(map(len, data.values()))
    if header is None:
        header = _header_row(rows, data, width, hints.names)
        data.pop(header, None)
    if not data:
        raise ValueError("there are no rows below the header.")
    names = _without_comment_mark(rows[header], width) if header else []
    if header and len(names) == width - 1 and any(row[-1] for row in data.values()):
        names = ["", *names]  # R writes no name above its row names.
    names = names + [""] * (width - len(names))
    most_cells = max(len(names), *map(len, data.values()))
    skipped = [number for number in rows if number < min(data) and number != header]
    return Layout(names, min(data), most_cells, skipped)


def _without_comment_mark(names: list[str], width: int) -> list[str]:
    """NumPy and gnuplot write their header as a comment."""
    if names[0] == "#" and len(names) > width:
        return names[1:]
    return [names[0].removeprefix("# "), *names[1:]]


def _data_rows(rows: Rows) -> Rows:
    """The rows from the first that has numbers where most rows have them."""
    with_numbers = [row for row in rows.values() if any(map(is_numeral, row))]
    width = mode(map(len, reversed(with_numbers))) if with_numbers else 0
    typical = [row for row in with_numbers if len(row) == width]
    columns = [j for j in range(width) if are_numbers(row[j] for row in typical)]
    if not columns:
        raise ValueError("found no rows of numbers. Each feature needs a column of its own.")
    found = {
        number: sum(is_numeral(row[j]) for j in columns if j < len(row))
        for number, row in rows.items()
    }
    first = next(number for number in rows if 2 * found[number] >= len(columns))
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
    counts_up = len(numerals) > 1 and numerals == [str(j) for j in range(len(numerals))]
    return counts_up and decimal_mark(cell for row in others for cell in row) is not None
