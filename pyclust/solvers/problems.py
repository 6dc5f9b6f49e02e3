"""The three kinds of P in: minimise ½ xᵀPx + qᵀx subject to lower ≤ x ≤ upper.

A problem refers to its array without copying it, so leave that array alone while it is in use.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._ext.box_qp import Factor, first_crossing
from .._ext.free_qp import checked, dense_residual, diagonal_residual, is_nonnegative

# q, lower, upper and start, each a contiguous float64 array or None.
Terms = tuple[np.ndarray, Any, Any, Any]


class Problem:
    """Checks the terms of a solve, and judges its answer."""

    __slots__ = ()

    def optimality(
        self, x: ArrayLike, q: ArrayLike, lower: Any = None, upper: Any = None, start: Any = None
    ) -> float:
        """The scale-free residual of `x`: 0 at the minimum, and infinite outside the bounds."""
        return self._judge(x, *self._check(q, lower, upper, start))

    def _check(self, q: ArrayLike, lower: Any, upper: Any, start: Any) -> Terms:
        raise NotImplementedError

    def _judge(self, x: ArrayLike, q: np.ndarray, lower: Any, upper: Any, start: Any) -> float:
        raise NotImplementedError


class Diagonal(Problem):
    """P = diag(d), without bounds.

    `d` ≥ 0 has the shape of q, or one entry for each row of q. Where d = 0 the answer is `start`,
    or 0 without one.
    """

    __slots__ = ("d",)

    def __init__(self, d: ArrayLike) -> None:
        self.d = d = checked("d", d)
        if not (d.ndim and d.size and is_nonnegative(d)):
            raise ValueError("d must be a non-empty array without negative entries.")

    def _check(self, q: ArrayLike, lower: Any, upper: Any, start: Any) -> Terms:
        if lower is not None or upper is not None:
            raise _takes_no_bounds(self)
        q = checked("q", q)
        shape = q.shape
        if shape[: self.d.ndim] != self.d.shape or not q.size:
            raise ValueError(
                f"d must have the shape of q or one entry per row of q, but d has shape "
                f"{self.d.shape} and q has {shape}."
            )
        return q, None, None, None if start is None else checked("start", start, shape)

    def _judge(self, x: ArrayLike, q: np.ndarray, lower: Any, upper: Any, start: Any) -> float:
        return diagonal_residual(self.d, checked("x", x, q.shape, False), q, start)


class Dense(Problem):
    """A symmetric, positive semidefinite P, without bounds.

    `P` is p × p with q of length p, or a stack of k such matrices with q of shape k × p.
    """

    __slots__ = ("P", "_shape")

    def __init__(self, P: ArrayLike) -> None:
        self.P = P = checked("P", P)
        shape = P.shape
        if len(shape) not in (2, 3) or shape[-1] != shape[-2] or not P.size:
            raise ValueError(f"P must have shape (p, p) or (k, p, p), not {shape}.")
        self._shape = shape[:-1]

    def _check(self, q: ArrayLike, lower: Any, upper: Any, start: Any) -> Terms:
        if lower is not None or upper is not None:
            raise _takes_no_bounds(self)
        if start is not None:
            start = checked("start", start, self._shape)
        return checked("q", q, self._shape), None, None, start

    def _judge(self, x: ArrayLike, q: np.ndarray, lower: Any, upper: Any, start: Any) -> float:
        return dense_residual(self.P, checked("x", x, self._shape, False), q)


class LowRank(Problem):
    """P = FFᵀ, which is never formed, with finite bounds.

    `F` is n × p and q has length n. Each bound is a number, or has one entry per row.
    """

    __slots__ = ("F", "_factor")

    def __init__(self, F: ArrayLike) -> None:
        self.F = F = checked("F", F)
        if F.ndim != 2 or not F.size:
            raise ValueError(f"F must be a matrix with rows and columns, not of shape {F.shape}.")
        self._factor = Factor(F)

    def __reduce__(self) -> tuple:
        return type(self), (self.F,)

    def _check(self, q: ArrayLike, lower: Any, upper: Any, start: Any) -> Terms:
        shape = self.F.shape[:1]
        lower, upper = _bound("lower", lower, shape), _bound("upper", upper, shape)
        if (row := first_crossing(lower, upper)) >= 0:
            raise ValueError(f"lower exceeds upper in row {row}: {lower[row]} > {upper[row]}.")
        if start is not None:
            start = checked("start", start, shape)
        return checked("q", q, shape), lower, upper, start

    def _judge(self, x: ArrayLike, q: np.ndarray, lower: Any, upper: Any, start: Any) -> float:
        return self._factor.relative_gap(checked("x", x, q.shape, False), q, lower, upper)


def _bound(name: str, bound: Any, shape: tuple[int, ...]) -> np.ndarray:
    if bound is None:
        raise ValueError(f"A LowRank problem needs a finite box, but {name} is missing.")
    bound = checked(name, bound)
    if bound.shape == shape:
        return bound
    return checked(name, bound if bound.ndim else np.full(shape, bound), shape)


def _takes_no_bounds(problem: Problem) -> ValueError:
    return ValueError(
        f"A {type(problem).__name__} problem takes no bounds. For a box, give a factor of P to "
        "LowRank."
    )
