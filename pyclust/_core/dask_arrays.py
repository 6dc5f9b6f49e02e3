"""The Dask side of `arrays`. Dask decides where every chunk lives and every task runs."""

import pickle
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import cloudpickle
import dask.array as da
import numpy as np
from dask.array.utils import meta_from_array
from dask.base import get_scheduler
from dask.core import flatten
from numpy.typing import DTypeLike

from . import arrays
from .scratch import LARGE_BYTES, mapped_zeros
from .threads import single_threaded_blas
from .validation import is_ready

_USABLE_SHARE = 0.6  # of a worker's memory; beyond it Dask spills to disk
_UNEVEN = 1.25  # times a fair share of the rows, beyond which moving a chunk is worth its time


def current_client() -> Any:
    """The `distributed.Client` that Dask would compute on, or None."""
    return getattr(get_scheduler(), "__self__", None)


def waiting() -> AbstractContextManager:
    """A fit that is itself a task gives up its thread while it waits, or it might wait for ever."""
    from distributed import get_worker, worker_client

    try:
        get_worker()
    except ValueError:
        return nullcontext()
    return worker_client()


def as_matrix(X: Any) -> da.Array:
    """`X` in chunks of whole rows. Nothing is computed unless the width is unknown."""
    X = da.asarray(X)
    if X.ndim != 2:
        raise ValueError(f"X must have two dimensions, rows and columns, not shape {X.shape}.")
    if not isinstance(kind := meta_from_array(X), np.ndarray):
        raise ValueError(f"The chunks of X must be dense NumPy arrays, not {type(kind).__name__}.")
    X = with_sizes(X) if np.isnan(X.shape[1]) else X
    return X if X.numblocks[1] == 1 else X.rechunk({1: -1})


def with_sizes(array: Any) -> da.Array:
    """The same array, with the sizes that a row filter leaves unknown."""
    array = da.asarray(array)
    return array.copy().compute_chunk_sizes() if np.isnan(array.size) else array


def load(rows: da.Array) -> Any:
    """Rows of known sizes, ready for many passes: on the workers, or else in a local array."""
    if current_client() is not None:
        return _settled(hold(_without_empty_chunks(rows)))
    local = (mapped_zeros if rows.nbytes > LARGE_BYTES else np.empty)(rows.shape, rows.dtype)
    # Threads, because another process would write to a copy.
    target: Any = _Target(local)
    da.store(rows, target, lock=False, scheduler="threads")
    return np.asarray(local)


def _settled(rows: da.Array) -> da.Array:
    """The rows where and as passes want them, so that a fit moves or copies a chunk only once."""
    client, chunks, dtype = current_client(), futures(rows), rows.dtype
    checks = client.map(is_ready, chunks, pure=False)
    places = {i: w for w, group in share_out(client, chunks, rows.chunks[0]).items() for i in group}
    holders = client.who_has(chunks)
    with waiting():
        are_ready = all(client.gather(checks))
    if are_ready and all(places[i] in holders.get(chunk.key, ()) for i, chunk in enumerate(chunks)):
        return rows
    name = f"readable-{uuid.uuid4().hex}"
    submit = partial(client.submit, readable, allow_other_workers=True)
    made = [
        submit(each, dtype, key=(name, i, 0), workers=places[i]) for i, each in enumerate(chunks)
    ]
    return da.Array({each.key: each for each in made}, name, rows.chunks, dtype)


def readable(chunk: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """A chunk that came over the network is seldom aligned."""
    return np.require(chunk, dtype, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])


def share_out(client: Any, chunks: list[Any], sizes: tuple[int, ...]) -> dict[str, list[int]]:
    """The numbers of each worker's chunks: those that it holds, unless it holds far too many.

    Every pass waits for the busiest worker, and Dask may well have put most chunks on one.
    """
    from distributed import wait

    with waiting():
        wait(chunks)
    while not (threads := client.nthreads()):
        client.wait_for_workers(1)
    holders, groups, spare = client.who_has(chunks), defaultdict(list), []
    loads, fair = dict.fromkeys(threads, 0.0), sum(sizes) / sum(threads.values())

    def load_with(number: int, worker: str) -> float:
        return loads[worker] + sizes[number] / threads[worker]

    def give(number: int, workers: Iterable[str]) -> None:
        worker = min(workers, key=partial(load_with, number))
        loads[worker] = load_with(number, worker)
        groups[worker].append(number)

    for number, chunk in enumerate(chunks):
        own = threads.keys() & holders.get(chunk.key, ())
        if able := [w for w in own if not loads[w] or load_with(number, w) <= _UNEVEN * fair]:
            give(number, able)
        else:
            spare.append(number)
    for number in spare:
        give(number, threads)
    return groups


@dataclass
class _Target:
    """Keeps Dask from reading through the whole target to name it."""

    array: np.ndarray

    def __setitem__(self, where: Any, values: np.ndarray) -> None:
        self.array[where] = values

    def __dask_tokenize__(self) -> str:
        return uuid.uuid4().hex


def hold(array: da.Array) -> Any:
    from distributed import futures_of

    if {future.key for future in futures_of(array)} >= set(flatten(array.__dask_keys__())):
        return array
    require_workers_memory(array.nbytes, "Keeping the rows at hand", "")
    return array.persist()


