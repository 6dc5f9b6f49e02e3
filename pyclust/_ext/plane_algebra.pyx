"""Arithmetic on a few planes, compiled because on small data NumPy's calls cost more than it."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, fabs, sqrt
from scipy.linalg.cython_blas cimport ddot, dgemm, dtrmm, dtrmv
from scipy.linalg.cython_lapack cimport dpotrf, dtrtri

from .free_qp cimport address


def unit_normals(const double[:, :] planes):
    """The same planes, scaled so that a value is a distance."""
    cdef Py_ssize_t i, j
    cdef double length
    result = np.empty((planes.shape[0], planes.shape[1]))
    cdef double[:, ::1] scaled = result
    for i in range(planes.shape[0]):
        length = slope(planes, i)
        for j in range(planes.shape[1]):
            scaled[i, j] = planes[i, j] / length
    return result


def without_slope(const double[:, :] planes, double least_ratio):
    """Lists the planes that are not finite, or whose ‖w‖ is at most `least_ratio` times |b|."""
    cdef Py_ssize_t i, last = planes.shape[1] - 1
    return [
        i for i in range(planes.shape[0])
        if not least_ratio * fabs(planes[i, last]) < slope(planes, i) < INFINITY
    ]


def advance(double[:, ::1] planes, const double[:, :] proposed, list moving, double tol):
    """Give the planes numbered in `moving` their proposed values; list those that moved > tol."""
    cdef Py_ssize_t i, j
    cdef double square
    if proposed.shape[0] != planes.shape[0] or proposed.shape[1] != planes.shape[1]:
        raise ValueError("A CCCP update must return as many planes as it is given, and as long.")
    still_moving = []
    for i in moving:
        if not 0 <= i < planes.shape[0]:
            raise IndexError(f"there is no plane {i}")
        square = 0
        for j in range(planes.shape[1]):
            square += (proposed[i, j] - planes[i, j]) ** 2
            planes[i, j] = proposed[i, j]
        if square > tol * tol:
            still_moving.append(i)
    return still_moving


def follow_moves(moments, removed, moves, double most_removed):
    """The clusters' `moments` once rows with the moments `moves` have joined ([0]) and left ([1]).

    `removed`, which is updated, sums what has been taken off their diagonals. None if that comes
    to `most_removed` times what is left, which would drown in the rounding error.
    """
    cdef Py_ssize_t i, j, k = moments.shape[0], p = moments.shape[1], size = k * p * p
    if moves.shape != (2, k, p, p) or removed.shape != (k, p):
        raise ValueError("moments, moves and removed differ in shape")
    result = np.empty((k, p, p))
    cdef const double* before = address(moments)
    cdef const double* joined = address(moves)
    cdef const double* left = joined + size
    cdef double* taken = address(removed)
    cdef double* after = address(result)
    for i in range(size):
        after[i] = before[i] + joined[i] - left[i]
    for i in range(k * p):
        j = i * p + i % p
        taken[i] += left[j]
        if taken[i] > most_removed * after[j]:
            return None
    return result


def transformed(moments, matrix):
    """MᵀAM for each A of a stack. Both arguments are contiguous float64 arrays."""
    cdef Py_ssize_t i, k = moments.shape[0]
    cdef int d, p
    cdef double one = 1, zero = 0
    d, p = matrix.shape
    if moments.shape != (k, d, d):
        raise ValueError("moments and matrix differ in width")
    result, storage = np.empty((k, p, p)), np.empty(d * <Py_ssize_t> p)
    cdef double* A = address(moments)
    cdef double* M = address(matrix)
    cdef double* half = address(storage)
    cdef double* out = address(result)
    with nogil:
        for i in range(k):
            dgemm("N", "N", &p, &d, &d, &one, M, &p, A + i * d * d, &d, &zero, half, &p)
            dgemm("N", "T", &p, &p, &d, &one, half, &p, M, &p, &zero, out + i * p * p, &p)
    return result


def translated(const double[:, :, ::1] grams, const double[::1] origin):
    """From Gram matrices of [y 1], those of [y + origin, 1]. `origin` ends with a 0."""
    cdef Py_ssize_t cluster, i, j, p = origin.shape[0]
    cdef double moved_sum, step
    if grams.shape[1] != p or grams.shape[2] != p:
        raise ValueError("grams and origin differ in width")
    result = np.empty((grams.shape[0], p, p))
    cdef double* out = address(result)
    cdef const double* row
    cdef const double* sums
    with nogil:
        for cluster in range(grams.shape[0]):
            sums = &grams[cluster, p - 1, 0]
            for i in range(p):
                row, step = &grams[cluster, i, 0], origin[i]
                moved_sum = sums[i] + step * sums[p - 1]
                for j in range(p):
                    out[j] = row[j] + step * sums[j] + moved_sum * origin[j]
                out += p
    return result


def ridged(grams, const double[::1] least, double v):
    """A copy of some p × p matrices, with v or else `least` added along each diagonal."""
    cdef Py_ssize_t i, size, p = least.shape[0]
    result = np.array(grams, np.float64, order="C")
    if result.shape[result.ndim - 2:] != (p, p):
        raise ValueError(f"Expected matrices of {p} × {p}, not an array of shape {result.shape}.")
    cdef double* entries = address(result, &size)
    for i in range(size // p):
        entries[i * p + i % p] += max(v, least[i % p])
    return result


def translate_planes(double[:, ::1] planes, const double[::1] origin):
    """From planes on [y 1], makes those on [y + origin, 1]."""
    cdef Py_ssize_t i, j, last = min(planes.shape[1], origin.shape[0]) - 1
    for i in range(planes.shape[0]):
        for j in range(last):
            planes[i, last] -= planes[i, j] * origin[j]


def face_like(double[:, ::1] planes, const double[:, :] others):
    """Turns round each plane that points away from its counterpart."""
    cdef Py_ssize_t i, j
    cdef double product
    if planes.shape[0] != others.shape[0] or planes.shape[1] != others.shape[1]:
        raise ValueError("the planes differ in shape")
    for i in range(planes.shape[0]):
        product = 0
        for j in range(planes.shape[1]):
            product += planes[i, j] * others[i, j]
        for j in range(planes.shape[1] if product < 0 else 0):
            planes[i, j] = -planes[i, j]


def move_through(double[::1] plane, const double[::1] point):
    """Shifts a plane to a point [y 1]."""
    cdef Py_ssize_t i, last = min(plane.shape[0], point.shape[0]) - 1
    plane[last] = 0
    for i in range(last):
        plane[last] -= plane[i] * point[i]


def sums_of_squares(const double[:, ::1] planes, const double[:, :, ::1] grams):
    """Lists uᵀAu for each plane and its own Gram matrix."""
    cdef Py_ssize_t i, k = planes.shape[0], p = planes.shape[1]
    if k != grams.shape[0] or not p == grams.shape[1] == grams.shape[2]:
        raise ValueError("the planes and their Gram matrices differ in shape")
    return [sum_of_squares(&planes[i, 0], &grams[i, 0, 0], p) for i in range(k)]


def match_steepest(double[::1] plane, const double[:, ::1] others, const double[:, ::1] gram):
    """Scales a plane so that its sum of squares under `gram` is the greatest of the others'."""
    cdef Py_ssize_t i, p = plane.shape[0]
    cdef double most = 0
    if not p == others.shape[1] == gram.shape[0] == gram.shape[1]:
        raise ValueError("the planes and their Gram matrix differ in width")
    for i in range(others.shape[0]):
        most = max(most, sum_of_squares(&others[i, 0], &gram[0, 0], p))
    cdef double factor = sqrt(most / sum_of_squares(&plane[0], &gram[0, 0], p))
    for i in range(p if 0 < factor < INFINITY else 0):
        plane[i] *= factor


