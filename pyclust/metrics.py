"""Scores of a fuzzy partition, and of labels or subspaces against known ones."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from ._core.arguments import check_number
from ._core.blocks import Block, Source
from ._core.limits import require_memory
from ._core.validation import check_rows
from ._ext.memberships import score_memberships
from .distances import pairwise_distances

__all__ = [
    "count_misassigned",
    "partition_coefficient",
    "partition_entropy",
    "subspace_f1",
    "xie_beni",
]

_SUM_TOLERANCE = 1e-3
_VALUES_PER_THREAD, _VALUE_COST = 2**18, 4


def partition_coefficient(memberships: ArrayLike) -> float:
    """The mean over rows of Σu²: 1 for a hard partition, and 1/k for the fuzziest.

    >>> partition_coefficient([[1, 0], [0.5, 0.5]])
    0.75
    """
    return _mean_score(memberships)


def partition_entropy(memberships: ArrayLike) -> float:
    """The mean over rows of −Σ u ln u: 0 for a hard partition, and ln k for the fuzziest.

    >>> round(partition_entropy([[1, 0], [0.5, 0.5]]), 4)
    0.3466
    """
    return _mean_score(memberships, is_entropy=True)


def xie_beni(X: ArrayLike, memberships: ArrayLike, centers: ArrayLike, m: float = 2.0) -> float:
    """Σ uᵐ‖x − v‖² / (n × the least squared distance between centres). Lower is better.

    It is infinite if two centres coincide.

    >>> xie_beni([[0], [2], [4], [6]], [[1, 0], [1, 0], [0, 1], [0, 1]], [[1], [5]])
    0.0625
    """
    rows, u = check_rows(X), check_rows(memberships, "memberships")
    _mean_score(u)  # for its checks
    m = check_number("m", m, least=1)
    points = check_rows(centers, "centers").astype(np.float64)
    if len(points) < 2 or (u.shape, points.shape[1]) != ((len(rows), len(points)), rows.shape[1]):
        raise ValueError(
            "xie_beni needs X of shape (n, d), memberships (n, k) and centers (k, d) with k ≥ 2, "
            f"not {rows.shape}, {u.shape} and {points.shape}."
        )
    gaps = pairwise_distances(points)
    np.fill_diagonal(gaps, np.inf)
    if (gap := gaps.min()) == 0:
        return math.inf

    def compactness(block: Block) -> float:
        distances = pairwise_distances(block.rows, points, n_jobs=1) / gap
        return np.einsum("ij,ij->", u[block.span] ** m * distances, distances)

    return float(Source(rows, row_cost=points.size).sum(compactness)) / len(rows)


def count_misassigned(labels_true: Any, labels_pred: Any) -> int:
    """The number of wrong rows under the best one-to-one matching of clusters with classes.

    >>> count_misassigned(["a", "a", "b", "b"], [1, 1, 0, 1])
    1
    """
    classes, clusters = np.asarray(labels_true), np.asarray(labels_pred)
    if classes.ndim != 1 or classes.shape != clusters.shape or not classes.size:
        raise ValueError(
            "labels_true and labels_pred need one label for each of the same rows, but their "
            f"shapes are {classes.shape} and {clusters.shape}."
        )
    (classes, n_classes), (clusters, n_clusters) = _numbered(classes), _numbered(clusters)
    n_pairs = n_classes * n_clusters
    require_memory(16 * n_pairs, "Matching these labels", "Use fewer clusters.")
    counts = np.bincount(classes * n_clusters + clusters, minlength=n_pairs).reshape(n_classes, -1)
    return len(classes) - int(counts[linear_sum_assignment(counts, maximize=True)].sum())


def subspace_f1(subspaces_true: Any, subspaces_pred: Any) -> float:
    """2 × shared dimensions / all dimensions, under the best one-to-one matching of clusters.

    A cluster's subspace is a boolean mask of features, or a basis as orthonormal rows. Bases A and
    B share ‖ABᵀ‖² dimensions, which for masks is the number of common features.

    >>> subspace_f1([[1, 1, 0], [0, 0, 1]], [[0, 0, 1], [1, 0, 0]])
    0.8
    """
    true = [_check_subspace(each, "subspaces_true") for each in subspaces_true]
    found = [_check_subspace(each, "subspaces_pred") for each in subspaces_pred]
    if len(widths := {basis.shape[1] for basis in true + found}) > 1:
        raise ValueError(f"All subspaces need the same number of features, not {sorted(widths)}.")
    shared = np.reshape(
        [((a @ b.T) ** 2).sum() for a in true for b in found], (len(true), len(found))
    )
    total = sum(basis.shape[0] for basis in true + found)
    matched = shared[linear_sum_assignment(shared, maximize=True)].sum()
    return min(1.0, float(2 * matched / total)) if total else 1.0


def _check_subspace(subspace: ArrayLike, name: str) -> Any:
    """Orthonormal rows; sparse ones for a mask."""
    values = np.asarray(subspace, np.float64)
    if values.ndim == 1 and np.isin(values, (0, 1)).all():
        return sparse.eye_array(len(values), format="csr")[np.flatnonzero(values)]
    if values.ndim == 2 and np.allclose(values @ values.T, np.eye(len(values)), atol=1e-4):
        return values
    raise ValueError(
        f"Each entry of {name} must be a boolean mask of features, or a matrix with orthonormal "
        "rows. Transpose a basis that is given as columns."
    )


def _mean_score(memberships: ArrayLike, *, is_entropy: bool = False) -> float:
    """The mean of Σu² or of −Σ u ln u, from the same pass that checks the memberships."""
    u = check_rows(memberships, "memberships", finite=False)
    rule = is_entropy, _SUM_TOLERANCE
    if u.size <= _VALUES_PER_THREAD:
        total = score_memberships(u, *rule)
    else:
        source = Source(u, row_cost=_VALUE_COST * u.shape[1])
        total = source.sum(lambda block: score_memberships(block.rows, *rule))
    if math.isnan(total):
        check_rows(memberships, "memberships")  # It names a NaN or an infinity.
        raise ValueError(
            "memberships must not be negative, and each row must sum to 1. If it has one row per "
            "cluster, transpose it."
        )
    return abs(total) / len(u)


def _numbered(labels: np.ndarray) -> tuple[np.ndarray, int]:
    """Labels as numbers from 0 on, and their bound. Close integers need no sort, but keep gaps."""
    if labels.dtype.kind in "iu":
        low = labels.min()
        if (span := int(labels.max()) - int(low) + 1) ** 2 <= len(labels):
            return np.subtract(labels, low, dtype=np.intp), span
    names, numbers = np.unique(labels, return_inverse=True)
    return numbers, len(names)
