"""Density peaks as starting centres (Rodriguez and Laio, Science 344, 2014)."""

import numpy as np

from .._core.limits import require_memory
from .points import Points
from .sample import uniform_sample

_MOST_ROWS = 2000  # All their distances are held at once.


def density_peaks(points: Points, k: int, rng: np.random.Generator) -> np.ndarray:
    """The k rows with the greatest product of density and distance to any denser row.

    The density is a Gaussian kernel's, as wide as the distance within which a row typically has
    a fifth of an average cluster.
    """
    sample = uniform_sample(points, max(_MOST_ROWS, 2 * k), k, rng)
    n_rows = sample.source.n_rows
    require_memory(32 * n_rows**2, 'init="density"', 'Use init="k-means++".')
    view, weights = sample.as_one_block()
    parts = np.array_split(np.arange(n_rows), 1 + n_rows // 64)  # Sparse rows turn dense.
    squares = np.hstack([view.distances(sample.as_centers(part)) for part in parts])
    rank = min(1 + n_rows // (5 * k), n_rows - 1)
    reaches = np.partition(squares, rank, axis=1)[:, rank]
    width = np.median(reaches[reaches > 0]) if reaches.any() else np.finfo(float).eps
    kernel = np.exp(-np.minimum(squares, 700 * width) / width)
    density = kernel.sum(axis=1) if weights is None else kernel @ weights
    order = np.argsort(-density, kind="stable")
    is_denser = np.tri(n_rows, k=-1, dtype=bool)
    gaps = squares[np.ix_(order, order)].min(axis=1, where=is_denser, initial=squares.max())
    peaks = np.argsort(-density[order] * np.sqrt(gaps), kind="stable")[:k]
    return sample.as_centers(order[peaks])
