"""How well a labelling describes the rows, when each cluster is read as one Gaussian."""

import math

import numpy as np

from ..._core import linalg
from ..._ext.plane_fit import PlaneRows
from ...kmeans.apart import are_well_apart
from .sample import Standardized

_LEAST_VARIANCE = 1e-4
_MOST_JUDGED = 4096


class MixtureScore:
    """Mean log-likelihood on a sample. Rows labelled −1 count as one more cluster.

    No cluster counts as thinner in a column than that column's `blur`.
    """

    def __init__(self, rows: np.ndarray, weights: np.ndarray, k: int, blur: np.ndarray) -> None:
        if 0 < np.count_nonzero(varies := (rows != rows[0]).any(0)) < len(varies):
            # Constant columns would make every cluster too small for a Gaussian.
            rows, blur = rows.compress(varies, 1), blur[varies]
        standard = Standardized.of(rows, weights, drop_flat=False, may_balance=True)
        d = rows.shape[1]
        blur = blur * standard.frame.scale * standard.coordinates.matrix.diagonal()[:d]
        self._floor = np.diag(_LEAST_VARIANCE + blur**2)
        self._columns = np.ascontiguousarray(standard.rows.T)
        self._view = PlaneRows(np.ascontiguousarray(standard.rows[:, :d]), np.zeros(d), np.ones(d))
        self._shares, self._k = weights / weights.sum(), k

    def are_well_apart(self, labels: np.ndarray) -> bool:
        """Whether clear gaps lie between all k clusters."""
        (counts, _), grams = self._view.moments(labels, self._k, self._shares)
        rows, means = self._columns[:-1].T, _center(grams)[0]
        return bool(counts.all()) and are_well_apart(rows, self._shares, means, labels)

    def __call__(self, labels: np.ndarray) -> float:
        (counts, _), grams = self._view.moments(labels + 1, self._k + 1, self._shares)
        grams = grams[counts > len(self._floor)]
        if not len(grams):
            return -math.inf
        shares = grams[:, -1, -1]
        means, scatters = _center(grams)
        roots = linalg.cholesky(scatters / shares[:, None, None] + self._floor)
        whiten = linalg.inv(roots)
        maps = np.concatenate([whiten, -np.matvec(whiten, means)[:, :, None]], axis=2)
        # Many clusters need many rows to be fitted, but no more to be judged.
        some = slice(None, None, 1 + (len(labels) - 1) // _MOST_JUDGED)
        white, judged = maps @ self._columns[:, some], self._shares[some]
        heights = np.log(shares) - np.log(roots.diagonal(axis1=1, axis2=2)).sum(1)
        logs = heights[:, None] - 0.5 * np.einsum("kdn,kdn->kn", white, white)
        top = logs.max(0)
        likelihoods = top + np.log(np.exp(np.maximum(logs - top, -50)).sum(0))
        return float(judged @ likelihoods / judged.sum())


def _center(grams: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means and scatter matrices, from a stack of Gram matrices of [y 1]."""
    sums = grams[:, -1, :-1]
    means = sums / np.maximum(grams[:, -1, -1:], 1e-300)
    return means, grams[:, :-1, :-1] - sums[:, :, None] * means[:, None, :]
