"""Lloyd's iterations over a source of blocks."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core.blocks import Block
from .._core.progress import steps
from .._core.validation import check_choice
from .._ext.kmeans import measure_shifts
from ..solvers import Diagonal, TrackedSolver
from .points import Frame, NoFiniteDistance, Points, padded

# A scaled, squared distance this small may be nothing but the rounding of a mean.
_ROUNDING = 1e-26
# Totals that fall this far below their peak have lost digits to the rows that left.
_CANCELLED = 2.0**-20


class Partition:
    """Each row's nearest centre, kept in the blocks, and each cluster's totals.

    A row of `totals` is the weighted sum of a cluster's rows less the origin, and then its weight.
    """

    def __init__(self, points: Points, centers: np.ndarray, prune: bool = True) -> None:
        self.points, self.centers, self._prune = points, centers, prune
        self._losses: np.ndarray | None = None
        self._start_afresh()

    @property
    def weights(self) -> np.ndarray:
        return self.totals[:, -1]

    def move(self, centers: np.ndarray) -> float:
        """Take new centres, to be followed by `assign`. Returns the sum of their squared shifts."""
        shift, losses = measure_shifts(self.centers, centers, self.points.frame.scale)
        self.centers, self._losses = centers, losses if self._prune else None
        return shift

    def assign(self) -> int:
        """Give every row to its nearest centre, and count those that change."""
        n_moved, change = self._run(self._losses, fresh=False)
        if n_moved:
            self.totals += change
            sizes = self._sizes()
            if (sizes < _CANCELLED * np.maximum(self._peaks, sizes, out=self._peaks)).any():
                self._start_afresh()
        return n_moved

    def means(self, solver: TrackedSolver) -> np.ndarray:
        """The best centres for these clusters. Empty ones take the farthest rows."""
        frame, totals = self.points.frame, self.totals
        if not self.weights.all():
            totals = self._totals_without_gaps()
        sums, sizes = totals[:, :-1], np.maximum(totals[:, -1], 0)
        if frame.spherical:
            sizes = np.hypot.reduce(sums, axis=1)
        start = None if sizes.all() else self.centers - frame.origin
        means = solver.prepare(Diagonal(sizes)).solve(-sums, start=start).x
        return np.add(means, frame.origin, order="C")

    def fill_gaps(self) -> int:
        """Put the centres of empty clusters on rows, and return the number of clusters in use.

        If the rows run out, the spare centres come last and repeat the first.
        """
        floor = _ROUNDING if self.points.frame.spherical else 0
        while not self.weights.all():
            empty = np.flatnonzero(self.weights == 0)
            distances, indices, _ = self.points.farthest(self.centers, len(empty))
            indices = indices[distances > floor]
            if not len(indices):
                used = self.centers[self.weights != 0]
                self.centers = padded(used, len(self.centers))
                self._start_afresh()
                return len(used)
            centers = self.centers.copy()
            centers[empty[: len(indices)]] = self.points.as_centers(indices)
            self.move(centers)
            self.assign()
        return len(self.centers)

    def _totals_without_gaps(self) -> np.ndarray:
        totals, points = self.totals.copy(), self.points
        empty = np.flatnonzero(self.weights == 0)
        distances, indices, labels = points.farthest(self.centers, len(empty))
        moved = np.c_[points.as_centers(indices) - points.frame.origin, np.ones(len(indices))]
        if (weights := points.source.take(indices)[1]) is not None:
            moved *= weights[:, None]
        for gap, distance, label, row in zip(empty, distances, labels, moved, strict=False):
            if distance > _ROUNDING and row[-1] < (1 - _CANCELLED) * totals[label, -1]:
                totals[label] -= row
                totals[gap] = row
        return totals

    def _start_afresh(self) -> None:
        self.totals = self._run(None, fresh=True)[1]
        self._peaks = self._sizes()

    def _sizes(self) -> np.ndarray:
        return np.add.reduceat(np.abs(self.totals), [0, self.totals.shape[1] - 1], axis=1)

    def _run(self, losses: np.ndarray | None, fresh: bool) -> tuple[int, Any]:
        points = self.points
        return points.source.sum(_assign, points.frame, self.centers, losses, fresh, self._prune)


def _assign(
    block: Block,
    frame: Frame,
    centers: np.ndarray,
    losses: np.ndarray | None,
    fresh: bool,
    prune: bool,
) -> tuple[int, np.ndarray]:
    state = block.state
    if fresh:
        state["labels"] = np.full(block.rows.shape[0], -1, np.int32)
        state["margins"] = np.empty(block.rows.shape[0], np.float32) if prune else None
    change = np.zeros((len(centers), centers.shape[1] + 1))
    rows = frame.view(block)
    n_moved = rows.assign(centers, state["labels"], state["margins"], losses, frame.origin, change)
    if n_moved < 0:
        raise NoFiniteDistance
    return n_moved, change


def prunes(algorithm: str) -> bool:
    return check_choice("algorithm", algorithm, ["auto", "lloyd", "elkan"]) != "lloyd"


@dataclass
class Outcome:
    partition: Partition
    n_iter: int
    converged: bool


def lloyd(
    points: Points,
    centers: np.ndarray,
    solver: TrackedSolver,
    max_iter: int,
    tolerance: float,
    prune: bool = True,
    verbose: int = 0,
) -> Outcome:
    """Iterate until no label changes, or the squared shifts add up to no more than `tolerance`."""
    partition = Partition(points, centers, prune)
    for step in steps(max_iter, "k-means", verbose):
        shift = partition.move(partition.means(solver))
        n_moved = partition.assign()
        if shift <= tolerance:
            return Outcome(partition, step + 1, True)
        if n_moved == 0 and partition.weights.all():
            # scikit-learn counts the pass that finds no change.
            return Outcome(partition, min(step + 2, max_iter), True)
    return Outcome(partition, max_iter, False)
