"""Projected clustering in subspaces of any orientation."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from .._core import linalg
from .._core.base import TrainingSet
from .._core.blocks import sample_indices
from .._core.progress import steps
from .._core.validation import check_integer, require_memory
from .base import LEAST_GAIN, PrototypeClusterer, check_dims, search_dims
from .fences import Fences
from .gaussians import Gaussians
from .loop import Fit, settle
from .models import Axes, Bases
from .scatters import Scatters
from .table import Table
from .views import Whitening, covariance, whitenings

_SEEDS_PER_CLUSTER = 10
_ROWS_PER_FEATURE = 8  # for each seed, in the sample
_ROUND_ITER, _SAMPLE_ITER = 3, 20
_TOLERANCE = 1e-3
_TIGHT = 0.2  # the share of the overall variance below which a direction counts for `n_dims`
_CORE = 0.75  # the share of a cluster's rows in which those directions are counted
_LEAST_VARIANCE = 1e-3  # of the overall one
_ROWS_TO_JUDGE = 4  # for each cluster and feature


@dataclass(repr=False, eq=False, kw_only=True)
class ORCLUS(PrototypeClusterer):
    """Minimises Σᵢ min_c ‖B_c(xᵢ − m_c)‖², where B_c has `n_dims` orthonormal rows.

    Many seeds start in the full space. Each round assigns the rows, gives every cluster its
    directions of least variance, and merges the pairs that stay tightest, so that the count and the
    dimension shrink together. Unlike the paper's, the rounds run on a sample and reassign several
    times, and the best run is refined on all rows. Where X as a whole is much narrower in some
    directions than in others, or some columns are mostly ties, it is also searched whitened or
    without those, and the likeliest clusters are kept. So are those of a start along the features.

    Parameters
    ----------
    n_clusters : int
    n_dims : int, optional
        The directions in which a cluster is tight; by default as many as every cluster found
        has. If that is two or fewer, the likeliest of one, two and all.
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
        n_dims, table = check_dims(self.n_dims, self.n_features_in_), self._enter(training)
        # Drawing far values in would bend the clusters, so they are only kept out of the fit.
        usual = Fences.around(table).without_strays(table)
        usual = usual if usual.n_rows >= k else table
        n, d = usual.rows.shape
        # A seed with fewer rows than features would be perfectly tight in some direction.
        n_seeds = min(n, max(2 * k, min(_SEEDS_PER_CLUSTER * k, n // (2 * d))))
        require_memory(
            200 * n_seeds * d * d, f"ORCLUS on {d:,} features", "Reduce them first, as with PCA."
        )
        sample = usual.sample(max(2000, _ROWS_PER_FEATURE * d * n_seeds), rng)
        misfit = partial(_misfit, sample) if k > 1 and n > _ROWS_TO_JUDGE * k * d else None

        def search(rows: Table) -> tuple[int, Fit]:
            def best_run(size: int) -> Fit:
                runs = steps(check_integer("n_init", self.n_init), "runs", self.verbose)
                fits = (_shrink(rows, n_seeds, k, size, rng) for _ in runs)
                return min(fits, key=lambda fit: fit.cost)

            guesses = 2, rows.n_features / 4
            size, fit = search_dims(n_dims, rows, best_run, _count_tight, guesses, misfit)
            if n_dims or not misfit:
                return size, fit
            return _fewer_dims(rows, size, fit, best_run, misfit)

        (self.n_dims_, best), chosen = search(sample), None
        if misfit and (others := whitenings(sample, n_dims or 2)):
            least = misfit(best.labels) - LEAST_GAIN
            for whitening in others:
                size, rival = search(whitening.enter(sample))
                if (cost := misfit(rival.labels)) < least:
                    self.n_dims_, best, chosen, least = size, rival, whitening, cost
        if k > 1 and (likelier := _along_axes(sample, best.labels, n_dims, k, rng)):
            (self.n_dims_, best), chosen = likelier, None
        shown, step = chosen.enter(usual) if chosen else usual, partial(_refit, self.n_dims_)
        fit = settle(shown, best.model, step, max_iter, rtol=_TOLERANCE)
        if chosen:
            fit.model = chosen.leave(fit.model, usual, fit.labels)
        if shown is not table:
            fit.labels = table.nearest(fit.model)[0]
        self._keep(table, fit)
        if chosen:
            self.subspaces_ = self._frame.widen(linalg.qr(self._model.subspaces.mT).Q.mT)


def _shrink(sample: Table, n_seeds: int, k: int, n_dims: int, rng: np.random.Generator) -> Fit:
    """One run, from `n_seeds` clusters in the full space down to k in `n_dims` directions."""
    seeds = Axes.euclidean(sample.rows[rng.choice(sample.n_rows, n_seeds, replace=False)])
    labels = sample.nearest(seeds)[0]
    n_rounds = max(1, math.ceil(math.log2(n_seeds / k)))
    counts = np.geomspace(n_seeds, k, n_rounds + 1).round().astype(int)
    ranks = np.geomspace(sample.n_features, n_dims, n_rounds + 1).round().astype(int)
    for count, rank in zip(counts[1:], ranks[1:], strict=True):
        clusters = Scatters.of(sample, labels).merged(count, rank)
        fit = _settle_from(sample, clusters, rank, _SAMPLE_ITER if count == k else _ROUND_ITER)
        labels = fit.labels
    return fit


def _fewer_dims(
    sample: Table, n_dims: int, fit: Fit, search: Callable[[int], Fit], misfit: Callable
) -> tuple[int, Fit]:
    """Too high a count confirms itself, by cutting up the cluster with fewest tight directions."""
    while n_dims > 1:
        trial = _settle_from(sample, Scatters.of(sample, fit.labels), n_dims - 1)
        if misfit(trial.labels) >= misfit(fit.labels) - LEAST_GAIN:
            break
        n_dims -= 1
        fit = min(trial, search(n_dims), key=lambda each: misfit(each.labels))
    return n_dims, fit


def _along_axes(
    sample: Table, labels: np.ndarray, n_dims: int | None, k: int, rng: np.random.Generator
) -> tuple[int, Fit] | None:
    """A fit from clusters that are tight in whole features, if it is likelier than `labels`.

    That search needs fewer rows than one for directions, and it sets outliers aside.
    """
    chosen = sample_indices(sample.n_rows, max(2000, 200 * k), rng)
    few = sample.take(chosen)
    gaussians = Gaussians(few, _SAMPLE_ITER)
    found = gaussians.search([], k, rng, 0)
    size = min(n_dims or int(found.model.subspaces[:k].sum(1).min()), sample.n_features)
    is_held = found.labels < k
    if not size or len(np.unique(found.labels[is_held])) < k:
        return None
    held = few.take(np.flatnonzero(is_held))
    fit = _settle_from(sample, Scatters.of(held, found.labels[is_held]), size)

    def misfit(labels: np.ndarray) -> float:
        labels = np.where(is_held, labels[chosen], np.int32(k))
        if few.n_rows > _ROWS_TO_JUDGE * k * few.n_features:
            return _misfit(few, labels)
        return gaussians.cost_of(labels, k)[1] / few.n_rows

    return (size, fit) if misfit(fit.labels) < misfit(labels) - LEAST_GAIN else None


def _settle_from(sample: Table, clusters: Scatters, rank: int, max_iter: int = _SAMPLE_ITER) -> Fit:
    return settle(sample, clusters.bases(rank), partial(_refit, rank), max_iter, rtol=_TOLERANCE)


def _count_tight(sample: Table, fit: Fit) -> float:
    """For the cluster with the fewest, as all get the same number. Outliers are left out."""
    costs, is_core = sample.nearest(fit.model)[1], np.zeros(sample.n_rows, bool)
    for cluster in np.unique(fit.labels):
        own = fit.labels == cluster
        is_core[own] = costs[own] <= np.quantile(costs[own], _CORE)
    scatters = Scatters.of(sample.take(np.flatnonzero(is_core)), fit.labels[is_core])
    overall = covariance(sample)
    variances, directions = linalg.eigh(scatters.covariances)
    return (variances < _TIGHT * (directions * (overall @ directions)).sum(1)).sum(1).min()


def _misfit(sample: Table, labels: np.ndarray) -> float:
    """The negative log-likelihood a row, but for a constant, with a Gaussian for each cluster."""
    scatters, forward = (
        Scatters.of(sample, labels),
        Whitening.of(sample, np.arange(sample.n_features)).forward,
    )
    # Tied values must not pass for an infinitely tight cluster.
    floors = np.diag(sample.overall[1] * sample.tie_chances)
    variances = linalg.eigvalsh(forward.T @ (scatters.covariances + floors) @ forward)
    volumes = np.log(variances.clip(_LEAST_VARIANCE)).sum(1) / 2
    shares = scatters.weights / scatters.weights.sum()
    return shares @ (volumes - np.log(shares))


def _refit(rank: int, table: Table, labels: np.ndarray, _: Bases) -> tuple[Bases, float]:
    return Scatters.of(table, labels).bases(rank), 0.0
