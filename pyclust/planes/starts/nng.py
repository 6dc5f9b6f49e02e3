"""The nearest-neighbour-graph start of the TWSVC papers."""

import numpy as np

from ...distances import pairwise_distances
from ...neighbors import nearest_neighbors
from .graph import neighbor_graph, parts, snapped

_MOST_ROWS = 5000  # Merging parts costs the square of this.


def nng_labels(rows: np.ndarray, k: int, n_neighbors: int, n_jobs: int | None) -> np.ndarray:
    """The connected parts of the graph, cut or merged until there are k.

    The graph is built on the distinct rows in sorted order, so row order does not matter. Of more
    than 5,000, it takes that many, evenly spaced, and the others join their nearest.
    """
    distinct, position = np.unique(snapped(rows), axis=0, return_inverse=True)
    if len(distinct) <= k:
        return position.astype(np.int32)
    n_nodes = min(len(distinct), max(_MOST_ROWS, k))
    nodes = distinct[np.arange(n_nodes) * len(distinct) // n_nodes]
    found = nearest_neighbors(nodes, min(n_neighbors, n_nodes - 1), n_jobs=n_jobs)
    labels = _merge_closest(nodes, parts(neighbor_graph(*found), at_least=k), k)
    if n_nodes < len(distinct):
        labels = labels[nearest_neighbors(nodes, 1, distinct, n_jobs=n_jobs)[1][:, 0]]
    return labels[position].astype(np.int32)


def _merge_closest(rows: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """Merge the two parts of least Hausdorff distance until k remain."""
    n_parts = labels.max() + 1
    if n_parts == k:
        return labels
    # to_part[a, i] is row i's distance to part a; reach[a, b] the greatest of those in part b.
    to_part = np.stack(
        [pairwise_distances(rows[labels == a], rows, n_jobs=1).min(0) for a in range(n_parts)]
    )
    reach = np.stack([to_part[:, labels == b].max(1) for b in range(n_parts)], axis=1)
    hausdorff = np.maximum(reach, reach.T)
    np.fill_diagonal(hausdorff, np.inf)
    closest = hausdorff.argmin(1)
    everyone, is_gone = np.arange(n_parts), np.zeros(n_parts, bool)

    for _ in range(n_parts - k):
        a = hausdorff[everyone, closest].argmin()
        b = closest[a]
        labels[labels == b], is_gone[b] = a, True
        np.minimum(to_part[a], to_part[b], out=to_part[a])
        np.maximum(reach[:, a], reach[:, b], out=reach[:, a])
        reach[a] = 0
        np.maximum.at(reach[a], labels, to_part[a])
        merged = np.where(is_gone | (everyone == a), np.inf, np.maximum(reach[a], reach[:, a]))
        hausdorff[a] = hausdorff[:, a] = merged
        hausdorff[b] = hausdorff[:, b] = np.inf
        is_stale = (closest == a) | (closest == b) | (merged < hausdorff[everyone, closest])
        stale = (is_stale & ~is_gone).nonzero()[0]
        closest[stale] = hausdorff[stale].argmin(1)
    return np.unique(labels, return_inverse=True)[1]
