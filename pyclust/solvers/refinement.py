"""Accurate answers to a box problem from a library that gives rough ones.

Each round poses the correction to the present answer as a problem of its own, scaled to unit size,
so that the library's relative accuracy compounds. Rows whose slope holds them at a bound drop out.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .interface import Backend
from .polishing import polish
from .problems import LowRank

# Maps (q, lower, upper, tolerance) to (x, iterations), for a P that was given before.
Solve = Callable[[np.ndarray, np.ndarray, np.ndarray, float], tuple[np.ndarray, int]]

_AIM = 1e-9
_ROUNDS = 10
_TOLERANCE = 1e-3
_FAR = 1e4  # In the correction's units. Greater slopes and bounds only upset a library's scaling.


class BoxRefinement:
    """`backend`'s method for `problem`, given `setup`, which maps a scaled F to its `Solve`."""

    def __init__(
        self, backend: Backend, problem: LowRank, setup: Callable[[np.ndarray], Solve]
    ) -> None:
        self._backend, self._problem, self._setup = backend, problem, setup
        norms = np.linalg.norm(problem.F, axis=1)
        self._is_flat = norms == 0
        self._norms = np.where(self._is_flat, 1, norms)
        self._last: tuple[np.ndarray, np.ndarray, Solve] | None = None

    def __call__(
        self, q: np.ndarray, lower: np.ndarray, upper: np.ndarray, start: Any, attempt: int
    ) -> tuple[np.ndarray, int]:
        x = np.clip(0 if start is None else start, lower, upper)
        x = np.where(self._is_flat, np.where(q > 0, lower, upper), x)
        if attempt and start is not None:
            return polish(self._backend, self._problem, q, lower, upper, x, _AIM)
        best, least = x, self._problem._judge(x, q, lower, upper, None)
        n_iter = n_stalls = 0
        for _ in range(_ROUNDS):
            if least <= _AIM or n_stalls == 3:
                break
            x, n = self._correct(x, q, lower, upper)
            residual = self._problem._judge(x, q, lower, upper, None)
            n_iter, n_stalls = n_iter + n, n_stalls + (residual > least / 2)
            if residual < least:
                best, least = x, residual
        return best, n_iter

    def _correct(
        self, x: np.ndarray, q: np.ndarray, lower: np.ndarray, upper: np.ndarray
    ) -> tuple[np.ndarray, int]:
        F = self._problem.F
        g = F @ (x @ F) + q
        downhill = np.where(g > 0, lower, upper)
        # Fᵀx is within √(2 gap) of its optimum, which limits how far each slope can change.
        can_turn = np.abs(g) < self._norms * np.sqrt(2 * g @ (x - downhill))
        rows = np.flatnonzero(can_turn & (lower < upper) & ~self._is_flat)
        corrected = downhill.copy()
        corrected[rows] = x[rows]

        g, norms = F[rows] @ (corrected @ F) + q[rows], self._norms[rows]
        below, above = (lower - x)[rows], (upper - x)[rows]
        gains = np.abs(g) * np.minimum(np.where(g > 0, -below, above), np.abs(g) / norms**2)
        if not 0 < gains.sum() < np.inf:
            return corrected, 0
        # A row's unit suits its curvature, or its box if a typical slope would cross that sooner.
        slope = np.sqrt((g * g) @ (gains / gains.sum()))
        widths = (upper - lower)[rows]
        units = np.exp2(np.round(np.log2(np.minimum(1 / norms, np.sqrt(widths / slope)))))
        size = np.sqrt(gains.mean())
        terms = g * units / size, below / (units * size), above / (units * size)
        slopes, below, above = np.clip(terms, -_FAR, _FAR)
        step, n_iter = self._library(rows, units)(slopes, below, above, _TOLERANCE)
        corrected[rows] += np.where(np.isfinite(step), step, 0) * units * size
        return np.clip(corrected, lower, upper), n_iter

    def _library(self, rows: np.ndarray, units: np.ndarray) -> Solve:
        """The library's set-up for these rows, which is kept until other ones are asked for."""
        last = self._last
        if last is None or not (np.array_equal(last[0], rows) and np.array_equal(last[1], units)):
            self._last = last = rows, units, self._setup(self._problem.F[rows] * units[:, None])
        return last[2]
