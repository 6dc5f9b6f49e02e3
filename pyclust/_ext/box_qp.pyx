"""The problem ½‖Fᵀx‖² + qᵀx on a box. Arrays must have passed `free_qp.checked`."""

import numpy as np

from libc.string cimport memcpy, memset

from .cpu cimport level
from .free_qp cimport address, aligned

cdef extern from "box_qp.hpp" namespace "pyclust" nogil:
    const int kPanelRows

    cdef struct BoxProblem:
        Py_ssize_t n, p
        const double* rows
        const double* panels
        const double* squared_norms
        const double* q
        const double* lower
        const double* upper

    void pack_factor(int, ...)
    double judge_box(int, ...) except +
    Py_ssize_t solve_box(int, ...) except +*

cdef extern from "Python.h":
    # Declared without `except`, so that a handler's exception stays set while C++ unwinds.
    int PyErr_CheckSignals()

cdef object empty = np.empty


cdef int interrupted() noexcept nogil:
    with gil:
        return PyErr_CheckSignals() < 0


def first_crossing(lower, upper):
    """The first position at which lower > upper, or −1."""
    cdef const double* low = address(lower)
    cdef const double* high = address(upper)
    cdef Py_ssize_t j
    for j in range(<Py_ssize_t>lower.size):
        if low[j] > high[j]:
            return j
    return -1


cdef class Factor:
    """F, laid out for products with it. Several threads may use one at once."""

    cdef object rows, storage
    cdef BoxProblem box
    cdef Py_ssize_t size

    def __init__(self, rows):
        self.rows = rows
        self.box.n, self.box.p = rows.shape
        self.size = (self.box.n + kPanelRows - 1) // kPanelRows * kPanelRows
        self.storage = empty(self.size * (self.box.p + 1) + 8)
        cdef double* squared_norms = aligned(self.storage)
        cdef double* panels = squared_norms + self.size
        self.box.rows = address(rows)
        self.box.panels, self.box.squared_norms = panels, squared_norms
        with nogil:
            pack_factor(level, self.box.rows, self.box.n, self.box.p, panels, squared_norms)

    cdef BoxProblem pose(self, double* padded, tuple x_q_lower_upper) except *:
        """Copies the four vectors to `padded`; None stands for zeros."""
        cdef BoxProblem box = self.box
        box.q = padded + self.size
        box.lower = padded + 2 * self.size
        box.upper = padded + 3 * self.size
        memset(padded, 0, 4 * self.size * sizeof(double))
        for vector in x_q_lower_upper:
            if vector is not None:
                memcpy(padded, address(vector), box.n * sizeof(double))
            padded += self.size
        return box

    def relative_gap(self, answer, q, lower, upper):
        storage = empty(4 * self.size + 8)
        cdef double* x = aligned(storage)
        cdef BoxProblem box = self.pose(x, (answer, q, lower, upper))
        cdef double gap
        with nogil:
            gap = judge_box(level, x, &box)
        return gap

    def solve(self, q, lower, upper, start, _attempt):
        storage, answer = empty(4 * self.size + 8), empty(self.box.n)
        cdef double* x = aligned(storage)
        cdef BoxProblem box = self.pose(x, (start, q, lower, upper))
        cdef Py_ssize_t n_steps
        with nogil:
            n_steps = solve_box(level, x, &box, x, interrupted)
        memcpy(address(answer), x, box.n * sizeof(double))
        return answer, n_steps
