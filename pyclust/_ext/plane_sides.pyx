"""The passes of plane clustering's inner loops."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

from .cpu cimport level
from .free_qp cimport address
from .plane_fit cimport PlaneRows

cdef extern from "plane_sides.hpp" namespace "pyclust" nogil:
    cdef struct SignSet:
        uint64_t* members
        uint64_t* above
        uint64_t* below
        double threshold
        double* sum
        int64_t* n_flips

    cdef struct HingeSet:
        const uint64_t* members
        const uint64_t* excluded
        uint64_t* inside
        uint64_t* near
        uint64_t* drawn
        double direction, margin, cost
        double* sum

    cdef struct Screening:
        int64_t n_drawn, n_violators

    void mark_members(int, ...)
    void update_signs(int, ...) except +
    Screening screen_hinges(int, ...) except +
    void gather_hinges(int, ...)


@cython.final
cdef class Sides:
    """For each plane i, the side of it on which each row of a set lies.

    The set is cluster i if `own`, and else all other clusters. A row within `threshold` of zero is
    on neither side.
    """

    cdef PlaneRows rows
    cdef const double[::1] weight_values
    cdef const double* weights
    cdef bint own
    cdef Py_ssize_t n_words
    cdef uint64_t[::1] bits
    cdef vector[SignSet] sets
    cdef vector[double] sums
    cdef vector[int64_t] n_flips

    def __init__(self, PlaneRows rows not None, Py_ssize_t k, const double[::1] weights, bint own,
                 double threshold):
        cdef Py_ssize_t i, n_words = (rows.block.n + 63) // 64, p = rows.block.d + 1
        cdef uint64_t* bits
        if rows.block.panels == NULL:
            raise ValueError("the rows need their float32 copy")
        self.weight_values, self.weights = weights, rows.per_row(weights)
        self.rows, self.own, self.n_words = rows, own, n_words
        self.sums.resize(k * p)
        self.n_flips.resize(k)
        self.bits = rows.zeros(3 * k * n_words, np.uint64)
        for i in range(k):
            bits = &self.bits[3 * i * n_words]
            self.sets.push_back(SignSet(bits, bits + n_words, bits + 2 * n_words, threshold,
                                        &self.sums[i * p], &self.n_flips[i]))

    def regroup(self, const int32_t[::1] labels):
        """Take the sets from these labels. Each plane's sum follows at its next update."""
        self.rows.check_length(labels.shape[0])
        with nogil:
            mark_members(level, self.rows.x, &labels[0], labels.shape[0], self.own,
                         self.sets.data(), self.sets.size())

    def signed_sums(self, planes, list clusters, list which):
        """Move the planes numbered in `which`; return Σ weight × sign × [z 1] for every plane.

        `clusters` has each plane's cluster.
        """
        cdef Py_ssize_t i, p = self.rows.block.d + 1
        cdef vector[SignSet] sets = self.move(planes, clusters, which)
        sums = np.empty((sets.size(), p))
        cdef double* out = address(sums)
        for i in range(<Py_ssize_t> sets.size()):
            memcpy(out + i * p, sets[i].sum, p * sizeof(double))
        return sums

    def count_flips(self, planes, list clusters, list which):
        """The same, but return how often a row has changed sides of each plane so far."""
        return np.array([each.n_flips[0] for each in self.move(planes, clusters, which)])

    cdef vector[SignSet] move(self, const double[:, ::1] planes, list clusters,
                              vector[Py_ssize_t] which) except *:
        cdef vector[SignSet] sets
        for cluster in clusters:
            sets.push_back(self.sets.at(cluster))
        self.rows.check_width(planes.shape[1])
        for i in which:
            if not 0 <= i < min(planes.shape[0], <Py_ssize_t> sets.size()):
                raise IndexError(f"there is no plane {i}")
        with nogil:
            update_signs(level, self.rows.x, &self.rows.block, self.weights, &planes[0, 0],
                         sets.data(), which.data(), which.size())
        return sets


@cython.final
cdef class Hinges:
    """The hinge losses of one plane over a block.

    Each term (sides, margin, cost, signed) charges the rows of that plane's set in `sides`
    cost × max(0, margin − direction × value). If `signed`, a row's direction is its side. If not,
    it is that too, but a row on neither side is charged for both directions.
    """

    cdef Sides sides
    cdef list terms
    cdef uint64_t[::1] bits
    cdef vector[double] sums
    cdef vector[HingeSet] sets
    cdef Py_ssize_t first_row, n_drawn
    cdef const double[::1] plane
    cdef double width

    def __init__(self, list terms, Py_ssize_t cluster, Py_ssize_t first_row):
        cdef Sides sides = terms[0][0]
        cdef Py_ssize_t s, n_words = sides.n_words, p = sides.rows.block.d + 1
        cdef const uint64_t* members
        cdef const uint64_t* excluded
        cdef uint64_t* bits
        cdef SignSet signs
        self.sides, self.terms, self.first_row = sides, terms, first_row
        self.bits = sides.rows.zeros(6 * len(terms) * n_words, np.uint64)
        self.sums.resize(2 * len(terms) * p)
        for s in range(2 * len(terms)):
            sides, margin, cost, is_signed = terms[s // 2]
            signs, bits = sides.sets.at(cluster), &self.bits[3 * s * n_words]
            if is_signed:
                members = signs.below if s % 2 else signs.above
                excluded = NULL
            else:
                members = signs.members
                excluded = signs.above if s % 2 else signs.below
            self.sets.push_back(HingeSet(members, excluded, bits, bits + n_words,
                                         bits + 2 * n_words, -1 if s % 2 else 1, margin, cost,
                                         &self.sums[s * p]))

    def screen(self, const double[::1] plane, double width):
        """Draw the rows near the margin of `plane`. Return their count, that of violators, and the
        loss.
        """
        cdef Screening result
        cdef PlaneRows rows = self.sides.rows
        rows.check_width(plane.shape[0])
        with nogil:
            result = screen_hinges(level, rows.x, &rows.block, self.sides.weights, &plane[0],
                                   self.sets.data(), self.sets.size(), width, self.first_row)
        self.plane, self.width, self.n_drawn = plane, width, result.n_drawn
        return result.n_drawn, result.n_violators, self.loss()

    cdef double loss(self) noexcept:
        cdef Py_ssize_t j, p = self.plane.shape[0]
        cdef double total = 0, values
        for each in self.sets:
            values = 0
            for j in range(p):
                values += each.sum[j] * self.plane[j]
            total += each.cost * (each.margin * each.sum[p - 1] - each.direction * values)
        return total

    def gather(self):
        """The rows last drawn, their duals' terms, the pull of all other rows, and the loss."""
        cdef PlaneRows rows = self.sides.rows
        cdef Py_ssize_t p = rows.block.d + 1
        result = np.empty((self.n_drawn, p)), np.empty((5, self.n_drawn)), np.zeros(p)
        cdef double* drawn = address(result[0])
        cdef double* terms = address(result[1])
        cdef double* fixed = address(result[2])
        with nogil:
            gather_hinges(level, rows.x, &rows.block, self.sides.weights, &self.plane[0],
                          self.sets.data(), self.sets.size(), self.width, self.first_row,
                          self.n_drawn, drawn, terms, fixed)
        return *result, self.loss()
