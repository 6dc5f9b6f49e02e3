"""ILSTWSVC's default weights: 1 for most rows, and less the more isolated a row is."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._core.arrays import beside, hold, map_rows, select, take
from .._core.base import TrainingSet
from .._core.blocks import sample_indices
from ..kmeans.start import nearest_center
from ..neighbors import mean_neighbor_distance, nearest_neighbors

_NEIGHBORS = 10
_MOST_ROWS, _REFERENCE_ROWS = 2000, 1000  # Past the first, neighbours come from a sample.
_ROWS_FOR_QUARTILES = 20_000
_SPARSEST_CLUSTER = 8  # times as sparse as the fence allows
_LEEWAY = 1.3  # of a row's gap over those of its neighbours


class _Fences(NamedTuple):
    """A row's gap may reach its nearest reference row's fence, which is `least` or more."""

    least: float
    reference: np.ndarray
    fences: np.ndarray

    def weigh(self, rows: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        weights = np.ones(len(rows))
        if self.least and len(far := np.flatnonzero(gaps > self.least)):
            fences = self.fences[nearest_center(rows[far], self.reference)]
            weights[far] = np.minimum(fences / gaps[far], 1) ** 4
        return weights


def isolation_weights(training: TrainingSet, n_jobs: int | None) -> Any:
    rows, rng = training.rows, training.rng
    if len(rows) == 1:
        return beside(rows, np.ones(1))
    is_small = len(rows) <= _MOST_ROWS
    chosen = slice(None) if is_small else sample_indices(len(rows), _REFERENCE_ROWS, rng)
    reference, count = take(rows, chosen), min(_NEIGHBORS, len(rows) - 1)
    own_gaps = mean_neighbor_distance(reference, count, n_jobs=n_jobs)
    if is_small:
        gaps = beside(rows, own_gaps)
    else:
        measure = partial(mean_neighbor_distance, reference, count, n_jobs=n_jobs)
        gaps = hold(map_rows(measure, rows, dtype=float))
    least = _upper_fence(gaps, rng) or _upper_fence(select(gaps, gaps > 0), rng)
    if training.weights is not None:
        narrow = partial(_narrow, np.median(take(training.weights, chosen)))
        gaps = map_rows(narrow, gaps, training.weights, dtype=float)
    fences = _Fences(least, reference, _local_fences(reference, own_gaps, count, least))
    return map_rows(fences.weigh, rows, gaps, dtype=float)


def _upper_fence(values: np.ndarray, rng: np.random.Generator) -> float:
    if not len(values):
        return 0.0
    some = take(values, sample_indices(len(values), _ROWS_FOR_QUARTILES, rng))
    first, third = np.quantile(some, [0.25, 0.75])
    return third + 1.5 * (third - first)


def _local_fences(reference: np.ndarray, gaps: np.ndarray, count: int, least: float) -> np.ndarray:
    """A small cluster is sparse, so among rows that are all somewhat sparse the fence is higher."""
    fences = np.full(len(reference), least)
    most = least * _SPARSEST_CLUSTER ** (1 / max(reference.shape[1] - 1, 2))
    if len(sparse := np.flatnonzero(gaps > least / 2)):
        neighbors = nearest_neighbors(reference, count, reference[sparse], n_jobs=1)[1]
        levels = np.median(gaps[neighbors], axis=1)
        fences[sparse] = np.maximum(_LEEWAY * levels * (levels <= most), least)
    return fences


def _narrow(typical_weight: float, gaps: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A row that stands for many is less isolated."""
    return gaps / np.sqrt(np.maximum(weights / typical_weight, 1))
