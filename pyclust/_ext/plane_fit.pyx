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

    Relabelling assign_planes(int, ...) except +
    void plane_distances(int, ...) except +
    void cluster_moments(int, ...) except +

# Planes are on a scale near one, so smaller values are rounding error.
cdef double NOISE = 1e-12


cdef void* address(const floating[:, ::1] matrix) noexcept:
    return <void*> &matrix[0, 0]


cdef class PlaneRows:
    """A block of rows, seen as z = (rows − shift) × scale followed by a 1."""

    def __init__(self, rows, const double[::1] shift, const double[::1] scale):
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

    cdef int check_width(self, Py_ssize_t width) except -1:
        if width != self.block.d + 1:
            raise ValueError("a plane needs one value per column, and an intercept")
        return 0

    cdef int check_length(self, Py_ssize_t length) except -1:
        if length != self.block.n:
            raise ValueError("expected one value per row")
        return 0

    def assign(self, const double[:, ::1] planes, int32_t[::1] labels, double cutoff=INFINITY,
               Py_ssize_t first_row=0, double[::1] least=None):
        """Relabel the rows by least |value|; return how many changed, and the change of a hash."""
        cdef Relabelling result
        cdef double* least_out = NULL
        self.check_width(planes.shape[1])
        self.check_length(labels.shape[0])
        if least is not None:
            self.check_length(least.shape[0])
            least_out = &least[0]
        with nogil:
            result = assign_planes(level, self.x, &self.block, &planes[0, 0], planes.shape[0],
                                   NOISE, cutoff, first_row, &labels[0], least_out)
        return result.n_changed, result.hash_change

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
        cdef const double* row_weights = NULL
        self.check_length(labels.shape[0])
        if weights is not None:
            self.check_length(weights.shape[0])
            row_weights = &weights[0]
        counts, grams = np.zeros(k, np.int64), np.empty((k, self.block.d + 1, self.block.d + 1))
        cdef int64_t[::1] counts_out = counts
        cdef double[:, :, ::1] grams_out = grams
        with nogil:
            cluster_moments(level, self.x, &self.block, &labels[0], row_weights, k,
                            &counts_out[0], &grams_out[0, 0, 0])
        return counts, grams
