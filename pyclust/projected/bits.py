"""Sets as lines of 32-bit words."""

import numpy as np

from .._core.pairs import for_each_span
from .._ext.projected import weigh_intersections


def pack(members: np.ndarray) -> np.ndarray:
    """Each line of booleans as a multiple of 16 words."""
    packed = np.packbits(np.ascontiguousarray(members), axis=1, bitorder="little")
    words = np.zeros((len(packed), -(-packed.shape[1] // 64) * 16), np.uint32)
    words.view(np.uint8)[:, : packed.shape[1]] = packed
    return words


def unpack(words: np.ndarray, size: int) -> np.ndarray:
    """One set as booleans."""
    return np.unpackbits(words.view(np.uint8), count=size, bitorder="little").view(bool)


def weigh(
    table: np.ndarray, weights: np.ndarray | None, sets: np.ndarray, n_jobs: int | None
) -> np.ndarray:
    """For each line of `sets`, the weight of the rows that all those lines of `table` hold."""
    sets, totals = np.ascontiguousarray(sets, np.int32), np.empty(len(sets))
    for_each_span(
        lambda span: weigh_intersections(table, weights, sets[span], totals[span]),
        len(sets),
        table.shape[1] * (sets.shape[1] + (8 if weights is None else 128)),
        n_jobs,
    )
    return totals
