"""The passes of plane clustering's outer loop."""

import numpy as np

from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from .cpu cimport level
from .free_qp cimport address as start_of

cdef extern from "plane_fit.hpp" namespace "pyclust" nogil:
    void pack_single(int, ...) except +
    Py_ssize_t assign_planes(int, ...) except +
    double farthest_row(int, ...) except +
    void nearest_rows(int, ...) except +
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
        cdef Py_ssize_t n_changed
        cdef double* least_out = <double*> self.per_row(least)
        self.check_width(planes.shape[1])
        self.check_length(labels.shape[0])
        with nogil:
            n_changed = assign_planes(level, self.x, &self.block, &planes[0, 0], planes.shape[0],
                                      cutoff, 0, &labels[0], least_out, <double*> NULL,
                                      <int64_t*> NULL, <double*> NULL)
        return n_changed

    def move(self, const double[:, ::1] planes, int32_t[::1] labels, double cutoff,
             const double[::1] weights, Py_ssize_t first_row, bint with_moments):
        """Relabel the rows. Return how many changed, the change of the tallies and, if asked, the
        moments of 2 × k groups: the rows that joined each cluster, and that left it.
        """
        cdef Py_ssize_t n_changed, k = planes.shape[0], p = planes.shape[1]
        cdef const double* row_weights = self.per_row(weights)
        self.check_width(p)
        self.check_length(labels.shape[0])
        tallies = np.zeros((2, k), np.int64)
        moments = np.empty((2, k, p, p)) if with_moments else 0
        cdef int64_t* tallies_out = <int64_t*> start_of(tallies)
        cdef double* moments_out = <double*> start_of(moments) if with_moments else NULL
        with nogil:
            n_changed = assign_planes(level, self.x, &self.block, &planes[0, 0], k, cutoff,
                                      first_row, &labels[0], <double*> NULL, row_weights,
                                      tallies_out, moments_out)
        return n_changed, tallies, moments

    def farthest(self, const double[:, ::1] planes, const int32_t[::1] labels, Py_ssize_t cluster):
        """The greatest |value| of a row at its nearest plane, and that row as [z 1].

        Only rows of `cluster` count, unless it is negative.
        """
        self.check_width(planes.shape[1])
        self.check_length(labels.shape[0])
        row = np.empty(planes.shape[1])
        cdef double* z = start_of(row)
        cdef double most
        with nogil:
            most = farthest_row(level, self.x, &self.block, &planes[0, 0], planes.shape[0],
                                &labels[0], cluster, z)
        return most, row

    def nearest(self, const double[::1] point, Py_ssize_t count):
        """Up to `count` rows nearest to a point [z 1], in the user's proportions of the columns.

        Returns their squared distances, in order, and the rows as [z 1].
        """
        cdef Py_ssize_t j, d = self.block.d
        cdef vector[double] z = vector[double](d + 8), sizes = vector[double](d + 8)
        cdef double least = self.block.scale[0]
        self.check_width(point.shape[0])
        for j in range(d):
            least = min(least, self.block.scale[j])
        for j in range(d):
            z[j], sizes[j] = point[j], least / self.block.scale[j]
        count = max(1, min(count, self.block.n))
        squares, rows = np.empty(count), np.empty((count, d + 1))
        cdef double* squares_out = start_of(squares)
        cdef double* rows_out = start_of(rows)
        with nogil:
            nearest_rows(level, self.x, &self.block, z.data(), sizes.data(), count, squares_out,
                         rows_out)
        return squares, rows

    def distances(self, const double[:, ::1] planes, out):
        """Fill `out`, of the rows' own type, with |value| for each row and plane."""
        cdef void* to = address[float](out) if self.x.is_single else address[double](out)
        self.check_width(planes.shape[1])
        if out.shape != (self.block.n, planes.shape[0]):
            raise ValueError("out needs a row for each row and a column for each plane")
        with nogil:
            plane_distances(level, self.x, &self.block, &planes[0, 0], planes.shape[0], to)

    def moments(self, const int32_t[::1] labels, Py_ssize_t k, const double[::1] weights,
                Py_ssize_t first_row=0):
        """The clusters' tallies, and their weighted Gram matrices. Labels lie in [−1, k).

        Tallies are 2 × k: each cluster's row count, and a hash of its rows' numbers.
        """
        cdef const double* row_weights = self.per_row(weights)
        cdef Py_ssize_t p = self.block.d + 1
        self.check_length(labels.shape[0])
        tallies, moments = np.zeros((2, k), np.int64), np.empty((k, p, p))
        cdef int64_t* tallies_out = <int64_t*> start_of(tallies)
        cdef double* moments_out = <double*> start_of(moments)
        with nogil:
            cluster_moments(level, self.x, &self.block, &labels[0], row_weights, k, first_row,
                            tallies_out, moments_out)
        return tallies, moments
