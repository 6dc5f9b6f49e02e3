"""Finds the separator, header and decimal mark of a table from its first rows."""

import csv
import io
from dataclasses import dataclass
from itertools import islice
from statistics import mode

from .numerals import are_numbers, decimal_mark, is_numeral

_SEPARATORS = "\t;|, "  # On a tie the earlier wins: commas and spaces also occur inside cells.
_SAMPLED_ROWS, _SAMPLED_CHARACTERS = 200, 1 << 20

Rows = dict[int, list[str]]  # the rows that are not blank, by their number in a spreadsheet


@dataclass(frozen=True)
class Layout:
    """`names` has one entry per column, "" where there is none. Some rows end in spare cells."""

    separator: str
    decimal: str | None
    names: list[str]
    first_row: int
    most_cells: int


def find_layout(text: str, header: int | None, decimal: str | None, label: str | None) -> Layout:
    """The layout of `text`. `header` and `decimal` are found unless they are given."""
    head = text[: text.find("\n", _SAMPLED_CHARACTERS) + 1 or None]
    splits = {separator: _split(head, separator) for separator in _SEPARATORS}
    separator = max(splits, key=lambda candidate: _merit(splits[candidate]))
    rows = splits[separator]
    if not rows:
        raise ValueError("the file is empty.")
    if header and header not in rows:
        raise ValueError(f"row {header} is blank or out of reach, so it cannot be the header.")

    data = _data_rows({number: row for number, row in rows.items() if number > (header or 0)})
    width = mode(map(len, data.values()))
    if header is None:
        header = _header_row(rows, data, width, label)
        data.pop(header, None)
    if not data:
        raise ValueError("there are no rows below the header.")
    names = rows[header] if header else []
    if header and len(names) == width - 1 and any(row[-1] for row in data.values()):
        names = ["", *names]  # R writes no name above its row names.
    names = names + [""] * (width - len(names))
    most_cells = max(len(names), *map(len, data.values()))
    return Layout(separator, decimal or _decimal(data, separator), names, min(data), most_cells)


def _split(text: str, separator: str) -> Rows:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [[cell.strip() for cell in row] for row in islice(reader, _SAMPLED_ROWS)]
    except csv.Error:  # A cell of absurd length: this is not the separator.
        return {}
    return {number: row for number, row in enumerate(rows, 1) if any(row)}


def _merit(rows: Rows) -> int:
    """The right separator splits the rows, and leaves the most digits in cells that are numbers."""
    with_numbers = [row for row in rows.values() if any(map(is_numeral, row))]
    if 2 * sum(len(row) > 1 for row in with_numbers) <= len(with_numbers):
        return 0
    return sum(
        sum(map(str.isdigit, cell)) for row in with_numbers for cell in row if is_numeral(cell)
    )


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


def _header_row(rows: Rows, data: Rows, width: int, label: str | None) -> int:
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
        return first if _names_are_numbers(data, label) else 0
    if len(rows[last]) < width - 1 or (len(rows[last]) == 1 and width > 1):
        raise ValueError(
            f"row {last} has {len(rows[last])} cell(s) and row {first} has {width}. Name every "
            "column and quote numbers that contain the separator, or pass --header 0 for no header."
        )
    return last


def _names_are_numbers(data: Rows, label: str | None) -> bool:
    """Whether the first row of numbers is a header, such as 0,1,2 or 2019,2020,class."""
    first, *others = data.values()
    if label and not is_numeral(label) and label.casefold() in map(str.casefold, first):
        return True
    numerals = list(filter(is_numeral, first))
    counts_up = len(numerals) > 1 and numerals == [str(j) for j in range(len(numerals))]
    return counts_up and decimal_mark(cell for row in others for cell in row) is not None


def _decimal(data: Rows, separator: str) -> str | None:
    if mark := decimal_mark(cell for row in data.values() for cell in row):
        return mark
    # Files with semicolons come from places where a point may group thousands.
    doubtful = {",", "."} if separator == ";" else {","}
    for number, row in data.items():
        for cell in row:
            if is_numeral(cell) and doubtful & set(cell):
                raise ValueError(
                    f"row {number}: {cell!r} could have a decimal mark or a thousands mark. "
                    "Name the decimal mark, with --decimal . or --decimal ,"
                )
    return None
