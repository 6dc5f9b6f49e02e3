"""Problems without bounds: their checks, residuals and direct solutions.

Calls take microseconds, so arrays are read by address once `checked` has vouched for them.
"""

import numpy as np

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from libc.float cimport DBL_EPSILON
from libc.math cimport fabs
from libc.string cimport memcpy
from scipy.linalg.cython_blas cimport dtrsv
from scipy.linalg.cython_lapack cimport dpotrf

from .cpu cimport level

cdef extern from "free_qp.hpp" namespace "pyclust" nogil:
    Py_ssize_t padded_width(Py_ssize_t)
    bint all_finite(int, ...)
    bint cholesky(int, ...)
    double steepest_slope(int, ...)
    double worst_quotient(int, ...)
    void substitute(int, ...)

cdef object empty = np.empty, ndarray = np.ndarray, float64 = np.dtype(np.float64)

# A pivot below this share of its diagonal entry is rounding noise.
cdef double NOISE = 16 * DBL_EPSILON
# A matrix that needs a larger share added to its diagonal is not semidefinite.
cdef double LARGEST_RIDGE = 1e-6


cdef double* address(array, Py_ssize_t* size=NULL) except? NULL:
    """Where a C-contiguous array's values lie, for as long as the caller keeps the array."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef double* values = <double*>view.buf
    if size:
        size[0] = view.len // sizeof(double)
    PyBuffer_Release(&view)
    return values


cdef double* aligned(storage) except NULL:
    """The first cache line in an array that has eight values to spare."""
    return <double*>((<size_t>address(storage) + 63) // 64 * 64)


def checked(str name, values, tuple shape=None, bint finite=True):
    """`values` as a contiguous float64 array, copied only if it is not one."""
    cdef double* first = NULL
    cdef Py_ssize_t size = 0
    if type(values) is ndarray and values.dtype is float64:
        try:
            first = address(values, &size)
        except ValueError:  # Not contiguous.
            pass
    if first == NULL or <size_t>first % sizeof(double):
        if np.iscomplexobj(values):
            raise ValueError(f"{name} must be real, not complex.")
        values = np.array(values, dtype=float64, order="C")
        first = address(values, &size)
    if shape is not None and values.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {values.shape}.")
    if finite and not all_finite(level, first, size):
        raise ValueError(f"{name} contains NaN or infinity; every entry must be finite.")
    return values


def is_nonnegative(array):
    cdef Py_ssize_t i, size
    cdef const double* values = address(array, &size)
    for i in range(size):
        if values[i] < 0:
            return False
    return True


def divide(diagonal, linear, start):
    """−q / d, and `start` or 0 where d = 0. Each entry of d serves a run of entries of q."""
    answer = empty(linear.shape)
    cdef const double* d = address(diagonal)
    cdef const double* q = address(linear)
    cdef const double* fallback = <double*>NULL if start is None else address(start)
    cdef double* x = address(answer)
    cdef Py_ssize_t i, j, k = diagonal.size, run = <Py_ssize_t>linear.size // k
    for i in range(k):
        if d[i] > 0:
            for j in range(i * run, (i + 1) * run):
                x[j] = (0 - q[j]) / d[i]
        else:
            for j in range(i * run, (i + 1) * run):
                x[j] = fallback[j] if fallback else 0
    return answer


def diagonal_residual(diagonal, answer, linear, start):
    """The worst relative error of an entry of dx + q = 0, or of x = `start` where d = 0."""
    cdef const double* d = address(diagonal)
    cdef const double* x = address(answer)
    cdef const double* q = address(linear)
    cdef const double* fallback = <double*>NULL if start is None else address(start)
    cdef Py_ssize_t k = diagonal.size, run = <Py_ssize_t>linear.size // k
    return worst_quotient(level, d, k, run, x, q, fallback)


def dense_residual(matrices, answer, linear):
    """The worst ‖Px + q‖ / (‖P‖‖x‖ + ‖q‖) of a stack, each norm being the largest entry."""
    cdef Py_ssize_t n_entries, size
    cdef const double* P = address(matrices, &n_entries)
    cdef const double* x = address(answer)
    cdef const double* q = address(linear, &size)
    cdef Py_ssize_t i, p = n_entries // size
    cdef double slope, P_norm, x_norm, q_norm, worst = 0
    for _ in range(size // p):
        P_norm = x_norm = q_norm = 0
        for i in range(p):
            P_norm = max(P_norm, fabs(P[i * p + i]))
            x_norm = max(x_norm, fabs(x[i]))
            q_norm = max(q_norm, fabs(q[i]))
        slope = steepest_slope(level, P, p, x, q)
        # A huge x hides any slope, so one that hardly improves on x = 0 does not count as large.
        if slope > 0.25 * q_norm:
            x_norm = 0
        if slope > 0:
            worst = max(worst, slope / (P_norm * x_norm + q_norm))
        P, x, q = P + p * p, x + p, q + p
    return worst


cdef class Cholesky:
    """The factors of a stack of semidefinite matrices, by our own kernels.

    A singular matrix gets the least ridge, relative to its diagonal, that lets it be factored.
    """

    cdef object storage
    cdef double* factors
    cdef Py_ssize_t k, p, width

    def __init__(self, matrices):
        self.p = matrices.shape[matrices.ndim - 1]
        self.k = <Py_ssize_t>matrices.size // (self.p * self.p)
        self.width = padded_width(self.p)
        self.storage = np.zeros(self.k * self.p * self.width + 8)
        self.factors = aligned(self.storage)
        cdef const double* P = address(matrices)
        cdef Py_ssize_t i
        cdef double ridge = 0
        with nogil:
            for i in range(self.k):
                ridge = 0
                while ridge <= LARGEST_RIDGE and not self.attempt(
                    P + i * self.p * self.p, ridge, self.factors + i * self.p * self.width
                ):
                    ridge = max(2 * NOISE, 8 * ridge)
                if ridge > LARGEST_RIDGE:
                    break
        if ridge > LARGEST_RIDGE:
            raise ValueError("P must be positive semidefinite, but has a negative eigenvalue.")

    cdef bint attempt(self, const double* P, double ridge, double* U) noexcept nogil:
        cdef Py_ssize_t i, p = self.p, width = self.width
        cdef double largest = 0
        for i in range(p):
            largest = max(largest, P[i * p + i])
        # A diagonal entry may itself be zero, or rounding noise of either sign.
        cdef double least = 1e-6 * largest if largest else 1
        for i in range(p):
            memcpy(U + i * width, P + i * p, p * sizeof(double))
            U[i * width + i] += ridge * max(P[i * p + i], least)
        if not self.factor(U):
            return False
        for i in range(p):
            if not U[i * width + i] * U[i * width + i] > NOISE * P[i * p + i]:
                return False
        return True

    cdef bint factor(self, double* U) noexcept nogil:
        return cholesky(level, U, self.p, self.width, U)

    cdef void substitute(self, double* U, double* x) noexcept nogil:
        substitute(level, U, self.p, self.width, x)

    def solve(self, linear, _lower, _upper, _start, _attempt):
        answer = empty(linear.shape)
        cdef const double* q = address(linear)
        cdef double* x = address(answer)
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.k * self.p):
                x[i] = 0 - q[i]
            for i in range(self.k):
                self.substitute(self.factors + i * self.p * self.width, x + i * self.p)
        return answer, 1


cdef class LapackCholesky(Cholesky):
    """The same by SciPy's LAPACK, which reads our upper triangles as lower ones."""

    cdef bint factor(self, double* U) noexcept nogil:
        cdef int p = self.p, width = self.width, info
        dpotrf("L", &p, U, &width, &info)
        return info == 0

    cdef void substitute(self, double* U, double* x) noexcept nogil:
        cdef int p = self.p, width = self.width, step = 1
        dtrsv("L", "N", "N", &p, U, &width, x, &step)
        dtrsv("L", "T", "N", &p, U, &width, x, &step)
