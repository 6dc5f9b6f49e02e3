"""Subspace clustering on a grid."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core.arguments import check_flag, check_integer, check_number
from .._core.base import Clusterer, TrainingSet
from .._core.blocks import Source
from .._core.limits import require_memory
from .._core.progress import steps
from .._core.scaling import Extent, measure_extent
from .base import relative
from .bits import pack, unpack, weigh
from .cells import connect, grow
from .fences import Fences
from .table import Table

_MAX_BINS = 10_000
_MAX_CELLS = 200_000
_MAX_MEMBERS = 5 * 10**8
_ROWS_FOR_FENCES = 1000


@dataclass(repr=False, eq=False, kw_only=True)
class CLIQUE(Clusterer):
    """Finds, in every subspace, the connected groups of dense cells of a grid.

    Each feature's range is cut into equal bins. A cell, which fixes the bins of some features, is
    dense if it holds a given share of the rows. Dense cells grow one feature at a time, and those
    that touch within a subspace form a cluster. Clusters overlap: one of m features comes with its
    2^m − 2 projections. The paper's pruning of subspaces, which loses clusters, is not applied.

    A fit is refused as soon as one dimension has over 2,000,000 candidate cells (or
    2 × 10¹² / rows), there are over 200,000 dense cells, or the clusters would list over 5 × 10⁸
    rows in all.

    Parameters
    ----------
    n_bins : int
        At most 10,000.
    density : float
        The least share of the rows in a dense cell. Keep it above a cluster's share / `n_bins`, or
        the cluster is cut up along features that it merely spreads over.
    merge_projections : bool
        Whether a cluster that mostly holds the rows of one with more features gives that one's
        label to its other rows, whose cells there were too thin to be dense. This rule is ours.
    verbose, n_jobs
        A progress bar and the number of threads.

    Attributes
    ----------
    clusters_ : list of arrays
        The row numbers in each cluster. Those that `labels_` uses come first.
    subspaces_ : (len(clusters_), d) boolean array
    labels_ : (n,) array
        Each row's cluster of most features, the heaviest on ties, or the one that it merges into;
        −1 for a row in none.

    Examples
    --------
    >>> X = [[0, 0], [0, 0], [0, 5], [9, 9], [9, 9], [4, 3]]
    >>> CLIQUE(n_bins=4, density=0.3).fit_predict(X).tolist()
    [0, 0, 2, 1, 1, -1]

    References
    ----------
    Agrawal, Gehrke, Gunopulos and Raghavan, "Automatic subspace clustering of high dimensional data
    for data mining applications", 1998.
    """

    n_bins: int = 10
    density: float = 0.04
    merge_projections: bool = True
    verbose: int = 0
    n_jobs: int | None = None

    def _fewest_rows(self) -> int:
        return 1

    def _fit(self, training: TrainingSet) -> None:
        check_number("n_bins", check_integer("n_bins", self.n_bins), most=_MAX_BINS)
        check_flag("merge_projections", self.merge_projections)
        rows, weights, (n, d) = training.rows, relative(training.weights), training.rows.shape
        # The slack keeps a cell of exactly that share from being lost to rounding.
        least = check_number("density", self.density, above=0, most=1) * n * (1 - 1e-9)
        self._n_bins = int(self.n_bins)
        self._extent = _grid_extent(rows, self._n_bins, self.n_jobs)
        require_memory(d * self._n_bins * n / 8, "The grid", "Lower n_bins, or fit a sample of X.")
        table = self._mark_bins(rows)

        clusters = self._find_clusters(table, weights, least)
        sizes = [size for size, _ in clusters]
        order = sorted(range(len(clusters)), key=lambda i: (-clusters[i][1].shape[1], -sizes[i]))
        self._cells = [clusters[i][1] for i in order]
        members = [_members(table, cells, n) for cells in self._cells]
        ranks, heirs = _share_out(members, weights, n, self.merge_projections)
        # Labels must have no gaps, so the clusters that win no row go last.
        listed = np.argsort(
            np.bincount(ranks + 1, minlength=len(order) + 1)[1:] == 0, kind="stable"
        )
        self._listed, self._numbers = listed, np.r_[listed.argsort()[heirs], -1].astype(np.int32)
        self.labels_, self.clusters_ = self._numbers[ranks], [members[i] for i in listed]
        self.subspaces_ = np.zeros((len(listed), d), bool)
        for subspace, i in zip(self.subspaces_, listed, strict=True):
            subspace[self._cells[i][0] // self._n_bins] = True

    def _find_clusters(
        self, table: np.ndarray, weights: np.ndarray | None, least: float
    ) -> list[tuple[float, np.ndarray]]:
        """Each cluster's weight and cells."""
        cells = np.arange(len(table), dtype=np.int32)[:, None]
        cells = cells[weigh(table, weights, cells, self.n_jobs) >= least]
        levels, n_cells, n_members = [], 0, 0.0
        for _ in steps(self.n_features_in_, "dimensions", self.verbose):
            if not len(cells):
                break
            levels.append(cells)
            n_cells += len(cells)
            n_members += weigh(table, None, cells, self.n_jobs).sum()
            if n_cells > _MAX_CELLS or n_members > _MAX_MEMBERS:
                raise ValueError(
                    f"CLIQUE has found {n_cells:,} dense cells of up to {len(levels)} features, "
                    f"which list {n_members:,.0f} rows; its limits are {_MAX_CELLS:,} and "
                    f"{_MAX_MEMBERS:,}. Raise density or n_bins, or use fewer features or rows."
                )
            require_memory(8 * n_members, "Listing the clusters", "Raise density or n_bins.")
            cells = grow(cells, self._n_bins, table, weights, least, self.n_jobs)
        groups = [group for cells in levels for group in connect(cells, self._n_bins)]
        return [(weigh(table, weights, group, 1).sum(), group) for group in groups]

    def _mark_bins(self, rows: np.ndarray) -> np.ndarray:
        """The set of rows in each bin of each feature. A constant feature's sets are empty."""
        _, lows, highs = self._extent
        n_bins, sets = self._n_bins, []
        for values, low, high in zip(rows.T, lows, highs, strict=True):
            values = values.astype(np.float64)
            is_inside = (low <= values) & (values <= high) & (low < high)
            places = (values.clip(low, high) - low) * n_bins / (high - low or 1)
            # A value on an edge goes up, whichever way its last digit was rounded.
            bins = np.where(is_inside, np.minimum(places + 1e-9, n_bins - 1), -1).astype(np.int16)
            sets += [pack((bins == each)[None]) for each in range(n_bins)]
        return np.concatenate(sets)

    def _predict(self, rows: Any) -> np.ndarray:
        table, n = self._mark_bins(rows), len(rows)
        labels, is_free = np.full(n, -1, np.int32), ~np.zeros_like(table[0])
        for number, cells in zip(self._numbers, self._cells, strict=False):
            if (won := _union(table, cells) & is_free).any():
                labels[unpack(won, n)], is_free = number, is_free & ~won
        return labels

    def _describe_rows(self, rows: Any) -> None:
        super()._describe_rows(rows)
        table = self._mark_bins(rows)
        self.clusters_ = [_members(table, self._cells[i], len(rows)) for i in self._listed]


