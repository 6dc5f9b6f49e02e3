"""A Dask array on a cluster as a source of blocks.

Each worker's chunks form a `Shard`, which keeps their blocks and state, so that a pass is one task
per worker. That state is only a cache: passes are deterministic, and the source keeps a log of
them. A shard that Dask has rebuilt or moved is given the log again, and arrives at the very same
bits. Results are merged chunk by chunk, so nothing depends on which worker held which.
"""

import operator
import pickle
import threading
import uuid
from collections.abc import Callable
from functools import reduce
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from distributed import get_worker
from numpy.typing import DTypeLike

from . import dask_arrays
from .blocks import Block, Result, Source, cut
from .threads import resolve_jobs, run_in_order, single_threaded_blas


class _Pass(NamedTuple):
    """The pickled merge, function and parameters; and any per-row values, one future a chunk."""

    call: bytes
    values: list[Any] | None = None


class DaskSource(Source):
    """`rows` and `weights` have the same chunks, none of them empty. `n_jobs` is for samples."""

    def __init__(self, rows: Any, weights: Any, *, row_cost: int, n_jobs: int | None) -> None:
        self.n_rows, self.n_features = rows.shape
        self.dtype, self.n_threads = rows.dtype, resolve_jobs(n_jobs)
        self.rows = dask_arrays.hold(rows)
        self.weights = None if weights is None else dask_arrays.hold(weights)
        self.total_weight = float(self.n_rows if weights is None else weights.sum())
        self._client = client = dask_arrays.current_client()
        self._log: list[_Pass] = []
        self._n_sent = 0

        chunks = dask_arrays.futures(self.rows)
        chunk_weights = None if weights is None else dask_arrays.futures(self.weights)
        sizes = rows.chunks[0]
        spans = list(pairwise(accumulate(sizes, initial=0)))
        groups = dask_arrays.share_out(client, chunks, sizes)
        self._groups = list(groups.values())
        self._shards = [
            client.submit(
                Shard,
                *(_some(each, group) for each in (chunks, chunk_weights, spans)),
                rows.dtype,
                row_cost,
                workers=worker,
                allow_other_workers=True,
                pure=False,
            )
            for worker, group in groups.items()
        ]

    def map(self, function: Callable[..., Result], *parameters: Any) -> list[Result]:
        return self.reduce(operator.iadd, _listed, function, *parameters)

    def reduce(
        self,
        merge: Callable[[Result, Result], Result],
        function: Callable[..., Result],
        *parameters: Any,
    ) -> Result:
        self._log.append(_Pass(cloudpickle.dumps((merge, function, parameters))))
        everyone = list(range(len(self._shards)))
        answers = self._ask(everyone, self._n_sent)
        if behind := [shard for shard in everyone if answers[shard] is None]:
            answers |= self._ask(behind, 0)
        self._n_sent = len(self._log)
        results: dict[int, Result] = {}
        for shard, group in enumerate(self._groups):
            results.update(zip(group, pickle.loads(answers[shard]), strict=True))
        return reduce(merge, (results[chunk] for chunk in range(len(results))))

    def apply(self, function: Callable[..., object], *parameters: Any) -> None:
        self._log.append(_Pass(cloudpickle.dumps((None, function, parameters))))

    def set_state(self, name: str, values: Any) -> None:
        chunks = dask_arrays.futures(dask_arrays.beside(self.rows, values))
        self._log.append(_Pass(cloudpickle.dumps((None, _copy_in, (name,))), chunks))

    def add_state(self, name: str, dtype: DTypeLike, width: int | None = None) -> None:
        self.apply(_make_room, name, dtype, width)

    def get_state(self, name: str) -> None:
        return None

    def state_at(self, name: str, indices: np.ndarray | slice) -> np.ndarray:
        if isinstance(indices, slice):
            indices = np.arange(*indices.indices(self.n_rows))
        return np.concatenate(self.map(_state_at, name, indices))

    def _ask(self, shards: list[int], first: int) -> dict[int, Any]:
        """What these shards answer to the passes from number `first` on."""
        calls, name = [each.call for each in self._log[first:]], f"pass-{uuid.uuid4().hex}"
        tasks = self._client.map(
            Shard.run,
            [self._shards[shard] for shard in shards],
            [[_some(each.values, self._groups[i]) for each in self._log[first:]] for i in shards],
            # Not as keywords: Client.map fails on one of over 100 kB.
            [first] * len(shards),
            [calls] * len(shards),
            key=[(name, shard) for shard in shards],
        )
        with dask_arrays.waiting():
            return dict(zip(shards, self._client.gather(tasks), strict=True))

    def __reduce__(self) -> Any:
        raise TypeError("A pass must not refer to its source: that would travel with every task.")


