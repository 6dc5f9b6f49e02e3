"""Greedy k-means++ and swaps on a weighted sample: the default start, and other families' too."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._core.blocks import Block
from .._ext.kmeans import Rows
from ..solvers import TrackedSolver
from .lloyd import lloyd
from .points import Frame, Points, weighted_sum


def kmeans_centers(
    rows: np.ndarray,
    weights: np.ndarray | None,
    n_clusters: int,
    rng: np.random.Generator,
    *,
    n_jobs: int | None = None,
) -> np.ndarray:
    """The float64 centres of a good k-means of checked rows, without validation or warnings.

    With fewer distinct rows than clusters, the spare centres repeat the first.
    """
    return search_centers(Points.of(rows, weights, n_clusters, n_jobs), n_clusters, rng)


def nearest_center(rows: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """The exact int32 labels of one block of finite rows, on the calling thread."""
    centers = np.ascontiguousarray(centers, np.float64)
    size = np.abs(centers - centers[0]).max()
    labels = np.zeros(rows.shape[0], np.int32)
    if size > 0:
        Rows(rows, None, None, math.ldexp(1.0, -math.frexp(size)[1])).assign(centers, labels)
    return labels


def search_centers(
    points: Points, k: int, rng: np.random.Generator, max_iter: int = 300, refine: bool = True
) -> np.ndarray:
    rows, weights = points.source.sample(max(10_000, 100 * k), rng)
    weights = None if weights is None else weights / weights.max()
    search = _Search(points.like(rows, weights, k), rng, max_iter)
    centers = search.seed(k)
    if len(centers) < k:
        return centers[np.r_[: len(centers), np.zeros(k - len(centers), int)]]
    return search.refine(centers) if refine else centers


class _Trial(NamedTuple):
    centers: np.ndarray
    cost: float
    uses: np.ndarray
    distances: np.ndarray


class _Search:
    def __init__(self, sample: Points, rng: np.random.Generator, max_iter: int) -> None:
        self._sample, self._rng, self._max_iter = sample, rng, max_iter
        whole = Block(*sample.source.take(slice(None)), 0)
        self._rows, self._weights = sample.frame.view(whole), sample.frame.weights(whole)
        self._is_small = sample.source.n_rows * sample.source.n_features < 200_000

    def seed(self, k: int) -> np.ndarray:
        distances = np.full(self._sample.source.n_rows, 1e30)
        first = self._rows.add_centers(distances, self._rng.random((1, 1)))
        return self._grow(first, distances, k - 1, k)

    def refine(self, centers: np.ndarray) -> np.ndarray:
        k = len(centers)
        best = self._settle(centers, 1e-4)
        for count in (3, 2, 1, 1):
            grown = self._grow(best.centers, best.distances.copy(), min(count, k - 1), k)
            wider = self._settle(grown, 1e-3)
            trial = self._settle(wider.centers[np.argsort(wider.uses)[-k:]], 1e-4)
            if trial.cost < best.cost * (1 - 1e-6):
                best = trial
        return best.centers

    def _grow(self, centers: np.ndarray, distances: np.ndarray, count: int, k: int) -> np.ndarray:
        if count == 0:
            return centers
        uniforms = self._rng.random((count, 2 + int(math.log(k))))
        return np.concatenate([centers, self._rows.add_centers(distances, uniforms)])

    def _settle(self, centers: np.ndarray, tolerance: float) -> _Trial:
        sample, max_iter = self._sample, min(self._max_iter, 20)
        if self._is_small:
            self._rows.settle(centers, sample.frame.origin, max_iter, 0)
        else:
            centers = lloyd(sample, centers, TrackedSolver(), max_iter, 0).partition.centers
        distances = np.empty(sample.source.n_rows)
        uses = sample.source.sum(_survey, sample.frame, centers, distances)
        return _Trial(centers, weighted_sum(distances, self._weights), uses, distances)


def _survey(block: Block, frame: Frame, centers: np.ndarray, distances: np.ndarray) -> Any:
    return frame.view(block).survey(centers, distances[block.span])
