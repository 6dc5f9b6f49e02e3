"""The clusters' sums of squares, in the model's coordinates less their origin.

Many rows of few features keep running moments, which only the rows that move update. Where those
would outweigh the rows, as with many landmarks, a cluster is summed when it is asked for.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from .._core.blocks import Block, Source
from .._core.linalg import leavable
from .._ext.plane_algebra import follow_moves, sums_of_squares, transformed
from .._ext.plane_axes import scatter_traces
from . import passes
from .coordinates import Coordinates, Frame

_MOST_REMOVED = 4.0  # times what remains, before moments are summed afresh
_MOST_SUMMED_AFRESH = 8192  # values; so few take less time to sum than to follow
_FEWEST_WIDE, _ROWS_PER_WIDE_FEATURE = 24, 4


@dataclass(slots=True)
class Sums:
    """Those of the labels that the source has now. Do not write to what the methods return.

    `tallies` holds each cluster's row count, then a hash of its rows. Sums `as_others` use the
    weights that rows have towards other clusters' planes.
    """

    source: Source
    matrix: np.ndarray
    tallies: np.ndarray

    @staticmethod
    def open(
        source: Source,
        frame: Frame,
        coordinates: Coordinates,
        tallies: np.ndarray,
        moments: np.ndarray,
    ) -> "Sums":
        k, matrix = len(moments), coordinates.without_origin
        p = matrix.shape[1]
        if p >= _FEWEST_WIDE and source.n_rows <= _ROWS_PER_WIDE_FEATURE * k * p:
            source.apply(_keep_model_rows, frame, replace(coordinates, matrix=matrix, origin=None))
            return FreshSums(source, matrix, tallies)
        return RunningSums(source, matrix, tallies, moments)

    def keys(self) -> list[tuple[int, int]]:
        """For each cluster, what tells which rows are in it, and which in any."""
        hashes = self.tallies[1].tolist()
        of_all = sum(hashes) % 2**64
        return [(own, of_all) for own in hashes]

    def labelling(self) -> frozenset[int]:
        """What tells it from other labellings, however the clusters are numbered."""
        return frozenset(self.tallies[1].tolist())

    def relabel(self, planes: np.ndarray, cutoff: float) -> tuple[int, Self]:
        """Give each row its nearest plane. Returns how many changed, and the new sums."""
        raise NotImplementedError

    def grams(self, clusters: list[int], as_others: bool = False) -> np.ndarray:
        """The Gram matrices of [y 1], as a new array."""
        raise NotImplementedError

    def total(self, as_others: bool = False) -> np.ndarray:
        """That of all clusters together."""
        raise NotImplementedError

    def weights(self) -> np.ndarray:
        """Each cluster's total weight."""
        raise NotImplementedError

    def squares(self, planes: np.ndarray) -> list[float]:
        """Each cluster's sum of squared values at its plane, given in the frame's coordinates."""
        raise NotImplementedError

    def widths(self) -> list[float]:
        """Each cluster's sum of squared distances from its mean."""
        raise NotImplementedError


