"""The passes of the k-means family; kmeans.hpp says what each computes."""

import numpy as np

from libc.stdint cimport int32_t, int64_t

from .cpu cimport level

cdef extern from "kmeans.hpp" nogil:
    cdef struct Floats "pyclust::Floats":
        const void* data
        bint is_single

    cdef struct Layout "pyclust::Layout":
        Py_ssize_t n, d
        const int64_t* starts
        const int32_t* columns
        const double* weights
        const double* factors
        double scale

    Py_ssize_t c_assign "pyclust::assign"(int, ...) except +
    Py_ssize_t c_settle "pyclust::settle"(int, ...) except +
    void c_survey "pyclust::survey"(int, ...) except +
    void c_measure "pyclust::measure"(int, ...) except +
    Py_ssize_t c_add_centers "pyclust::add_centers"(int, ...) except +
    void c_invert_lengths "pyclust::invert_lengths"(int, ...)
    void c_scatter "pyclust::scatter"(int, ...)
    double c_moments "pyclust::moments"(int, ...)
    bint c_follow "pyclust::follow"(int, ...) except +
    double c_measure_shifts "pyclust::measure_shifts"(int, ...)


cdef const double* doubles(const double[::1] values) except? NULL:
    return <const double*>NULL if values is None else &values[0]


cdef class Rows:
    """A block of dense or canonical CSR rows, as the passes see it.

    Row i stands for `factors[i]` times its values, and distances are multiplied by `scale`.
    """

    cdef Floats values
    cdef Layout layout
    cdef readonly Py_ssize_t size  # the number of stored values
    cdef object arrays  # keeps alive what the layout points to

    def __init__(self, rows, weights, factors, double scale):
        cdef const float[::1] singles
        cdef const int64_t[::1] starts = None
        cdef const int32_t[::1] columns = None
        if isinstance(rows, np.ndarray):
            values = rows.ravel()
        else:
            values = np.ascontiguousarray(rows.data)
            starts = np.ascontiguousarray(rows.indptr, np.int64)
            columns = np.ascontiguousarray(rows.indices, np.int32)
            self.layout.starts, self.layout.columns = &starts[0], &columns[0]
        if values.itemsize == 8:
            self.values = Floats(doubles(values), False)
        else:
            singles = values
            self.values = Floats(&singles[0], True)
        self.layout.n, self.layout.d = rows.shape
        self.layout.weights, self.layout.factors = doubles(weights), doubles(factors)
        self.layout.scale, self.size = scale, len(values)
        self.arrays = values, starts, columns, weights, factors

    cdef Py_ssize_t count(self, const double[:, ::1] centers) except -1:
        if centers.shape[1] != self.layout.d or centers.shape[0] == 0:
            raise ValueError(f"The centres need {self.layout.d} features, as the rows have.")
        return centers.shape[0]

    def assign(
        self,
        const double[:, ::1] centers,
        int32_t[::1] labels,
        float[::1] margins=None,
        const float[::1] losses=None,
        const double[::1] origin=None,
        double[:, ::1] totals=None,
    ):
        """Update `labels` and count the changes; -1 if a row has no finite distance."""
        cdef Py_ssize_t k = self.count(centers), n_moved
        cdef float* margins_at = <float*>NULL if margins is None else &margins[0]
        cdef const float* losses_at = <const float*>NULL if losses is None else &losses[0]
        cdef const double* origin_at = doubles(origin)
        cdef double* totals_at = <double*>NULL if totals is None else &totals[0, 0]
        with nogil:
            n_moved = c_assign(
                level, self.values, self.layout, &centers[0, 0], k, &labels[0],
                margins_at, losses_at, origin_at, totals_at,
            )
        return n_moved

    def settle(
        self,
        double[:, ::1] centers,
        const double[::1] origin,
        Py_ssize_t max_iter,
        double tolerance,
    ):
        """Move `centers` by Lloyd's iterations, and count them; max_iter + 1 if they ran out."""
        cdef Py_ssize_t k = self.count(centers), n
        with nogil:
            n = c_settle(
                level, self.values, self.layout, &centers[0, 0], k, &origin[0], max_iter, tolerance
            )
        return n

    def survey(self, const double[:, ::1] centers, double[::1] distances):
        """Fill in the squared distances to the nearest centres, and return each centre's use."""
        cdef Py_ssize_t k = self.count(centers)
        uses = np.zeros(k)
        cdef double[::1] out = uses
        with nogil:
            c_survey(level, self.values, self.layout, &centers[0, 0], k, &distances[0], &out[0])
        return uses

    def distances(self, const double[:, ::1] centers, const int32_t[::1] labels=None):
        """Squared distances to the centres that `labels` names, or else to all of them."""
        cdef Py_ssize_t k = self.count(centers)
        cdef const int32_t* labels_at = <const int32_t*>NULL if labels is None else &labels[0]
        distances = np.empty([self.layout.n, k] if labels is None else [self.layout.n])
        cdef double[::1] out = distances.ravel()
        with nogil:
            c_measure(level, self.values, self.layout, &centers[0, 0], k, labels_at, &out[0])
        return distances

    def add_centers(self, double[::1] distances, const double[:, ::1] uniforms):
        """A greedy k-means++ centre for each row of `uniforms`, while any distance is positive."""
        cdef Py_ssize_t count = uniforms.shape[0]
        centers = np.empty((count, self.layout.d))
        cdef double[:, ::1] out = centers
        with nogil:
            count = c_add_centers(
                level, self.values, self.layout, &distances[0], &uniforms[0, 0],
                count, uniforms.shape[1], &out[0, 0],
            )
        return centers[:count]

    def scatter(self, const double[:, ::1] centers, const int32_t[::1] labels):
        """Each cluster's weighted sum of squares in each feature, for dense rows."""
        squares = np.zeros((self.count(centers), self.layout.d))
        cdef double[:, ::1] out = squares
        with nogil:
            c_scatter(level, self.values, self.layout, &centers[0, 0], &labels[0], &out[0, 0])
        return squares

    def moments(self, const double[::1] origin):
        """The unweighted sums of the rows less `origin`, and of their squared distances to it."""
        total = np.zeros(self.layout.d)
        cdef double[::1] out = total
        cdef double squares
        with nogil:
            squares = c_moments(level, self.values, self.layout, &origin[0], &out[0])
        return total, squares

    def follow(self, double[:, ::1] centers, double[::1] weights, int32_t[::1] labels):
        """Take MacQueen's step for each row. False if a row has no finite distance."""
        cdef Py_ssize_t k = self.count(centers)
        cdef bint is_finite
        with nogil:
            is_finite = c_follow(
                level, self.values, self.layout, &centers[0, 0], k, &weights[0], &labels[0]
            )
        return is_finite

    def inverse_lengths(self):
        factors = np.empty(self.layout.n)
        cdef double[::1] out = factors
        with nogil:
            c_invert_lengths(level, self.values, self.layout, &out[0])
        return factors


def measure_shifts(const double[:, ::1] before, const double[:, ::1] after, double scale):
    """The sum of the centres' squared shifts, and what each cluster's margins lose by them."""
    losses = np.empty(before.shape[0], np.float32)
    cdef float[::1] out = losses
    cdef double total = c_measure_shifts(
        level, &before[0, 0], &after[0, 0], before.shape[0], before.shape[1], scale, &out[0]
    )
    return total, losses
