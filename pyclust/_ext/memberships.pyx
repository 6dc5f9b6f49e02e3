"""The one pass that checks a table of memberships and scores it."""

from .buffers cimport Floats, floats
from .cpu cimport level

cdef extern from "memberships.hpp" nogil:
    double c_score "pyclust::score_memberships"(int, ...)


def score_memberships(memberships, bint is_entropy, double tolerance):
    """Σu² or −Σ u ln u. NaN if some u is negative, or a row's sum is not 1 within `tolerance`."""
    cdef Floats values = floats(memberships)
    cdef Py_ssize_t n = memberships.shape[0], k = memberships.shape[1]
    with nogil:
        score = c_score(level, values, n, k, is_entropy, tolerance)
    return score
