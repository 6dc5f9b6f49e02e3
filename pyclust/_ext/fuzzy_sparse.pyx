"""The two products of CSR rows that fuzzy c-means needs."""

import numpy as np

from libc.stdint cimport int32_t, int64_t

from .cpu cimport level

cdef extern from "fuzzy_sparse.hpp" namespace "pyclust" nogil:
    struct SparseShape:
        Py_ssize_t n, d, k
        const int32_t* columns
        const int64_t* row_starts
    void sparse_products(int, ...) except +
    void sparse_moments(int, ...) except +


def products(rows, const double[:, ::1] centers):
    """centers × rowsᵀ, for float64 CSR rows."""
    return multiply(rows, centers, np.empty((centers.shape[0], rows.shape[0])), True)


def moments(rows, const double[:, ::1] pulls):
    """−pulls × rows."""
    return multiply(rows, pulls, np.empty((pulls.shape[0], rows.shape[1])), False)


cdef multiply(rows, const double[:, ::1] dense, result, bint transposed):
    cdef const double[::1] values = rows.data
    cdef const int32_t[::1] columns = np.ascontiguousarray(rows.indices, np.int32)
    cdef const int64_t[::1] starts = np.ascontiguousarray(rows.indptr, np.int64)
    cdef double[:, ::1] out = result
    cdef SparseShape shape = SparseShape(
        rows.shape[0], rows.shape[1], dense.shape[0], &columns[0], &starts[0]
    )
    with nogil:
        if transposed:
            sparse_products(level, &values[0], shape, &dense[0, 0], &out[0, 0])
        else:
            sparse_moments(level, &values[0], shape, &dense[0, 0], &out[0, 0])
    return result
