"""Tells real clusters from pieces of one."""

import numpy as np

from ..distances import pairwise_distances

# A cluster's spread towards its neighbour, over their distance. Half a Gaussian blob has 0.38, and
# half a uniform one 0.29.
_WELL_APART = 0.25


def are_well_apart(
    rows: np.ndarray, shares: np.ndarray, centers: np.ndarray, labels: np.ndarray
) -> bool:
    """Whether there are k real clusters, so that none is a piece of another."""
    gaps = pairwise_distances(centers, metric="sqeuclidean", n_jobs=1)
    np.fill_diagonal(gaps, np.inf)
    if not gaps.all():
        return False
    axes = (centers[gaps.argmin(axis=1)] - centers) / gaps.min(axis=1)[:, None]
    heights = np.einsum("ij,ij->i", rows - centers[labels], axes[labels])
    excess = np.bincount(labels, shares * (heights**2 - _WELL_APART**2), len(centers))
    return bool((excess < 0).all())
