"""Reads a data set from a user's file."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from .._core.arguments import check_choice, check_integer
from .._core.threads import resolve_jobs
from .bundled import Dataset
from .columns import Column
from .footer import count_data_rows
from .reading import Cells, Hints, read_cells
from .reading.layout import span
from .selection import Request, Selection
from .titles import titles_of

_ROWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Table(Dataset):
    """A data set from a file. `X` and `y` are indexed by their rows' numbers in it.

    `columns` are all of the file's, with the incomplete rows too. `notes` tell what was assumed.
    `scaling` is the mean and scale by which `X` has been standardised, if it has.
    """

    columns: Sequence[Column] = ()
    notes: list[str] = field(default_factory=list)
    scaling: tuple[np.ndarray, np.ndarray] | None = None

    def standardized(self) -> Self:
        from sklearn.preprocessing import StandardScaler

        scaler = StandardScaler().fit(self.X.to_numpy())
        rows = scaler.transform(self.X.to_numpy())
        X = pd.DataFrame(rows, self.X.index, self.X.columns, copy=False)
        return replace(self, X=X, scaling=(scaler.mean_, scaler.scale_))


def read_table(
    path: str | os.PathLike[str],
    *,
    label: str | int | None = None,
    columns: Sequence[str | int] | str | None = None,
    like: Sequence[str] | None = None,
    missing: str = "error",
    header: int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """The numeric columns of a text table, a workbook, or a MATLAB, NumPy or ARFF file.

    Titles, blank rows, text and row numbers are left out.

    Parameters
    ----------
    label : str or int, optional
        The column of true classes: a name in any letter case, or a position from 1 (−1 is last).
    columns : list of str or int, optional
        The features, named likewise, or as a range of positions such as "2-5".
    like : list of str, optional
        A model's `feature_names_in_`. `X` gets those columns, in that order: by name, or from left
        to right if the file or the model's file had no header.
    missing : "error" or "skip"
        What to do with a row that lacks a feature or its class.
    header : int, optional
        The row of names, counted from 1, or 0 if there is none. By default it is found.
    decimal : "." or ",", optional
        By default it is found.
    encoding : str, optional
        By default it is guessed among Unicode, Windows-1252 and GB18030.
    sheet : str, optional
        The sheet of a workbook, or the variable of a .mat or .npz file.

    Raises
    ------
    ValueError
        For a bad cell, named by row and column, and for a file that can be read in two ways.
    """
    if header is not None:
        check_integer("header", header, least=0)
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    skips = check_choice("missing", missing, ("error", "skip")) == "skip"
    path, columns = Path(path), [columns] if isinstance(columns, str) else columns
    request = Request(label, columns, None if like is None else list(like))
    try:
        cells = read_cells(path, Hints(header, decimal, encoding, sheet, request.names))
        return _table(path.name, cells, request, skips)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def as_table(
    dataset: Dataset, columns: Sequence[str | int] | None = None, like: list[str] | None = None
) -> Table:
    """A labelled data set, as `read_table` would give it from a file."""
    assert dataset.y is not None
    frame = pd.concat([dataset.X, dataset.y], axis=1)
    cells = Cells(list(frame.columns), [pa.array(column) for _, column in frame.items()])
    return _table(dataset.name, cells, Request(-1, columns, like), skips=False)


def _table(name: str, cells: Cells, request: Request, skips: bool) -> Table:
    columns, notes = _columns(cells), list(cells.notes)
    if (end := count_data_rows(columns)) < len(rows := columns[0].rows):
        notes.append(f"Skipped {span(rows[end], rows[-1])}: totals or notes below the table.")
        columns = [each.only(np.arange(len(rows)) < end, rows[:end]) for each in columns]
    selection = Selection(columns, cells.set_aside, request)
    features, notes = [columns[at] for at in selection.features], notes + selection.notes

    is_complete = np.ones(end, bool)
    for column in features:
        is_complete[column.check_numbers(cells.decimal, skips)] = False
    X, y = _features(features, request.like), None
    if selection.label is not None:
        y = columns[selection.label].classes(skips)
        is_complete &= y.notna().to_numpy()
    if not is_complete.all():
        notes.append(_incomplete(columns[0].rows, is_complete))
        X, y = X[is_complete], None if y is None else y[is_complete]
    kept = [column for column in columns if not column.is_margin]
    return Table(name, X, y, selection.left_out, kept, notes)


def _columns(cells: Cells) -> list[Column]:
    """The columns with their values, and without blank rows."""
    rows, titles = cells.first_row + np.arange(len(cells.columns[0])), titles_of(cells.names)
    has_header = any(name for j, name in enumerate(cells.names) if j not in cells.set_aside)

    def column(at: int) -> Column:
        name = cells.names[at] or ("" if has_header else None)
        return Column.of(name, titles[at], cells.columns[at], rows, cells.decimal)

    with ThreadPoolExecutor(resolve_jobs(None) if len(rows) > _ROWS_AT_ONCE else 1) as pool:
        columns = list(pool.map(column, range(len(titles))))
    if all(each.cells.null_count for each in columns):
        is_kept = np.any(
            [each.cells.is_valid().to_numpy(zero_copy_only=False) for each in columns], axis=0
        )
        rows = rows[is_kept]
        columns = [each.only(is_kept, rows) for each in columns]
    return columns


def _features(columns: list[Column], names: list[str] | None) -> pd.DataFrame:
    """In C order, which estimators read in place."""
    rows = columns[0].rows
    matrix = np.empty((len(rows), len(columns)))
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        np.stack([each.values[some] for each in columns], axis=1, out=matrix[some])
    return pd.DataFrame(matrix, rows, names or [each.title for each in columns], copy=False)


def _incomplete(rows: np.ndarray, is_complete: np.ndarray) -> str:
    if not is_complete.any():
        raise ValueError("every row lacks a value. Leave out the sparse columns with --columns.")
    skipped = rows[~is_complete]
    listing = ", ".join(map(str, skipped[:10])) + ", ..." * (len(skipped) > 10)
    return f"Skipped {len(skipped):,} incomplete row{'s' * (len(skipped) > 1)}: {listing}."
