"""Distances between all pairs of rows."""

import numpy as np
from numpy.typing import ArrayLike

from ._core.arguments import check_choice
from ._core.pairs import check_pair, fill_matrix
from ._core.scaling import scale_to
from ._ext.columns import unit_rows
from ._ext.pairwise import Pairwise

__all__ = ["pairwise_distances"]

_PLAIN_MEASURES = {"sqeuclidean": "squares", "manhattan": "absolute", "chebyshev": "largest"}
_METRICS = ("euclidean", *_PLAIN_MEASURES, "cosine")
_GREATEST_EXPONENTS = {4: np.finfo(np.float32).maxexp, 8: np.finfo(np.float64).maxexp}


def pairwise_distances(
    X: ArrayLike,
    Y: ArrayLike | None = None,
    metric: str = "euclidean",
    *,
    n_jobs: int | None = None,
) -> np.ndarray:
    """The distance from each row of `X` to each row of `Y`.

    Near rows keep their accuracy however far from the origin they lie, and equal rows are at
    distance 0.

    Parameters
    ----------
    X : array of shape (n, d)
    Y : array of shape (m, d), default `X`
    metric : "euclidean", "sqeuclidean", "manhattan", "chebyshev" or "cosine"
        "cosine" is 1 − cos(angle). A row of zeros is at distance 1 from every other row.
    n_jobs : int, optional
        Threads; by default the usable cores. The result does not depend on it.

    Returns
    -------
    array of shape (n, m), float32 if both inputs are and otherwise float64

    Examples
    --------
    >>> pairwise_distances([[0, 0], [3, 4]])
    array([[0., 5.],
           [5., 0.]])
    """
    check_choice("metric", metric, _METRICS)
    rows, targets, largest = check_pair(X, Y)
    if metric == "cosine":
        return _cosine_distances(rows, targets, n_jobs)
    if metric == "euclidean":
        # The largest squares go just below overflow, which leaves the most room for small ones.
        exponent = (_GREATEST_EXPONENTS[rows.itemsize] - rows.shape[1].bit_length()) // 2 - 3
        scale = scale_to(exponent, largest, rows.itemsize)
        formula = Pairwise(targets, "squares", "root", scale=scale, weight=1 / scale)
    else:
        formula = Pairwise(targets, _PLAIN_MEASURES[metric])
    return fill_matrix(formula.fill, rows, len(targets), n_jobs)


def _cosine_distances(rows: np.ndarray, targets: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """Half the squared distance between unit rows: unlike 1 − x·y, it keeps small angles."""
    unit_targets, is_zero_target = unit_rows(targets)
    formula = Pairwise(unit_targets, "squares", weight=0.5)

    def fill(some_rows: np.ndarray, out: np.ndarray) -> None:
        units, is_zero = unit_rows(some_rows)
        formula.fill(units, out)
        if np.count_nonzero(is_zero):
            out[is_zero] = 1

    distances = fill_matrix(fill, rows, len(targets), n_jobs)
    if np.count_nonzero(is_zero_target):
        distances[:, is_zero_target] = 1
        if targets is rows:
            np.fill_diagonal(distances, 0)
    return distances
