"""The matrix of a distance or a kernel between rows and targets."""

import numpy as np

from cython cimport floating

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
    cdef const void* targets
    cdef void* panels
    cdef void* norms
    cdef void* center

    def __init__(
        self, targets, measure, finish="plain", *, scale=1, factor=1, offset=0, weight=1, degree=1
    ):
        self.formula = Formula(
            MEASURES[measure], FINISHES[finish], scale, factor, offset, weight, degree
        )
        self.level, self.itemsize = level, targets.itemsize
        self.m, self.d = targets.shape
        if measure == "squares" and self.d >= FEWEST_FEATURES_TO_EXPAND:
            self.formula.measure = kExpanded
        self.owners = targets, np.zeros((padded(self.m) + 1) * (self.d + 1) + 16, targets.dtype)
        if self.itemsize == 4:
            prepare[float](self, targets, self.owners[1])
        else:
            prepare[double](self, targets, self.owners[1])

    def fill(self, rows, out, bint add=False):
        """Write the matrix of `rows`, which have the targets' type, to `out`, or add it."""
        if rows.shape[1] != self.d or out.shape != (rows.shape[0], self.m):
            raise ValueError(f"Rows of shape {rows.shape} do not fit {self.d} features.")
        if self.itemsize == 4:
            fill[float](self, rows, out, add)
        else:
            fill[double](self, rows, out, add)


cdef prepare(Pairwise self, const floating[:, ::1] targets, floating[::1] room):
    cdef floating* panels = <floating*>aligned(&room[0])
    cdef floating* norms = panels + padded(self.m) * self.d
    cdef floating* center = norms + padded(self.m)
    self.targets, self.panels, self.norms, self.center = &targets[0, 0], panels, norms, center
    with nogil:
        prepare_targets(
            self.level, &targets[0, 0], self.m, self.d, self.formula, center, norms, panels
        )


cdef fill(Pairwise self, const floating[:, ::1] rows, floating[:, ::1] out, bint add):
    with nogil:
        fill_pairwise(
            self.level, &rows[0, 0], rows.shape[0], self.d, <const floating*>self.targets, self.m,
            self.formula, <floating*>self.center, <floating*>self.norms, <floating*>self.panels,
            add, &out[0, 0],
        )
