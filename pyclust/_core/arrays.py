"""Arrays of one entry per row, wherever they are: in memory, in a memory map, or in Dask's chunks.

A result of that length is made where its input is.
"""

import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .scratch import LARGE_BYTES, is_mapped, mapped_zeros


class RowError(ValueError):
    """Its arguments are the words before a row's number, that number, and the words after it."""

    def __str__(self) -> str:
        return "".join(map(str, self.args))


def is_dask(array: Any) -> bool:
    if type(array) is np.ndarray or array is None:
        return False
    dask = sys.modules.get("dask")
    return dask is not None and dask.is_dask_collection(array)


def is_out_of_core(array: Any) -> bool:
    return is_mapped(array) if isinstance(array, np.ndarray) else is_dask(array)


def chunked() -> Any:
    """The module that does these things to Dask arrays. Importing it imports Dask."""
    from . import dask_arrays

    return dask_arrays


def empty_beside(rows: Any, dtype: DTypeLike, width: int | None = None) -> np.ndarray:
    """Room for one entry, or `width`, for each of some local rows."""
    shape = (rows.shape[0],) if width is None else (rows.shape[0], width)
    return mapped_zeros(shape, dtype) if is_mapped(rows) else np.empty(shape, dtype)


def map_rows(
    function: Callable[..., np.ndarray], *arrays: Any, dtype: DTypeLike, width: int | None = None
) -> Any:
    """`function(*arrays)`, where it treats each row by itself. For Dask arrays it is lazy."""
    if is_dask(arrays[0]):
        return chunked().map_rows(function, arrays, dtype, width)
    if not is_mapped(arrays[0]):
        return function(*arrays)
    out = empty_beside(arrays[0], dtype, width)
    for slab in _slabs(arrays[0], out):
        out[slab] = on_part(function, [np.asarray(each[slab]) for each in arrays], slab.start)
    return out


def on_part(function: Callable[..., np.ndarray], parts: Any, start: float) -> np.ndarray:
    """Call `function` on the rows from number `start` on, which is NaN if nobody knows it."""
    try:
        return function(*parts)
    except RowError as error:
        before, row, after = error.args
        error.args = before, f"{row} of a chunk" if math.isnan(start) else row + int(start), after
        raise


def hold(array: Any) -> Any:
    """The array, worked out and kept by the workers if it is Dask's."""
    return chunked().hold(array) if is_dask(array) else array


def beside(rows: Any, values: Any) -> Any:
    """Per-row values, split as the rows are."""
    return chunked().beside(rows, values) if is_dask(rows) else np.asarray(values)


def per_row_argument(values: Any, rows: Any) -> Any:
    """An argument as an array with a known shape. It stays Dask's only if the rows are."""
    is_lazy = is_dask(values) and is_dask(rows)
    return chunked().with_sizes(values) if is_lazy else np.asarray(values)


def cycle(pattern: np.ndarray, rows: Any) -> Any:
    """One value for each of the rows: the pattern, over and over."""
    if is_dask(rows):
        return chunked().cycle(pattern, rows)
    out = empty_beside(rows, pattern.dtype)
    n_whole = len(out) - len(out) % len(pattern)
    out[:n_whole].reshape(-1, len(pattern))[:] = pattern
    out[n_whole:] = pattern[: len(out) - n_whole]
    return out


def take(array: Any, indices: np.ndarray | slice) -> Any:
    """A few of the rows, in this process."""
    if isinstance(array, np.ndarray) and not isinstance(indices, slice):
        return np.asarray(array).take(indices, axis=0)
    if hasattr(array, "nnz") and isinstance(indices, slice) and indices == slice(None):
        return array  # Slicing would copy a sparse matrix.
    return chunked().take(array, indices) if is_dask(array) else array[indices]


def select(array: Any, kept: Any) -> Any:
    """The rows that `kept` marks."""
    if is_dask(array):
        return chunked().select(array, kept)
    if not is_mapped(array):
        return array[kept]
    out, start = mapped_zeros((int(np.count_nonzero(kept)), *array.shape[1:]), array.dtype), 0
    for slab in _slabs(array):
        part = array[slab][kept[slab]]
        out[start : start + len(part)] = part
        start += len(part)
    return np.asarray(out)


def spread(values: Any, kept: Any, fill: float) -> Any:
    """Undoes `select` for one value per row. The rows that were left out get `fill`."""
    if kept is None:
        return values
    if is_dask(values):
        return chunked().spread(values, kept, fill)
    out = (mapped_zeros if is_mapped(values) else np.empty)(kept.shape, values.dtype)
    out[:] = fill
    out[kept] = values
    return out


def weighted_picker(weights: Any) -> Callable[[np.ndarray], np.ndarray]:
    """A function from shares in [0, 1) to the rows that lie so far into the total weight."""
    if is_dask(weights):
        return chunked().weighted_picker(weights)
    ends = np.cumsum(weights, out=empty_beside(weights, float))
    return lambda shares: np.searchsorted(ends[:-1], shares * ends[-1], "right")


def collect(array: Any, job: str) -> Any:
    """The whole array in this process, for a `job` that needs it."""
    if not is_dask(array):
        return array
    require_collectable(array, job)
    return aligned(array.compute())


def aligned(array: Any) -> Any:
    """A copy of a NumPy array that is not aligned, as those from the network often are."""
    return np.require(array, None, "A") if isinstance(array, np.ndarray) else array


def require_collectable(array: Any, job: str) -> None:
    if is_dask(array) and (n_bytes := chunked().with_sizes(array).nbytes) > LARGE_BYTES:
        raise ValueError(
            f"{job} needs all rows at once, and will not collect a Dask array of "
            f"{n_bytes / 1e6:,.0f} MB by itself. Pass a sample, or if it fits in memory, call its "
            ".compute() first."
        )


def _slabs(*arrays: np.ndarray) -> Iterator[slice]:
    """Spans of rows that are no longer large, even as float64."""
    size = max(1, LARGE_BYTES // 2 // sum(max(8, 8 * each[0].size) for each in arrays))
    return (slice(start, start + size) for start in range(0, len(arrays[0]), size))
