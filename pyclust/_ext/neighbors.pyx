"""Nearest neighbours by brute force, with no matrix of distances.

Both searches work on (row − center) × scale in float32, whose squares must not overflow.
"""

import numpy as np

from cython cimport floating

from .cpu cimport level
from .pairs cimport aligned, padded

cdef extern from "neighbors.hpp" namespace "pyclust" nogil:
    void prepare_points(int, ...)
    void c_find "pyclust::find_neighbors"(int, ...) except +
    void c_means "pyclust::mean_distances"(int, ...) except +


def pack_points(const floating[:, ::1] points, const floating[::1] center, double scale):
    """The form in which `find_neighbors` screens the points."""
    cdef Py_ssize_t m = points.shape[0], d = points.shape[1]
    packed = np.empty(padded(m) * (d + 1) + 16, np.float32)
    cdef float[::1] room = packed
    cdef float* halves = <float*>aligned(&room[0])
    cdef float* panels = halves + padded(m)
    with nogil:
        prepare_points(level, &points[0, 0], m, d, &center[0], scale, halves, panels)
    return packed


def find_neighbors(
    const floating[:, ::1] queries,
    const floating[:, ::1] points,
    const floating[::1] center,
    double scale,
    float[::1] packed,
    Py_ssize_t own,
    double[:, ::1] distances,
    Py_ssize_t[:, ::1] indices,
):
    """Fill `distances` and `indices`. Query i skips point `own` + i, unless `own` is negative."""
    cdef float* halves = <float*>aligned(&packed[0])
    cdef float* panels = halves + padded(points.shape[0])
    with nogil:
        c_find(
            level, &queries[0, 0], queries.shape[0], queries.shape[1], &points[0, 0],
            points.shape[0], &center[0], scale, halves, panels, own, distances.shape[1],
            &distances[0, 0], &indices[0, 0],
        )


def mean_distances(
    const floating[:, ::1] queries,
    const float[:, :, ::1] groups,
    const floating[::1] center,
    double scale,
    Py_ssize_t skip,
    Py_ssize_t n_neighbors,
    double[::1] means,
):
    """Fill `means`, leaving out the `skip` nearest. `groups` are d × 8 panels of points."""
    with nogil:
        c_means(
            level, &queries[0, 0], queries.shape[0], queries.shape[1], &groups[0, 0, 0],
            groups.shape[0] * groups.shape[2], &center[0], scale, skip, skip + n_neighbors,
            &means[0],
        )
