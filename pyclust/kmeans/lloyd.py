"""Lloyd's iterations over a source of blocks."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core.blocks import Block
from .._core.progress import steps
from .._ext.kmeans import Rows, measure_shifts, merge_totals
from ..solvers import Diagonal, TrackedSolver
from .points import Frame, Points, padded

ALGORITHMS = ("auto", "lloyd", "elkan")
# A scaled, squared distance this small may be nothing but the rounding of a mean.
ROUNDING = 1e-26
_HAMERLY, _DRAKE = 1, 14  # the floats that they keep for each row


class Partition:
    """Each row's nearest centre, kept in the blocks, and each cluster's totals.

    A row of `totals` is the weighted sum of a cluster's rows less the origin, and then its weight.
    """

    def __init__(self, points: Points, centers: np.ndarray, prune: bool = True) -> None:
        self.points, self.centers, self._prune = points, centers, prune
        self._shifts: np.ndarray | None = None
        self._start_afresh()

    @property
    def weights(self) -> np.ndarray:
        return self.totals[:, -1]

    def move(self, centers: np.ndarray) -> float:
        """Take new centres, to be followed by `assign`. Returns the sum of their squared shifts."""
        shift, shifts = measure_shifts(self.centers, centers, self.points.frame.scale)
        self.centers, self._shifts = centers, shifts if self._prune else None
        return shift

    def assign(self) -> int:
        """Give every row to its nearest centre, and count those that change."""
        points = self.points
        n_moved, change = points.source.sum(_assign, points.frame, self.centers, self._shifts)
        if n_moved and merge_totals(self.totals, change, self._peaks):
            self._start_afresh()
        return n_moved

    def means(self, solver: TrackedSolver) -> np.ndarray:
        """The best centres for these clusters. Empty ones take the farthest rows."""
        frame, totals = self.points.frame, self.totals
        if not self.weights.all():
            totals = self._totals_without_gaps()
        linear, sizes = -totals[:, :-1], totals[:, -1]
        if frame.spherical:
            inverses = Rows(linear, None, None, 1).inverse_lengths()
            sizes = 1 / np.where(inverses > 0, inverses, np.inf)
        start = None if sizes.all() else self.centers - frame.origin
        means = solver.prepare(Diagonal(sizes)).solve(linear, start=start).x
        return np.add(means, frame.origin, order="C")

    def fill_gaps(self) -> int:
        """Put the centres of empty clusters on rows, and return the number of clusters in use.

        If the rows run out, the spare centres come last and repeat the first.
        """
        floor = ROUNDING if self.points.frame.spherical else 0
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
            if distance > ROUNDING and row[-1] < 0.999999 * totals[label, -1]:
                totals[label] -= row
                totals[gap] = row
        return totals

    def _start_afresh(self) -> None:
        points, (k, d) = self.points, self.centers.shape
        self.totals, self._peaks = np.zeros((k, d + 1)), np.zeros((k, 2))
        totals = points.source.sum(_assign_afresh, points.frame, self.centers, self._prune)
        merge_totals(self.totals, totals, self._peaks)


def _assign(
    block: Block, frame: Frame, centers: np.ndarray, shifts: np.ndarray | None
) -> tuple[int, np.ndarray]:
    labels, bounds = block.state["labels"], block.state["bounds"]
    change = np.zeros((len(centers), centers.shape[1] + 1))
    return frame.view(block).assign(centers, labels, bounds, shifts, frame.origin, change), change


def _assign_afresh(block: Block, frame: Frame, centers: np.ndarray, prune: bool) -> np.ndarray:
    block.make_state("labels", np.int32).fill(-1)
    if prune:
        block.make_state("bounds", np.float32, _bounds_per_row(block.rows, len(centers)))
    else:
        block.state["bounds"] = None
    return _assign(block, frame, centers, None)[1]


def _bounds_per_row(rows: Any, k: int) -> int:
    """More bounds spare more searches, which repays their upkeep if both k and d are large."""
    if not isinstance(rows, np.ndarray) or rows.shape[1] < 96 or k < 24:
        return _HAMERLY
    elkan = -(-k // 16) * 16  # one for each centre, in whole vectors
    if k * rows.shape[1] >= 2**13 and 4 * elkan <= 0.35 * rows.shape[1] * rows.itemsize:
        return elkan
    return _DRAKE if 64 <= k <= 2**16 else _HAMERLY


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
