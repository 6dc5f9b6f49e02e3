"""Euclidean nearest neighbours of checked rows, with no matrix of all distances."""

import numpy as np

from ._core.arguments import check_integer
from ._core.limits import require_memory
from ._core.pairs import for_each_span, largest_value, same_kind
from ._core.scaling import scale_to
from ._core.threads import interruptibly
from ._ext.neighbors import KDTree, find_neighbors, mean_distances, pack_points

__all__ = ["mean_neighbor_distance", "nearest_neighbors"]

_CENTER_ROWS = 15
_POINTS_PER_GROUP = 8


def nearest_neighbors(
    points: np.ndarray,
    n_neighbors: int,
    queries: np.ndarray | None = None,
    *,
    n_jobs: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The float64 distances to each query's nearest points, in order, and those points' indices.

    The search is exact. Without `queries`, each point is a query that leaves out its own row.
    """
    is_own = queries is None
    queries, points, k = _check_search(points, n_neighbors, queries)
    shape = (len(queries), k)
    require_memory(16 * shape[0] * k, f"Listing {k:,} neighbours a row", "Lower n_neighbors.")
    distances, indices = np.empty(shape), np.empty(shape, np.intp)
    center, scale = _frame(points, queries)

    if _tree_wins(len(queries), *points.shape):
        tree = interruptibly(KDTree, points, scale)
        # In the tree's own order, one query finds in the cache what the last one left there.
        order = tree.order if is_own else np.arange(len(queries))

        def search(span: slice) -> None:
            tree.search(queries, order[span], is_own, distances, indices)
    else:
        packed = pack_points(points, center, scale)

        def search(span: slice) -> None:
            own = span.start if is_own else -1
            find_neighbors(
                queries[span], points, center, scale, packed, own, distances[span], indices[span]
            )

    for_each_span(search, len(queries), _query_cost(points, k), n_jobs)
    return distances, indices


def mean_neighbor_distance(
    points: np.ndarray,
    n_neighbors: int,
    queries: np.ndarray | None = None,
    *,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Each query's mean distance to its nearest points, as float64.

    It is worked out in float32 about the points' middle, by brute force: this is for many queries
    against a few thousand points. Without `queries`, each point leaves out its own row.
    """
    is_own = queries is None
    queries, points, k = _check_search(points, n_neighbors, queries)
    center, scale = _frame(points, queries)
    n_points, n_features = points.shape
    moved = np.full((n_points + -n_points % _POINTS_PER_GROUP, n_features), np.inf, np.float32)
    moved[:n_points] = (points - center) * scale
    # Rows that follow each other are often neighbours, and the pass is fastest with those apart.
    groups = np.ascontiguousarray(
        moved.reshape(_POINTS_PER_GROUP, -1, n_features).transpose(1, 2, 0)
    )
    means = np.empty(len(queries))

    def search(span: slice) -> None:
        mean_distances(queries[span], groups, center, scale, is_own, k, means[span])

    for_each_span(search, len(queries), _query_cost(points, k), n_jobs)
    return means


def _check_search(
    points: np.ndarray, n_neighbors: int, queries: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, int]:
    k, most = check_integer("n_neighbors", n_neighbors), len(points) - (queries is None)
    if k > most:
        raise ValueError(f"n_neighbors={k} is more than the {most} rows to choose from. Lower it.")
    return *same_kind(points if queries is None else queries, points), k


def _frame(points: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, float]:
    """A centre that outliers do not move, and a scale at which float32 holds every square."""
    few = np.sort(points[:: -(-len(points) // _CENTER_ROWS)], axis=0)
    return few[len(few) // 2], scale_to(48, largest_value(points, queries), points.itemsize)


def _query_cost(points: np.ndarray, k: int) -> int:
    return points.size + len(points) * 4 + 1024 * k


def _tree_wins(n_queries: int, n_points: int, n_features: int) -> bool:
    """From timings on normal rows, which are the tree's worst case."""
    return n_queries > 1000 and n_features < 16 and n_points > 400 * 1.8**n_features
