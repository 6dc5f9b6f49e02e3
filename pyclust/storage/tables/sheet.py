"""Writes an Excel workbook."""

from collections.abc import Collection, Iterator
from itertools import chain
from typing import BinaryIO

import pandas as pd

from .cells import typed

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_575, 16_384, 32_767
_ROWS_AT_ONCE = 16_384


def write_sheet(file: BinaryIO, frame: pd.DataFrame, numerals: Collection[str]) -> None:
    import xlsxwriter

    if len(frame) > _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise ValueError(
            f"A sheet holds {_SHEET_ROWS:,} rows of {_SHEET_COLUMNS:,} columns. Write .csv instead."
        )
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, type(sheet).write_string)  # never a formula or a link
        for position, row in enumerate(chain([map(str, frame.columns)], _rows(frame, numerals))):
            if sheet.write_row(position, 0, row):
                raise ValueError(
                    f"A sheet's cell holds {_SHEET_CELL:,} characters. Write .csv instead."
                )


def _rows(frame: pd.DataFrame, numerals: Collection[str]) -> Iterator[tuple]:
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        part = frame.iloc[start : start + _ROWS_AT_ONCE].items()
        yield from zip(*(typed(column, name in numerals) for name, column in part), strict=True)
