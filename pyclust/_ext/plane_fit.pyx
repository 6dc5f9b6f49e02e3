"""The passes of plane clustering's outer loop."""

import numpy as np

from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t

from .cpu cimport level

cdef extern from "plane_fit.hpp" namespace "pyclust" nogil:
    cdef struct Relabelling:
        int64_t n_changed
        uint64_t hash_change

    void pack_single(int, ...) except +
    Relabelling assign_planes(int, ...) except +
    void plane_distances(int, ...) except +
    void cluster_moments(int, ...) except +


cdef void* address(const floating[:, ::1] matrix) noexcept:
    return <void*> &matrix[0, 0]


cdef class PlaneRows:
    """A block of rows, seen as z = (rows − shift) × scale followed by a 1.

    For rows that many passes will read, z is stored in float32, laid out for vectors, in memory
    from `zeros`: a function like `numpy.zeros`.
    """

    def __init__(self, rows, const double[::1] shift, const double[::1] scale, zeros=None):
        cdef Py_ssize_t j, d = shift.shape[0]
        if rows.shape[1] != d or scale.shape[0] != d:
            raise ValueError("rows, shift and scale differ in width")
        padded = np.zeros((2, d + 8))
        cdef double[:, ::1] frame = padded
        for j in range(d):
            frame[0, j], frame[1, j] = shift[j], scale[j]
        self.x.is_single = rows.itemsize == 4
        self.x.data = address[float](rows) if self.x.is_single else address[double](rows)
        self.block = PlaneBlock(len(rows), d, &frame[0, 0], &frame[1, 0], NULL, NULL)
        self.buffers = [rows, padded]
        self.zeros = zeros
        if zeros is not None:
            self._pack()

    def _pack(self):
        cdef Py_ssize_t n_panels = (self.block.n + 63) // 64
        cdef float[::1] panels = self.zeros(64 * n_panels * self.block.d + 16, np.float32)
        cdef double[::1] reach = np.zeros(self.block.d)
        self.buffers += [panels.base, reach.base]
        # On a cache line, so that no load straddles two.
        self.block.panels = <float*> ((<size_t> &panels[0] + 63) & ~(<size_t> 63))
        self.block.reach = &reach[0]
        with nogil:
            pack_single(level, self.x, &self.block)

    cdef int check_width(self, Py_ssize_t width) except -1:
        if width != self.block.d + 1:
            raise ValueError("a plane needs one value per column, and an intercept")
        return 0

    cdef int check_length(self, Py_ssize_t length) except -1:
        if length != self.block.n:
            raise ValueError("expected one value per row")
        return 0

    cdef const double* per_row(self, const double[::1] values) except? NULL:
        if values is None:
            return NULL
        self.check_length(values.shape[0])
        return &values[0]

    def assign(self, const double[:, ::1] planes, int32_t[::1] labels, double cutoff=INFINITY,
               double[::1] least=None):
        """Relabel the rows by least |value|, and return how many changed."""
        cdef Relabelling result
        cdef double* least_out = <double*> self.per_row(least)
        self.check_width(planes.shape[1])
        self.check_length(labels.shape[0])
        with nogil:
            result = assign_planes(level, self.x, &self.block, &planes[0, 0], planes.shape[0],
                                   cutoff, 0, &labels[0], least_out, <double*> NULL,
                                   <int64_t*> NULL, <double*> NULL)
        return result.n_changed

    def move(self, const double[:, ::1] planes, int32_t[::1] labels, double cutoff,
             const double[::1] weights, Py_ssize_t first_row):
        """Relabel the rows. Return how many changed, the change of a hash of the labels, and the
        counts and moments of 2 × k groups: the rows that joined each cluster, and that left it.
        """
        cdef Relabelling result
        cdef Py_ssize_t k = planes.shape[0], p = planes.shape[1]
        cdef const double* row_weights = self.per_row(weights)
        self.check_width(p)
        self.check_length(labels.shape[0])
        counts, grams = np.empty((2, k), np.int64), np.empty((2, k, p, p))
        cdef int64_t[:, ::1] counts_out = counts
        cdef double[:, :, :, ::1] grams_out = grams
        with nogil:
            result = assign_planes(level, self.x, &self.block, &planes[0, 0], k, cutoff, first_row,
                                   &labels[0], <double*> NULL, row_weights, &counts_out[0, 0],
                                   &grams_out[0, 0, 0, 0])
        return result.n_changed, result.hash_change, counts, grams

    def distances(self, const double[:, ::1] planes, out):
        """Fill `out`, of the rows' own type, with |value| for each row and plane."""
        cdef void* to = address[float](out) if self.x.is_single else address[double](out)
        self.check_width(planes.shape[1])
        if out.shape != (self.block.n, planes.shape[0]):
            raise ValueError("out needs a row for each row and a column for each plane")
        with nogil:
            plane_distances(level, self.x, &self.block, &planes[0, 0], planes.shape[0], to)

    def moments(self, const int32_t[::1] labels, Py_ssize_t k, const double[::1] weights):
        """Each cluster's row count and weighted Gram matrix. Labels lie in [−1, k)."""
        cdef const double* row_weights = self.per_row(weights)
        self.check_length(labels.shape[0])
        counts, grams = np.empty(k, np.int64), np.empty((k, self.block.d + 1, self.block.d + 1))
        cdef int64_t[::1] counts_out = counts
        cdef double[:, :, ::1] grams_out = grams
        with nogil:
            cluster_moments(level, self.x, &self.block, &labels[0], row_weights, k,
                            &counts_out[0], &grams_out[0, 0, 0])
        return counts, grams
