"""Checks of rows and weights, each with an error that names the cause."""

import math
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_array

from .._ext.columns import all_finite, from_fortran
from .arguments import NUMBERS
from .arrays import RowError, aligned, beside, chunked, collect, hold, is_dask, map_rows
from .blocks import Block, open_source
from .limits import require_int32
from .scratch import is_mapped

_VALUES_PER_THREAD = 2**21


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

    The copy of a large memory map is a temporary one. A caller whose own pass notices NaN and
    infinity saves a pass with `finite=False`, and calls `require_finite` once it has.
    """
    columns = getattr(X, "columns", None)
    if not is_ready(X):
        X = _made_ready(X, name, accept_sparse)
    if finite:
        require_finite(X, name, columns)
    return X


def _made_ready(X: Any, name: str, accept_sparse: bool) -> Any:
    if is_mapped(X) and X.ndim == 2:
        X = np.asarray(X)
        if not is_ready(X):
            convert = partial(check_rows, name=name, finite=False)
            X = np.asarray(map_rows(convert, X, dtype=float_type(X), width=X.shape[1]))
    else:
        X = _without_wrapping(collect(X, f"This use of {name}"), name)
    # scikit-learn's conversion takes longer than a small fit, so it gets only the unusual cases.
    if type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "biuf" and not is_ready(X):
        if is_ready(X.T):
            return from_fortran(X)
        X = np.ascontiguousarray(X, np.float32 if X.dtype == np.float32 else np.float64)
    if is_ready(X):
        return X
    if sparse.issparse(X):
        require_int32(X.shape[-1], "columns", "Drop the empty ones.")
    rows = check_array(
        X,
        accept_sparse="csr" if accept_sparse else False,
        dtype=[np.float64, np.float32],
        order="C",
        ensure_all_finite=False,
        input_name=name,
    )
    return aligned(rows)


def _without_wrapping(X: Any, name: str) -> Any:
    """A masked array with NaN where it is masked; a pandas table of plain numbers as an array."""
    if isinstance(X, np.ma.MaskedArray):
        return np.where(X.mask, np.nan, X.data)
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(X, pandas.DataFrame):
        return X
    types = X.dtypes.tolist()
    if types and all(isinstance(each, np.dtype) and each.kind in "biuf" for each in set(types)):
        return X.to_numpy(np.result_type(*set(types)))
    for (label, column), dtype in zip(X.items(), types, strict=True):
        if dtype.kind in "mM" or (dtype.kind == "O" and not _holds_numbers(column)):
            raise ValueError(f"Column {label!r} of {name} is not all numbers. Drop or encode it.")
    return X


def _holds_numbers(column: Any) -> bool:
    try:
        column.astype(float)
    except (TypeError, ValueError):
        return False
    return True


def float_type(X: Any) -> np.dtype:
    """The type that `check_rows` would give to the rows of a matrix, which it does not read."""
    return check_rows(np.zeros((1, X.shape[1]), X.dtype)).dtype


def require_finite(
    X: Any, name: str = "X", columns: Sequence | None = None, n_jobs: int | None = 1
) -> None:
    if X.size > _VALUES_PER_THREAD if isinstance(X, np.ndarray) else is_dask(X):
        faults = open_source(X, row_cost=X.shape[1], n_jobs=n_jobs).map(_first_fault)
        fault = next(filter(None, faults), None)
    elif all_finite(_values(X)):
        return
    else:
        fault = _first_fault(Block(X, None, 0))
    if fault is not None:
        row, column, value = fault
        raise RowError(
            f"{name} contains {'NaN' if np.isnan(value) else 'infinity'} in row ",
            row,
            f", column {column if columns is None else repr(columns[column])}. Drop that row or "
            "fill in the value.",
        )


def _values(rows: Any) -> np.ndarray:
    return (rows if isinstance(rows, np.ndarray) else rows.data).ravel()


def _first_fault(block: Block) -> tuple[int, int, float] | None:
    """The row, column and value of the first entry that is not finite."""
    rows = block.rows
    if all_finite(_values(rows)):
        return None
    bad = sparse.coo_array(rows if sparse.issparse(rows) else np.where(np.isfinite(rows), 0, rows))
    first = np.argmin(np.isfinite(bad.data))
    return block.start + int(bad.row[first]), int(bad.col[first]), bad.data[first]


def check_weights(weights: ArrayLike | None, n_rows: int, name: str, rows: Any = None) -> Any:
    """One finite, non-negative float64 weight per row, not all zero; kept where `rows` are."""
    if weights is None:
        return None
    if isinstance(weights, NUMBERS):
        weights = np.full(n_rows, weights)
    checked: Any
    if is_dask(weights) and is_dask(rows):
        checked = chunked().with_sizes(weights).astype(float)
    else:
        checked = check_array(weights, ensure_2d=False, dtype=float, order="C", input_name=name)
        checked = aligned(checked)
    if checked.shape != (n_rows,):
        raise ValueError(f"{name} needs one value per row, shape ({n_rows},), not {checked.shape}.")
    checked = hold(beside(rows, checked))
    least, most = float(checked.min()), float(checked.max())
    if not math.isfinite(most):
        raise ValueError(f"{name} contains NaN or infinity.")
    if least < 0:
        raise ValueError(
            f"{name} is negative in row {int(checked.argmin())}. Use 0 to leave a row out of the "
            "fit."
        )
    if most == 0:
        raise ValueError(f"{name} is zero for every row; at least one weight must be positive.")
    return checked
