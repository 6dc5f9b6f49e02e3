"""The passes of the k-means family; kmeans.hpp says what each computes."""

import numpy as np

from libc.stdint cimport int32_t, int64_t

from .buffers cimport Floats, floats
from .cpu cimport level

cdef extern from "kmeans.hpp" nogil:
    cdef struct Layout "pyclust::Layout":
        Py_ssize_t n, d
        const int64_t* starts
        const int32_t* columns
        const double* weights
        const double* factors
        double scale

    Py_ssize_t c_assign "pyclust::assign"(int, ...) except +
    Py_ssize_t c_settle "pyclust::settle"(int, ...) except +
    bint c_survey "pyclust::survey"(int, ...) except +
    void c_measure "pyclust::measure"(int, ...) except +
    Py_ssize_t c_add_centers "pyclust::add_centers"(int, ...) except +
    void c_invert_lengths "pyclust::invert_lengths"(int, ...)
    void c_scatter "pyclust::scatter"(int, ...)
    double c_moments "pyclust::moments"(int, ...)
    bint c_follow "pyclust::follow"(int, ...) except +
    bint c_merge_totals "pyclust::merge_totals"(int, ...)
    double c_measure_shifts "pyclust::measure_shifts"(int, ...)


class NoFiniteDistance(ValueError):
    """A row holds NaN or infinity, or is too far from every centre."""

    def __str__(self):
        return "X has a row so far from every centre that its distance overflows. Rescale X."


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
        cdef const int64_t[::1] starts = None
        cdef const int32_t[::1] columns = None
        if isinstance(rows, np.ndarray):
            values = rows.ravel()
        else:
            values = np.ascontiguousarray(rows.data)
            starts = np.ascontiguousarray(rows.indptr, np.int64)
            columns = np.ascontiguousarray(rows.indices, np.int32)
            self.layout.starts, self.layout.columns = &starts[0], &columns[0]
        self.values = floats(values)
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
        float[:, ::1] bounds=None,
        const float[::1] shifts=None,
        const double[::1] origin=None,
        double[:, ::1] totals=None,
    ):
        """Update `labels` and count the changes."""
        cdef Py_ssize_t k = self.count(centers), n_moved
        cdef float* bounds_at = <float*>NULL if bounds is None else &bounds[0, 0]
        cdef Py_ssize_t width = 0 if bounds is None else bounds.shape[1]
        cdef const float* shifts_at = <const float*>NULL if shifts is None else &shifts[0]
        cdef const double* origin_at = doubles(origin)
        cdef double* totals_at = <double*>NULL if totals is None else &totals[0, 0]
        with nogil:
            n_moved = c_assign(
                level, self.values, self.layout, &centers[0, 0], k, &labels[0],
                bounds_at, width, shifts_at, origin_at, totals_at,
            )
        if n_moved < 0:
            raise NoFiniteDistance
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

    def survey(
        self,
        const double[:, ::1] centers,
        int32_t[::1] labels,
        double[::1] distances,
        const double[::1] origin=None,
        const int32_t[::1] subset=None,
    ):
        """Fill in the rows' labels and squared distances, or those of an ascending subset.

        Returns the table of totals from `origin`, or without one each centre's use.
        """
        cdef Py_ssize_t k = self.count(centers), n = labels.shape[0]
        result = np.zeros([k] if origin is None else [k, self.layout.d + 1])
        cdef double[::1] out = result.ravel()
        cdef const double* origin_at = doubles(origin)
        cdef double* uses = <double*>NULL if origin_at else &out[0]
        cdef double* totals = &out[0] if origin_at else <double*>NULL
        cdef const int32_t* subset_at = <const int32_t*>NULL if subset is None else &subset[0]
        cdef bint is_finite
        with nogil:
            is_finite = c_survey(
                level, self.values, self.layout, subset_at, n, &centers[0, 0], k,
                &labels[0], &distances[0], uses, origin_at, totals,
            )
        if not is_finite:
            raise NoFiniteDistance
        return result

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
        """Take MacQueen's step for each row."""
        cdef Py_ssize_t k = self.count(centers)
        cdef bint is_finite
        with nogil:
            is_finite = c_follow(
                level, self.values, self.layout, &centers[0, 0], k, &weights[0], &labels[0]
            )
        if not is_finite:
            raise NoFiniteDistance

    def inverse_lengths(self):
        factors = np.empty(self.layout.n)
        cdef double[::1] out = factors
        with nogil:
            c_invert_lengths(level, self.values, self.layout, &out[0])
        return factors


def measure_shifts(const double[:, ::1] before, const double[:, ::1] after, double scale):
    """The sum of the centres' squared shifts, and how far each has moved at most."""
    shifts = np.empty(before.shape[0], np.float32)
    cdef float[::1] out = shifts
    cdef double total = c_measure_shifts(
        level, &before[0, 0], &after[0, 0], before.shape[0], before.shape[1], scale, &out[0]
    )
    return total, shifts


def merge_totals(double[:, ::1] totals, const double[:, ::1] change, double[:, ::1] peaks):
    """Add a change to the totals, and say whether they have lost digits since the k × 2 peaks."""
    cdef Py_ssize_t k = totals.shape[0], d = totals.shape[1] - 1
    return c_merge_totals(level, &change[0, 0], k, d, &totals[0, 0], &peaks[0, 0])
