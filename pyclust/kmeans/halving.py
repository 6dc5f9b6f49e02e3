"""Splits clusters in two, copying no more of their rows than a sample."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._core.blocks import Block, Source
from .._core.limits import require_int32
from ..solvers import Diagonal, TrackedSolver
from .init import Start
from .lloyd import ROUNDING
from .points import Points
from .start import search_centers

_SAMPLE_ROWS = 2048


class Cluster(NamedTuple):
    indices: np.ndarray
    center: np.ndarray
    weight: float
    cost: float
    row_costs: np.ndarray  # under a centre near the mean: a guide for sampling


def row_numbers(n_rows: int) -> np.ndarray:
    require_int32(n_rows, "rows", "Pass fewer at a time, or use KMeans.")
    return np.arange(n_rows, dtype=np.int32)


@dataclass
class Halver:
    points: Points
    start: Start
    n_starts: int
    tol: float
    solver: TrackedSolver
    most_iterations: int = 1  # one more than max_iter if some 2-means ran out

    def __post_init__(self) -> None:
        self._subsets = Subsets(self.points)

    def whole(self) -> Cluster:
        indices = row_numbers(self.points.source.n_rows)
        return self._divide(indices, self.points.as_centers(indices[:1]))[0]

    def split(self, cluster: Cluster) -> tuple[np.ndarray, Cluster, Cluster] | None:
        """The two centres that divide a cluster, and its halves; None if its rows are all equal."""
        if len(cluster.indices) < 2:
            return None
        sample = self._sample(cluster)
        pairs = [self._two_means(sample, cluster) for _ in range(self.n_starts)]
        pair = pairs[0] if len(pairs) == 1 else min(pairs, key=sample.least_cost)
        first, second = self._divide(cluster.indices, pair)
        return (pair, first, second) if first.weight and second.weight else None

    def _sample(self, cluster: Cluster) -> Points:
        """Half by weight and half by cost, as outliers may be what makes the cluster the worst."""
        indices, source = cluster.indices, self.points.source
        if len(indices) <= 2 * _SAMPLE_ROWS:
            is_all = len(indices) == source.n_rows
            return self.points if is_all else self.points.like(*source.take(indices), 2)
        weights = self._subsets.weights
        chances = cluster.row_costs / (cluster.row_costs.sum() or 1)
        chances += (1 if weights is None else weights[indices]) / cluster.weight
        ends = np.cumsum(chances)
        tickets = np.arange(_SAMPLE_ROWS) + self.start.training.rng.random(_SAMPLE_ROWS)
        picks = np.searchsorted(ends[:-1], tickets * (ends[-1] / _SAMPLE_ROWS), "right")
        rows, weights = source.take(indices[picks])
        return self.points.like(rows, (1 if weights is None else weights) / chances[picks], 2)

    def _two_means(self, sample: Points, cluster: Cluster) -> np.ndarray:
        pair = self.start.centers(sample, 2)
        if (pair[0] == pair[1]).all():  # Random rows may be equal where others are not.
            pair = search_centers(sample, 2, self.start.training.rng, refine=False)
        tolerance = max(self.tol * cluster.cost / cluster.weight / pair.shape[1], ROUNDING)
        rows = sample.as_one_block()[0]
        n_iter = rows.settle(pair, sample.frame.origin, self.start.max_iter, tolerance)
        self.most_iterations = max(self.most_iterations, n_iter)
        return pair

    def _divide(self, indices: np.ndarray, centers: np.ndarray) -> list[Cluster]:
        frame = self.points.frame
        labels, costs, totals = self._subsets.survey(indices, centers)
        if self._subsets.weights is not None:
            costs *= self._subsets.weights.take(indices)
        weights = totals[:, -1]
        problem = self.solver.prepare(Diagonal(weights))
        means = problem.solve(-totals[:, :-1], start=centers - frame.origin).x + frame.origin
        excess = weights * np.square((means - centers) * frame.scale).sum(axis=1)
        clusters = []
        for label, mean in enumerate(means):
            own = np.flatnonzero(labels == label)
            row_costs = costs.take(own)
            cost = max(row_costs.sum() - excess[label], 0)
            clusters.append(Cluster(indices.take(own), mean, weights[label], cost, row_costs))
        return clusters


class Subsets:
    """Searches some of the rows where they lie."""

    def __init__(self, points: Points) -> None:
        rows, self.weights = points.source.take(slice(None))
        self._rows, self._points = points.frame.view(Block(rows, self.weights, 0)), points
        # Enough rows in a block to outweigh its table of totals.
        value_cost = 8 if points.is_sparse else 2  # A sparse value meets the centres out of order.
        self._row_cost = value_cost * (16 + self._rows.size // rows.shape[0])

    def survey(self, indices: np.ndarray, centers: np.ndarray) -> tuple[np.ndarray, ...]:
        """The rows' labels and squared distances, and the centres' table of totals."""
        labels, distances = np.empty(len(indices), np.int32), np.empty(len(indices))
        origin, n_threads = self._points.frame.origin, self._points.source.n_threads

        def survey(block: Block) -> np.ndarray:
            span = block.span
            return self._rows.survey(centers, labels[span], distances[span], origin, indices[span])

        numbers = Source(indices[:, None], row_cost=self._row_cost, n_jobs=n_threads)
        return labels, distances, numbers.sum(survey)
