"""What distances, kernels and neighbours share: two sets of rows, and a matrix between them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._ext.columns import largest_magnitude
from .limits import require_memory
from .threads import resolve_jobs, run_in_order
from .validation import check_rows

# In multiply-adds: the least that is worth a thread, and the most between looks at Ctrl-C.
_LEAST_WORK, _MOST_WORK = 2**22, 2**30
_ROW_STEP = 48  # whole tiles and whole vectors
_ENOUGH_SPANS = 32
_ENTRY_COST = 16  # finishing and storing one entry of a matrix


def check_pair(X: Any, Y: Any) -> tuple[np.ndarray, np.ndarray, float]:
    """Checked rows of one width and type, and their `largest_value`. A missing `Y` is `X`."""
    rows = check_rows(X, finite=False)
    targets = rows if Y is None or Y is X else check_rows(Y, "Y", finite=False)
    if (largest := largest_value(rows, targets)) == math.inf:
        check_rows(X), check_rows(Y, "Y")  # One of them names the entry.
    return *same_kind(rows, targets), largest


def same_kind(rows: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both C-contiguous, and float64 unless both are float32."""
    if rows.shape[1] != targets.shape[1]:
        raise ValueError(
            f"Both sets of rows need the same columns, but one has {rows.shape[1]} and the other "
            f"{targets.shape[1]}."
        )
    dtype = np.float32 if rows.dtype == targets.dtype == np.float32 else np.float64
    return np.ascontiguousarray(rows, dtype), np.ascontiguousarray(targets, dtype)


def largest_value(rows: np.ndarray, targets: np.ndarray) -> float:
    """The greatest absolute value in either, or infinity if there is a NaN."""
    return max(largest_magnitude(rows), 0 if rows is targets else largest_magnitude(targets))


def for_each_span(
    work: Callable[[slice], object], n_rows: int, row_cost: int, n_jobs: int | None
) -> None:
    """Share rows out among threads. Each row's result must not depend on its span."""
    n_threads = resolve_jobs(n_jobs)
    budget = min(max(_LEAST_WORK, n_rows * row_cost // _ENOUGH_SPANS), _MOST_WORK)
    size = _ROW_STEP * -(-budget // (row_cost * _ROW_STEP))
    spans = [slice(start, start + size) for start in range(0, n_rows, size)]
    run_in_order(work, spans, lambda _: None, n_threads)


def fill_matrix(
    fill: Callable[[np.ndarray, np.ndarray], object],
    rows: np.ndarray,
    n_targets: int,
    n_jobs: int | None,
) -> np.ndarray:
    """The matrix that `fill(some rows, their part of it)` writes."""
    n_rows, n_features = rows.shape
    row_cost = max(n_targets, _ENTRY_COST) * (n_features + _ENTRY_COST)
    if n_rows * row_cost <= _LEAST_WORK and n_jobs in (None, 1):  # Planning would take as long.
        fill(rows, out := np.empty((n_rows, n_targets), rows.dtype))
        return out
    require_memory(
        n_rows * n_targets * rows.itemsize,
        f"A {n_rows:,} × {n_targets:,} matrix",
        "Pass X a part at a time.",
    )
    out = np.empty((n_rows, n_targets), rows.dtype)
    for_each_span(lambda span: fill(rows[span], out[span]), n_rows, row_cost, n_jobs)
    return out
