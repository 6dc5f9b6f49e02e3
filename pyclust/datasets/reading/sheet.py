"""Excel and OpenDocument workbooks."""

from typing import Any, BinaryIO

import pyarrow as pa

from .cells import Cells, Hints, parsing
from .layout import SAMPLED_ROWS, find_layout, numbered
from .numerals import find_decimal, is_numeral


def read_sheet(file: BinaryIO, hints: Hints) -> Cells:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with parsing("a workbook"):
        book = CalamineWorkbook.from_filelike(file)
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets]
    choices = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    if hints.sheet is not None:
        choices = [_named(hints.sheet, names)]
    for name in choices:
        with parsing("a workbook"):
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        if any(
            isinstance(cell, float | int) or is_numeral(str(cell)) for row in rows for cell in row
        ):
            note = f"Read the sheet {name!r} of {', '.join(names)}; --sheet picks another."
            return _cells(rows, hints, [note] if hints.sheet is None and len(names) > 1 else [])
    raise ValueError(f"found no numbers in {', '.join(choices) or 'any sheet'}.")


def _named(wanted: str, names: list[str]) -> str:
    for key in (lambda _, name: name.casefold(), lambda number, _: str(number)):
        for number, name in enumerate(names, 1):
            if key(number, name) == wanted.casefold():
                return name
    raise ValueError(f"no sheet is named {wanted!r}. Give one of {', '.join(names)}.")


def _cells(rows: list[list[Any]], hints: Hints, notes: list[str]) -> Cells:
    head = rows[: (hints.header or 0) + SAMPLED_ROWS]
    layout = find_layout(numbered([_spelt(cell, ".") for cell in row] for row in head), hints)
    columns = list(zip(*rows[layout.first_row - 1 :], strict=True))
    # Only numbers that were typed as text have a decimal mark of their own.
    typed = [_text(cell if isinstance(cell, str) else "" for cell in each) for each in columns]
    decimal = hints.decimal or find_decimal(typed, layout.first_row, ",")
    spelt = [_text(_spelt(cell, decimal) for cell in each) for each in columns]
    return layout.cells(spelt, decimal, notes)


def _text(cells: Any) -> pa.Array:
    return pa.array([cell or None for cell in cells], pa.large_string())


def _spelt(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(cell)
