"""Finds the distance beyond which a given share of the rows lies, without holding them all."""

from itertools import pairwise

import numpy as np

from .._core.blocks import Block, Source

# A float64 that is not negative sorts as its 63 bits do, which histograms take 12 at a time.
_N_BINS, _SHIFTS = 2**12, (51, 39, 27, 15, 3, 0)
_MOST_SORTED = 4096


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
    least = block.make_state("least", float)
    block.state["view"].assign(planes, np.zeros(len(least), np.int32), least=least)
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
