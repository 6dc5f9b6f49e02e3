"""CLIQUE's dense cells. A cell is a rising line of items, each feature × bins + bin."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .bits import weigh

MAX_CANDIDATES = 2_000_000
_MAX_WORK = 2 * 10**12  # candidates × rows


def grow(
    cells: np.ndarray,
    n_bins: int,
    table: np.ndarray,
    weights: np.ndarray | None,
    least: float,
    n_jobs: int | None,
) -> np.ndarray:
    """The dense cells of one more dimension, from those of this one; both in lexical order.

    `table` has each item's set of rows.
    """
    # Apriori's join: two cells that differ only in their last item, and in that item's feature.
    stems = np.c_[cells[:, :-1], cells[:, -1] // n_bins]
    begins, ends = _run_ends(stems), _run_ends(stems[:, :-1])
    counts = ends - begins
    _refuse_too_many(int(counts.sum()), cells.shape[1] + 1, 32 * table.shape[1])
    first = np.repeat(np.arange(len(cells)), counts)
    second = np.arange(len(first)) + np.repeat(ends - counts.cumsum(), counts)
    candidates = np.c_[cells[first], cells[second, -1]]
    return candidates[weigh(table, weights, candidates, n_jobs) >= least]


def connect(cells: np.ndarray, n_bins: int) -> list[np.ndarray]:
    """The groups of cells that are joined by shared faces."""
    links = []
    for axis in range(cells.shape[1]):
        order = np.lexsort([cells[:, axis], *np.delete(cells, axis, 1).T])
        step = np.diff(cells[order], axis=0)
        touches = (step == np.eye(cells.shape[1])[axis]).all(1)
        touches &= cells[order[1:], axis] % n_bins > 0
        links.append([order[:-1][touches], order[1:][touches]])
    ends = np.hstack(links)
    graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(cells),) * 2)
    groups = connected_components(graph, directed=False)[1]
    return np.split(cells[groups.argsort(kind="stable")], np.bincount(groups).cumsum()[:-1])


def _run_ends(lines: np.ndarray) -> np.ndarray:
    """For each line, where the run of equal lines that it is in ends."""
    is_last = np.r_[(lines[1:] != lines[:-1]).any(1), True]
    return (np.flatnonzero(is_last) + 1)[is_last.cumsum() - is_last]


def _refuse_too_many(count: int, dimension: int, n_rows: int) -> None:
    limit = min(MAX_CANDIDATES, _MAX_WORK // n_rows)
    if count > limit:
        raise ValueError(
            f"CLIQUE has {count:,} candidate cells of {dimension} features, and its limit here is "
            f"{limit:,}. Raise density or n_bins, or use fewer features."
        )
