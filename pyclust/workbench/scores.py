"""How well two labellings agree. Rows labelled −1 count as one more cluster."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from ..metrics import count_misassigned


def rand(classes: np.ndarray, labels: np.ndarray) -> float:
    both, one, other, neither = _pair_counts(classes, labels)
    return (both + neither) / (both + one + other + neither) if one or other else 1.0


def ari(classes: np.ndarray, labels: np.ndarray) -> float:
    both, one, other, neither = _pair_counts(classes, labels)
    spread = (both + one) * (one + neither) + (both + other) * (other + neither)
    return 2.0 * (both * neither - one * other) / spread if one or other else 1.0


SCORES: dict[str, Callable[[np.ndarray, np.ndarray], float]] = {
    "rand": rand,
    "ari": ari,
    "nmi": normalized_mutual_info_score,
}


def all_scores(classes: np.ndarray | None, labels: np.ndarray) -> dict[str, float]:
    if classes is None:
        return {}
    return {name: float(score(classes, labels)) for name, score in SCORES.items()}


def count_clusters(labels: np.ndarray) -> int:
    return len(np.unique(labels[labels >= 0]))


def count_classes(classes: np.ndarray) -> int:
    """The number of clusters where none is given."""
    if 2 * (k := len(np.unique(classes))) > len(classes):
        raise ValueError(
            f"The true labels have {k:,} distinct values in {len(classes):,} rows, which is too "
            "many for classes. Check that column, or give the number of clusters."
        )
    return k


def agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The share of rows with the same label, once the clusters are matched one to one."""
    return 1 - count_misassigned(first, second) / len(first)


def largest_angle(labels: list[np.ndarray], normals: list[np.ndarray]) -> float:
    """In degrees, between the planes of two fits' matched clusters."""
    on_planes = (labels[0] >= 0) & (labels[1] >= 0)
    if not on_planes.any():
        return np.nan
    first, second = (each[on_planes] for each in labels)
    rows, columns = linear_sum_assignment(contingency_matrix(first, second), maximize=True)
    a, b = normals[0][np.unique(first)[rows]], normals[1][np.unique(second)[columns]]
    # Unlike the arccosine, half the chord resolves the tiny angles between back ends.
    chords = np.minimum(np.linalg.norm(a - b, axis=1), np.linalg.norm(a + b, axis=1))
    return float(np.degrees(2 * np.arcsin(chords.max() / 2)))


def _pair_counts(classes: np.ndarray, labels: np.ndarray) -> tuple[int, int, int, int]:
    """The ordered pairs of rows that are together in both labellings, in one, or in neither.

    scikit-learn's checks for this take as long as a small fit, and a grid has thousands.
    """

    def together(groups: np.ndarray) -> int:
        sizes = np.unique(groups, return_counts=True)[1]
        return int(sizes @ (sizes - 1))

    n = len(labels)
    both = together(classes * (int(labels.max()) - int(labels.min()) + 1) + labels)
    one, other = together(classes) - both, together(labels) - both
    return both, one, other, n * (n - 1) - both - one - other
