"""The default start, for this family and for the others."""

import numpy as np

from .._core.arrays import is_dask
from .._core.scaling import scale_to
from .._ext.columns import largest_magnitude
from .._ext.kmeans import Rows
from .gaps import ClosedGaps
from .points import Points, padded
from .sample import uniform_sample, weighted_sample
from .search import Search

_CELLS_PER_CLUSTER = 5
_MOST_ROUNDS = 20


def kmeans_centers(
    rows: np.ndarray,
    weights: np.ndarray | None,
    n_clusters: int,
    rng: np.random.Generator,
    *,
    n_jobs: int | None = None,
) -> np.ndarray:
    """The float64 centres of a good k-means of checked rows, without validation or warnings.

    With fewer distinct rows than clusters, the spare centres repeat the first.
    """
    return search_centers(Points.of(rows, weights, n_clusters, n_jobs), n_clusters, rng)


def nearest_center(rows: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """The exact int32 labels of one block of finite rows, on the calling thread."""
    centers = np.ascontiguousarray(centers, np.float64)
    size = largest_magnitude(centers - centers[0])
    labels = np.zeros(rows.shape[0], np.int32)
    if size > 0:
        Rows(rows, None, None, scale_to(0, size)).assign(centers, labels)
    return labels


def search_centers(
    points: Points,
    k: int,
    rng: np.random.Generator,
    max_iter: int = 300,
    refine: bool = True,
    sample_size: int | None = None,
) -> np.ndarray:
    """Greedy k-means++ and then swaps, on a sample of many rows or on all of few.

    The effort grows with n × k, as that of the iterations does. A `sample_size` keeps it low.
    """
    n_rows = points.source.n_rows
    size = sample_size or _sample_size(n_rows, k)
    if n_rows > 3 * size:
        is_thorough = refine and not sample_size and not points.is_sparse
        n_cells = _CELLS_PER_CLUSTER * k if is_thorough else k
        pilot = uniform_sample(points, max(size // 4, k), n_cells, rng)
        cells = Search(pilot, n_cells, rng, max_iter).seed()
        del pilot  # Its rows would add to the peak of memory.
        points = weighted_sample(points, cells, size, k, rng)
    elif is_dask(points.source.rows):
        points = uniform_sample(points, n_rows, k, rng)
    search = Search(points, k, rng, max_iter)
    centers = search.seed()
    if len(centers) < k or k == 1 or not refine:
        return padded(centers, k)
    rounds = (1, 1) if sample_size else (_rounds(n_rows, points, k), _MOST_ROUNDS)
    if not search.has_vast_gaps or points.is_sparse or points.frame.spherical:
        return search.improve(centers, *rounds)
    gaps = ClosedGaps.around(points, centers)
    search = Search(gaps.points, k, rng, max_iter)
    return gaps.reopen(search.improve(gaps.moved.copy(), *rounds))


def _sample_size(n_rows: int, k: int) -> int:
    """From 128 to 1,024 rows a cluster: fewer than 200 only if X is small, more only if large."""
    return max(4096, 128 * k, min(n_rows // 6, 200 * k), min(n_rows // 20, 1024 * k))


def _rounds(n_rows: int, sample: Points, k: int) -> int:
    # Very many centres need few rounds, as their luck averages out. Passes over a sparse sample
    # spend half their time on the dense centres.
    affordable = (
        min(k, 100**2 // k) * n_rows // ((28 if sample.is_sparse else 14) * sample.source.n_rows)
    )
    return max(affordable, 1 + (n_rows > 1000))