cdef double sum_of_squares(const double* plane, const double* gram, int p) noexcept:
    cdef int step = 1
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(p):
        total += plane[i] * ddot(&p, <double*> gram + i * p, &step, <double*> plane, &step)
    return fabs(total)  # Rounding can make it negative.


@cython.final
cdef class Whitening:
    """For M = LLᵀ, the coordinates in which uᵀMu is the sum of squares.

    The methods overwrite the float64 array that they are given, and return it.
    """

    cdef object storage
    cdef double* inverse  # L⁻¹, in columns
    cdef int p

    def __init__(self, matrix):
        cdef int info
        self.storage = np.array(matrix, np.float64, order="C")
        self.inverse, self.p = address(self.storage), len(matrix)
        if self.storage.shape != (self.p, self.p):
            raise ValueError("Each cluster's quadratic term must be a square matrix.")
        with nogil:
            dpotrf("L", &self.p, self.inverse, &self.p, &info)
            if info == 0:
                dtrtri("L", "N", &self.p, self.inverse, &self.p, &info)
        if info:
            raise np.linalg.LinAlgError("Each cluster's quadratic term must be positive definite.")

    def rows(self, rows):
        """XL⁻ᵀ, for one row or several."""
        cdef double one = 1
        cdef double* x = address(rows)
        cdef int n = self.count(rows)
        with nogil:
            dtrmm("L", "L", "N", "N", &self.p, &n, &one, self.inverse, &self.p, x, &self.p)
        return rows

    def plane(self, whitened):
        """u, from Lᵀu."""
        cdef int step = 1
        self.count(whitened)
        dtrmv("L", "T", "N", &self.p, self.inverse, &self.p, address(whitened), &step)
        return whitened

    cdef int count(self, rows) except -1:
        if rows.shape[rows.ndim - 1] != self.p:
            raise ValueError("Each cluster's quadratic term must be as wide as a plane.")
        return rows.size // self.p


cdef double slope(const double[:, :] planes, Py_ssize_t i) noexcept:
    cdef double square = 0
    for j in range(planes.shape[1] - 1):
        square += planes[i, j] * planes[i, j]
    return sqrt(square)
