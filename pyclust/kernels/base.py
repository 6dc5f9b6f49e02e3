"""What every kernel can do: give its matrix, add up, and pick columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.arguments import check_number
from .._core.pairs import check_pair, fill_matrix, same_kind
from .._ext.pairwise import Pairwise


class Kernel:
    """The base of all kernels: immutable values that see the user's raw rows."""

    __array_ufunc__ = None  # so that a NumPy number times a kernel comes to __rmul__

    @property
    def terms(self) -> tuple[tuple[float, "Term"], ...]:
        """The kernel as a sum: pairs of a weight and a single kernel."""
        raise NotImplementedError

    def __call__(
        self, X: ArrayLike, Y: ArrayLike | None = None, n_jobs: int | None = None
    ) -> np.ndarray:
        """The kernel between each row of `X` and each row of `Y`, which defaults to `X`."""
        return self.matrix(*check_pair(X, Y)[:2], n_jobs)

    def matrix(self, rows: np.ndarray, landmarks: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        """The same for checked arrays. A row's values do not depend on the other rows."""
        rows, landmarks = same_kind(rows, landmarks)
        parts = [
            (term.select, term.formula(term.select(landmarks), weight))
            for weight, term in self.terms
        ]

        def fill(some_rows: np.ndarray, out: np.ndarray) -> None:
            for position, (select, formula) in enumerate(parts):
                formula.fill(select(some_rows), out, position > 0)

        return fill_matrix(fill, rows, len(landmarks), n_jobs)

    def diagonal(self, rows: np.ndarray) -> np.ndarray:
        """K(x, x) for each checked row, in float64."""
        parts = [weight * term.with_itself(term.select(rows)) for weight, term in self.terms]
        return np.sum(parts, axis=0)

    def __add__(self, other: "Kernel") -> "Sum":
        return Sum(self.terms + other.terms) if isinstance(other, Kernel) else NotImplemented

    def __radd__(self, other: int) -> "Kernel":
        return self if other == 0 else NotImplemented  # The built-in sum starts from 0.

    def __mul__(self, factor: float) -> "Sum":
        if not isinstance(factor, Real):
            return NotImplemented
        return Sum(tuple((factor * weight, term) for weight, term in self.terms))

    __rmul__ = __mul__


@dataclass(frozen=True, repr=False)
class Sum(Kernel):
    """A weighted sum of kernels, as `*` and `+` make it."""

    parts: tuple[tuple[float, "Term"], ...]

    def __post_init__(self) -> None:
        parts = [(check_number("A kernel's weight", w, above=0), term) for w, term in self.parts]
        object.__setattr__(self, "parts", tuple(parts))

    @property
    def terms(self) -> tuple[tuple[float, "Term"], ...]:
        return self.parts

    def __repr__(self) -> str:
        return " + ".join(f"{weight!r} * {term!r}" for weight, term in self.parts)


def _check_columns(name: str, columns: Any) -> tuple[int, ...] | None:
    if columns is None:
        return None
    positions = np.atleast_1d(columns)
    if positions.ndim > 1 or positions.dtype.kind not in "iu" or not positions.size:
        raise ValueError(f"{name} must list the positions of one or more columns, not {columns!r}.")
    return tuple(positions.tolist())


@dataclass
class _PlainFormula:
    values: Callable[[np.ndarray], np.ndarray]

    def fill(self, rows: np.ndarray, out: np.ndarray, add: bool) -> None:
        out[:] = self.values(rows) + (out if add else 0)


@dataclass(frozen=True, repr=False, eq=False)
class Term(Kernel):
    """A single kernel, on the columns at the positions in `columns`, or on all.

    A kernel of your own is a frozen dataclass under this one that defines `values`.
    """

    columns: Sequence[int] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        self._check("columns", _check_columns)

    def _check(self, name: str, check: Callable[..., object], **limits: float) -> None:
        object.__setattr__(self, name, check(name, getattr(self, name), **limits))

    @property
    def terms(self) -> tuple[tuple[float, "Term"], ...]:
        return ((1.0, self),)

    def select(self, rows: np.ndarray) -> np.ndarray:
        """The columns that this kernel sees."""
        if self.columns is None:
            return rows
        if not -rows.shape[1] <= min(self.columns) <= max(self.columns) < rows.shape[1]:
            raise ValueError(f"The columns of {self!r} are not all among X's {rows.shape[1]}.")
        return rows.take(self.columns, axis=1)

    def values(self, rows: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        """The kernel's matrix, for selected columns."""
        raise NotImplementedError(f"{type(self).__name__} must define values(rows, landmarks).")

    def formula(self, landmarks: np.ndarray, weight: float) -> "Pairwise | _PlainFormula":
        """What fills in `weight` times the matrix. The built-in kernels have compiled ones."""
        return _PlainFormula(lambda rows: weight * self.values(rows, landmarks))

    def with_itself(self, rows: np.ndarray) -> np.ndarray:
        """K(x, x), for selected columns."""
        parts = np.array_split(rows, 1 + len(rows) // 64)
        return np.concatenate([self.values(part, part).diagonal() for part in parts], dtype=float)

    # These three read the attributes and not the fields, as a subclass may be no dataclass.
    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((type(self), self.columns))

    def __repr__(self) -> str:
        shown = [f"{name}={value!r}" for name, value in vars(self).items() if name != "columns"]
        if self.columns is not None:
            shown.append(f"columns={list(self.columns)}")
        return f"{type(self).__name__}({', '.join(shown)})"
