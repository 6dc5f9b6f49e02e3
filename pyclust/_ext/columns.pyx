"""Passes that look at every value of a block once. Arrays are C-contiguous unless said."""

import numpy as np

from libc.math cimport INFINITY

from .buffers cimport Floats, data, floats
from .cpu cimport level

cdef extern from "columns.hpp" nogil:
    double c_largest "pyclust::largest_magnitude"(int, ...)
    void c_summarize "pyclust::summarize_columns"(int, ...) except +
    void c_to_unit "pyclust::scale_to_unit"(int, ...)
    void c_join "pyclust::join_columns"(int, ...)
    ctypedef bint Flag "bool"


cpdef double largest_magnitude(array) except -1:
    """The greatest absolute value, or infinity if there is a NaN."""
    cdef Floats values = floats(array)
    cdef Py_ssize_t size = array.size
    with nogil:
        return c_largest(level, values, size)


def all_finite(array):
    return largest_magnitude(array) < INFINITY


def summarize_columns(rows):
    """Each column's sum, least and greatest value, as the rows of a 3 × d array."""
    cdef Floats values = floats(rows)
    cdef Py_ssize_t n = rows.shape[0], d = rows.shape[1]
    summary = np.empty((3, d))
    cdef double* out = <double*>data(summary, 3 * d)
    with nogil:
        c_summarize(level, values, n, d, out)
    return summary


def unit_rows(rows):
    """The rows, in any order, at length 1, and which of them are zero."""
    rows = np.ascontiguousarray(rows)
    cdef Floats values = floats(rows)
    cdef Py_ssize_t n = rows.shape[0], d = rows.shape[1]
    units, is_zero = np.empty((n, d), rows.dtype), np.empty(n, np.bool_)
    cdef void* out = data(units, n * d, rows.itemsize)
    cdef Flag* marks = <Flag*>data(is_zero, n, 1)
    with nogil:
        c_to_unit(level, values, n, d, out, marks)
    return units, is_zero


def from_fortran(matrix):
    """A copy in C order of a matrix in Fortran order."""
    cdef Floats values = floats(matrix.T)
    cdef Py_ssize_t n = matrix.shape[0], d = matrix.shape[1]
    rows = np.empty((n, d), matrix.dtype)
    cdef void* out = data(rows, n * d, rows.itemsize)
    with nogil:
        c_join(level, values, n, d, out)
    return rows
