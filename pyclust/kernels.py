"""Kernels: `kernel(X, Y)` is their matrix, and positive multiples and sums are kernels too.

>>> kernel = 0.6 * RBF(1) + 0.3 * RBF(2, columns=[0])
>>> kernel([[0, 0], [1, 1]]).round(3)
array([[0.9  , 0.485],
       [0.485, 0.9  ]])
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ._core.pairs import check_pair, fill_matrix, largest_value, same_kind, scale_to
from ._core.validation import check_integer, check_number
from ._ext.pairwise import Pairwise

__all__ = [
    "RBF",
    "Kernel",
    "Laplacian",
    "Linear",
    "Polynomial",
    "Sigmoid",
    "Sum",
    "Term",
    "resolve",
]

_NAMES = ("rbf", "laplacian", "linear", "polynomial", "sigmoid")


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


def _positive(name: str, value: Any) -> float:
    return check_number(name, value, above=0)


def _check_columns(name: str, columns: Any) -> tuple[int, ...] | None:
    if columns is None:
        return None
    positions = np.atleast_1d(columns)
    if positions.ndim > 1 or positions.dtype.kind not in "iu" or not positions.size:
        raise ValueError(f"{name} must list the positions of one or more columns, not {columns!r}.")
    return tuple(positions.tolist())


_CHECKS: dict[str, Callable[[str, Any], object]] = {
    "columns": _check_columns,
    "sigma": _positive,
    "gamma": _positive,
    "coef0": check_number,
    "degree": check_integer,
}


@dataclass
class _PlainFormula:
    values: Callable[[np.ndarray], np.ndarray]

    def fill(self, rows: np.ndarray, out: np.ndarray, add: bool) -> None:
        out[:] = self.values(rows) + (out if add else 0)


@dataclass(frozen=True, repr=False)
class Term(Kernel):
    """A single kernel, on the columns at the positions in `columns`, or on all.

    A kernel of your own is a frozen dataclass under this one that defines `values`.
    """

    columns: Sequence[int] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name in _CHECKS:
                object.__setattr__(self, name, _CHECKS[name](name, value))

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

    def __repr__(self) -> str:
        shown = [f"{each.name}={getattr(self, each.name)!r}" for each in fields(self)[1:]]
        if self.columns is not None:
            shown.append(f"columns={list(self.columns)}")
        return f"{type(self).__name__}({', '.join(shown)})"


@dataclass(frozen=True, repr=False)
class _Decay(Term):
    """exp(−Σ|x − y|ᵖ / pσᵖ)."""

    sigma: float = 1.0
    _power: ClassVar[int]

    def formula(self, landmarks: np.ndarray, weight: float) -> Pairwise:
        scale, limits = 1.0, np.finfo(landmarks.dtype)
        if not 1e-9 < self.sigma < 1e9:  # Work in units of sigma, if the landmarks can bear it.
            bearable = largest_value(landmarks, landmarks) * 4 / float(limits.max)
            scale = scale_to(0, max(self.sigma, bearable), landmarks.dtype)
        width = min(max(self.sigma * scale, 2 * math.sqrt(limits.tiny)), 1e18)
        measure = "squares" if self._power == 2 else "absolute"
        factor = -(width**-self._power) / self._power
        return Pairwise(landmarks, measure, "exp", scale=scale, factor=factor, weight=weight)

    def with_itself(self, rows: np.ndarray) -> np.ndarray:
        return np.ones(len(rows))


class RBF(_Decay):
    """The Gaussian kernel exp(−‖x − y‖² / 2σ²)."""

    _power = 2


class Laplacian(_Decay):
    """exp(−‖x − y‖₁ / σ)."""

    _power = 1


class Linear(Term):
    """x·y."""

    def formula(self, landmarks: np.ndarray, weight: float) -> Pairwise:
        return Pairwise(landmarks, "products", weight=weight)

    def with_itself(self, rows: np.ndarray) -> np.ndarray:
        return _squared_norms(rows)


@dataclass(frozen=True, repr=False)
class Polynomial(Term):
    """(γx·y + c₀)^degree, for a whole degree."""

    degree: int = 3
    gamma: float = 1.0
    coef0: float = 1.0

    def formula(self, landmarks: np.ndarray, weight: float) -> Pairwise:
        return _of_products(self, landmarks, "power", weight, self.degree)

    def with_itself(self, rows: np.ndarray) -> np.ndarray:
        return (self.gamma * _squared_norms(rows) + self.coef0) ** self.degree


@dataclass(frozen=True, repr=False)
class Sigmoid(Term):
    """tanh(γx·y + c₀). Its matrices need not be positive semi-definite."""

    gamma: float = 1.0
    coef0: float = 0.0

    def formula(self, landmarks: np.ndarray, weight: float) -> Pairwise:
        return _of_products(self, landmarks, "tanh", weight)

    def with_itself(self, rows: np.ndarray) -> np.ndarray:
        return np.tanh(self.gamma * _squared_norms(rows) + self.coef0)


def _squared_norms(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows, dtype=np.float64)


def _of_products(
    kernel: Polynomial | Sigmoid, landmarks: np.ndarray, finish: str, weight: float, degree: int = 1
) -> Pairwise:
    # Most of gamma goes into the rows, so that x·y cannot overflow where γx·y would not.
    scale = scale_to(0, kernel.gamma**-0.5, landmarks.dtype)
    return Pairwise(
        landmarks,
        "products",
        finish,
        scale=scale,
        factor=kernel.gamma / scale / scale,
        offset=kernel.coef0,
        weight=weight,
        degree=degree,
    )


def resolve(spec: Any, sample: np.ndarray, weights: np.ndarray | None = None) -> Kernel:
    """The kernel that `spec` is or names. A name takes its parameters from the checked `sample`.

    "rbf" has 2σ² = mean ‖x − mean‖², and "laplacian" σ = mean ‖x − mean‖₁, so neither notices a
    shift or a common scale. "polynomial" and "sigmoid" have γ = 1 / mean ‖x‖².
    """
    if isinstance(spec, Kernel):
        return spec
    if not isinstance(spec, str) or spec not in _NAMES:
        raise ValueError(
            f"kernel must be one of {', '.join(map(repr, _NAMES))} or an object from "
            f"pyclust.kernels, not {spec!r}."
        )
    if spec == "linear":
        return Linear()
    shares = np.full(len(sample), 1 / len(sample)) if weights is None else weights / weights.sum()
    rows = sample.astype(np.float64)
    if spec in ("rbf", "laplacian"):
        rows -= sample[0]  # Exact for rows far from the origin, as taking the mean off is not.
        rows -= shares @ rows
    unit = float(np.abs(rows).max()) or 1.0
    rows /= unit
    if spec == "laplacian":
        return Laplacian(unit * (shares @ np.abs(rows)).sum() or 1.0)
    radius = unit * math.sqrt(shares @ _squared_norms(rows)) or 1.0
    if spec == "rbf":
        return RBF(radius * math.sqrt(0.5))
    if not 1e-150 < radius < 1e150:
        raise ValueError(f"kernel={spec!r} cannot take rows of length {radius:.0e}. Rescale X.")
    return Polynomial(gamma=radius**-2) if spec == "polynomial" else Sigmoid(gamma=radius**-2)
