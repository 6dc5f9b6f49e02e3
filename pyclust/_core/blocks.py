"""Rows as a source of blocks: the only way in which the fitting loops reach their data."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from .threads import resolve_jobs, run_in_order

Result = TypeVar("Result")

# In multiply-adds per pass. Less than the first is not worth a thread; the second keeps Ctrl-C
# prompt and the threads evenly loaded.
_LEAST_WORK, _MOST_WORK = 2**21, 2**27
_ENOUGH_ROWS = 4096  # to outweigh merging a block's result
_ROW_STEP = 64


def block_size(n_rows: int, row_cost: int) -> int:
    """Rows per block. It never depends on the thread count, so neither do rounding errors."""
    most = max(_LEAST_WORK // row_cost, min(_ENOUGH_ROWS, _MOST_WORK // row_cost), _ROW_STEP)
    if n_rows <= most:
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

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + self.rows.shape[0])


class Source:
    """An array cut into fixed blocks.

    A pass is a function `(block, *parameters)` that may update `block.state` and returns a small
    result. Passes run on threads, and their results are merged in block order. `row_cost`, about
    the multiply-adds that a pass spends on one row, sets the size of the blocks.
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
        self._rows, self._weights = rows, weights
        size = block_size(self.n_rows, max(1, row_cost))
        self._blocks = [Block(rows, weights, 0)]  # Slicing would copy a sparse matrix.
        if size < self.n_rows:
            firsts = range(0, self.n_rows, size)
            self._blocks = [Block(*self.take(slice(i, i + size)), i) for i in firsts]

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

    def per_row(
        self,
        function: Callable[..., object],
        *parameters: Any,
        dtype: DTypeLike,
        width: int | None = None,
    ) -> np.ndarray:
        """An array of one entry, or `width`, per row, filled by `function(block, out, ...)`."""
        out = np.empty(self.n_rows if width is None else (self.n_rows, width), dtype)
        self.map(lambda block: function(block, out[block.span], *parameters))
        return out

    def set_state(self, name: str, values: np.ndarray) -> None:
        """Give each block its part of a per-row array."""
        for block in self._blocks:
            block.state[name] = values[block.span]

    def get_state(self, name: str) -> np.ndarray:
        """Join the blocks' parts of a per-row array."""
        return np.concatenate([block.state[name] for block in self._blocks])

    def take(self, indices: np.ndarray | slice) -> tuple[Any, np.ndarray | None]:
        """Some rows and their weights."""
        is_listed = isinstance(self._rows, np.ndarray) and not isinstance(indices, slice)
        rows = self._rows.take(indices, axis=0) if is_listed else self._rows[indices]
        return rows, None if self._weights is None else self._weights[indices]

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
