"""The plane nearest to each cluster's own rows: KPC's step, and every other step's start."""

import numpy as np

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
    means, scatters = center(grams)
    variances, axes = np.linalg.eigh(scatters)
    normals = axes[:, :, 0]
    if means.shape[1] > 1:
        noise = _FLAT * grams[:, :-1, :-1].trace(axis1=1, axis2=2)
        for i in (variances[:, 1] <= noise).nonzero()[0]:
            flat = through(axes[i][:, variances[i] <= noise[i]].T, means[i])
            spread = flat @ grams.sum(0) @ flat.T
            normals[i] = np.linalg.eigh(spread)[1][:, -1] @ flat[:, :-1]
    return through(normals, means)
