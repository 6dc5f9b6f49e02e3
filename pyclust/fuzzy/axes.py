"""The principal axes on which the default start looks for clusters."""

from typing import Any

import numpy as np
from sklearn.utils.extmath import randomized_svd

from .._ext.columns import unit_rows
from .space import start_dimensions

_LARGEST_EIGENPROBLEM = 512
_WIDE = 256  # features, from which a look for the few axes of clear clusters is worth its time
_STEEP = 4  # the spread along the last of those axes, over that along the next


def leading_part(rows: Any, weights: Any, k: int, rng: np.random.Generator) -> np.ndarray:
    """Dense rows on their principal axes. The rest is mostly noise, in which k-means sticks."""
    is_dense, size = isinstance(rows, np.ndarray), start_dimensions(k)
    if not is_dense and rows.nnz:
        rows = rows[:, np.unique(rows.indices)]  # Hashed text leaves most columns empty.
    if rows.shape[1] <= size:
        return rows if is_dense else rows.toarray()
    if is_dense:
        rows = rows - np.average(rows, axis=0, weights=weights)
    weighted = rows if weights is None else rows * np.sqrt(weights / weights.max())[:, None]
    if is_dense and rows.shape[1] >= max(_WIDE, 2 * size) and 1 < k < len(rows):
        # k clear clusters span k − 1 axes, which stand out after a single step of iteration.
        seed = rng.integers(2**32)
        _, spreads, few = randomized_svd(weighted, k, n_oversamples=3, n_iter=1, random_state=seed)
        if spreads[-2] > _STEEP * spreads[-1]:
            return rows @ few.T
    if not is_dense or min(rows.shape) > _LARGEST_EIGENPROBLEM:
        axes = randomized_svd(weighted, size, n_iter=5, random_state=rng.integers(2**32))[2].T
    elif rows.shape[1] <= len(rows):
        axes = np.linalg.eigh(weighted.T @ weighted)[1][:, -size:]
    else:
        axes = unit_rows(np.linalg.eigh(weighted @ weighted.T)[1][:, -size:].T @ weighted)[0].T
    return rows @ axes
