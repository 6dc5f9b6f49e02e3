"""Nearest neighbours, with no matrix of distances.

The searches by brute force work on (row − center) × scale in float32, whose squares must not
overflow.
"""

import numpy as np

from cython cimport floating

from .buffers cimport Floats, data, floats
from .cpu cimport level
from .pairs cimport aligned, padded

cdef extern from "neighbors.hpp" namespace "pyclust" nogil:
    struct Tree:
        Py_ssize_t d, n_leaves
        double scale
        double* boxes
        double* values
        Py_ssize_t* members
    int kLeafSize
    void plant_tree(int, ...) except +
    void search_tree(int, ...) except +
    void prepare_points(int, ...)
    void c_find "pyclust::find_neighbors"(int, ...) except +
    void c_means "pyclust::mean_distances"(int, ...) except +


cdef class KDTree:
    """Points, times a power of two at which no square overflows."""

    cdef Tree tree
    cdef tuple arrays
    cdef readonly object order  # the points' numbers, leaf by leaf

    def __init__(self, points, double scale):
        cdef Floats source = floats(points)
        cdef Py_ssize_t m = points.shape[0], d = points.shape[1], n_leaves = 1
        while n_leaves * kLeafSize < m:
            n_leaves *= 2
        members = np.empty(n_leaves * kLeafSize, np.intp)
        boxes, values = np.empty(4 * n_leaves * d), np.empty(members.size * d)
        self.arrays = boxes, values, members
        self.tree.d, self.tree.n_leaves, self.tree.scale = d, n_leaves, scale
        self.tree.boxes = <double*>data(boxes, boxes.size)
        self.tree.values = <double*>data(values, values.size)
        self.tree.members = <Py_ssize_t*>data(members, members.size, sizeof(Py_ssize_t))
        with nogil:
            plant_tree(level, source, m, self.tree)
        self.order = members[members >= 0]

    def search(
        self,
        queries,
        const Py_ssize_t[::1] chosen,
        bint are_points,
        double[:, ::1] distances,
        Py_ssize_t[:, ::1] indices,
    ):
        """Fill the chosen lines of `distances` and `indices`. A point skips itself."""
        cdef Floats source = floats(queries)
        with nogil:
            search_tree(
                level, source, &chosen[0], chosen.shape[0], self.tree, are_points,
                distances.shape[1], &distances[0, 0], &indices[0, 0],
            )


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
