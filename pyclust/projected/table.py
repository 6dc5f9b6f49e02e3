"""The float64 working copy of the rows, and the passes that measure clusters on it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np

from .._core.blocks import Block, Source
from .._core.scaling import measure_extent, unit_scale
from .._ext.projected import sum_gaps

_FARTHEST = 1e12  # New rows are held within this many ranges, so that no square overflows.
_ROWS_FOR_MIDDLE, _SPARE_RANGE = 31, 2**20
_NEGLIGIBLE = 1e-60  # A range this far below the widest has no fourth power in float64.


def widened(values: np.ndarray, columns: np.ndarray, width: int) -> np.ndarray:
    """Zeros of that width, with the values in these columns."""
    wide = np.zeros((*values.shape[:-1], width), values.dtype)
    wide[..., columns] = values
    return wide


@dataclass(frozen=True)
class Frame:
    """Moves the columns that vary into a unit cube at the origin, and leaves the others out."""

    origin: np.ndarray
    scale: float
    varies: np.ndarray

    @classmethod
    def around(cls, rows: np.ndarray, n_jobs: int | None) -> Self:
        extent = measure_extent(Source(rows, row_cost=rows.shape[1], n_jobs=n_jobs))
        widest = extent.spread.max()
        varies = extent.spread > _NEGLIGIBLE * widest
        varies[0] |= not varies.any()
        # Subtracting a fill value, such as −3.4e38, would round all the others to one.
        few = np.sort(rows[:: -(-len(rows) // _ROWS_FOR_MIDDLE)], axis=0)
        middle = few[len(few) // 2]
        origin = np.where(np.abs(extent.low) / _SPARE_RANGE > np.abs(middle), middle, extent.low)
        return cls(origin, float(unit_scale(widest or 1.0)), varies)

    def enter(self, rows: np.ndarray, n_jobs: int | None) -> np.ndarray:
        source = Source(rows, row_cost=4 * rows.shape[1], n_jobs=n_jobs)
        return source.per_row(self._fill, dtype=np.float64, width=int(self.varies.sum()))

    def leave(self, points: np.ndarray) -> np.ndarray:
        """Points in the user's units."""
        return self.widen(points) / self.scale + self.origin

    def widen(self, values: np.ndarray) -> np.ndarray:
        """Values by feature, with zeros for the columns that were left out."""
        return values if self.varies.all() else widened(values, self.varies, len(self.varies))

    def _fill(self, block: Block, out: np.ndarray) -> None:
        rows = block.rows if self.varies.all() else block.rows[:, self.varies]
        with np.errstate(over="ignore"):
            np.subtract(rows, self.origin[self.varies], out=out)
            out *= self.scale
        out.clip(-_FARTHEST, _FARTHEST, out=out)


class Model(Protocol):
    """k clusters, each with a centre and a cost for a row that is least at that centre."""

    centers: np.ndarray

    def label(self, rows: np.ndarray, labels: np.ndarray, costs: np.ndarray) -> None:
        """Fill in each row's cheapest cluster and its cost."""

    def take(self, clusters: np.ndarray) -> Self:
        """A copy with these clusters."""


class Moments(NamedTuple):
    """For each cluster and feature: Σw, Σw·gap and Σw·|gap|^power about some centres."""

    weights: np.ndarray
    gaps: np.ndarray
    powers: np.ndarray

    def average(self, sums: np.ndarray) -> np.ndarray:
        return sums / np.where(self.weights > 0, self.weights, 1)


class Table:
    """Rows in a frame, with weights whose mean is about 1. A NaN is a value left out."""

    def __init__(self, rows: np.ndarray, weights: np.ndarray | None, n_jobs: int | None) -> None:
        self.rows, self.weights, self.n_jobs = rows, weights, n_jobs
        self.n_rows, self.n_features = rows.shape
        self.source = Source(rows, weights, row_cost=2 * self.n_features + 8, n_jobs=n_jobs)

    def take(self, indices: np.ndarray | slice) -> "Table":
        return Table(*self.source.take(indices), self.n_jobs)

    def sample(self, size: int, rng: np.random.Generator) -> "Table":
        return self if self.n_rows <= size else Table(*self.source.sample(size, rng), self.n_jobs)

    def total(self, values: np.ndarray) -> float:
        return float(values.sum() if self.weights is None else values @ self.weights)

    def nearest(self, model: Model) -> tuple[np.ndarray, np.ndarray]:
        """Each row's cheapest cluster, and its cost there."""
        labels, costs = np.empty(self.n_rows, np.int32), np.empty(self.n_rows)
        self.source.map(
            lambda block: model.label(block.rows, labels[block.span], costs[block.span])
        )
        return labels, costs

    def moments(self, labels: np.ndarray, centers: np.ndarray, power: int = 2) -> Moments:
        """Rows with a negative label are left out."""
        sums = self.source.sum(
            lambda block: sum_gaps(block.rows, labels[block.span], block.weights, centers, power)
        )
        return Moments(sums[:, 0], sums[:, 1], sums[:, 2])

    def describe(self, labels: np.ndarray, near: np.ndarray) -> tuple[np.ndarray, ...]:
        """The clusters' weights, means and variances. `near` are points close to the means."""
        moments = self.moments(labels, near)
        shifts = moments.average(moments.gaps)
        variances = np.maximum(moments.average(moments.powers) - shifts**2, 0)
        return moments.weights[:, 0], near + shifts, variances

    @cached_property
    def overall(self) -> tuple[np.ndarray, np.ndarray]:
        """Each feature's mean and variance; the latter is positive."""
        _, means, variances = self.describe(np.zeros(self.n_rows, np.int32), self.rows[:1])
        return means[0], np.maximum(variances[0], _NEGLIGIBLE**2.5)

    @cached_property
    def tie_chances(self) -> np.ndarray:
        """For each feature, the chance that two different rows have the same value."""
        n = self.n_rows
        ordered = np.sort(np.ascontiguousarray(self.rows.T))
        places = np.arange(1, n)
        run_starts = np.maximum.accumulate((ordered[:, 1:] != ordered[:, :-1]) * places, axis=1)
        return (places - run_starts).sum(1) / max(n * (n - 1) / 2, 1)
