"""The outer loop's passes over the blocks. Planes here are in the frame's coordinates."""

from itertools import pairwise

import numpy as np

from .._core.blocks import Block, Source
from .._ext.plane_sides import Sides
from .coordinates import Frame

# A float64 that is not negative sorts as its 63 bits do, which histograms take 12 at a time.
_N_BINS, _SHIFTS = 2**12, (51, 39, 27, 15, 3, 0)
_MOST_SORTED = 4096


def open_block(block: Block, frame: Frame) -> None:
    block.state["view"] = frame.view(block.rows, block.zeros)


def other_weights(block: Block) -> np.ndarray | None:
    """The weight that a row has towards the planes of other clusters."""
    return block.state.get("other_weights", block.weights)


def moments(block: Block, k: int, as_others: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Each cluster's row count and Gram matrix."""
    weights = other_weights(block) if as_others else block.weights
    return block.state["view"].moments(block.state["labels"], k, weights)


def relabel(block: Block, planes: np.ndarray, cutoff: float) -> tuple:
    """Give each row its nearest plane, and describe the rows that moved: see `PlaneRows.move`."""
    state = block.state
    return state["view"].move(planes, state["labels"], cutoff, block.weights, block.start)


def renumber(block: Block, numbers: np.ndarray) -> None:
    block.state["labels"][:] = numbers[block.state["labels"]]


def labelled_weight(block: Block) -> float:
    is_labelled = block.state["labels"] >= 0
    return float(is_labelled.sum() if block.weights is None else block.weights @ is_labelled)


def sides(block: Block, serial: int, k: int, own: bool, threshold: float) -> Sides:
    """The block's record of which side of each plane its rows lie on, in partition `serial`.

    It outlives the partition, because few rows change sides from one pass to the next.
    """
    key = f"sides {own} {threshold}"
    record, last = block.state.get(key, (None, None))
    if record is None:
        weights = block.weights if own else other_weights(block)
        record = Sides(block.state["view"], k, weights, own, threshold)
    if last != serial:
        record.regroup(block.state["labels"])
        block.state[key] = record, serial
    return record


def update_sides(block: Block, which: tuple, planes: np.ndarray, moved: list[int]) -> np.ndarray:
    return sides(block, *which).update(planes, moved)


def least_values(block: Block, planes: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Each row's |value| at its nearest plane."""
    block.state["view"].assign(planes, np.zeros(len(out), np.int32), least=out)
    return out


def trimming_cutoff(source: Source, planes: np.ndarray, share: float) -> float:
    """The least cut-off that leaves out at most `share` of the weight.

    Histograms narrow it down to a bin whose rows are few enough to sort.
    """
    bins = source.sum(_first_histogram, planes)
    to_keep, prefix = (1 - share) * bins.sum() * (1 - 1e-12), 0
    for shift, finer in pairwise(_SHIFTS):
        chosen, to_keep = _reach(bins, to_keep)
        prefix += chosen << shift
        if bins[chosen] * source.n_rows <= _MOST_SORTED * source.total_weight:
            values, weights = np.hstack(source.map(_members, prefix, shift))
            order = values.argsort()
            return float(values[order[_reach(weights[order], to_keep)[0]]])
        bins = source.sum(_finer_histogram, prefix, shift, finer)
    return float(np.int64(prefix + _reach(bins, to_keep)[0]).view(float))


def _reach(weights: np.ndarray, amount: float) -> tuple[int, float]:
    """The entry in which the running total reaches `amount`, and how much of that it supplies."""
    up_to = weights.cumsum()
    position = int(up_to.searchsorted(min(amount, up_to[-1])))
    return position, amount - up_to[position - 1] if position else amount


def _first_histogram(block: Block, planes: np.ndarray) -> np.ndarray:
    least = least_values(block, planes, block.make_state("least", float))
    return np.bincount(least.view(np.int64) >> _SHIFTS[0], block.weights, _N_BINS)


def _finer_histogram(block: Block, prefix: int, shift: int, finer: int) -> np.ndarray:
    values, weights = _members(block, prefix, shift)
    return np.bincount(values.view(np.int64) - prefix >> finer, weights, _N_BINS)


def _members(block: Block, prefix: int, shift: int) -> tuple[np.ndarray, np.ndarray]:
    """The values and weights of the rows in one bin."""
    keys = block.state["least"].view(np.int64)
    inside = np.flatnonzero((keys >= prefix) & (keys < prefix + (1 << shift)))
    weights = np.ones(len(inside)) if block.weights is None else block.weights[inside]
    return block.state["least"][inside], weights


def farthest_row(block: Block, planes: np.ndarray, cluster: int | None) -> tuple[float, np.ndarray]:
    """The greatest |value| of a row at its nearest plane, and that row; within any `cluster`."""
    least = least_values(block, planes, np.empty(len(block.rows)))
    if cluster is not None:
        least[block.state["labels"] != cluster] = 0
    worst = least.argmax()
    return least[worst], block.rows[worst]


def rows_around(block: Block, row: np.ndarray, scale: float, count: int) -> np.ndarray:
    """The `count` rows nearest to `row`. `scale` keeps the squares in range."""
    return nearest_rows(block.rows, row, scale, count)


def nearest_rows(rows: np.ndarray, row: np.ndarray, scale: float, count: int) -> np.ndarray:
    gaps = np.subtract(rows, row, dtype=float) * scale
    return rows[np.vecdot(gaps, gaps).argsort(kind="stable")[:count]]
