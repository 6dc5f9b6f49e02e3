"""The matrix of a distance or a kernel between rows and targets."""

import numpy as np

from .buffers cimport Floats, data, floats
from .cpu cimport level
from .pairs cimport aligned, padded

cdef extern from "pairwise.hpp" namespace "pyclust" nogil:
    enum Measure:
        kSquares, kExpanded, kAbsolute, kLargest, kProducts
    enum Finish:
        kPlain, kRoot, kExp, kPower, kTanh
    struct Formula:
        Measure measure
        Finish finish
        double scale, factor, offset, weight
        unsigned degree
    void prepare_targets(int, ...)
    void fill_pairwise(int, ...) except +

cdef dict MEASURES = {
    "squares": kSquares, "absolute": kAbsolute, "largest": kLargest, "products": kProducts
}
cdef dict FINISHES = {"plain": kPlain, "root": kRoot, "exp": kExp, "power": kPower, "tanh": kTanh}
cdef Py_ssize_t FEWEST_FEATURES_TO_EXPAND = 48


cdef class Pairwise:
    """weight × finish(factor × measure(scale × row, scale × target) + offset), for fixed targets.

    The measure sums the "squares" or "absolute" values of the differences, takes the "largest" of
    those, or sums the "products". `scale` must be a power of two.
    """

    cdef Formula formula
    cdef int level
    cdef Py_ssize_t m, d, itemsize
    cdef object owners
    cdef Floats targets
    cdef void* room

    def __init__(
        self, targets, measure, finish="plain", *, scale=1, factor=1, offset=0, weight=1, degree=1
    ):
        self.formula = Formula(
            MEASURES[measure], FINISHES[finish], scale, factor, offset, weight, degree
        )
        self.level, self.itemsize, self.targets = level, targets.itemsize, floats(targets)
        self.m, self.d = targets.shape
        if measure == "squares" and self.d >= FEWEST_FEATURES_TO_EXPAND:
            self.formula.measure = kExpanded
        size = (padded(self.m) + 1) * (self.d + 1) + 16
        self.owners = targets, np.empty(size, targets.dtype)
        self.room = aligned(data(self.owners[1], size, self.itemsize))
        with nogil:
            prepare_targets(self.level, self.targets, self.m, self.d, self.formula, self.room)

    def fill(self, rows, out, bint add=False):
        """Write the matrix of `rows`, which have the targets' type, to `out`, or add it."""
        cdef Py_ssize_t n = len(rows)
        cdef Floats values = Floats(data(rows, n * self.d, self.itemsize), self.targets.is_single)
        cdef void* entries = data(out, n * self.m, self.itemsize)
        with nogil:
            fill_pairwise(
                self.level, values, n, self.d, self.targets.data, self.m, self.formula, self.room,
                add, entries,
            )
