"""Closes the empty space that a fill value, such as 9.97e36, puts between rows.

A search weighs its swaps in float32, where such a gap leaves no digits for the other distances.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .points import Points

_WIDEST = 1e3  # times the distance from any row to its seed: still too wide for a cluster to span


@dataclass
class ClosedGaps:
    """Each row moves with its nearest of `seeds`, which moves to its place in `moved`."""

    seeds: np.ndarray
    points: Points
    moved: np.ndarray

    @classmethod
    def around(cls, points: Points, seeds: np.ndarray) -> Self:
        rows, weights = points.source.take(slice(None))
        labels = points.nearest(seeds)
        offsets = rows - seeds[labels]
        order = seeds.argsort(axis=0)
        ordered, moved = np.take_along_axis(seeds, order, 0), np.empty_like(seeds)
        steps = np.diff(ordered, axis=0, prepend=ordered[:1])
        places = np.minimum(steps, _WIDEST * np.abs(offsets).max()).cumsum(axis=0)
        np.put_along_axis(moved, order, places, 0)
        closed = Points.of(offsets + moved[labels], weights, len(seeds), points.source.n_threads)
        return cls(seeds, closed, moved)

    def reopen(self, centers: np.ndarray) -> np.ndarray:
        """Centres of `points` as centres of the original rows."""
        nearest = self.points.like(centers, None, len(centers)).nearest(self.moved)
        return centers - self.moved[nearest] + self.seeds[nearest]
