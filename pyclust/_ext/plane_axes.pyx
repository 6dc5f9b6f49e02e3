"""The thinnest and the widest direction of a cluster, from its Gram matrix of [y 1]."""

import numpy as np

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport fabs, sin
from libc.string cimport memcpy, memset
from libcpp.vector cimport vector
from scipy.linalg.cython_blas cimport daxpy, ddot, dgemv, dnrm2, dsymv
from scipy.linalg.cython_lapack cimport dgeqrf, dpstrf, dstevx, dsyevx

from .free_qp cimport address

cdef double FLAT = 1e-14  # of a cluster's sum of squares; less than this is rounding error
cdef double LANCZOS_AIM = 1e-8
# Past this many steps, the directions that are still mixed are all about as wide.
cdef int MOST_STEPS = 48

# LAPACK takes even constants by address.
cdef int ONE = 1
cdef double NIL = 0, PLUS = 1, MINUS = -1


def proximal_planes(const double[:, :, ::1] grams, const double[:, ::1] total=None):
    """The least-squares plane of each cluster, with a unit normal.

    Where many planes fit a cluster exactly, it gets the one farthest from the rows whose Gram
    matrix is `total`, by default those of all these clusters. Leaving the choice to LAPACK would
    make results differ between machines.
    """
    cdef Py_ssize_t cluster, p = grams.shape[1]
    if total is None:
        total = grams[0] if grams.shape[0] == 1 else np.add.reduce(grams.base)
    if not p == grams.shape[2] == total.shape[0] == total.shape[1]:
        raise ValueError("the Gram matrices differ in shape")
    cdef Axes axes = Axes(p - 1)
    result = np.empty((grams.shape[0], p))
    cdef double[:, ::1] planes = result
    for cluster in range(grams.shape[0]):
        PyErr_CheckSignals()
        with nogil:
            axes.fit(<double*> &grams[cluster, 0, 0], <double*> &total[0, 0], &planes[cluster, 0])
    return result


def least_planes(const double[:, :, ::1] forms):
    """The plane u with a unit normal that minimises uᵀAu, for each A, which may be indefinite."""
    cdef Py_ssize_t cluster
    cdef Axes axes = Axes(forms.shape[1] - 1)
    result = np.zeros((forms.shape[0], forms.shape[1]))
    cdef double[:, ::1] planes = result
    for cluster in range(forms.shape[0]):
        PyErr_CheckSignals()
        with nogil:
            axes.find_mean(<double*> &forms[cluster, 0, 0])
            axes.find_thinnest(<double*> &forms[cluster, 0, 0], &planes[cluster, 0])
    return result


def halving_plane(const double[:, ::1] gram):
    """A plane through a cluster's mean, across its widest direction.

    It is slightly askew, so that no shift of it holds all the rows that share a value in a column.
    """
    cdef Axes axes = Axes(gram.shape[0] - 1)
    cdef double facing = 0
    cdef Py_ssize_t i
    result = np.empty(gram.shape[0])
    cdef double* plane = address(result)
    with nogil:
        axes.find_mean(<double*> &gram[0, 0])
        axes.find_widest(<double*> &gram[0, 0], 0, plane)
        for i in range(axes.d):
            facing += plane[i]
        for i in range(axes.d):
            plane[i] = (plane[i] if facing >= 0 else -plane[i]) + 0.01 * sin(1 + i)
        axes.add_intercept(plane)
    return result


def scatter_traces(const double[:, :, ::1] grams):
    """Lists each cluster's sum of squared distances from its mean."""
    cdef Py_ssize_t cluster, i, d = grams.shape[1] - 1
    cdef double trace, size
    traces = []
    for cluster in range(grams.shape[0]):
        trace, size = 0, grams[cluster, d, d]
        for i in range(d if size else 0):
            trace += grams[cluster, i, i] - grams[cluster, d, i] / size * grams[cluster, d, i]
        traces.append(trace)
    return traces


