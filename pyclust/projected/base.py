"""What the projected estimators share."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Any

import numpy as np

from .._core.arguments import Seed, check_integer
from .._core.base import Clusterer, TrainingSet
from .._core.limits import require_memory
from .fences import Fences
from .loop import Fit, fill_gaps
from .table import Frame, Table

_MAX_RECOUNTS = 2
_VALUES_PER_PART = 2**21
LEAST_GAIN = 0.05  # in nats a row, by which a rival must be likelier


@dataclass(repr=False, eq=False, kw_only=True)
class ProjectedClusterer(Clusterer):
    """Works on a copy of the columns that vary, moved into the unit cube."""

    verbose: int = 0
    random_state: Seed = None
    n_jobs: int | None = None

    _bytes_per_value = 24  # X, its working copy, and one in other coordinates

    def _enter(self, training: TrainingSet) -> Table:
        """Settle the frame, and give the training rows in it."""
        n, d = training.rows.shape
        require_memory(
            self._bytes_per_value * n * d, f"Fitting {n:,} × {d:,}", "Fit a sample of X."
        )
        self._frame = Frame.around(training.rows, self.n_jobs)
        return self._table(training.rows, relative(training.weights))

    def _predict(self, rows: Any) -> np.ndarray:
        """A part at a time, as each is copied into the frame."""
        size = 1 + _VALUES_PER_PART // rows.shape[1]
        parts = (rows[start : start + size] for start in range(0, len(rows), size))
        return np.concatenate([self._label(self._table(part)) for part in parts])

    def _label(self, table: Table) -> np.ndarray:
        raise NotImplementedError

    def _table(self, rows: np.ndarray, weights: np.ndarray | None = None) -> Table:
        return Table(self._frame.enter(rows, self.n_jobs), weights, self.n_jobs)


@dataclass(repr=False, eq=False)
class PrototypeClusterer(ProjectedClusterer):
    """Each row belongs to the cheapest of `n_clusters` clusters."""

    n_clusters: int = 8
    _: KW_ONLY
    max_iter: int = 300

    def _enter(self, training: TrainingSet) -> Table:
        self._fences = Fences.none()
        return super()._enter(training)

    def _fence_in(self, table: Table) -> Table:
        """Settle the fences, and give the training rows within them."""
        self._fences = Fences.around(table)
        return self._fences.draw_in(table)

    def _label(self, table: Table) -> np.ndarray:
        return self._fences.draw_in(table).nearest(self._model)[0]

    def _keep(self, table: Table, fit: Fit) -> None:
        """Take a fit, whose labels are those of `table`, as the model."""
        self._model, self.labels_ = fill_gaps(table, fit.model, fit.labels, self.n_clusters)
        self.cluster_centers_ = self._frame.leave(self._fences.let_out(self._model.centers))
        self.subspaces_ = self._frame.widen(self._model.subspaces)
        self.n_iter_ = fit.n_iter
        if (n_found := len(self.cluster_centers_)) < self.n_clusters:
            self._warn_too_few_clusters(n_found, f"X has only {n_found} distinct rows")
        if not fit.converged:
            self._warn_out_of_iterations(self.max_iter)


def relative(weights: np.ndarray | None) -> np.ndarray | None:
    """Weights with a mean of 1."""
    if weights is None:
        return None
    weights = weights / weights.max()
    return weights / weights.mean()


def check_dims(n_dims: int | None, n_features: int) -> int | None:
    if n_dims is not None and check_integer("n_dims", n_dims) > n_features:
        raise ValueError(f"n_dims={n_dims} is more than n_features={n_features}. Lower it.")
    return n_dims


def search_dims(
    n_dims: int | None,
    sample: Table,
    search: Callable[[int], Fit],
    count_tight: Callable[[Table, Fit], float],
    guesses: tuple[float, ...],
    misfit: Callable[[np.ndarray], float] | None,
) -> tuple[int, Fit]:
    """Search with the user's `n_dims`, or else with as many as the clusters turn out to have.

    A poor guess blurs the clusters, which lowers that count, so the highest first count is taken.
    `misfit` is the negative log-likelihood, a row, of some labels.
    """
    if n_dims is not None:
        size = min(int(n_dims), sample.n_features)
        return size, search(size)
    search = cache(search)

    def held(size: float) -> int:
        return min(max(2, round(size)), sample.n_features)

    size = max(held(count_tight(sample, search(held(guess)))) for guess in guesses)
    for _ in range(_MAX_RECOUNTS):
        size = held(count_tight(sample, search(size)))
    if misfit is not None and size <= 2:  # The count has found nothing: one may do, or only all.
        costs = {each: misfit(search(each).labels) for each in (size, sample.n_features, 1)}
        costs[size] -= LEAST_GAIN
        size = min(costs, key=costs.__getitem__)
    return size, search(size)
