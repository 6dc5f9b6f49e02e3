"""The two passes of fuzzy and kernel clustering. fuzzy_panel.hpp defines the terms."""

import numpy as np

from libc.stdint cimport int32_t

from .buffers cimport Floats, data, floats
from .cpu cimport level

cdef extern from "fuzzy.hpp" namespace "pyclust" nogil:
    struct FuzzyJob:
        Py_ssize_t n, d, width, k, n_views, n_terms, given_view_step, given_center_step
        const Py_ssize_t* columns
        const Py_ssize_t* view_starts
        const Py_ssize_t* term_views
        const double* factors
        const double* origin
        const double* weights
        const double* strengths
        const double* rates
        const double* centers
        const double* row_norms
        const double* center_norms
        const double* given
        double scale, beta, m
    struct FuzzySums:
        double* moments
        double* totals
        double* costs
        double* pulls
        double objective, change
    void fuzzy_sweep(int, ...) except +
    void fuzzy_describe(int, ...) except +

cdef object empty = np.empty


cdef point_to_given(FuzzyJob* job, const double[:, :, :] given):
    if (given.shape[0], given.shape[2]) != (job.n_views, job.n) or (
        job.n > 1 and given.strides[2] != 8
    ):
        raise ValueError("`given` must be views × k × n, with contiguous last axis.")
    job.given = &given[0, 0, 0]
    job.given_view_step, job.given_center_step = given.strides[0] // 8, given.strides[1] // 8


cdef class FuzzyRows:
    """A block as the passes see it.

    `view_starts` ends with the width. `term_views` must be sorted. With `norms` (views × n),
    squares come from products with the centres.
    """

    cdef FuzzyJob job
    cdef tuple arguments
    cdef Floats values
    cdef bint has_slopes

    def __init__(
        self, rows, weights, view_starts, term_views, rates, columns=None, origin=None,
        double scale=1, factors=None, norms=None,
    ):
        cdef FuzzyJob* job = &self.job
        self.arguments = (
            rows, weights, view_starts, term_views, rates, columns, origin, scale, factors, norms
        )
        job.n, job.d = rows.shape
        job.n_views, job.n_terms, job.scale = len(view_starts) - 1, len(rates), scale
        job.width = job.d if columns is None else len(columns)
        self.values = floats(rows)
        job.weights = <double*>data(weights, job.n)
        job.view_starts = <Py_ssize_t*>data(view_starts, job.n_views + 1, sizeof(Py_ssize_t))
        job.term_views = <Py_ssize_t*>data(term_views, job.n_terms, sizeof(Py_ssize_t))
        job.rates = <double*>data(rates, job.n_terms)
        job.columns = <Py_ssize_t*>data(columns, job.width, sizeof(Py_ssize_t))
        job.origin = <double*>data(origin, job.width)
        job.factors = <double*>data(factors, job.n)
        job.row_norms = <double*>data(norms, job.n_views * job.n)
        for term in range(job.n_terms):
            self.has_slopes |= job.rates[term] > 0

    def __reduce__(self):
        return FuzzyRows, self.arguments

    cdef FuzzyJob complete(self, centers, center_norms, given, strengths, m, beta) except *:
        cdef FuzzyJob job = self.job
        job.m, job.beta = m, beta
        job.strengths = <double*>data(strengths, job.n_terms)
        job.k = len(centers) if given is None else given.shape[1]
        job.centers = <double*>data(centers, job.k * job.width)
        job.center_norms = <double*>data(center_norms, job.k * job.n_views)
        if given is not None:
            point_to_given(&job, given)
        return job

    def sweep(self, centers, center_norms, given, strengths, m, beta, memory, bint wants_costs):
        """Moments, totals, costs, [pulls], the objective and the largest change in a membership.

        `memory` (n × k, or n × 1 if m = 1) carries one sweep's memberships to the next. Pulls come
        only with `given` squares or products (views × k × n).
        """
        cdef FuzzyJob job = self.complete(centers, center_norms, given, strengths, m, beta)
        cdef FuzzySums sums
        cdef Py_ssize_t n_sets = job.n_views if self.has_slopes else 1
        cdef Py_ssize_t n_kept = memory.shape[1] if job.m == 1 else job.k
        cdef double* last = <double*>data(memory, job.n * n_kept)
        moments = empty((job.k, job.width))
        totals = empty(job.k) if n_sets == 1 else empty((job.k, n_sets))
        costs = empty(job.n_views) if wants_costs else None
        pulls = None if given is None else empty((job.k, job.n))
        sums.moments = <double*>data(moments, job.k * job.width)
        sums.totals = <double*>data(totals, job.k * n_sets)
        sums.costs = <double*>data(costs, job.n_views)
        sums.pulls = <double*>data(pulls, job.k * job.n)
        with nogil:
            fuzzy_sweep(level, self.values, &job, last, &sums)
        return moments, totals, costs, [pulls], sums.objective, sums.change

    def describe(
        self, centers, center_norms, given, strengths, m, beta, labels, memberships, distances
    ):
        """Fill the outputs that are not None. Gives the objective and the sum of each least Q."""
        cdef FuzzyJob job = self.complete(centers, center_norms, given, strengths, m, beta)
        cdef int32_t* own = <int32_t*>data(labels, job.n, 4)
        cdef double* shares = <double*>data(memberships, job.n * job.k)
        cdef double* squares = <double*>data(distances, job.n * job.k)
        cdef double[2] totals
        with nogil:
            fuzzy_describe(level, self.values, &job, own, shares, squares, totals)
        return totals[0], totals[1]