@cython.final
cdef class Axes:
    """Room for clusters of d features. Matrices are in columns, as LAPACK wants them."""

    cdef int d, work_size
    cdef object storage
    cdef vector[int] integers
    cdef double* scatter
    cdef double* spanned  # The directions in which a cluster varies, then their reflectors.
    cdef double* basis
    cdef double* mean
    cdef double* tau
    cdef double* product
    cdef double* diagonal
    cdef double* beside
    cdef double* mix
    cdef double* work

    def __init__(self, int d):
        cdef Py_ssize_t p = d + 1
        self.d, self.work_size = d, 40 * p
        self.integers.resize(6 * p)
        self.storage = np.empty((2 * p + min(d, MOST_STEPS) + 47) * p)
        cdef double[::1] storage = self.storage
        self.scatter, self.spanned = &storage[0], &storage[p * p]
        self.mean = self.spanned + p * p
        self.tau, self.product = self.mean + p, self.mean + 2 * p
        self.diagonal, self.beside = self.mean + 3 * p, self.mean + 4 * p
        self.mix, self.work, self.basis = self.mean + 5 * p, self.mean + 6 * p, self.mean + 46 * p

    cdef void fit(self, double* gram, double* total, double* plane) noexcept nogil:
        self.find_mean(gram)
        cdef int rank = self.find_span(gram)
        if rank < self.d - 1 or not self.find_thinnest(gram, plane):
            self.find_widest(total, rank, plane)

    cdef void find_mean(self, double* gram) noexcept nogil:
        cdef Py_ssize_t i, d = self.d
        cdef double* sums = gram + d * (d + 1)
        for i in range(d):
            self.mean[i] = sums[i] / sums[d] if sums[d] else 0

    cdef void center(self, double* gram) noexcept nogil:
        cdef Py_ssize_t i, j, d = self.d
        cdef double* sums = gram + d * (d + 1)
        for j in range(d):
            for i in range(j, d):
                self.scatter[j * d + i] = gram[j * (d + 1) + i] - self.mean[j] * sums[i]

    cdef void add_intercept(self, double* plane) noexcept nogil:
        plane[self.d] = -ddot(&self.d, plane, &ONE, self.mean, &ONE)

    cdef int find_span(self, double* gram) noexcept nogil:
        """The rank of the scatter matrix, up to d − 1, by Cholesky's method with pivots. Unlike
        eigenvalues, that costs little where the rank is low.
        """
        cdef Py_ssize_t i, j, d = self.d
        cdef int rank = 0, info
        cdef double noise = 0, largest = 0
        self.center(gram)
        for i in range(d):
            noise += FLAT * gram[i * (d + 2)]
            largest = max(largest, self.scatter[i * (d + 1)])
        if largest > noise:  # LAPACK takes the first pivot on trust.
            dpstrf("L", &self.d, self.scatter, &self.d, self.integers.data(), &rank, &noise,
                   self.work, &info)
        rank = min(rank, d - 1)
        memset(self.spanned, 0, rank * d * sizeof(double))
        for j in range(rank):
            for i in range(j, d):
                self.spanned[j * d + self.integers[i] - 1] = self.scatter[j * d + i]
        return rank

    cdef bint find_thinnest(self, double* gram, double* plane) noexcept nogil:
        cdef int n_found, info
        self.center(gram)
        dsyevx("V", "I", "L", &self.d, self.scatter, &self.d, &NIL, &NIL, &ONE, &ONE, &NIL,
               &n_found, self.product, plane, &self.d, self.work, &self.work_size,
               self.integers.data(), &self.integers[5 * self.d], &info)
        self.add_intercept(plane)
        return info == 0 and n_found == 1

    cdef void reflect(self, Py_ssize_t j, double* x) noexcept nogil:
        cdef int length = self.d - j
        cdef double* mirror = self.spanned + j * self.d + j
        cdef double step = -self.tau[j] * ddot(&length, mirror, &ONE, x + j, &ONE)
        daxpy(&length, &step, mirror, &ONE, x + j, &ONE)

    cdef void into_rest(self, int rank, double* x, double* rest) noexcept nogil:
        """The coordinates of x among the directions across the span. This spoils x."""
        for j in range(rank):
            self.reflect(j, x)
        memcpy(rest, x + rank, (self.d - rank) * sizeof(double))

    cdef void plane_across(self, int rank, double* rest, double* plane) noexcept nogil:
        memset(plane, 0, rank * sizeof(double))
        memcpy(plane + rank, rest, (self.d - rank) * sizeof(double))
        for j in reversed(range(rank)):
            self.reflect(j, plane)
        self.add_intercept(plane)

    cdef void find_widest(self, double* total, int rank, double* plane) noexcept nogil:
        """Of the planes through the mean that hold the first `rank` spanned directions, the one
        with the greatest sum of squares under `total`, by Lanczos' method.
        """
        cdef int d = self.d, p = d + 1, size = d - rank, n_steps = 0, info
        cdef Py_ssize_t i
        cdef double length, largest = 0, last
        cdef double* latest = self.basis
        if rank:
            dgeqrf(&d, &rank, self.spanned, &d, self.tau, self.work, &self.work_size, &info)
        for i in range(rank):
            self.spanned[i * p] = 1
        for i in range(d):
            self.product[i] = sin(1.0 + i * i)  # No direction is likely to be missing from this.
        self.into_rest(rank, self.product, latest)
        length = dnrm2(&size, latest, &ONE)
        while True:
            for i in range(size):
                latest[i] = latest[i] / length if length else i == 0
            self.plane_across(rank, latest, plane)
            if size == 1:
                return
            dsymv("L", &p, &PLUS, total, &p, plane, &ONE, &NIL, self.product, &ONE)
            last = -self.product[d]
            daxpy(&d, &last, self.mean, &ONE, self.product, &ONE)
            latest, n_steps = latest + size, n_steps + 1
            self.into_rest(rank, self.product, latest)
            self.diagonal[n_steps - 1] = ddot(&size, latest - size, &ONE, latest, &ONE)
            for _ in range(2):  # Once leaves rounding errors that grow.
                dgemv("T", &size, &n_steps, &PLUS, self.basis, &size, latest, &ONE, &NIL,
                      self.work, &ONE)
                dgemv("N", &size, &n_steps, &MINUS, self.basis, &size, self.work, &ONE, &PLUS,
                      latest, &ONE)
            length = self.beside[n_steps - 1] = dnrm2(&size, latest, &ONE)
            largest = max(largest, self.diagonal[n_steps - 1])
            if n_steps == min(size, MOST_STEPS) or not length > LANCZOS_AIM * largest:
                self.find_mix(n_steps)
                break
            if n_steps % 4 == 0 and size > 8:
                self.find_mix(n_steps)
                if length * fabs(self.mix[n_steps - 1]) < LANCZOS_AIM * largest:
                    break
        dgemv("N", &size, &n_steps, &PLUS, self.basis, &size, self.mix, &ONE, &NIL, latest, &ONE)
        self.plane_across(rank, latest, plane)

    cdef void find_mix(self, int size) noexcept nogil:
        """The leading eigenvector of Lanczos' tridiagonal matrix."""
        cdef int n_found, info
        cdef double* copy = self.work + 5 * size  # LAPACK may rescale it.
        memcpy(copy, self.diagonal, size * sizeof(double))
        memcpy(copy + size, self.beside, size * sizeof(double))
        dstevx("V", "I", &size, copy, copy + size, &NIL, &NIL, &size, &size, &NIL, &n_found,
               self.product, self.mix, &size, self.work, self.integers.data(),
               &self.integers[5 * size], &info)
        if n_found != 1:
            for i in range(size):
                self.mix[i] = i == 0
