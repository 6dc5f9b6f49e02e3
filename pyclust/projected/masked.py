"""Steps 3 and 5: the rows that share their relevant features, and k-means on those features."""

from functools import partial

import numpy as np

from .._core.blocks import Block
from .._core.threads import resolve_jobs, run_in_order
from .._ext.projected import count_overflows
from ..kmeans.points import Points
from ..kmeans.start import search_centers
from ..solvers import Diagonal, TrackedSolver
from .bits import pack
from .loop import Fit, settle
from .models import Axes
from .table import Table

_TOLERANCE = 1e-4
_TASK_WORDS = 2**28


def has_similar(
    relevance: np.ndarray, sample: np.ndarray, count: int, n_jobs: int | None
) -> np.ndarray:
    """Whether `count` rows of `sample` have a Jaccard similarity above 0.7 to each row."""
    table = pack(np.vstack([sample.T, np.zeros(len(sample), bool)]))
    sizes, sample_sizes = _row_sums(relevance), np.zeros(32 * table.shape[1], np.int32)
    sample_sizes[: len(sample)] = _row_sums(sample)
    found = np.empty(len(relevance), bool)

    def search(rows: np.ndarray) -> None:
        # shared / (size + other size − shared) > 7 / 10 once this many features are shared.
        needed = 7 * (int(sizes[rows[0]]) + sample_sizes) // 17 + 1
        digits = np.arange(max(3, int(needed.max()).bit_length()), dtype=np.int32)
        starts = pack(-needed & (1 << digits)[:, None] != 0)
        found[rows] = count_overflows(table, starts, relevance[rows], count) >= count

    order, step = sizes.argsort(kind="stable"), 1 + _TASK_WORDS // table.size
    cuts = np.union1d(np.flatnonzero(np.diff(sizes[order])) + 1, np.arange(step, len(order), step))
    n_threads = resolve_jobs(n_jobs) if len(order) > 2000 else 1
    run_in_order(search, np.split(order, cuts), lambda _: None, n_threads)
    return found


def hide_irrelevant(table: Table, relevance: np.ndarray, features: np.ndarray) -> Table:
    """Leaves each row its relevant values among `features`, or all of them if it has none."""

    def fill(block: Block, out: np.ndarray) -> None:
        shown = relevance[block.span] & features
        shown[_row_sums(shown) == 0] = features
        with np.errstate(invalid="ignore"):  # 0 / 0 makes the NaN faster than np.where can.
            np.divide(np.multiply(block.rows, shown, out=out), shown, out=out)

    rows = table.source.per_row(fill, dtype=np.float64, width=table.n_features)
    return Table(rows, table.weights, table.n_jobs)


def _row_sums(flags: np.ndarray) -> np.ndarray:
    return np.einsum("ij->i", flags.view(np.uint8), dtype=np.min_scalar_type(flags.shape[1]))


def seed_centers(table: Table, k: int, rng: np.random.Generator, max_iter: int = 0) -> np.ndarray:
    """Greedy k-means++, and given a `max_iter`, the swaps that make it a good k-means."""
    points = Points.of(table.rows, table.weights, k, table.n_jobs)
    return search_centers(points, k, rng, max_iter, refine=max_iter > 0)


def masked_kmeans(masked: Table, centers: np.ndarray, solver: TrackedSolver, max_iter: int) -> Fit:
    """k-means in which a hidden value counts neither in a distance nor in a mean."""
    step = partial(_move_centers, solver)
    return settle(masked, Axes.euclidean(centers), step, max_iter, rtol=_TOLERANCE)


def _move_centers(
    solver: TrackedSolver, table: Table, labels: np.ndarray, model: Axes
) -> tuple[Axes, float]:
    weights, gaps, _ = table.moments(labels, model.centers)
    moved = Axes.euclidean(model.centers + solver.prepare(Diagonal(weights)).solve(-gaps).x)
    sizes = np.bincount(labels, table.weights, len(weights))
    moved.subspaces = weights > sizes[:, None] / 2
    return moved, 0.0
