"""Passes that look at every value of a block once."""

import numpy as np

from cython cimport floating

from .cpu cimport level

cdef extern from "columns.hpp" nogil:
    bint c_all_finite "pyclust::all_finite"(int, ...)
    void c_summarize "pyclust::summarize_columns"(int, ...) except +


def all_finite(const floating[::1] values):
    cdef bint finite
    with nogil:
        finite = c_all_finite(level, &values[0], values.shape[0])
    return finite


def summarize_columns(const floating[:, ::1] rows):
    """Each column's sum, least and greatest value, as the rows of a 3 × d array."""
    summary = np.empty((3, rows.shape[1]))
    cdef double[:, ::1] out = summary
    with nogil:
        c_summarize(level, &rows[0, 0], rows.shape[0], rows.shape[1], &out[0, 0])
    return summary