class Shard:
    """Some chunks of rows as blocks, and how many passes of the log their state reflects."""

    def __init__(
        self, chunks: list, weights: list | None, spans: list, dtype: np.dtype, row_cost: int
    ) -> None:
        self._arguments = chunks, weights, spans, dtype, row_cost
        self._lock = threading.Lock()
        self._n_passes = -1

    def run(self, values: list, first: int, calls: list[bytes]) -> bytes | None:
        """Each chunk's result of the last of these passes, or None if others must come first."""
        with self._lock, single_threaded_blas:
            if first == 0:
                self._cut()
            elif first != self._n_passes:
                return None
            self._n_passes = -1  # A pass that fails leaves the state in doubt.
            for call, per_row in zip(calls, values, strict=True):
                results = self._run_pass(per_row, *pickle.loads(call))
            self._n_passes = first + len(calls)
            return pickle.dumps(results, pickle.HIGHEST_PROTOCOL)

    def _cut(self) -> None:
        chunks, weights, spans, dtype, row_cost = self._arguments
        self._blocks: list[tuple[int, Block]] = []
        for number, (chunk, (start, stop)) in enumerate(zip(chunks, spans, strict=True)):
            if len(chunk) != stop - start:
                raise ValueError(
                    f"The Dask array declares {stop - start:,} rows in a chunk that has "
                    f"{len(chunk):,}. Correct its chunks; if they vary by chance, persist it first."
                )
            own = None if weights is None else dask_arrays.readable(weights[number], float)
            blocks = cut(dask_arrays.readable(chunk, dtype), own, row_cost, start)
            self._blocks += [(number, block) for block in blocks]

    def _run_pass(self, values: Any, merge: Any, function: Callable, parameters: tuple) -> list:
        spans = self._arguments[2]
        merged: list = []

        def work(item: tuple[int, Block]) -> tuple[int, Any]:
            number, block = item
            if values is None:
                return number, function(block, *parameters)
            own = values[number][block.start - spans[number][0] :][: len(block.rows)]
            return number, function(block, own, *parameters)

        def accept(item: tuple[int, Any]) -> None:
            number, result = item
            if merge is not None:
                merged.append(result if number == len(merged) else merge(merged.pop(), result))

        run_in_order(work, self._blocks, accept, get_worker().state.nthreads)
        return merged

    def __reduce__(self) -> Any:
        return Shard, self._arguments


def _some(items: list | None, numbers: list[int]) -> Any:
    return None if items is None else [items[number] for number in numbers]


def _listed(block: Block, function: Callable[..., Result], *parameters: Any) -> list[Result]:
    return [function(block, *parameters)]


def _copy_in(block: Block, values: np.ndarray, name: str) -> None:
    block.state[name] = values.copy()  # Passes write to their state, and Dask's data is shared.


def _make_room(block: Block, name: str, dtype: DTypeLike, width: int | None) -> None:
    block.make_state(name, dtype, width)


def _state_at(block: Block, name: str, indices: np.ndarray) -> np.ndarray:
    own = indices[slice(*indices.searchsorted([block.start, block.span.stop]))]
    return block.state[name][own - block.start]
