"""k-means in plain float64 NumPy, and data to try it on."""

import numpy as np
from scipy.spatial.distance import cdist


def blobs(n, d, k, spread=1.0, seed=0, dtype=np.float64):
    """Unit normal clusters whose centres have deviation `spread`, and each row's cluster."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(k, size=n)
    rows = spread * rng.normal(size=(k, d))[truth] + rng.normal(size=(n, d))
    return rows.astype(dtype), truth


def nearest(rows, centers):
    return cdist(rows, centers, "sqeuclidean").argmin(axis=1)


def inertia(rows, centers, weights=1.0):
    return (weights * cdist(rows, centers, "sqeuclidean").min(axis=1)).sum()


def plain_lloyd(rows, centers, n_iter, weights=None):
    rows = rows.astype(np.float64)
    weights = np.ones(len(rows)) if weights is None else weights
    for _ in range(n_iter):
        members = np.eye(len(centers))[nearest(rows, centers)] * weights[:, None]
        centers = members.T @ rows / members.sum(axis=0)[:, None]
    return centers, nearest(rows, centers)
