"""The outer loop's passes over the blocks. Planes here are in the frame's coordinates."""

from functools import lru_cache
from typing import Any

import numpy as np

from .._core.blocks import Block
from .._core.linalg import leavable
from .._ext.plane_sides import Sides
from .coordinates import Frame


def open_block(block: Block, frame: Frame) -> None:
    block.state["view"] = frame.view(block.rows, block.zeros)


def other_weights(block: Block) -> np.ndarray | None:
    """The weight that a row has towards the planes of other clusters."""
    return block.state.get("other_weights", block.weights)


def moments(block: Block, k: int, as_others: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The clusters' tallies and Gram matrices."""
    weights = other_weights(block) if as_others else block.weights
    view, labels = block.state["view"], block.state["labels"]
    return leavable(lambda _: view.moments(labels, k, weights, block.start), block.rows)


def relabel(block: Block, planes: np.ndarray, cutoff: float, with_moments: bool) -> tuple:
    """Give each row its nearest plane, and describe the rows that moved: see `PlaneRows.move`."""
    view, labels = block.state["view"], block.state["labels"]
    return view.move(planes, labels, cutoff, block.weights, block.start, with_moments)


def renumber(block: Block, numbers: np.ndarray) -> None:
    block.state["labels"][:] = numbers[block.state["labels"]]


def labelled_weight(block: Block) -> float:
    is_labelled = block.state["labels"] >= 0
    return float(is_labelled.sum() if block.weights is None else block.weights @ is_labelled)


def sides(block: Block, serial: int, k: int, own: bool, threshold: float) -> Sides:
    """The block's record of which side of each plane its rows lie on, in partition `serial`.

    It outlives the partition, because few rows change sides from one pass to the next.
    """
    key = _sides_key(own, threshold)
    record, last = block.state.get(key, (None, None))
    if record is None:
        weights = block.weights if own else other_weights(block)
        record = Sides(block.state["view"], k, weights, own, threshold)
    if last != serial:
        record.regroup(block.state["labels"])
        block.state[key] = record, serial
    return record


@lru_cache
def _sides_key(own: bool, threshold: float) -> str:
    return f"sides {own} {threshold}"


def signed_sums(block: Block, which: tuple, *moves: Any) -> np.ndarray:
    return sides(block, *which).signed_sums(*moves)


def count_flips(block: Block, which: list[tuple], *moves: Any) -> np.ndarray:
    first, *others = (sides(block, *each).count_flips(*moves) for each in which)
    return sum(others, first)
