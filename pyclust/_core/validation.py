"""Checks of data and arguments, each with an error that names the cause."""

import math
import os
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_array

from .._ext.columns import all_finite
from .blocks import Source

Seed = int | np.random.Generator | np.random.RandomState | None

_VALUES_PER_THREAD = 2**21
_INTEGERS = (int, np.integer)
_NUMBERS = (float, int, np.floating, np.integer)


def is_ready(X: object) -> bool:
    """Whether the compiled passes can read `X` as it is."""
    return (
        type(X) is np.ndarray
        and X.ndim == 2
        and X.size > 0
        and (X.dtype == np.float64 or X.dtype == np.float32)
        and X.flags.c_contiguous
        and X.flags.aligned
    )


def check_rows(X: Any, name: str = "X", *, accept_sparse: bool = False, finite: bool = True) -> Any:
    """`X` as a C-contiguous float32 or float64 matrix, or CSR, copied only if it is not one.

    A caller whose own pass notices NaN and infinity saves a pass with `finite=False`, and calls
    `require_finite` once it has.
    """
    columns = getattr(X, "columns", None)
    if not is_ready(X):
        X = check_array(
            X,
            accept_sparse="csr" if accept_sparse else False,
            dtype=[np.float64, np.float32],
            order="C",
            ensure_all_finite=False,
            input_name=name,
        )
    if finite:
        require_finite(X, name, columns)
    return X


def require_finite(
    X: Any, name: str = "X", columns: Sequence | None = None, n_jobs: int | None = 1
) -> None:
    values = np.ravel(X if isinstance(X, np.ndarray) else X.data)
    if len(values) <= _VALUES_PER_THREAD:
        is_finite = all_finite(values)
    else:
        source = Source(values[:, None], row_cost=1, n_jobs=n_jobs)
        is_finite = all(source.map(lambda block: all_finite(block.rows.ravel())))
    if is_finite:
        return
    bad = sparse.coo_array(X if sparse.issparse(X) else np.where(np.isfinite(X), 0, X))
    first = np.argmin(np.isfinite(bad.data))
    column = bad.col[first] if columns is None else repr(columns[bad.col[first]])
    raise ValueError(
        f"{name} contains {'NaN' if np.isnan(bad.data[first]) else 'infinity'} in row "
        f"{bad.row[first]}, column {column}. Drop that row or fill in the value."
    )


def check_weights(weights: ArrayLike | None, n_rows: int, name: str) -> np.ndarray | None:
    """One finite, non-negative float64 weight per row, not all zero."""
    if weights is None:
        return None
    if isinstance(weights, _NUMBERS):
        weights = np.full(n_rows, weights)
    checked = check_array(weights, ensure_2d=False, dtype=np.float64, order="C", input_name=name)
    if checked.shape != (n_rows,):
        raise ValueError(f"{name} needs one value per row, shape ({n_rows},), not {checked.shape}.")
    if checked.min() < 0:
        raise ValueError(
            f"{name} is negative in row {checked.argmin()}. Use 0 to leave a row out of the fit."
        )
    if not checked.any():
        raise ValueError(f"{name} is zero for every row; at least one weight must be positive.")
    return checked


def check_integer(name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, _INTEGERS) or isinstance(value, bool) or value < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}.")
    return int(value)


def check_number(
    name: str,
    value: Any,
    *,
    above: float = -math.inf,
    least: float = -math.inf,
    below: float = math.inf,
    most: float = math.inf,
) -> float:
    """A finite number within the open (`above`, `below`) and closed (`least`, `most`) limits."""
    if isinstance(value, _NUMBERS) and above < value < below and least <= value <= most:
        return float(value)
    limits = {"above": above, "at least": least, "below": below, "at most": most}
    wanted = " and ".join(f"{word} {at:g}" for word, at in limits.items() if math.isfinite(at))
    raise ValueError(f"{name} must be a finite number {wanted}".rstrip() + f", not {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def check_seed(seed: Any) -> Seed:
    """A seed for `numpy.random.default_rng`, which never touches NumPy's global state."""
    is_count = isinstance(seed, _INTEGERS) and seed >= 0
    if is_count or seed is None or isinstance(seed, np.random.Generator | np.random.RandomState):
        return seed
    raise ValueError(
        f"random_state must be None, a non-negative integer or a NumPy Generator, not {seed!r}."
    )


@cache
def _installed_memory() -> float:
    if not hasattr(os, "sysconf"):
        return math.inf
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def require_memory(n_bytes: float, job: str, way_out: str) -> None:
    """Refuse a job that is larger than the machine's memory, before it allocates."""
    if n_bytes > _installed_memory():
        raise ValueError(
            f"{job} needs {n_bytes / 1e9:,.1f} GB of memory, and this machine has "
            f"{_installed_memory() / 1e9:,.1f} GB. {way_out}"
        )
