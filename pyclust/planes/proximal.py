"""The plane nearest to each cluster's own rows: KPC's step, and every other step's start."""

import numpy as np

from .._ext.plane_algebra import least_squares_planes

_FLAT = 1e-14  # of a cluster's sum of squares; less than this is rounding error


def center(grams: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means and scatter matrices, from a stack of Gram matrices of [y 1]."""
    sums = grams[:, -1, :-1]
    means = sums / np.maximum(grams[:, -1, -1:], 1e-300)
    return means, grams[:, :-1, :-1] - sums[:, :, None] * means[:, None, :]


def through(normals: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The planes (w, b) with these normals through these points."""
    return np.concatenate([normals, -np.vecdot(normals, points)[:, None]], axis=1)


def proximal_planes(grams: np.ndarray) -> np.ndarray:
    """The least-squares plane, with a unit normal, for each of a stack of Gram matrices of [y 1].

    Where many planes fit a cluster exactly, it gets the one farthest from the other clusters;
    leaving the choice to LAPACK would make results differ between machines.
    """
    planes, exact = least_squares_planes(grams, _FLAT)
    for cluster in exact:
        mean, scatter = center(grams[cluster : cluster + 1])
        variances, axes = np.linalg.eigh(scatter[0])
        is_flat = variances <= max(_FLAT * grams[cluster, :-1, :-1].trace(), variances[0])
        flat = through(axes[:, is_flat].T, mean)
        planes[cluster] = np.linalg.eigh(flat @ grams.sum(0) @ flat.T)[1][:, -1] @ flat
    return planes
