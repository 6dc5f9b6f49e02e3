"""Labellings from the nearest-neighbour graph, and the normalised cut that scores them."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import splu

from ...kmeans.start import kmeans_centers, nearest_center
from ...neighbors import nearest_neighbors

_GRID = 2.0**28
_NEIGHBORS = 10
_SPARE_VECTORS, _INVERSE_ITERATIONS = 6, 12


def snapped(rows: np.ndarray) -> np.ndarray:
    """The rows on a fine grid, so that a shift or a unit cannot change how ties are broken."""
    moved = np.subtract(rows, rows.min(0), dtype=float)
    return np.rint(moved / (moved.max() or 1.0) * _GRID)


def neighbor_graph(lengths: np.ndarray, neighbors: np.ndarray) -> sparse.csr_array:
    """Edges from each row to its neighbours. Lengths are raised by one, as zero means no edge."""
    n, degree = neighbors.shape
    starts = np.arange(0, n * degree + 1, degree, dtype=np.int32)
    edges = lengths.ravel() + 1, neighbors.ravel().astype(np.int32), starts
    return sparse.csr_array(edges, shape=(n, n))


def parts(graph: sparse.sparray, at_least: int = 1) -> np.ndarray:
    """The graph's connected parts, after cutting its longest edges until there are `at_least`."""
    n_parts, labels = csgraph.connected_components(graph, directed=False)
    if n_parts >= at_least:
        return labels
    forest = csgraph.minimum_spanning_tree(graph)
    forest.data[np.argsort(-forest.data, kind="stable")[: at_least - n_parts]] = 0
    forest.eliminate_zeros()
    return parts(forest)


class CutScore:
    """Minus the normalised cut of a labelling, on a sample's 10-nearest-neighbour graph."""

    def __init__(self, rows: np.ndarray, weights: np.ndarray, k: int) -> None:
        self._rows, self._weights, self._k = snapped(rows), weights, k
        degree = min(_NEIGHBORS, len(rows) - 1)
        self._lengths, self._neighbors = nearest_neighbors(self._rows, degree)

    def __call__(self, labels: np.ndarray) -> float:
        labels = labels + 1
        crossing = (labels[self._neighbors] != labels[:, None]).mean(1)
        volumes = np.bincount(labels, self._weights, self._k + 1)[1:]
        cuts = np.bincount(labels, self._weights * crossing, self._k + 1)[1:]
        return -float(np.divide(cuts, volumes, out=np.ones(self._k), where=volumes > 0).sum())

    def separate_parts(self) -> np.ndarray | None:
        """The parts of the densest graph that falls into exactly k of fair size, if one does.

        Thin curves that run close together are joined in the full graph, but not in a sparser one.
        """
        n = len(self._rows)
        for degree in range(self._neighbors.shape[1], 2, -1):
            labels = parts(neighbor_graph(self._lengths[:, :degree], self._neighbors[:, :degree]))
            sizes = np.bincount(labels)
            is_large = sizes >= max(n / (10 * self._k), 2 * degree)
            if is_large.sum() == self._k and sizes[is_large].sum() >= 0.98 * n:
                kept = is_large[labels]
                nearest = nearest_neighbors(self._rows[kept], 1, self._rows)[1][:, 0]
                return (is_large.cumsum() - 1)[labels[kept][nearest]].astype(np.int32)
            if is_large.sum() > self._k:
                break
        return None

    def spectral_labels(self, rng: np.random.Generator) -> np.ndarray:
        """k-means on the smoothest eigenvectors of the graph's Laplacian."""
        graph = neighbor_graph(np.zeros_like(self._lengths), self._neighbors)
        laplacian, roots = csgraph.laplacian(graph + graph.T, normed=True, return_diag=True)
        n = len(roots)
        # Unlike Lanczos' method, block inverse iteration copes with repeated eigenvalues.
        solve = splu((laplacian + 1e-6 * sparse.eye_array(n)).tocsc(), "MMD_AT_PLUS_A").solve
        basis = rng.standard_normal((n, min(n, self._k + _SPARE_VECTORS)))
        for _ in range(_INVERSE_ITERATIONS):
            basis = np.linalg.qr(solve(basis))[0]
        smoothest = np.linalg.eigh(basis.T @ (laplacian @ basis))[1][:, : self._k]
        embedded = basis @ smoothest / roots[:, None]
        return nearest_center(embedded, kmeans_centers(embedded, self._weights, self._k, rng))
