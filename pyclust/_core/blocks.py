"""Rows as a source of blocks: the only way in which the fitting loops reach their data."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from .arrays import empty_beside, is_dask, take
from .scratch import Scratch, is_mapped
from .threads import resolve_jobs, run_in_order

Result = TypeVar("Result")

# In multiply-adds per pass. Less than the first is not worth a thread; the second keeps Ctrl-C
# prompt and the threads evenly loaded.
_LEAST_WORK, _MOST_WORK = 2**21, 2**27
_ENOUGH_ROWS = 4096  # to outweigh merging a block's result
_FEWEST_TO_HALVE = 1024  # Wide rows repay a second thread before there are enough of them.
_ROW_STEP = 64
_FILES_PER_COPY = 16  # State as large as the rows fills this many temporary files.


def block_size(n_rows: int, row_cost: int) -> int:
    """Rows per block. It never depends on the thread count, so neither do rounding errors."""
    most = max(_LEAST_WORK // row_cost, min(_ENOUGH_ROWS, _MOST_WORK // row_cost), _ROW_STEP)
    if n_rows <= most and (n_rows < _FEWEST_TO_HALVE or n_rows * row_cost <= _LEAST_WORK):
        return n_rows
    n_blocks = 2 * -(-n_rows // (2 * most))
    return _ROW_STEP * -(-n_rows // (n_blocks * _ROW_STEP))


@dataclass(slots=True, eq=False)
class Block:
    """Consecutive rows from row `start` on, and whatever passes remember about them."""

    rows: Any  # C-contiguous float32 or float64, or CSR
    weights: np.ndarray | None
    start: int
    state: dict[str, Any] = field(default_factory=dict)
    scratch: Scratch | None = None

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + self.rows.shape[0])

    @property
    def zeros(self) -> Callable[..., np.ndarray]:
        """`numpy.zeros` for what stays with the block: on disk, if the rows are."""
        return np.zeros if self.scratch is None else self.scratch.zeros

    def make_state(self, name: str, dtype: DTypeLike, width: int | None = None) -> np.ndarray:
        """Room in `state` for one entry, or `width`, per row. What it holds is arbitrary."""
        shape = (self.rows.shape[0],) if width is None else (self.rows.shape[0], width)
        if self.scratch is None:
            self.state[name] = np.empty(shape, dtype)
        elif (
            getattr(self.state.get(name), "shape", None) != shape
        ):  # A file's new pages are slow to touch.
            self.state[name] = self.scratch.zeros(shape, dtype)
        return self.state[name]


def cut(rows: Any, weights: np.ndarray | None, row_cost: int, start: int = 0) -> list[Block]:
    """Local rows as blocks. The first is row number `start` of its source."""
    n_rows = rows.shape[0]
    size = block_size(n_rows, max(1, row_cost))
    if size == n_rows:
        return [Block(rows, weights, start)]
    scratch = Scratch(rows.nbytes // _FILES_PER_COPY) if is_mapped(rows) else None
    spans = (slice(first, first + size) for first in range(0, n_rows, size))
    return [
        Block(_view(rows, i), None if weights is None else weights[i], start + i.start, {}, scratch)
        for i in spans
    ]


def _view(rows: Any, span: slice) -> Any:
    """Some rows, without the copy that SciPy's slicing and constructors make of CSR."""
    if isinstance(rows, np.ndarray):
        return rows[span]
    starts = rows.indptr[span.start : span.stop + 1]
    part, stored = type(rows)((len(starts) - 1, rows.shape[1])), slice(starts[0], starts[-1])
    part.data, part.indices = rows.data[stored], rows.indices[stored]
    part.indptr = starts - starts[0]
    return part


def open_source(
    rows: Any, weights: Any = None, *, row_cost: int, n_jobs: int | None = None
) -> "Source":
    """A source for rows of any kind."""
    if not is_dask(rows):
        return Source(rows, weights, row_cost=row_cost, n_jobs=n_jobs)
    from .dask_source import DaskSource

    return DaskSource(rows, weights, row_cost=row_cost, n_jobs=n_jobs)


