"""Where the data lies, so that passes can work near the origin and at a scale near one."""

import math
from typing import NamedTuple

import numpy as np

from .._ext.columns import largest_magnitude, summarize_columns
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
    summary = source.reduce(_merge_summaries, _summarize)
    total, low, high = summary[0], summary[1], summary[2]
    is_vast = largest_magnitude(summary[1:]) > _LARGEST_VALUE
    if is_vast or 0 < largest_magnitude(high - low) < _SMALLEST_SPREAD:
        raise ValueError(
            f"X has values beyond ±{_LARGEST_VALUE:g}, or varies by less than "
            f"{_SMALLEST_SPREAD:g}. Rescale it."
        )
    return Extent(np.minimum(np.maximum(total / source.n_rows, low), high), low, high)


def scale_to(exponent: int, size: float, itemsize: int = 8) -> float:
    """The power of two that brings `size` just below 2^exponent, as far as such floats hold it."""
    limit = 120 if itemsize == 4 else 1000
    return math.ldexp(1.0, max(-limit, min(limit, exponent - math.frexp(size)[1])))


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