def _grid_extent(rows: np.ndarray, n_bins: int, n_jobs: int | None) -> Extent:
    """The columns' ranges, less any far values that would crowd all others into one bin."""
    extent = measure_extent(Source(rows, row_cost=rows.shape[1], n_jobs=n_jobs))
    few = np.vstack([rows[:: -(-len(rows) // _ROWS_FOR_FENCES)], extent.low, extent.high])
    fences = Fences.around(Table(few, None, 1))
    for j, low, high in zip(fences.columns, fences.low, fences.high, strict=True):
        values = rows[:, j]
        usual = values[(low <= values) & (values <= high)].astype(np.float64)
        if len(usual) and n_bins * np.ptp(usual) < extent.spread[j]:
            extent.low[j], extent.high[j] = usual.min(), usual.max()
    return extent


def _union(table: np.ndarray, cells: np.ndarray) -> np.ndarray:
    union = np.zeros_like(table[0])
    for cell in cells:
        union |= np.bitwise_and.reduce(table[cell])
    return union


def _members(table: np.ndarray, cells: np.ndarray, n: int) -> np.ndarray:
    return np.flatnonzero(unpack(_union(table, cells), n))


def _share_out(
    members: list[np.ndarray], weights: np.ndarray | None, n: int, merges: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's cluster or −1, and the cluster to which each passes the rows that it wins."""
    owners, heirs = np.full(n, -1, np.int32), np.arange(len(members))
    weights, won = np.ones(n) if weights is None else weights, np.zeros(len(members))
    for rank, rows in enumerate(members):
        held = owners[rows]
        if not len(free := rows[held < 0]):
            continue
        shares = np.bincount(held + 1, weights[rows], 2)
        largest = shares[1:].argmax()
        rest = shares.sum() - shares[1 + largest]
        # A cluster that also holds many other rows is the background, and no one's projection.
        if merges and rest < shares[1 + largest] and rest < (n - won[largest]) / 4:
            heirs[rank] = largest
        owners[free] = heirs[rank]
        won[heirs[rank]] += shares[0]
    return owners, heirs
