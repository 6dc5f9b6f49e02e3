"""Arithmetic on a few planes, compiled because on small data NumPy's calls cost more than it."""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, fabs, sqrt
from libcpp.vector cimport vector
from scipy.linalg.cython_lapack cimport dsyevx


def least_squares_planes(const double[:, :, ::1] grams, double flatness):
    """The unit-normal plane of least squares for each Gram matrix of [y 1].

    Also lists the planes whose sum of squares is at most `flatness` times that of the y.
    """
    cdef int d = grams.shape[1] - 1, one = 1, n_found, info, work_size = 40 * d
    cdef Py_ssize_t cluster, i, j
    cdef double zero = 0, size, total
    cdef vector[double] scatter = vector[double](d * d), work = vector[double](work_size)
    cdef vector[double] mean = vector[double](d), values = vector[double](d)
    cdef vector[int] integers = vector[int](6 * d)
    result, flat = np.zeros((grams.shape[0], d + 1)), []
    cdef double[:, ::1] planes = result
    for cluster in range(grams.shape[0]):
        PyErr_CheckSignals()
        with nogil:
            size, total = grams[cluster, d, d], 0
            for i in range(d):
                mean[i] = grams[cluster, d, i] / size if size else 0
                total += grams[cluster, i, i]
                for j in range(i + 1):
                    scatter[j * d + i] = grams[cluster, i, j] - mean[i] * grams[cluster, d, j]
            dsyevx("V", "I", "L", &d, scatter.data(), &d, &zero, &zero, &one, &one, &zero,
                   &n_found, values.data(), &planes[cluster, 0], &d, work.data(), &work_size,
                   integers.data(), &integers[5 * d], &info)
            for i in range(d):
                planes[cluster, d] -= planes[cluster, i] * mean[i]
        if info or n_found != 1 or values[0] <= flatness * total:
            flat.append(cluster)
    return result, flat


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


cdef double slope(const double[:, :] planes, Py_ssize_t i) noexcept:
    cdef double square = 0
    for j in range(planes.shape[1] - 1):
        square += planes[i, j] * planes[i, j]
    return sqrt(square)
