"""Reads a data set from a CSV or TSV file."""

import io
import os
import re
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from .._core.validation import check_choice, check_integer
from .bundled import Dataset
from .layout import Layout, find_layout
from .numerals import are_numbers, to_numbers

_ROW_NUMBER_NAMES = re.compile(r"|#|(\w+ )?id|idx|index|no\.?|nr\.?|row( number)?|unnamed: 0")
_CLASS_NAMES = ("label", "class", "target", "cluster")


def read_table(
    path: str | os.PathLike[str],
    *,
    label: str | int | None = None,
    header: int | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
) -> Dataset:
    """The numeric columns of a text table. Titles, blank rows, text and row numbers are left out.

    Parameters
    ----------
    label : str or int, optional
        The column of true classes: a name in any letter case, or a position from 1 (−1 is last).
    header : int, optional
        The row of names, counted from 1, or 0 if there is none. By default it is found.
    decimal : "." or ",", optional
        By default it is found.
    encoding : str

    Raises
    ------
    ValueError
        For a bad cell, named by row and column, and for a file that can be read in two ways.
    """
    if header is not None:
        check_integer("header", header, least=0)
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    path, label = Path(path), None if label is None else str(label)
    try:
        text = _read_text(path, encoding)
        return _parse(path.name, text, find_layout(text, header, decimal, label), label)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _read_text(path: Path, encoding: str) -> str:
    cure = "Save it as CSV in UTF-8, or name its encoding, as with --encoding utf-16 or gbk."
    try:
        text = path.read_text(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise ValueError(f"this is not {encoding} text. {cure}") from None
    except LookupError:
        raise ValueError(f"{encoding!r} is not a known encoding.") from None
    if "\0" in text:  # pandas would cut the cell short there
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(f"line {line} holds a NUL character, which is not text. {cure}")
    return text


def _parse(name: str, text: str, layout: Layout, label: str | None) -> Dataset:
    titles = _column_titles(layout.names)
    label_at = None if label is None else _find_column(label, titles)
    cells = _read_cells(text, layout, label_at)
    features, left_out, classes = {}, {}, None
    for position, title in enumerate(titles):
        column, given_name = cells[position].rename(title), _fold(layout.names[position])
        if position == label_at:
            classes = _classes(column, layout.decimal)
        elif column.isna().all():
            if given_name:
                left_out[title] = "empty"
        elif column.dtype == object and not are_numbers(column.dropna()):
            left_out[title] = "text"
        else:
            values = _numbers(column, layout.decimal)
            if _are_row_numbers(values, given_name if any(layout.names) else None):
                left_out[title] = "row numbers"
            elif given_name in _CLASS_NAMES:
                left_out[title] = "named like classes"
            else:
                features[title] = values
    if not features:
        reasons = ", ".join(f"{title!r} ({reason})" for title, reason in left_out.items())
        raise ValueError(f"no column is left to cluster. Left out: {reasons or 'the classes'}.")
    return Dataset(name, pd.DataFrame(features), classes, left_out)


def _read_cells(text: str, layout: Layout, label_at: int | None) -> pd.DataFrame:
    """Columns of numbers or else of stripped text, with NaN for blanks, indexed by row number."""
    try:
        cells = pd.read_csv(
            io.StringIO(text),
            sep=layout.separator,
            decimal=layout.decimal or ".",
            skiprows=layout.first_row - 1,
            names=range(layout.most_cells),
            dtype=None if label_at is None else {label_at: object},
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise ValueError(f"a row has too many cells or an unclosed quote ({cause}).") from None
    cells.index += layout.first_row
    for position, column in cells.items():
        if column.dtype.kind not in "iuf":
            stripped = column.map(lambda cell: str(cell).strip() or None, na_action="ignore")
            cells[position] = stripped.astype(object)
    spare = cells.iloc[:, len(layout.names) :].dropna(how="all")
    if len(spare):
        raise ValueError(
            f"row {spare.index[0]} has more than the table's {len(layout.names)} cells. "
            "Quote any cell that contains the separator."
        )
    return cells.dropna(how="all")


def _fold(name: str) -> str:
    """What stays of a name when letter case and the way of joining its words are ignored."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()


def _column_titles(names: list[str]) -> list[str]:
    uses = Counter(names)
    return [
        name if name and uses[name] == 1 else f"{name} column {position}".lstrip()
        for position, name in enumerate(names, 1)
    ]


def _find_column(wanted: str, titles: list[str]) -> int:
    if wanted in titles:
        return titles.index(wanted)
    if re.fullmatch(r"-?\d+", wanted) and 1 <= abs(number := int(wanted)) <= len(titles):
        return number - 1 if number > 0 else len(titles) + number
    alike = [position for position, title in enumerate(titles) if _fold(title) == _fold(wanted)]
    if len(alike) == 1:
        return alike[0]
    shown = titles if len(titles) <= 20 else [*titles[:10], "...", *titles[-9:]]
    raise ValueError(
        f"{'several columns are' if alike else 'no column is'} named {wanted!r}. Give one of "
        f"{', '.join(shown)}, or a position from 1 to {len(titles)}."
    )


def _refuse_cells(column: pd.Series, is_bad: pd.Series, wanted: str) -> None:
    if is_bad.any():
        row, n_more = is_bad.idxmax(), is_bad.sum() - 1
        may_be_header = bool(row == column.index[0]) and column.name.startswith("column ")
        found = "an empty cell" if pd.isna(column[row]) else repr(str(column[row])[:60])
        raise ValueError(
            f"row {row}, column {column.name!r}: expected {wanted}, found {found}"
            + f" (and {n_more:,} more in this column)" * bool(n_more)
            + ". Correct the cell or delete the row."
            + f" If this row is the header, pass --header {row}." * may_be_header
        )


def _numbers(column: pd.Series, decimal: str | None) -> pd.Series:
    is_text = column.dtype == object
    values = to_numbers(column.fillna(""), decimal) if is_text else column.astype(float)
    wanted = "a number with a decimal comma" if decimal == "," else "a number"
    _refuse_cells(column, ~np.isfinite(values), wanted)
    return values


def _are_row_numbers(values: pd.Series, name: str | None) -> bool:
    """A count from 0 or 1; or, under a name such as "id", any distinct whole numbers."""
    if len(values) > 2 and values.iloc[0] in (0, 1) and (np.diff(values) == 1).all():
        return True
    is_named = name is not None and _ROW_NUMBER_NAMES.fullmatch(name) is not None
    return is_named and values.is_unique and bool((values % 1 == 0).all())


def _classes(column: pd.Series, decimal: str | None) -> pd.Series:
    _refuse_cells(column, column.isna(), "a class")
    if (values := to_numbers(column, decimal)).notna().all():  # so that 1 and 1.0 are one class
        return values.map("{:.17g}".format).rename(column.name)
    classes = column.str.normalize("NFC")
    usual: dict[str, str] = {}
    sizes = classes.value_counts()
    for spelling, size in sizes.items():
        # "a" and "A" may well be two classes, but a rare variant of a common name is a slip.
        gist = unicodedata.normalize("NFKC", spelling).casefold().rstrip(".")
        common = usual.setdefault(gist, spelling)
        if 4 * size <= sizes[common]:
            _refuse_cells(column, classes == spelling, f"the usual spelling {common!r}")
    return classes
