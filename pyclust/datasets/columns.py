"""A column of a file: what it holds, and whether that looks like a feature."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from .reading.numerals import are_missing, are_mostly_numbers, are_numbers, read_numbers
from .titles import fold

_SAMPLED_CELLS = 200
_FEWEST_COUNTED, _LEAST_FILLED = 12, 0.75
_IDENTIFIER_NAMES = re.compile(r"(.+ )?id|id .+|编号")
_ROW_NUMBER_NAMES = re.compile(
    r"|#|idx|index|(s[.]? ?)?no[.]?|s/n|nr[.]?|unnamed: 0|序号"
    r"|(row|sample|obs|observation|case|subject) ?(number|no[.]?|id|names)?"
)
_DATE_NAMES = re.compile(r"(.+ )?date|datum|.*日期")
_OTHER_SIGN = re.compile(r"^\((.*[.,].*)\)$|^(.*[.,].*)-$")
_CLASS_NAMES = re.compile(r"labels?|class|target|cluster( \d+)?|类别|标签")


@dataclass(frozen=True, eq=False)
class Column:
    """`cells` as they will be written again, their `values` or NaN, and their `rows` in the file.

    `name` is the header's, or None if there is no header. `title` is unique and never empty.
    """

    name: str | None
    title: str
    cells: pa.Array
    values: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(
        cls, name: str | None, title: str, cells: pa.Array, rows: np.ndarray, decimal: str
    ) -> Self:
        if cells.type in (pa.string(), pa.large_string()):
            return cls(name, title, *read_numbers(cells.cast(pa.large_string()), decimal), rows)
        return cls(
            name, title, cells, cells.to_numpy(zero_copy_only=False).astype(float, copy=False), rows
        )

    def only(self, is_kept: np.ndarray, rows: np.ndarray) -> Self:
        return type(self)(
            self.name, self.title, self.cells.filter(is_kept), self.values[is_kept], rows
        )

    @cached_property
    def is_empty(self) -> bool:
        return self.cells.null_count == len(self.cells)

    @property
    def is_margin(self) -> bool:
        return self.is_empty and not self.name

    @cached_property
    def is_numerals(self) -> bool:
        """Whether there are numbers, and each other cell is missing."""
        if not len(others := np.flatnonzero(~np.isfinite(self.values))):
            return True
        return len(others) < len(self.values) and bool(are_missing(self.cells.take(others)).all())

    def why_no_feature(self) -> str | None:
        if self.is_empty:
            return "empty"
        if not are_mostly_numbers(self.cells, self.values):
            # Numbers with the other decimal mark, or an accountant's sign, are bad cells, not text.
            sample = map(str, self.cells.drop_null()[:_SAMPLED_CELLS].to_pylist())
            return None if are_numbers(_OTHER_SIGN.sub(r"\1\2", c) for c in sample) else "text"
        values, name = self.values, None if self.name is None else fold(self.name)
        if self._is_count():
            return "row numbers"
        if name is None:
            return None
        if _CLASS_NAMES.fullmatch(name):
            return "named like classes"
        if _DATE_NAMES.fullmatch(name):
            return "named like dates"
        spaced = fold(re.sub(r"(?<=[a-z])(?=I[Dd])", " ", self.name or ""))
        if _ROW_NUMBER_NAMES.fullmatch(name) and self._is_whole() and pd.Index(values).is_unique:
            return "row numbers"
        return "identifiers" if _IDENTIFIER_NAMES.fullmatch(spaced) and self._is_whole() else None

    def check_numbers(self, decimal: str, may_be_missing: bool) -> np.ndarray:
        """Refuse bad cells, and give the positions of the missing ones."""
        bad = np.flatnonzero(~np.isfinite(self.values))
        if not len(bad):
            return bad
        is_missing = are_missing(self.cells.take(bad))
        wanted = "a number with a decimal comma" if decimal == "," else "a number"
        self._refuse(bad[~is_missing], wanted)
        self._refuse(bad[: 0 if may_be_missing else None], "a number", ", or pass --missing skip")
        return bad

    def classes(self, may_be_missing: bool) -> pd.Series:
        """The cells as names of classes, with NaN for the missing ones."""
        is_missing = are_missing(self.cells)
        if is_numbers := bool(np.isfinite(self.values[~is_missing]).all()):
            codes, numbers = pd.factorize(self.values + 0.0)  # so that 1 and 1.0 are one class
            names = [repr(number).removesuffix(".0") for number in numbers.tolist()]
        else:  # Among words, "none" and "NA" may well be classes.
            codes, words = pd.factorize(self.cells.cast(pa.string()).to_pandas().replace("?", None))
            merged, distinct = pd.factorize(words.map(partial(unicodedata.normalize, "NFC")))
            codes, names = np.append(merged, [-1])[codes], distinct.tolist()
        if not may_be_missing:
            self._refuse(np.flatnonzero(codes < 0), "a class", ", or pass --missing skip")
        if not is_numbers:
            self._refuse_slips(codes, names)
        classes = pd.Index(names).take(codes, fill_value=np.nan)
        return pd.Series(classes, self.rows, name=self.title)

    def _is_count(self) -> bool:
        """Distinct whole numbers that nearly fill their range, as measurements hardly ever do.

        Row numbers stay so when rows are sorted or a few deleted. Few must count from 0 or 1.
        """
        values, n = self.values, len(self.values)
        if n < _FEWEST_COUNTED:
            return n > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
        is_dense = (
            n - 1 <= np.ptp(values) < n / _LEAST_FILLED if np.isfinite(values).all() else False
        )
        return bool(is_dense) and self._is_whole() and pd.Index(values).is_unique

    def _is_whole(self) -> bool:
        return not (self.values[np.isfinite(self.values)] % 1).any()

    def _refuse_slips(self, codes: np.ndarray, names: list[str]) -> None:
        """Both "a" and "A" may be classes, but a rare variant of a common name is a slip."""
        sizes, usual = np.bincount(codes[codes >= 0]), dict[str, int]()
        for code in np.argsort(-sizes, kind="stable").tolist():
            gist = unicodedata.normalize("NFKC", names[code]).casefold().rstrip(".")
            common = usual.setdefault(gist, code)
            if 4 * sizes[code] <= sizes[common]:
                self._refuse(np.flatnonzero(codes == code), f"the usual spelling {names[common]!r}")

    def _refuse(self, positions: np.ndarray, wanted: str, way_out: str = "") -> None:
        if not len(positions):
            return
        at, n_more = int(positions[0]), len(positions) - 1
        cell, row = self.cells[at].as_py(), self.rows[at]
        may_be_header = at == 0 and self.name is None and isinstance(cell, str)
        raise ValueError(
            f"row {row}, column {self.title!r}: expected {wanted}, found "
            + ("an empty cell" if cell is None else repr(str(cell)[:60]))
            + f" (and {n_more:,} more in this column)" * bool(n_more)
            + f". Correct the cell or delete the row{way_out}."
            + f" If this row is the header, pass --header {row}." * may_be_header
        )
