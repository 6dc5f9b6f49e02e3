"""The stages of PCCSGMM and PCKA, which differ only in the first two."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from .._core.arguments import check_flag, check_integer
from .._core.base import TrainingSet
from .._core.blocks import sample_indices
from ..kmeans.start import kmeans_centers, nearest_center
from ..solvers import TrackedSolver
from .base import PrototypeClusterer
from .gaussians import Gaussians, without_background
from .loop import Fit, fill_gaps
from .masked import has_similar, hide_irrelevant, masked_kmeans, seed_centers
from .models import Axes
from .table import Table

_SEARCH_ROWS, _SEARCH_ROWS_PER_CLUSTER = 3000, 200
_START_ITER, _KMEANS_RESTARTS = 30, 4
# In nats a row. A smaller gain over k-means' clusters comes from rows on their borders, which a
# model of independent features places no better than k-means does.
_LEAST_GAIN = 0.5


@dataclass(repr=False, eq=False, kw_only=True)
class StagedClusterer(PrototypeClusterer):
    """Finds each row's relevant features, and then clusters the rows by them."""

    _sparsity_kind: ClassVar[type]
    _fit_mixtures: ClassVar[Any]

    n_neighbors: int | None = None
    refine: bool = True
    max_samples: int = 5000
    solver: Any = "auto"

    _bytes_per_value = 40  # the working copy, the sparsities, and the masked copies of step 5

    def _fit(self, training: TrainingSet) -> None:
        check_integer("max_iter", self.max_iter)
        check_flag("refine", self.refine)
        solver, rng, n = TrackedSolver(self.solver), training.rng, len(training.rows)
        chosen = sample_indices(n, check_integer("max_samples", self.max_samples, 2), rng)
        self.n_neighbors_ = self._count_neighbors(min(n, self.max_samples))

        table = self._enter(training)
        self._sparsity = self._sparsity_kind(table.rows[chosen], self.n_neighbors_ + 1)
        sparsity = self._sparsity(table.rows, self.n_jobs)
        self._mixtures = self._fit_mixtures(sparsity[chosen], self.n_jobs)
        relevance = self._mixtures.relevance(sparsity, self.n_jobs)
        self._sample_relevance = relevance[chosen]
        self._gaussians: Axes | None = None
        self._hides_values = False
        if self.refine:
            table = self._fence_in(table)
            self._keep(table, self._refine(table, relevance, solver, rng))
            outliers = self._find_outliers(table, relevance)
        else:
            outliers = self._find_outliers(table, relevance)
            self._keep(*self._cluster_as_published(table, relevance, ~outliers, solver, rng))
        self._keep_stages(sparsity, relevance, outliers)
        self.kept_features_, self.solver_stats_ = self._frame.widen(self._features), solver.stats

    def _count_neighbors(self, n_sampled: int) -> int:
        if self.n_neighbors is None:
            return min(math.isqrt(n_sampled), n_sampled - 1)
        if check_integer("n_neighbors", self.n_neighbors) >= n_sampled:
            raise ValueError(
                f"n_neighbors={self.n_neighbors} must be below the {n_sampled} rows that "
                "neighbours are taken from. Lower it, or raise max_samples."
            )
        return int(self.n_neighbors)

    def _search_rows(self, n_rows: int, rng: np.random.Generator) -> np.ndarray | slice:
        size = max(_SEARCH_ROWS, _SEARCH_ROWS_PER_CLUSTER * self.n_clusters)
        return sample_indices(n_rows, size, rng)

    def _find_outliers(self, table: Table, relevance: np.ndarray) -> np.ndarray:
        if self._gaussians is not None:
            return table.nearest(self._gaussians)[0] == len(self._gaussians.centers) - 1
        return ~has_similar(relevance, self._sample_relevance, self.n_neighbors_ + 1, self.n_jobs)

    def _cluster_as_published(
        self,
        table: Table,
        relevance: np.ndarray,
        is_kept: np.ndarray,
        solver: TrackedSolver,
        rng: np.random.Generator,
    ) -> tuple[Table, Fit]:
        """Steps 4 and 5. A step that would leave nothing to cluster is skipped."""
        k = self.n_clusters
        kept = slice(None) if is_kept.sum() < k else np.flatnonzero(is_kept)
        marks = relevance[kept]
        features = np.asarray(marks.any(0) & ~marks.all(0))
        self._features: np.ndarray = features if features.any() else ~features
        masked = hide_irrelevant(table, relevance, self._features)
        some = np.arange(table.n_rows)[kept][self._search_rows(len(marks), rng)]
        centers = seed_centers(table.take(some), k, rng)
        if len(some) < len(marks):  # Most passes are then made on a sample.
            centers = masked_kmeans(masked.take(some), centers, solver, self.max_iter).model.centers
        fit = masked_kmeans(masked.take(kept), centers, solver, self.max_iter)
        fit.model, fit.labels = fill_gaps(masked, fit.model, masked.nearest(fit.model)[0], k)
        self._hides_values = len(fit.model.centers) == k
        if self._hides_values:
            return masked, fit
        self._features[:] = True  # The relevant values are all ties, which tell no rows apart.
        return table, masked_kmeans(table, seed_centers(table, k, rng), solver, self.max_iter)

    def _refine(
        self, table: Table, relevance: np.ndarray, solver: TrackedSolver, rng: np.random.Generator
    ) -> Fit:
        k, self._features = self.n_clusters, np.ones(table.n_features, bool)
        chosen = self._search_rows(table.n_rows, rng)
        sample, marks = table.take(chosen), relevance[chosen]
        centers = seed_centers(sample, k, rng, self.max_iter)
        plain = nearest_center(sample.rows, centers)
        masked = hide_irrelevant(sample, marks, self._features)
        starts = [
            plain,
            masked_kmeans(masked, centers, solver, _START_ITER).labels,
            _cluster_marks(sample, marks, k, rng),
        ]
        gaussians = Gaussians(sample, self.max_iter)
        best = gaussians.search(starts, k, rng, self.verbose)
        rival = min(gaussians.cost_of(labels, k)[1] for labels in (plain, np.full_like(plain, k)))
        gain = (rival - best.cost) / sample.n_rows
        is_own = best.model.factors[:k] != best.model.factors[k]
        is_projected = is_own.any(1).all() and is_own.mean() <= 0.5
        if gain < _LEAST_GAIN and not is_projected:
            tries = [seed_centers(sample, k, rng, self.max_iter) for _ in range(_KMEANS_RESTARTS)]
            centers = min([centers, *tries], key=partial(_inertia, sample))
            fit = masked_kmeans(table, centers, solver, self.max_iter)  # Nothing is hidden here.
            fit.model.subspaces = gaussians.cost_of(fit.labels[chosen], k)[0].subspaces[:k]
            self._gaussians = best.model
            return fit
        fit = gaussians.settle(table, best.model)
        self._gaussians = fit.model
        return without_background(table, fit)

    def _keep_stages(
        self, sparsity: np.ndarray, relevance: np.ndarray, outliers: np.ndarray
    ) -> None:
        with np.errstate(over="ignore", under="ignore"):
            sparsity /= self._frame.scale
            sparsity /= self._frame.scale
        self.sparsity_, self.relevance_ = self._frame.widen(sparsity), self._frame.widen(relevance)
        self.outlier_mask_ = outliers

    def _measure(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        sparsity = self._sparsity(table.rows, self.n_jobs)
        return sparsity, self._mixtures.relevance(sparsity, self.n_jobs)

    def _label(self, table: Table) -> np.ndarray:
        if not self._hides_values:
            return super()._label(table)
        masked = hide_irrelevant(table, self._measure(table)[1], self._features)
        return masked.nearest(self._model)[0]

    def _describe_rows(self, rows: Any) -> None:
        super()._describe_rows(rows)
        table = self._table(rows)
        sparsity, relevance = self._measure(table)
        outliers = self._find_outliers(self._fences.draw_in(table), relevance)
        self._keep_stages(sparsity, relevance, outliers)


def _inertia(sample: Table, centers: np.ndarray) -> float:
    return sample.total(sample.nearest(Axes.euclidean(centers))[1])


def _cluster_marks(sample: Table, marks: np.ndarray, k: int, rng: np.random.Generator) -> Any:
    """k-means on which features are relevant, and on the standardised values in those."""
    mean, variance = sample.overall
    columns = np.hstack([marks, marks * (sample.rows - mean) / np.sqrt(variance)])
    centers = kmeans_centers(columns, sample.weights, k, rng, n_jobs=sample.n_jobs)
    return nearest_center(columns, centers)
