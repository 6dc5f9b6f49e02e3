"""A small weighted sample whose inertia stands for that of all rows (a coreset)."""

import numpy as np

from .._core.blocks import Block
from .points import Frame, Points

_ROWS_AT_ONCE = 1024  # so that no second array is as large as the sample


def uniform_sample(points: Points, size: int, k: int, rng: np.random.Generator) -> Points:
    return points.like(*points.source.sample(size, rng), k)


def weighted_sample(
    points: Points, cells: np.ndarray, size: int, k: int, rng: np.random.Generator
) -> Points:
    """About `size` rows, drawn with the help of rough centres, `cells`.

    A row's chance grows with its weight, with its cost, and with its share of its cell, so that
    outliers and small, far clusters are not missed. Each cell's sample is then given the cell's
    true weight and mean, which removes most of the noise of sampling.
    """
    source, frame = points.source, points.frame
    totals, summaries = source.sum(_survey, frame, cells)
    sizes = totals[:, -1]
    starts, costs, weights = map(np.array, zip(*summaries, strict=True))
    per_weight = (2 / sizes.sum() + 1 / _nonzero(sizes) / np.count_nonzero(sizes)) * size / 4
    per_cost = size / 4 / _nonzero(costs.sum())
    # The rows' chances are laid end to end, and one ticket falls in each unit of their length.
    chances = weights @ per_weight + costs * per_cost
    offsets = starts, np.cumsum(chances) - chances
    tickets = np.arange(size) + rng.random(size)
    drawn = source.map(_draw, frame, per_weight, per_cost, offsets, tickets)
    indices, labels, weights, is_sure = map(np.concatenate, zip(*drawn, strict=True))
    del tickets, drawn  # They would add to the peak of memory.

    rows = source.take(indices)[0]
    weights *= (sizes / _nonzero(np.bincount(labels, weights, len(cells))))[labels]
    if isinstance(rows, np.ndarray) and not frame.spherical:
        errors = points.like(rows, weights, k).survey(cells)[0] - totals
        errors[labels[is_sure]] = 0  # A far row's share of the error would carry off the others.
        shifts = (errors[:, :-1] / _nonzero(sizes)[:, None]).astype(rows.dtype)
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            span = slice(first, first + _ROWS_AT_ONCE)
            rows[span] -= shifts[labels[span]]
    return points.like(rows, weights, k)


def _nonzero(divisor: np.ndarray) -> np.ndarray:
    return np.where(divisor > 0, divisor, np.inf)


def _survey(block: Block, frame: Frame, cells: np.ndarray) -> tuple[np.ndarray, list]:
    labels, costs = block.make_state("labels", np.int32), block.make_state("costs", float)
    totals = frame.view(block).survey(cells, labels, costs, frame.origin)
    if (weights := frame.weights(block)) is not None:
        costs *= weights
    return totals, [(block.start, costs.sum(), totals[:, -1].copy())]


def _draw(
    block: Block,
    frame: Frame,
    per_weight: np.ndarray,
    per_cost: float,
    offsets: tuple[np.ndarray, np.ndarray],
    tickets: np.ndarray,
) -> tuple[np.ndarray, ...]:
    labels, weights = block.state.pop("labels"), frame.weights(block)
    chances = per_weight.take(labels) if weights is None else per_weight.take(labels) * weights
    chances += per_cost * block.state.pop("costs")
    ends, offset = np.cumsum(chances), offsets[1][offsets[0].searchsorted(block.start)]
    own = tickets[slice(*np.searchsorted(tickets, [offset, offset + ends[-1]]))] - offset
    picks, counts = np.unique(np.searchsorted(ends[:-1], own, "right"), return_counts=True)
    stands_for = counts / chances[picks] * (1 if weights is None else weights[picks])
    return block.start + picks, labels[picks], stands_for, chances[picks] >= 2