def futures(array: Any) -> list[Any]:
    """One future for each chunk, in order."""
    from distributed import futures_of

    array = hold(array)
    by_key = {future.key: future for future in futures_of(array)}
    return [by_key[key] for key in flatten(array.__dask_keys__())]


def require_workers_memory(n_bytes: float, job: str, way_out: str) -> None:
    if n_bytes <= LARGE_BYTES:
        return
    limits = current_client().run_on_scheduler(
        lambda dask_scheduler: [worker.memory_limit for worker in dask_scheduler.workers.values()]
    )
    if limits and all(limits) and n_bytes > _USABLE_SHARE * sum(limits):
        raise ValueError(
            f"{job} needs {n_bytes / 1e9:,.2f} GB, and the workers can hold "
            f"{_USABLE_SHARE * sum(limits) / 1e9:,.2f} GB. Add workers, or fit on one machine's "
            f"disk: from a memory map, or with no Client. {way_out}".rstrip()
        )


def beside(rows: da.Array, values: Any) -> da.Array:
    chunks = rows.chunks[:1] + (-1,) * (np.ndim(values) - 1)
    if arrays.is_dask(values):
        return _without_empty_chunks(with_sizes(values)).rechunk(chunks)
    return da.from_array(np.asarray(values), chunks, name=False)


def cycle(pattern: np.ndarray, rows: da.Array) -> da.Array:
    numbers = da.arange(len(rows), chunks=rows.chunks[:1])
    return da.blockwise(
        lambda some, values: values[some % len(values)],
        *("i", numbers, "i", da.from_array(pattern, -1), "p"),
        concatenate=True,
        meta=pattern[:0],
    )


def map_rows(
    function: Callable[..., np.ndarray], inputs: tuple, dtype: DTypeLike, width: int | None
) -> da.Array:
    meta = np.empty((0,) if width is None else (0, width), dtype)
    sizes = inputs[0].chunks[0]
    starts = da.from_array(np.cumsum((0, *sizes[:-1])), 1)
    return da.blockwise(
        _map_chunk,
        "iw"[: meta.ndim],
        *(_Sealed(function), None, meta, None, starts, "i"),
        *(item for each in inputs for item in (each, "ij"[: each.ndim])),
        new_axes={} if width is None else {"w": width},
        adjust_chunks={"i": sizes},
        align_arrays=False,
        concatenate=True,
        name=f"pyclust-rows-{uuid.uuid4().hex}",
        meta=meta,
    )


class _Sealed:
    """A function that travels as one string. Dask would send its arrays apart, and unaligned."""

    def __init__(self, function: Callable) -> None:
        self.function = function

    def __getstate__(self) -> bytes:
        return cloudpickle.dumps(self.function)

    def __setstate__(self, state: bytes) -> None:
        self.function = pickle.loads(state)


def _map_chunk(sealed: _Sealed, meta: np.ndarray, start: np.ndarray, *parts: Any) -> np.ndarray:
    if not len(parts[0]):
        return meta
    aligned = list(map(arrays.aligned, parts))
    with single_threaded_blas:
        return np.asarray(arrays.on_part(sealed.function, aligned, start.item()), meta.dtype)


def take(array: da.Array, indices: np.ndarray | slice) -> np.ndarray:
    """Only the chunks that have any of the rows get a task, and only those rows' numbers."""
    if isinstance(indices, slice):
        indices = np.arange(*indices.indices(len(array)))
    client, chunks = current_client(), futures(array)
    starts = np.cumsum((0, *array.chunks[0]))
    order = np.argsort(indices, kind="stable")
    parts = np.split(indices[order], np.searchsorted(indices[order], starts[1:-1]))
    tasks = [
        client.submit(np.take, chunk, part - start, axis=0, pure=False)
        for chunk, part, start in zip(chunks, parts, starts, strict=False)
        if len(part)
    ]
    rows = np.empty((len(indices), *array.shape[1:]), array.dtype)
    if tasks:
        with waiting():
            rows[order] = np.concatenate(client.gather(tasks))
    return rows


def select(array: da.Array, kept: da.Array) -> da.Array:
    return hold(_without_empty_chunks(with_sizes(array[kept])))


def spread(values: da.Array, kept: da.Array, fill: float) -> da.Array:
    values = values.rechunk((with_sizes(kept[kept]).chunks[0],))
    return da.map_blocks(
        lambda marks, part: arrays.spread(part, marks, fill),
        *(kept, values),
        chunks=kept.chunks,
        meta=meta_from_array(values),
    )


def weighted_picker(weights: da.Array) -> Callable[[np.ndarray], np.ndarray]:
    ends = hold(weights.cumsum(0))
    total = float(ends[-1])

    def pick(shares: np.ndarray) -> np.ndarray:
        found = da.searchsorted(ends, da.from_array(shares * total, -1), "right")
        return np.minimum(found.compute(), len(ends) - 1)

    return pick


def _without_empty_chunks(array: da.Array) -> da.Array:
    sizes = array.chunks[0]
    return array if all(sizes) or not any(sizes) else array.blocks[np.flatnonzero(sizes).tolist()]
