"""Samples of the training rows, and which of their rows look like outliers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._core.arrays import collect, is_dask, take
from .._core.base import TrainingSet
from .._core.blocks import Source, sample_indices
from ..distances import pairwise_distances
from ..neighbors import mean_neighbor_distance
from .space import Space

_ROWS_FOR_SCALES, _ROWS_FOR_START = 2500, 10_000
_N_NEIGHBORS, _NEIGHBOR_ROWS = 10, 1000
_FAR = 3
_SWOLLEN = 0.25  # of the variance


@dataclass
class Sample:
    rows: Any
    weights: np.ndarray | None
    k: int
    n_jobs: int | None
    _source: Source | None = None

    def source(self, space: Space) -> Source:
        if self._source is None:
            self._source = space.source(self.rows, self.weights, self.k, self.n_jobs)
        return self._source

    def shares(self, kept: np.ndarray | None = None) -> np.ndarray:
        """Weights that sum to 1 over the `kept` rows, or all."""
        shares = np.ones(self.rows.shape[0]) if self.weights is None else self.weights
        shares = shares if kept is None else shares * kept
        return shares / shares.sum()

    def count_distinct(self) -> int:
        rows = self.rows
        if not isinstance(rows, np.ndarray):  # Equal rows, and hardly any others, project alike.
            rows = rows @ np.random.default_rng(0).normal(size=(rows.shape[1], 1))
        return len(np.unique(rows, axis=0))

    @property
    def is_near(self) -> np.ndarray:
        """Whether a row is no far outlier."""
        return self.is_within(_FAR)

    @cached_property
    def is_stray(self) -> np.ndarray:
        """Whether a row is far and has no close neighbours, if such rows swell the variance."""
        is_stray, (radii, most) = ~self.is_near, self._radii
        if is_stray.any():
            count = min(_N_NEIGHBORS, len(radii) - 1)
            reach = mean_neighbor_distance(self.rows, count, self.rows[is_stray], n_jobs=1)
            is_stray[is_stray] = reach > most
            squares = self.shares() * np.square(radii / radii.max())
            is_stray &= squares[is_stray].sum() > _SWOLLEN * squares.sum()
        return is_stray

    def is_within(self, reach: float) -> np.ndarray:
        """Whether a row is within `reach` times the radius that holds 85% of the weight."""
        radii, most = self._radii
        is_near = radii <= reach * most
        # Equal rows say nothing about the scale, so they need the others.
        return is_near if is_near.all() or np.ptp(radii[is_near]) > 0 else np.ones_like(is_near)

    @cached_property
    def _radii(self) -> tuple[np.ndarray, float]:
        inner = None
        for _ in range(3):  # The mean of the inner half moves away from the outliers.
            middle = (self.shares(inner).astype(self.rows.dtype) @ self.rows)[None]
            radii = pairwise_distances(middle, self.rows, n_jobs=1)[0]
            median, most = self._quantiles(radii, [0.5, 0.85])
            inner = radii <= median
            if radii.max() <= _FAR * min(most, 2 * median):
                break  # Nothing lies far enough out to have moved the mean.
        return radii, most

    def is_crowded(self, rng: np.random.Generator) -> np.ndarray:
        """Whether a row's neighbours are within 2.5 times the upper quartile of that distance."""
        n_rows = len(self.rows)
        others = self.rows[sample_indices(n_rows, max(_NEIGHBOR_ROWS, 40 * self.k), rng)]
        count = min(_N_NEIGHBORS, n_rows // (2 * self.k))
        if count < 2:
            return np.ones(n_rows, bool)
        reach = mean_neighbor_distance(others, count, self.rows, n_jobs=self.n_jobs)
        return reach <= 2.5 * (self._quantiles(reach, [0.75])[0] or np.inf)

    def _quantiles(self, values: np.ndarray, levels: list[float]) -> np.ndarray:
        order = values.argsort()
        return values[order[self.shares()[order].cumsum().searchsorted(levels)]]


@dataclass
class Samples:
    """The training rows in three sizes, each drawn on first use. Small data is its own sample."""

    training: TrainingSet
    k: int
    n_jobs: int | None
    are_whole: bool = False

    def __post_init__(self) -> None:
        self.whole = Sample(self.training.rows, self.training.weights, self.k, self.n_jobs)
        self._drawn: dict[int, Sample] = {}

    @property
    def large(self) -> Sample:
        return self._draw(max(_ROWS_FOR_START, 100 * self.k))

    @property
    def small(self) -> Sample:
        return self._draw(max(_ROWS_FOR_SCALES, 25 * self.k))

    def _draw(self, size: int) -> Sample:
        rows, weights = self.training.rows, self.training.weights
        if self.are_whole or (rows.shape[0] <= size and not is_dask(rows)):
            return self.whole
        if size not in self._drawn:
            chosen = sample_indices(rows.shape[0], size, self.training.rng)
            some_weights = None if weights is None else take(weights, chosen)
            self._drawn[size] = Sample(take(rows, chosen), some_weights, self.k, self.n_jobs)
        return self._drawn[size]

    def collect(self, job: str) -> None:
        """Bring the rows of a Dask array here, for a `job` that needs them all."""
        training = self.training
        if is_dask(training.rows):
            training.rows, training.weights, training.kept = (
                collect(each, job) for each in (training.rows, training.weights, training.kept)
            )
            self.whole = Sample(training.rows, training.weights, self.k, self.n_jobs)
