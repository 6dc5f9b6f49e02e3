"""What keeps a few far values from deciding a fit."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._core.blocks import Block
from .._core.scaling import measure_extent
from .table import Table

_SAMPLE_ROWS = 2000
_TAIL, _RARE = 0.05, 0.01
# Far values are a cluster if this share of the rows lies within this share of their distance.
_CLUSTER_SHARE, _CLUSTER_WIDTH, _FEWEST = 0.005, 0.05, 4
_SOFTNESS = 0.01  # of the gap between the fences: where the logarithm starts to bend


@dataclass(frozen=True)
class Fences:
    """Beyond `low` and `high`, the values of `columns` count by the logarithm of their excess.

    One typing error or missing-value code would otherwise set its column's variance, against which
    every cluster then looks tight. Unlike clipping, this keeps different rows different.
    """

    columns: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0, np.intp), np.empty(0), np.empty(0))

    @classmethod
    def around(cls, table: Table) -> Self:
        """Fences that stand as far outside the middle 90% of a column as that is wide.

        A column gets none if nothing passes them, or if a cluster does.
        """
        ordered = np.sort(table.sample(_SAMPLE_ROWS, np.random.default_rng(0)).rows.T)
        cut = int(_TAIL * ordered.shape[1])
        first, last = ordered[:, cut], ordered[:, -1 - cut]
        low, high = first - (last - first), last + (last - first)
        extent = measure_extent(table.source)
        is_passed = (first < last) & ((extent.low < low) | (high < extent.high))
        for j in np.flatnonzero(is_passed):
            sides = ordered[j] - high[j], low[j] - ordered[j, ::-1]
            is_passed[j] = not any(map(_has_cluster, sides))
        return cls(np.flatnonzero(is_passed), low[is_passed], high[is_passed])

    def draw_in(self, table: Table) -> Table:
        if not len(self.columns):
            return table

        def fill(block: Block, out: np.ndarray) -> None:
            out[:] = self._bend(block.rows, np.log1p)

        rows = table.source.per_row(fill, dtype=np.float64, width=table.n_features)
        return Table(rows, table.weights, table.n_jobs)

    def without_strays(self, table: Table) -> Table:
        """Leaves out the far rows of the columns that have too few of them for a cluster."""
        values = table.rows[:, self.columns]
        is_far = (values < self.low) | (self.high < values)
        is_rare = np.array([table.total(each) for each in is_far.T]) < _RARE * table.n_rows
        is_stray = is_far[:, is_rare].any(1)
        return table.take(np.flatnonzero(~is_stray)) if 0 < is_stray.mean() < 0.5 else table

    def let_out(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `draw_in`."""
        return self._bend(points, np.expm1)

    def _bend(self, points: np.ndarray, curve: np.ufunc) -> np.ndarray:
        values, bent = points[:, self.columns], points.copy()
        rows, places = np.nonzero((values < self.low) | (self.high < values))
        low, high = self.low[places], self.high[places]
        fence, unit = values[rows, places].clip(low, high), _SOFTNESS * (high - low)
        excess = values[rows, places] - fence
        bent[rows, self.columns[places]] = fence + np.copysign(
            unit * curve(np.abs(excess) / unit), excess
        )
        return bent


def _has_cluster(excess: np.ndarray) -> bool:
    """Whether some of the positive ones of these rising values lie close. Codes are all equal."""
    far, steps = excess[excess > 0], max(_FEWEST, int(_CLUSTER_SHARE * len(excess))) - 1
    widths = far[steps:] - far[:-steps]
    return bool(((widths > 0) & (widths < _CLUSTER_WIDTH * far[:-steps])).any())
