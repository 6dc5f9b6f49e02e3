"""Projected clustering in subspaces of any orientation."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from .._core.base import TrainingSet
from .._core.progress import steps
from .._core.validation import check_integer, require_memory
from .base import PrototypeClusterer, search_dims
from .loop import Fit, settle
from .models import Axes, Bases
from .scatters import Scatters
from .table import Table

_SEEDS_PER_CLUSTER = 10
_ROWS_PER_FEATURE = 8  # for each seed, in the sample
_ROUND_ITER, _SAMPLE_ITER = 3, 20
_TOLERANCE = 1e-3
_TIGHT = 0.2  # the share of the overall variance below which a direction counts for `n_dims`


@dataclass(repr=False, eq=False, kw_only=True)
class ORCLUS(PrototypeClusterer):
    """Minimises Σᵢ min_c ‖B_c(xᵢ − m_c)‖², where B_c has `n_dims` orthonormal rows.

    Many seeds start in the full space. Each round assigns the rows, gives every cluster its
    directions of least variance, and merges the pairs that stay tightest, so that the count and the
    dimension shrink together. Unlike the paper's, the rounds run on a sample and reassign several
    times, and the best run is refined on all rows.

    Parameters
    ----------
    n_clusters : int
    n_dims : int, optional
        The directions in which a cluster is tight; by default as many as every cluster found
        has, and two at least.
    n_init : int
        The number of runs.
    max_iter : int
        The most passes over all rows in the last refinement.
    verbose, random_state, n_jobs
        A progress bar, the seed and the number of threads.

    Attributes
    ----------
    subspaces_ : (k, n_dims, d) array
        Each B_c, tightest direction first.
    labels_, cluster_centers_, n_dims_, n_iter_

    Examples
    --------
    >>> from pyclust.datasets import make_subspaces
    >>> X, _, _ = make_subspaces(900, 10, 3, n_dims=4, rotate=True, random_state=0)
    >>> np.bincount(ORCLUS(3, n_dims=4, random_state=0).fit_predict(X))
    array([300, 300, 300])

    References
    ----------
    Aggarwal and Yu, "Finding generalized projected clusters in high dimensional spaces", 2000.
    """

    n_dims: int | None = None
    n_init: int = 3

    def _fit(self, training: TrainingSet) -> None:
        k, max_iter, rng = self.n_clusters, check_integer("max_iter", self.max_iter), training.rng
        table = self._enter(training)
        n, d = table.rows.shape
        # A seed with fewer rows than features would be perfectly tight in some direction.
        n_seeds = min(n, max(2 * k, min(_SEEDS_PER_CLUSTER * k, n // (2 * d))))
        require_memory(
            200 * n_seeds * d * d, f"ORCLUS on {d:,} features", "Reduce them first, as with PCA."
        )
        sample = table.sample(max(2000, _ROWS_PER_FEATURE * d * n_seeds), rng)

        def search(n_dims: int) -> Fit:
            runs = steps(check_integer("n_init", self.n_init), "runs", self.verbose)
            fits = (_shrink(sample, n_seeds, k, n_dims, rng) for _ in runs)
            return min(fits, key=lambda fit: fit.cost)

        self.n_dims_, best = search_dims(
            self.n_dims, self.n_features_in_, sample, search, _count_tight, guesses=(2,)
        )
        step = partial(_refit, self.n_dims_)
        self._keep(table, settle(table, best.model, step, max_iter, rtol=_TOLERANCE))


def _shrink(sample: Table, n_seeds: int, k: int, n_dims: int, rng: np.random.Generator) -> Fit:
    """One run, from `n_seeds` clusters in the full space down to k in `n_dims` directions."""
    seeds = Axes.euclidean(sample.rows[rng.choice(sample.n_rows, n_seeds, replace=False)])
    labels = sample.nearest(seeds)[0]
    n_rounds = max(1, math.ceil(math.log2(n_seeds / k)))
    counts = np.geomspace(n_seeds, k, n_rounds + 1).round().astype(int)
    ranks = np.geomspace(sample.n_features, n_dims, n_rounds + 1).round().astype(int)
    for count, rank in zip(counts[1:], ranks[1:], strict=True):
        model = Scatters.of(sample, labels).merged(count, rank).bases(rank)
        max_iter = _SAMPLE_ITER if count == k else _ROUND_ITER
        fit = settle(sample, model, partial(_refit, rank), max_iter, rtol=_TOLERANCE)
        labels = fit.labels
    return fit


def _count_tight(sample: Table, fit: Fit) -> float:
    """For the cluster with the fewest, as all get the same number."""
    scatters = Scatters.of(sample, fit.labels)
    overall = Scatters.of(sample, np.zeros_like(fit.labels)).covariances[0]
    variances, directions = np.linalg.eigh(scatters.covariances)
    return (variances < _TIGHT * (directions * (overall @ directions)).sum(1)).sum(1).min()


def _refit(rank: int, table: Table, labels: np.ndarray, _: Bases) -> tuple[Bases, float]:
    return Scatters.of(table, labels).bases(rank), 0.0