class Source:
    """An array or a memory map, cut into fixed blocks.

    A pass is a function `(block, *parameters)` that may update `block.state` and returns a small
    result. Passes run on threads, and their results are merged in block order. `row_cost`, about
    the multiply-adds that a pass spends on one row, sets the size of the blocks.

    To run on Dask too, a pass must be deterministic, write to nothing but its block's state, and
    refer to nothing as long as the rows.
    """

    def __init__(
        self,
        rows: Any,
        weights: np.ndarray | None = None,
        *,
        row_cost: int,
        n_jobs: int | None = None,
    ) -> None:
        self.n_rows, self.n_features = rows.shape
        self.dtype = rows.dtype
        self.total_weight = float(self.n_rows if weights is None else weights.sum())
        self.n_threads = resolve_jobs(n_jobs)
        self.rows, self.weights = rows, weights
        self._blocks = cut(rows, weights, row_cost)
        self._shared: dict[str, np.ndarray] = {}

    def map(self, function: Callable[..., Result], *parameters: Any) -> list[Result]:
        """Run a pass, and list its results."""
        if len(self._blocks) == 1:
            return [function(self._blocks[0], *parameters)]
        results: list[Result] = []
        self._run(function, parameters, results.append)
        return results

    def reduce(
        self,
        merge: Callable[[Result, Result], Result],
        function: Callable[..., Result],
        *parameters: Any,
    ) -> Result:
        """Run a pass, merging each result into those before it as soon as it is ready."""
        if len(self._blocks) == 1:
            return function(self._blocks[0], *parameters)
        merged: list[Result] = []

        def accept(result: Result) -> None:
            merged.append(merge(merged.pop(), result) if merged else result)

        self._run(function, parameters, accept)
        return merged[0]

    def sum(self, function: Callable[..., Result], *parameters: Any) -> Result:
        """Run a pass and add up its results: numbers, arrays, or tuples of them."""
        return self.reduce(_add, function, *parameters)

    def apply(self, function: Callable[..., object], *parameters: Any) -> None:
        """A pass without a result. On Dask it waits for the next pass, which saves a round."""
        self.map(function, *parameters)

    def per_row(
        self,
        function: Callable[..., object],
        *parameters: Any,
        dtype: DTypeLike,
        width: int | None = None,
    ) -> np.ndarray:
        """An array of one entry, or `width`, per row, filled by `function(block, out, ...)`.

        It is for local rows; `map_rows` takes a function that calls it to Dask's chunks.
        """
        out = empty_beside(self.rows, dtype, width)
        self.map(lambda block: function(block, out[block.span], *parameters))
        return out

    def set_state(self, name: str, values: np.ndarray) -> None:
        """Give each block its part of a per-row array."""
        self._shared[name] = values
        for block in self._blocks:
            block.state[name] = values[block.span]

    def add_state(self, name: str, dtype: DTypeLike, width: int | None = None) -> Any:
        """Give the blocks room for per-row values. Returns the whole array, or None on Dask."""
        values = empty_beside(self.rows, dtype, width)
        self.set_state(name, values)
        return values

    def get_state(self, name: str) -> Any:
        """A copy of the blocks' one value per row. None on Dask, where state stays on workers."""
        parts = [block.state[name] for block in self._blocks]
        return np.concatenate(parts, out=empty_beside(self.rows, parts[0].dtype))

    def state_at(self, name: str, indices: np.ndarray | slice) -> np.ndarray:
        """The values at a few rows, in ascending order, of what `set_state` has shared out."""
        return self._shared[name][indices]

    def take(self, indices: np.ndarray | slice) -> tuple[Any, np.ndarray | None]:
        """Some rows and their weights."""
        weights = None if self.weights is None else take(self.weights, indices)
        return take(self.rows, indices), weights

    def sample(self, size: int, rng: np.random.Generator) -> tuple[Any, np.ndarray | None]:
        """At most `size` rows, drawn without replacement, and their weights."""
        return self.take(sample_indices(self.n_rows, size, rng))

    def _run(
        self, function: Callable[..., Result], parameters: tuple, accept: Callable[[Result], object]
    ) -> None:
        run_in_order(
            lambda block: function(block, *parameters), self._blocks, accept, self.n_threads
        )


def sample_indices(n_rows: int, size: int, rng: np.random.Generator) -> np.ndarray | slice:
    """Selects `size` random rows in their order, or all if there are no more than that."""
    if n_rows <= size:
        return slice(None)
    return np.sort(rng.choice(n_rows, size, replace=False, shuffle=False))


def _add(first: Any, second: Any) -> Any:
    return tuple(map(_add, first, second)) if isinstance(first, tuple) else first + second
