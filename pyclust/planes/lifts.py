"""Maps from the user's rows to the features in which the planes are linear."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .._core.arrays import map_rows, take
from .._core.blocks import Block, Source, sample_indices
from .._core.threads import interruptibly
from ..kernels import Kernel, Linear, resolve

_ROWS_FOR_WIDTH = 4096


@dataclass
class Lift:
    """x ↦ kernel(x − origin, landmarks), in float64."""

    kernel: Kernel
    landmarks: np.ndarray
    origin: np.ndarray | float = 0.0

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return self.kernel.matrix(np.subtract(rows, self.origin, dtype=float), self.landmarks)

    def of_all(self, rows: Any, n_jobs: int | None) -> Any:
        lift = partial(self._of_blocks, n_jobs=n_jobs)
        return map_rows(lift, rows, dtype=float, width=len(self.landmarks))

    def _of_blocks(self, rows: np.ndarray, n_jobs: int | None) -> np.ndarray:
        def lift_block(block: Block, out: np.ndarray) -> None:
            out[:] = self(block.rows)

        source = Source(rows, row_cost=self.landmarks.size, n_jobs=n_jobs)
        return source.per_row(lift_block, dtype=float, width=len(self.landmarks))


def choose_landmarks(
    kernel: Any, rows: np.ndarray, weights: np.ndarray | None, count: int, rng: np.random.Generator
) -> Lift:
    """The kernel that the user's argument names, on `count` rows drawn at random."""
    some = sample_indices(len(rows), _ROWS_FOR_WIDTH, rng)
    resolved = resolve(kernel, take(rows, some), None if weights is None else take(weights, some))
    return Lift(resolved, take(rows, sample_indices(len(rows), count, rng)).astype(float))


def onto_row_space(rows: np.ndarray, keep_normal: bool) -> Lift:
    """Orthonormal coordinates in the flat that the rows span, for data wider than it is long.

    `keep_normal` adds one direction across that flat.
    """
    origin = rows[0].astype(float)
    _, sizes, axes = interruptibly(np.linalg.svd, rows - origin, full_matrices=False)
    rank = np.count_nonzero(sizes > 1e-9 * sizes[0])
    return Lift(Linear(), axes[: max(1, rank + keep_normal)].copy(), origin)
