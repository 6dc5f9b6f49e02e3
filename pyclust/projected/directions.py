"""ORCLUS's search on a sample: for clusters, their tight directions, and how many those are."""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from .._core import linalg
from .._core.blocks import sample_indices
from .._core.progress import steps
from .base import LEAST_GAIN, search_dims
from .gaussians import Gaussians
from .loop import Fit, settle
from .models import Axes, Bases
from .scatters import Scatters
from .table import Table
from .views import Whitening, covariance, whitenings

_ROUND_ITER, _SAMPLE_ITER = 3, 20
_TOLERANCE = 1e-3
_TIGHT = 0.2  # the share of the overall variance below which a direction counts for `n_dims`
_CORE = 0.75  # the share of a cluster's rows in which those directions are counted
_LEAST_VARIANCE = 1e-3  # of the overall one
_ROWS_TO_JUDGE = 4  # for each cluster and feature


class Found(NamedTuple):
    n_dims: int
    fit: Fit
    whitening: Whitening | None = None  # in whose coordinates the fit's model is


@dataclass
class Search:
    sample: Table
    k: int
    n_dims: int | None
    n_seeds: int
    n_init: int
    rng: np.random.Generator
    verbose: int

    def run(self) -> Found:
        """The likeliest of the searches in the given rows, in whitened ones, and along the axes."""
        best = self._search(self.sample)
        if self._can_judge(self.sample):
            least = self._misfit(best.fit.labels) - LEAST_GAIN
            for whitening in whitenings(self.sample, self.n_dims or 2):
                rival = self._search(whitening.enter(self.sample))
                if (cost := self._misfit(rival.fit.labels)) < least:
                    best, least = rival._replace(whitening=whitening), cost
        return self._along_axes(best) if self.k > 1 else best

    def _can_judge(self, rows: Table) -> bool:
        return self.k > 1 and rows.n_rows > _ROWS_TO_JUDGE * self.k * rows.n_features

    def _misfit(self, labels: np.ndarray) -> float:
        return _misfit(self.sample, labels)

    def _search(self, rows: Table) -> Found:
        misfit = self._misfit if self._can_judge(self.sample) else None
        best_run, guesses = partial(self._best_run, rows), (2, rows.n_features / 4)
        size, fit = search_dims(self.n_dims, rows, best_run, _count_tight, guesses, misfit)
        # Too high a count confirms itself, by cutting up the cluster with fewest tight directions.
        while misfit and not self.n_dims and size > 1:
            trial = _settle_from(rows, Scatters.of(rows, fit.labels), size - 1)
            if misfit(trial.labels) >= misfit(fit.labels) - LEAST_GAIN:
                break
            size -= 1
            fit = min(trial, best_run(size), key=lambda each: self._misfit(each.labels))
        return Found(size, fit)

    def _best_run(self, rows: Table, n_dims: int) -> Fit:
        runs = steps(self.n_init, "runs", self.verbose)
        fits = (_shrink(rows, self.n_seeds, self.k, n_dims, self.rng) for _ in runs)
        return min(fits, key=lambda fit: fit.cost)

    def _along_axes(self, best: Found) -> Found:
        """A fit from clusters that are tight in whole features, or `best` if that is as likely.

        That search needs fewer rows than one for directions, and it sets outliers aside.
        """
        k, chosen = self.k, sample_indices(self.sample.n_rows, max(2000, 200 * self.k), self.rng)
        few = self.sample.take(chosen)
        gaussians = Gaussians(few, _SAMPLE_ITER)
        start = gaussians.search([], k, self.rng, 0)
        size = min(self.n_dims or int(start.model.subspaces[:k].sum(1).min()), few.n_features)
        is_held = start.labels < k
        if not size or len(np.unique(start.labels[is_held])) < k:
            return best
        held = few.take(np.flatnonzero(is_held))
        fit = _settle_from(self.sample, Scatters.of(held, start.labels[is_held]), size)

        def misfit(fit: Fit) -> float:
            labels = np.where(is_held, fit.labels[chosen], np.int32(k))
            if self._can_judge(few):
                return _misfit(few, labels)
            return gaussians.cost_of(labels, k)[1] / few.n_rows

        return Found(size, fit) if misfit(fit) < misfit(best.fit) - LEAST_GAIN else best


def settle_bases(table: Table, model: Bases, rank: int, max_iter: int) -> Fit:
    return settle(table, model, partial(_refit, rank), max_iter, rtol=_TOLERANCE)


def _settle_from(sample: Table, clusters: Scatters, rank: int, max_iter: int = _SAMPLE_ITER) -> Fit:
    return settle_bases(sample, clusters.bases(rank), rank, max_iter)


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
