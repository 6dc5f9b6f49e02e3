"""MATLAB and NumPy files, whose matrices have a row for each sample."""

from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from scipy import sparse

from ..._core.limits import require_memory
from .cells import Cells, Hints, parsing


def read_matlab(file: BinaryIO, hints: Hints) -> Cells:
    from scipy.io import loadmat

    if file.read(10) == b"MATLAB 7.3":
        raise ValueError(
            "this is MATLAB's version 7.3 format. Save it again with save(..., '-v7')."
        )
    with parsing("a MATLAB file"):
        content = loadmat(file, simplify_cells=True, spmatrix=False)
    return _from_variables(dict(_variables(content)), hints.sheet)


def read_numpy(file: BinaryIO, hints: Hints) -> Cells:
    with parsing("a NumPy file of plain arrays"):
        content = np.load(file, allow_pickle=False)
        variables = None if isinstance(content, np.ndarray) else dict(_variables(content))
    return _from_array(content) if variables is None else _from_variables(variables, hints.sheet)


def _variables(content: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The vectors and matrices, with those in a struct named as in MATLAB."""
    for name, value in content.items():
        if isinstance(value, Mapping):
            yield from _variables(value, f"{prefix}{name}.")
        elif getattr(value, "ndim", 0) in (1, 2):
            is_column = isinstance(value, np.ndarray) and value.shape[1:] == (1,)
            yield prefix + name, value.ravel() if is_column else value


def _from_variables(variables: dict[str, Any], wanted: str | None) -> Cells:
    """One matrix and, beside it, each vector of its height. Without a matrix, just the vectors."""
    numeric = {name: each for name, each in variables.items() if each.dtype.kind in "biufV"}
    matrices = [name for name, each in numeric.items() if each.ndim == 2 or each.dtype.names]
    listing = ", ".join(f"{n} ({'x'.join(map(str, each.shape))})" for n, each in numeric.items())
    if not numeric:
        raise ValueError("found no matrix of numbers. In MATLAB, convert a table with table2array.")
    if wanted is not None and wanted not in numeric:
        raise ValueError(f"no variable is named {wanted!r}. Give one of {listing}.")
    n_candidates = len(matrices) or len({each.shape for each in numeric.values()})
    if wanted is None and n_candidates > 1:
        raise ValueError(f"there are several variables: {listing}. Pick one with --variable.")

    main = wanted or next(iter(matrices), None)
    if main is not None and len(shape := numeric[main].shape) == 2:
        lengths = {each.shape for each in variables.values()}
        if (
            shape[0] < shape[1]
            and (shape[1],) in lengths
            and (shape[0],) not in lengths
            and not wanted
        ):
            raise ValueError(
                f"the samples of {main} seem to be its columns: there are {listing}. Save it "
                f"transposed, or pass --variable {main} to cluster its rows."
            )
    cells = Cells([], []) if main is None else _from_array(numeric[main])
    height = numeric[main or next(iter(numeric))].shape[0]
    for name, vector in variables.items():
        if name != main and vector.shape == (height,) and vector.dtype.kind in "biufUO":
            if main is not None:
                cells.set_aside[len(cells.names)] = "another variable"
            cells.names.append(name)
            cells.columns.append(_column(vector))
    if main is not None and len(variables) > 1:
        cells.notes.append(f"Read the variable {main} of {listing}.")
    return cells


def _from_array(array: Any) -> Cells:
    if sparse.issparse(array):
        size = array.shape[0] * array.shape[1]
        require_memory(24 * size, "This sparse matrix, once dense,", "Fit it from Python.")
        array = array.toarray()
    if array.dtype.names and array.ndim == 1:
        return Cells(list(array.dtype.names), [_column(array[n]) for n in array.dtype.names])
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(f"the array's shape is {array.shape}. It must be rows x columns.")
    columns = np.ascontiguousarray(array.reshape(len(array), -1).T)
    return Cells([""] * len(columns), [_column(each) for each in columns])


def _column(values: np.ndarray) -> pa.Array:
    if values.dtype.kind in "cV" or values.ndim > 1:
        raise ValueError(f"a column holds {values.dtype} values, not real numbers or text.")
    if values.dtype.kind not in "biuf":
        words = values.astype("U") if values.dtype.kind == "S" else values
        return pa.array([str(each) for each in words], pa.large_string())
    # Arrow takes only the machine's byte order, and the usual widths.
    dtype = {"b": np.int8, "i": np.int64, "u": np.uint64, "f": np.float64}[values.dtype.kind]
    return pa.array(values if values.dtype == np.float32 else values.astype(dtype, copy=False))
