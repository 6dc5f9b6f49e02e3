"""Temporary memory maps, for whatever a large memory map needs once per row."""

import math
import mmap
import os
import shutil
import tempfile
import threading
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

LARGE_BYTES = 2**26  # A smaller memory map or Dask array may be treated as an ordinary array.
_CACHE_LINE = 64


def is_mapped(array: Any) -> bool:
    """Whether this is a large view of a file."""
    if not isinstance(array, np.ndarray) or array.nbytes <= LARGE_BYTES or len(array) == 1:
        return False
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(array, mmap.mmap)


def mapped_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """An array in a file without a name, which goes when the last view of it does."""
    n_bytes = max(1, math.prod(shape) * np.dtype(dtype).itemsize)
    require_disk(n_bytes, "A temporary memory map", "Pass fewer rows.")
    with tempfile.TemporaryFile() as file:
        file.truncate(n_bytes)
        if hasattr(os, "posix_fallocate"):  # Else a disk that fills up later kills the process.
            os.posix_fallocate(file.fileno(), 0, n_bytes)
        memory = mmap.mmap(file.fileno(), n_bytes)
    # Each page faults again once Linux has written it out, so large pages are far cheaper.
    with suppress(AttributeError, OSError):
        memory.madvise(mmap.MADV_HUGEPAGE)
    # Had numpy.memmap made it, joblib would try to open it again by name.
    return np.ndarray(shape, dtype, memory).view(np.memmap)


def require_disk(n_bytes: float, job: str, way_out: str) -> None:
    folder = tempfile.gettempdir()
    if n_bytes > (free := shutil.disk_usage(folder).free):
        raise ValueError(
            f"{job} needs {n_bytes / 1e9:,.1f} GB in {folder}, which has {free / 1e9:,.1f} GB "
            f"free. {way_out} Or set TMPDIR to a folder on a larger disk."
        )


class Scratch:
    """Cuts the blocks' many small arrays from a few temporary files of `file_bytes` each."""

    def __init__(self, file_bytes: int) -> None:
        self._file_bytes, self._lock = file_bytes, threading.Lock()
        self._free = np.empty(0, np.uint8)

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
        n_bytes = int(np.prod(shape)) * np.dtype(dtype).itemsize
        with self._lock:
            if n_bytes > len(self._free):
                self._free = mapped_zeros((max(n_bytes, self._file_bytes),), np.uint8)
            taken, self._free = self._free[:n_bytes], self._free[n_bytes + -n_bytes % _CACHE_LINE :]
        return taken.view(dtype).reshape(shape)
