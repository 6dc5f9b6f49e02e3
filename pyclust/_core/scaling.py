"""Where the data lies, so that passes can work near the origin and at a scale near one."""

from typing import NamedTuple

import numpy as np

from .._ext.columns import summarize_columns
from .blocks import Block, Source

# Beyond these, the reciprocal of a spread or a sum of values leaves the range of float64.
_SMALLEST_SPREAD, _LARGEST_VALUE = 1e-290, 1e290


class Extent(NamedTuple):
    """Each column's unweighted mean, least and greatest value, in float64."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @property
    def spread(self) -> np.ndarray:
        return self.high - self.low


def measure_extent(source: Source) -> Extent:
    """One pass over dense, finite rows."""
    total, low, high = source.reduce(_merge_summaries, _summarize)
    if max(high.max(), -low.min()) > _LARGEST_VALUE or 0 < (high - low).max() < _SMALLEST_SPREAD:
        raise ValueError(
            f"X has values beyond ±{_LARGEST_VALUE:g}, or varies by less than "
            f"{_SMALLEST_SPREAD:g}. Rescale it."
        )
    return Extent(np.minimum(np.maximum(total / source.n_rows, low), high), low, high)


def unit_scale(size: np.ndarray | float) -> np.ndarray:
    """The power of two that brings `size` into [½, 1): multiplying by it rounds nothing."""
    return np.ldexp(1.0, -np.frexp(np.maximum(size, _SMALLEST_SPREAD))[1])


def _summarize(block: Block) -> np.ndarray:
    return summarize_columns(block.rows)


def _merge_summaries(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    first[0] += second[0]
    np.minimum(first[1], second[1], out=first[1])
    np.maximum(first[2], second[2], out=first[2])
    return first
