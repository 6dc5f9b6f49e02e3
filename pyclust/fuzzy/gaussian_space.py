"""Centres among the rows, under a sum of Gaussian and linear kernels."""

from itertools import accumulate, chain
from typing import Any

import numpy as np

from .._core.blocks import Block, Source, sample_indices
from ..kernels import RBF, Kernel, Linear, Term
from ..kmeans.points import Frame
from ..solvers import TrackedSolver
from .input_space import InputSpace
from .landmarks import overflow_error
from .space import Centers, Sums

_MOST_PAIRED_ROWS = 1024


def allows_input_centers(kernel: Kernel) -> bool:
    return all(isinstance(term, RBF | Linear) for _, term in kernel.terms)


class GaussianSpace(InputSpace):
    """Q = Σ w × 2(1 − K(x, v)), where a linear kernel adds w‖x − v‖² instead.

    Terms on the same columns form one view and share their squared distances, unless they must be
    kept `apart` for their weights to be learned. The passes see the views' columns side by side.
    """

    def __init__(self, frame: Frame, kernel: Kernel, apart: bool) -> None:
        super().__init__(frame)
        everything = np.arange(len(frame.origin))[None]
        seen = [tuple(term.select(everything)[0].tolist()) for _, term in kernel.terms]
        views = seen if apart else list(dict.fromkeys(seen))
        owners = range(len(seen)) if apart else [views.index(each) for each in seen]
        terms = [kernel.terms[i] for i in sorted(range(len(seen)), key=owners.__getitem__)]
        self._terms, sizes = [term for _, term in terms], [len(each) for each in views]
        columns = list(chain(*views))
        self._columns, self._sizes = np.array(columns), np.array(sizes)
        self._is_whole = columns == everything[0].tolist()

        self._rates = rates = np.array([_rate(term, frame.scale) for term in self._terms])
        self.strengths = np.array([weight for weight, _ in terms])
        if np.count_nonzero(rates):  # Gaussians have no unit, so linear terms get the user's.
            self.scale = 1.0
            self.strengths[rates == 0] *= 1 / frame.scale / frame.scale
            if not max(self.strengths) < 1e290:
                raise overflow_error()
        starts, term_views = np.array([0, *accumulate(sizes)]), np.array(sorted(owners))
        self._layout = starts, term_views, rates, None if self._is_whole else self._columns
        if self._origin is not None:
            self._origin = self._origin[self._columns]

    def sweep(self, block: Block, centers: Centers, m: float, beta: float) -> Sums:
        rule = centers.strengths, m, beta, block.state["memory"], self.units is not None
        return self.view(block).sweep(self._as_seen(centers.points), None, None, *rule)

    def update(self, centers: Centers, sums: Sums, solver: TrackedSolver) -> Centers:
        moments, totals, costs = sums[:3]
        strengths = self._next_strengths(centers.strengths, costs)
        if totals.ndim == 2:
            if costs is not None:  # The pulls were summed under the old strengths.
                gains = strengths / np.where(strengths > 0, centers.strengths, 1)
                moments, totals = moments * gains.repeat(self._sizes), totals * gains
            totals = totals.repeat(self._sizes, axis=1)
        if not self._is_whole:
            totals = np.broadcast_to(totals.reshape(len(totals), -1), moments.shape)
            moments, totals = self._by_feature(moments), self._by_feature(totals)
        return Centers(solver.solve_diagonal(totals, moments, centers.points), strengths)

    def scatters(self, source: Source, shares: np.ndarray) -> np.ndarray:
        rows = source.take(slice(None))[0]
        some = np.flatnonzero(shares)
        some = some[sample_indices(len(some), _MOST_PAIRED_ROWS, np.random.default_rng(0))]
        paired, paired_shares = rows[some].astype(np.float64), shares[some] / shares[some].sum()

        def scatter(term: Term) -> float:
            if isinstance(term, Linear):
                return term.select(self._variances(source, shares)[None]).sum()
            matrix = term.matrix(paired, paired)
            return paired_shares @ np.subtract(1, matrix, out=matrix) @ paired_shares

        return np.array([scatter(term) for term in self._terms])

    def embed(self, source: Source, strengths: np.ndarray, k: int, rng: np.random.Generator) -> Any:
        """Each column is stretched as Q stretches it near a centre."""
        slopes = strengths * np.where(self._rates > 0, 2 * self._rates, 1)
        by_view = np.bincount(self._layout[1], slopes / (slopes.max() or 1))
        stretch = self._by_feature(by_view.repeat(self._sizes)[None])
        return super().embed(source, strengths, k, rng) * np.sqrt(stretch)

    def _as_seen(self, points: np.ndarray) -> np.ndarray:
        return points if self._is_whole else points.take(self._columns, axis=1)

    def _by_feature(self, values: np.ndarray) -> np.ndarray:
        """Adds up the views' copies of each column."""
        sums = np.zeros((len(values), len(self.frame.origin)))
        np.add.at(sums.T, self._columns, values.T)
        return sums


def _rate(term: Term, scale: float) -> float:
    if not isinstance(term, RBF):
        return 0.0
    return 0.5 / min(max(term.sigma * scale, 1e-100), 1e100) ** 2
