"""The outer loop's passes over the blocks. Planes here are in the frame's coordinates."""

import numpy as np

from .._core.blocks import Block, Source
from .coordinates import Frame

# A float64 that is not negative sorts as its bits do; the top 16 are its bin in a histogram.
_BIN_SHIFT, _N_BINS = 47, 2**16


def open_block(block: Block, frame: Frame) -> None:
    block.state["view"] = frame.view(block.rows, keep_copy=True)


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


def least_values(block: Block, planes: np.ndarray) -> np.ndarray:
    """Each row's |value| at its nearest plane."""
    least = np.empty(len(block.rows))
    block.state["view"].assign(planes, np.zeros(len(least), np.int32), least=least)
    return least


def trimming_cutoff(source: Source, planes: np.ndarray, share: float) -> float:
    """The least cut-off that leaves out at most `share` of the weight."""

    def histogram(block: Block) -> np.ndarray:
        least = block.state["least"] = least_values(block, planes)
        return np.bincount(least.view(np.int64) >> _BIN_SHIFT, block.weights, _N_BINS)

    def members(block: Block, chosen: int) -> np.ndarray:
        least = block.state.pop("least")
        inside = least.view(np.int64) >> _BIN_SHIFT == chosen
        weights = np.ones(inside.sum()) if block.weights is None else block.weights[inside]
        return np.stack([least[inside], weights])

    bins = source.sum(histogram)
    up_to = bins.cumsum()
    to_keep = (1 - share) * up_to[-1] * (1 - 1e-12)
    chosen = up_to.searchsorted(to_keep)
    values, weights = np.hstack(source.map(members, chosen))
    order = values.argsort()
    kept = up_to[chosen] - bins[chosen] + weights[order].cumsum()
    return float(values[order[kept[:-1].searchsorted(to_keep)]])


def farthest_row(block: Block, planes: np.ndarray, cluster: int | None) -> tuple[float, np.ndarray]:
    """The greatest |value| of a row at its nearest plane, and that row; within any `cluster`."""
    least = least_values(block, planes)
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
