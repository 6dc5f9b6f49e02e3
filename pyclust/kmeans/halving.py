"""Splits clusters in two, without copying more of their rows at once than a block."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._core.blocks import Block, Source
from ..solvers import Diagonal, TrackedSolver
from .points import NoFiniteDistance, Points
from .start import Start, search_centers

_SAMPLE_ROWS = 2048


class Cluster(NamedTuple):
    indices: np.ndarray
    center: np.ndarray
    weight: float
    cost: float
    row_costs: np.ndarray  # under a centre near the mean: a guide for sampling


@dataclass
class Halver:
    points: Points
    start: Start
    n_starts: int
    tol: float
    solver: TrackedSolver
    most_iterations: int = 1  # one more than max_iter if some 2-means ran out

    def whole(self) -> Cluster:
        indices = np.arange(self.points.source.n_rows)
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
            return self.points.like(*source.take(indices), 2)
        weights = self.start.training.weights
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
        tolerance = self.tol * cluster.cost / cluster.weight / pair.shape[1]
        rows = sample.as_one_block()[0]
        n_iter = rows.settle(pair, sample.frame.origin, self.start.max_iter, tolerance)
        self.most_iterations = max(self.most_iterations, n_iter)
        return pair

    def _divide(self, indices: np.ndarray, centers: np.ndarray) -> list[Cluster]:
        frame = self.points.frame
        labels, costs = np.full(len(indices), -1, np.int32), np.empty(len(indices))
        totals = _assign(self.points, indices, centers, labels, costs)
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


def sides_of(points: Points, indices: np.ndarray, pair: np.ndarray) -> np.ndarray:
    """Whether each of some rows is nearer to the second of two centres."""
    labels = np.full(len(indices), -1, np.int32)
    if len(indices):
        _assign(points, indices, pair, labels, np.empty(len(indices)))
    return labels == 1


def _assign(
    points: Points, indices: np.ndarray, centers: np.ndarray, labels: np.ndarray, costs: np.ndarray
) -> np.ndarray:
    """Fills in the labels and weighted costs of some rows, and returns the centres' totals."""
    frame = points.frame

    def assign(numbers: Block) -> np.ndarray:
        block, span = Block(*points.source.take(numbers.rows[:, 0]), 0), numbers.span
        rows, totals = frame.view(block), np.zeros((len(centers), centers.shape[1] + 1))
        if rows.assign(centers, labels[span], None, None, frame.origin, totals) < 0:
            raise NoFiniteDistance
        costs[span] = rows.distances(centers, labels[span])
        if block.weights is not None:
            costs[span] *= block.weights
        return totals

    row_cost = 8 * min(points.source.n_features + 16, 512)
    return Source(indices[:, None], row_cost=row_cost, n_jobs=points.source.n_threads).sum(assign)