@dataclass(slots=True)
class RunningSums(Sums):
    _moments: np.ndarray | None = None  # of [z 1]
    _removed: np.ndarray | None = None  # what has been taken off their diagonals
    _grams: np.ndarray | None = None
    _other_grams: np.ndarray | None = None

    def relabel(self, planes: np.ndarray, cutoff: float) -> tuple[int, Self]:
        source = self.source
        before = self._moments if source.n_rows * planes.shape[1] > _MOST_SUMMED_AFRESH else None
        n_changed, change, moves = source.sum(passes.relabel, planes, cutoff, before is not None)
        after = type(self)(source, self.matrix, self.tallies + change)
        if before is not None:
            removed = np.zeros(planes.shape) if self._removed is None else self._removed.copy()
            after._moments = follow_moves(before, removed, moves, _MOST_REMOVED)
            after._removed = None if after._moments is None else removed
        return n_changed, after

    @property
    def moments(self) -> np.ndarray:
        if self._moments is None:
            self._moments = self.source.sum(passes.moments, self.tallies.shape[1])[1]
        return self._moments

    def _all_grams(self, as_others: bool) -> np.ndarray:
        if as_others:
            if self._other_grams is None:
                moments = self.source.sum(passes.moments, self.tallies.shape[1], True)[1]
                self._other_grams = leavable(transformed, moments, self.matrix)
            return self._other_grams
        if self._grams is None:
            self._grams = leavable(transformed, self.moments, self.matrix)
        return self._grams

    def grams(self, clusters: list[int], as_others: bool = False) -> np.ndarray:
        return self._all_grams(as_others).take(clusters, 0)

    def total(self, as_others: bool = False) -> np.ndarray:
        return np.add.reduce(self._all_grams(as_others))

    def weights(self) -> np.ndarray:
        return self.moments[:, -1, -1]

    def squares(self, planes: np.ndarray) -> list[float]:
        return sums_of_squares(planes, self.moments)

    def widths(self) -> list[float]:
        return scatter_traces(self._all_grams(False))


@dataclass(slots=True)
class FreshSums(Sums):
    _totals: dict[bool, np.ndarray] = field(default_factory=dict)

    def relabel(self, planes: np.ndarray, cutoff: float) -> tuple[int, Self]:
        n_changed, change, _ = self.source.sum(passes.relabel, planes, cutoff, False)
        totals = {} if change.sum(1).any() else self._totals
        return n_changed, type(self)(self.source, self.matrix, self.tallies + change, totals)

    def grams(self, clusters: list[int], as_others: bool = False) -> np.ndarray:
        return self.source.sum(_grams, clusters, as_others)

    def total(self, as_others: bool = False) -> np.ndarray:
        if as_others not in self._totals:
            self._totals[as_others] = self.source.sum(_grams, [None], as_others)[0]
        return self._totals[as_others]

    def weights(self) -> np.ndarray:
        return self.source.sum(_weights, self.tallies.shape[1])

    def squares(self, planes: np.ndarray) -> list[float]:
        return self.source.sum(_squares, planes).tolist()

    def widths(self) -> list[float]:
        norms, sums = self.source.sum(_norms_and_sums, self.tallies.shape[1])
        return (norms - np.vecdot(sums, sums / np.maximum(sums[:, -1:], 1e-300))).tolist()


def _keep_model_rows(block: Block, frame: Frame, coordinates: Coordinates) -> None:
    block.state["model rows"] = leavable(coordinates.for_steps, frame.augmented(block.rows))


def _grams(block: Block, clusters: list[int | None], as_others: bool) -> np.ndarray:
    """None stands for all clusters together."""
    rows, labels = block.state["model rows"], block.state["labels"]
    weights = passes.other_weights(block) if as_others else block.weights
    grams = np.empty((len(clusters), rows.shape[1], rows.shape[1]))
    for cluster, gram in zip(clusters, grams, strict=True):
        members = labels >= 0 if cluster is None else labels == cluster
        own = rows[members]
        if weights is not None:
            own *= np.sqrt(weights[members])[:, None]
        np.matmul(own.T, own, out=gram)
    return grams


def _memberships(block: Block, k: int) -> np.ndarray:
    """A k × n matrix with each row's weight in its own cluster's place."""
    is_member = block.state["labels"] == np.arange(k)[:, None]
    return is_member * (1.0 if block.weights is None else block.weights)


def _weights(block: Block, k: int) -> np.ndarray:
    return _memberships(block, k).sum(1)


def _squares(block: Block, planes: np.ndarray) -> np.ndarray:
    values = np.empty((len(block.rows), len(planes)), block.rows.dtype)
    block.state["view"].distances(planes, values)
    return np.vecdot(_memberships(block, len(planes)), np.square(values.T, dtype=float))


def _norms_and_sums(block: Block, k: int) -> tuple[np.ndarray, np.ndarray]:
    rows, memberships = block.state["model rows"], _memberships(block, k)
    return memberships @ np.vecdot(rows, rows), memberships @ rows
