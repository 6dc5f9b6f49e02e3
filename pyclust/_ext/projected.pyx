"""The passes of projected clustering. The headers projected_*.hpp describe each."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from .cpu cimport level

cdef extern from "projected.hpp" nogil:
    void c_axes "pyclust::nearest_on_axes"(int, ...) except +
    void c_bases "pyclust::nearest_in_bases"(int, ...) except +
    void c_gaps "pyclust::sum_gaps"(int, ...) except +
    void c_encode "pyclust::encode_rows"(int, ...) except +
    void c_variances "pyclust::local_variances"(int, ...) except +
    double c_mixture "pyclust::mixture_sums"(int, ...)
    void c_dense "pyclust::mark_dense"(int, ...)
    void c_within "pyclust::mark_within"(int, ...)
    void c_weigh "pyclust::weigh_intersections"(int, ...)
    Py_ssize_t c_box "pyclust::best_box"(int, ...) except +
    void c_overflows "pyclust::count_overflows"(int, ...) except +
    void c_partners "pyclust::best_partners"(int, ...)


cdef inline const double* or_null(const double[::1] weights) noexcept:
    if weights is None:
        return NULL
    return &weights[0]


def nearest_on_axes(
    const double[:, ::1] rows,
    const double[:, ::1] centers,
    const double[:, ::1] factors,
    const double[::1] offsets,
    int power,
    int32_t[::1] labels,
    double[::1] costs,
):
    with nogil:
        c_axes(
            level, &rows[0, 0], rows.shape[0], rows.shape[1], &centers[0, 0], &factors[0, 0],
            &offsets[0], centers.shape[0], power, &labels[0], &costs[0],
        )


def nearest_in_bases(
    const double[:, ::1] rows,
    const double[:, :, ::1] bases,
    const double[:, ::1] levels,
    int32_t[::1] labels,
    double[::1] costs,
):
    with nogil:
        c_bases(
            level, &rows[0, 0], rows.shape[0], rows.shape[1], &bases[0, 0, 0], &levels[0, 0],
            bases.shape[0], bases.shape[1], &labels[0], &costs[0],
        )


def sum_gaps(
    const double[:, ::1] rows,
    const int32_t[::1] labels,
    const double[::1] weights,
    const double[:, ::1] centers,
    int power,
):
    sums = np.empty((centers.shape[0], 3, rows.shape[1]))
    cdef double[:, :, ::1] out = sums
    cdef const double* each = or_null(weights)
    with nogil:
        c_gaps(
            level, &rows[0, 0], rows.shape[0], rows.shape[1], &labels[0], each, &centers[0, 0],
            centers.shape[0], power, &out[0, 0, 0],
        )
    return sums


def encode_rows(const double[:, ::1] rows, const double[::1] center):
    codes = np.empty((rows.shape[0], (rows.shape[1] + 1) // 2 + 2), np.int32)
    cdef int32_t[:, ::1] out = codes
    with nogil:
        c_encode(level, &rows[0, 0], rows.shape[0], rows.shape[1], &center[0], &out[0, 0])
    return codes


def local_variances(
    const double[:, ::1] queries,
    const double[:, ::1] points,
    const double[::1] center,
    const int32_t[:, :, ::1] panels,
    Py_ssize_t rank,
    double[:, ::1] variances,
):
    with nogil:
        c_variances(
            level, &queries[0, 0], queries.shape[0], queries.shape[1], &points[0, 0],
            points.shape[0], &center[0], &panels[0, 0, 0], rank, &variances[0, 0],
        )


def mixture_sums(
    const double[:, ::1] us,
    const double[:, ::1] vs,
    const Py_ssize_t[::1] lines,
    const double[:, :, ::1] terms,
    double[:, :, ::1] sums,
    double[::1] log_likelihoods,
):
    """Mixture i is measured on line `lines[i]` of `us` and `vs`."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(lines.shape[0]):
            log_likelihoods[i] = c_mixture(
                level, &us[lines[i], 0], &vs[lines[i], 0], us.shape[1], &terms[i, 0, 0],
                terms.shape[1], &sums[i, 0, 0],
            )


def mark_dense(
    const double[:, ::1] rows, const double[:, ::1] fits, bint is_gamma, uint8_t[:, ::1] marks
):
    with nogil:
        c_dense(
            level, &rows[0, 0], rows.shape[0], rows.shape[1], &fits[0, 0], fits.shape[1],
            fits.shape[0] // 4, is_gamma, &marks[0, 0],
        )


def mark_within(const double[:, ::1] columns, const double[::1] center, double width):
    table = np.zeros((columns.shape[0], (columns.shape[1] + 511) // 512 * 16), np.uint32)
    cdef uint32_t[:, ::1] out = table
    with nogil:
        c_within(
            level, &columns[0, 0], columns.shape[0], columns.shape[1], &center[0], width,
            &out[0, 0], out.shape[1],
        )
    return table


def weigh_intersections(
    const uint32_t[:, ::1] table,
    const double[::1] weights,
    const int32_t[:, ::1] sets,
    double[::1] totals,
):
    cdef const double* each = or_null(weights)
    with nogil:
        c_weigh(
            level, each, &table[0, 0], table.shape[1], &sets[0, 0], sets.shape[0], sets.shape[1],
            &totals[0],
        )


def best_box(
    const uint32_t[:, ::1] table,
    const double[::1] weights,
    const int64_t[:, ::1] draws,
    double least,
    double most,
    double bonus,
):
    """The best trial, or −1, and the quality reached."""
    cdef const double* each = or_null(weights)
    cdef Py_ssize_t trial
    cdef double quality = -np.inf
    with nogil:
        trial = c_box(
            level, each, &table[0, 0], table.shape[0], table.shape[1], &draws[0, 0],
            draws.shape[0], draws.shape[1], least, most, bonus, &quality,
        )
    return trial, quality


def count_overflows(
    const uint32_t[:, ::1] table,
    const uint32_t[:, ::1] starts,
    const uint8_t[:, ::1] queries,
    Py_ssize_t enough,
):
    counts = np.empty(queries.shape[0], np.int32)
    cdef int32_t[::1] out = counts
    with nogil:
        c_overflows(
            level, <const double*>NULL, &table[0, 0], table.shape[1], &starts[0, 0],
            starts.shape[0], &queries[0, 0], queries.shape[0], queries.shape[1], enough, &out[0],
        )
    return counts


def best_partners(
    const double[:, :, :, ::1] clusters,
    const Py_ssize_t[::1] queries,
    double least_features,
    double least_relevance,
    double[::1] scores,
    Py_ssize_t[::1] partners,
):
    with nogil:
        c_partners(
            level, &clusters[0, 0, 0, 0], clusters.shape[0], clusters.shape[1], &queries[0],
            queries.shape[0], least_features, least_relevance, &scores[0], &partners[0],
        )
