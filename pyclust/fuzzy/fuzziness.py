"""The choice of m: as fuzzy as can be without centres sliding into each other."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.extmath import row_norms

from .._core.blocks import Source
from .._ext.columns import largest_magnitude
from .loop import Loop, Run
from .space import Centers, Space

_LEAST_M = 1.001
_STEP = 0.7  # by which m − 1 falls
_POWER_STEPS = 8
# Shares of the distances between neighbouring centres at the start.
_DISTINCT, _STRAYED, _MERGED = 0.6, 0.5, 0.1


def first_m(rows: Any, shares: np.ndarray) -> float:
    """Three quarters of the way from 1 to the m above which all centres slide to the mean, or 2.

    That bound is 1 / (1 − 2λ), where λ is the greatest eigenvalue of the mean outer product of the
    centred rows at unit length. Products with `rows` find it, so CSR stays sparse.
    """
    mean = shares @ rows
    norms = np.vecdot(rows, rows) if isinstance(rows, np.ndarray) else row_norms(rows, squared=True)
    squares = norms - 2 * (rows @ mean) + mean @ mean
    is_off_mean = squares > 1e-12 * squares.max()
    factors = np.divide(shares, squares, out=np.zeros_like(shares), where=is_off_mean)
    loads, eigenvalue = 1.0 * (np.arange(len(shares)) == squares.argmax()), 0.0
    for _ in range(_POWER_STEPS):
        axis = loads @ rows - loads.sum() * mean
        if not (size := largest_magnitude(axis)):
            return 2.0
        axis /= size
        heights = rows @ axis - mean @ axis
        loads = factors * heights
        eigenvalue = loads @ heights / (axis @ axis)
        if eigenvalue >= 2 / 7:  # Further steps can only raise it.
            return 2.0
    return _rounded(1.5 * eigenvalue / (1 - 2 * eigenvalue))


@dataclass
class Spacing:
    """Compares how far centres are from their neighbours with how far they were at `start`.

    If the clusters at `start` were clear, centres must also stay with them.
    """

    space: Space
    start: Centers
    is_clear: bool
    _before: np.ndarray | None = None

    def is_lost(self, centers: Centers) -> bool:
        return self._has_shrunk(centers, _DISTINCT) or (
            self.is_clear and self._has_strayed(centers)
        )

    def has_merged(self, centers: Centers) -> bool:
        return self._has_shrunk(centers, _MERGED)

    def _has_strayed(self, centers: Centers) -> bool:
        k, gaps = len(centers.points), self.space.gaps(centers.joined(self.start))
        return bool((gaps.diagonal(k) > _STRAYED**2 * _least_of_others(gaps[k:, k:])).any())

    def _has_shrunk(self, centers: Centers, share: float) -> bool:
        if self._before is None or centers.strengths is not self.start.strengths:
            self.start = self.start._replace(strengths=centers.strengths)  # They may be learned.
            before = np.sort(_least_of_others(self.space.gaps(self.start)))
            # A centre that k-means left on an outlier is free to come back.
            self._before = np.minimum(before, before[(len(before) - 1) // 2])
        now = np.sort(_least_of_others(self.space.gaps(centers)))
        return bool((now < share**2 * self._before).any())


def _least_of_others(gaps: np.ndarray) -> np.ndarray:
    """Q from each centre to the nearest other."""
    gaps.flat[:: len(gaps) + 1] = np.inf
    return gaps.min(axis=1)


def search_m(loop: Loop, source: Source, centers: Centers, m: float, spacing: Spacing) -> Run:
    """The run from `centers` at the greatest m, from `m` down, that keeps them apart."""
    while m > _LEAST_M:
        run = loop.run(source, centers, m, spacing.is_lost)
        if not spacing.is_lost(run.centers):
            return run
        m = _rounded(_STEP * (m - 1))
    return loop.run(source, centers, m)


def _rounded(excess: float) -> float:
    """1 + excess, to two digits of the excess: tidy to quote, and deaf to rounding errors."""
    return max(_LEAST_M, round(1 + float(f"{excess:.2g}"), 4))
