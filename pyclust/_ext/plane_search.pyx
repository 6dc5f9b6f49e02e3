"""The pass that polishes candidate planes."""

import numpy as np

from .cpu cimport level

cdef extern from "plane_search.hpp" namespace "pyclust" nogil:
    void polish_planes(int, ...) except +


def polish(const float[:, ::1] rows, float[:, ::1] planes, const float[:, ::1] anchors,
           const float[::1] neighbors, const float[:, ::1] widths, const float[::1] stretch,
           const float[::1] row_scales, int n_squarings):
    """Refine the columns of `planes` in place. The rows end in a 1, and their number is even.

    Candidate i is laid through `anchors[:, i]`, along the `neighbors[i]` nearest rows unless that
    is 0, and is then refitted to the rows within each of `widths[:, i]` in turn.

    Returns each one's Σ min(1, distance × row_scale)^(2^n_squarings), where distances are those
    from before the columns were multiplied by `stretch`.
    """
    cdef Py_ssize_t p = rows.shape[1], n_planes = planes.shape[1]
    if n_planes % 16 or not n_planes == anchors.shape[1] == neighbors.shape[0] == widths.shape[1]:
        raise ValueError("expected one column per candidate, in a multiple of 16")
    if not p == planes.shape[0] == anchors.shape[0] == stretch.shape[0] + 1:
        raise ValueError("rows, planes, anchors and stretch differ in dimension")
    if row_scales.shape[0] != rows.shape[0]:
        raise ValueError("expected one scale per row")
    cdef float[::1] losses = np.empty(n_planes, np.float32)
    with nogil:
        polish_planes(level, &rows[0, 0], rows.shape[0], p, &planes[0, 0], &anchors[0, 0],
                      &neighbors[0], n_planes, &widths[0, 0], widths.shape[0], &stretch[0],
                      &row_scales[0], n_squarings, &losses[0])
    return losses.base
