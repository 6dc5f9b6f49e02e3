"""Projected clustering by a search over medoids."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from .._core.arguments import check_integer
from .._core.base import TrainingSet
from .._core.progress import steps
from ..distances import pairwise_distances
from .base import PrototypeClusterer, check_dims, search_dims
from .gaussians import Gaussians
from .loop import Fit, settle
from .models import TIGHT, Axes
from .table import Table
from .views import View, axis_views

_SEARCH_ROWS, _SEARCH_ROWS_PER_CLUSTER = 1000, 150
_POOL, _CANDIDATES = 30, 10  # for each cluster
_TRIAL_ITER, _MAX_TRIALS = 5, 50
_TOLERANCE = 1e-3


@dataclass(repr=False, eq=False, kw_only=True)
class PROCLUS(PrototypeClusterer):
    """Minimises Σᵢ min_c meanⱼ∈D_c |xᵢⱼ − m_cj| over centres m_c and sets of features D_c.

    Medoids come from a farthest-first sample. Each takes the features in which its neighbourhood
    is unusually tight, and a hill climb replaces poor medoids. Unlike the paper's, this climb runs
    on a sample, refines every trial before it judges it, and labels every row. Where columns differ
    much in spread or are mostly ties, it is also run on standardised columns or without the tied
    ones, and the likeliest clusters are kept.

    Parameters
    ----------
    n_clusters : int
    n_dims : int, optional
        The average size of D_c; by default that of the features in which the clusters found are
        tight. If that is two or fewer, the likeliest of one, two and all.
    max_iter : int
        The most passes over all rows in the last refinement.
    verbose, random_state, n_jobs
        A progress bar, the seed and the number of threads.

    Attributes
    ----------
    subspaces_ : (k, d) boolean array
    labels_, cluster_centers_, n_dims_, n_iter_

    Examples
    --------
    >>> from pyclust.datasets import make_subspaces
    >>> X, _, _ = make_subspaces(600, 20, 3, n_dims=4, random_state=0)
    >>> PROCLUS(3, n_dims=4, random_state=0).fit(X).subspaces_.sum(axis=1)
    array([4, 4, 4])

    References
    ----------
    Aggarwal, Procopiuc, Wolf, Yu and Park, "Fast algorithms for projected clustering", 1999.
    """

    n_dims: int | None = None

    def _fit(self, training: TrainingSet) -> None:
        k, max_iter = self.n_clusters, check_integer("max_iter", self.max_iter)
        table = self._fence_in(self._enter(training))
        sample = table.sample(max(_SEARCH_ROWS, _SEARCH_ROWS_PER_CLUSTER * k), training.rng)

        n_dims = check_dims(self.n_dims, self.n_features_in_)

        judge = Gaussians(sample, max_iter)

        def misfit(labels: np.ndarray) -> float:
            return judge.cost_of(labels, k)[1] / sample.n_rows

        def search(view: View) -> tuple[int, Fit, View]:
            shown, guesses = view.enter(sample), (2, len(view.columns) / 5)
            climb = partial(_climb, shown, k, training.rng, self.verbose)
            return *search_dims(n_dims, shown, climb, _count_tight, guesses, misfit), view

        # Costs in different views cannot be compared, but likelihoods can.
        tries = map(search, axis_views(sample, n_dims or 2))
        self.n_dims_, best, view = min(tries, key=lambda each: misfit(each[1].labels))
        step, shown = partial(_refit, self.n_dims_), view.enter(table)
        fit = settle(shown, best.model, step, max_iter, rtol=_TOLERANCE)
        if shown is not table:
            fit.model.centers = view.leave(fit.model.centers, table, fit.labels)
            fit.model.factors = view.widen(fit.model.factors) / view.units
            fit.model.subspaces = view.widen(fit.model.subspaces)
            fit.labels = table.nearest(fit.model)[0]
        self._keep(table, fit)


def _climb(sample: Table, k: int, rng: np.random.Generator, verbose: int, n_dims: int) -> Fit:
    """Replace one poor cluster at a time, until many such trials in a row have failed."""
    pool = sample.rows[rng.permutation(sample.n_rows)[: _POOL * k]]
    candidates = _farthest_first(pool, _CANDIDATES * k)
    step = partial(_refit, n_dims)

    def judge(model: Axes) -> Fit:
        return settle(sample, model, step, _TRIAL_ITER, rtol=_TOLERANCE)

    medoids = rng.permutation(candidates)[:k]
    spreads = np.array([_local_spreads(sample, medoids, cluster) for cluster in range(k)])
    best, failures = judge(_choose_features(medoids, spreads, n_dims)), 0
    for _ in steps(_MAX_TRIALS * k if k > 1 else 0, "medoids", verbose):
        centers = best.model.centers.copy()
        moments = sample.moments(best.labels, centers, 1)
        spreads, sizes = moments.average(moments.powers), moments.weights[:, 0]
        # The smallest cluster, as in the paper; then the loosest; then any.
        looseness = np.vecdot(spreads, best.model.factors)
        poor = int([sizes.argmin(), looseness.argmax(), rng.integers(k)][failures % 3])
        centers[poor] = candidates[rng.integers(len(candidates))]
        spreads[poor] = _local_spreads(sample, centers, poor)
        trial = judge(_choose_features(centers, spreads, n_dims))
        failures = 0 if trial.cost < best.cost * (1 - 10 * _TOLERANCE) else failures + 1
        best = trial if trial.cost < best.cost * (1 - _TOLERANCE) else best
        if failures == 15 + 3 * k:
            break
    return best


def _count_tight(sample: Table, fit: Fit) -> float:
    _, _, variances = sample.describe(fit.labels, fit.model.centers)
    return (variances < TIGHT * sample.overall[1])[fit.labels].sum(1).mean()


def _farthest_first(rows: np.ndarray, count: int) -> np.ndarray:
    chosen, gaps = [0], np.full(len(rows), np.inf)
    while len(chosen) < min(count, len(rows)):
        np.minimum(gaps, np.abs(rows - rows[chosen[-1]]).sum(1), out=gaps)
        chosen.append(int(gaps.argmax()))
    return rows[chosen]


def _local_spreads(sample: Table, medoids: np.ndarray, cluster: int) -> np.ndarray:
    """The mean gap, by feature, of the rows that are nearer to a medoid than the others are."""
    medoid = medoids[cluster : cluster + 1]
    distances = pairwise_distances(medoid, sample.rows, "manhattan", n_jobs=sample.n_jobs)[0]
    radius = np.delete(np.abs(medoids - medoid).sum(1), cluster).min(initial=np.inf)
    # Beyond a share of a cluster's rows, a neighbourhood mostly gains other clusters'.
    most = sample.n_rows // (4 * len(medoids))
    radius = min(radius, np.partition(distances, most)[most]) * (1 + 1e-9)
    moments = sample.moments((distances <= radius).astype(np.int32) - 1, medoid, 1)
    return moments.average(moments.powers)[0]


def _refit(n_dims: int, table: Table, labels: np.ndarray, last: Axes) -> tuple[Axes, float]:
    moments = table.moments(labels, last.centers, 1)
    centers = last.centers + moments.average(moments.gaps)
    moments = table.moments(labels, centers, 1)
    return _choose_features(centers, moments.average(moments.powers), n_dims), 0.0


def _choose_features(centers: np.ndarray, spreads: np.ndarray, n_dims: int) -> Axes:
    """The k × n_dims spreads of least z-score within their cluster, and two for each at least."""
    k, d = spreads.shape
    scores = spreads - spreads.sum(1, keepdims=True) / d
    scores /= np.sqrt(np.vecdot(scores, scores))[:, None] + 1e-300
    scores[np.arange(k)[:, None], scores.argsort(kind="stable")[:, : min(2, n_dims)]] = -np.inf
    subspaces = np.zeros((k, d), bool)
    subspaces.flat[scores.argsort(None, kind="stable")[: k * n_dims]] = True
    return Axes(centers, subspaces / subspaces.sum(1, keepdims=True), np.zeros(k), subspaces, 1)
