"""Maps from the user's rows to the features in which the planes are linear."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .._core import linalg
from .._core.arguments import check_integer
from .._core.arrays import map_rows, take
from .._core.blocks import Block, Source, sample_indices
from .._core.limits import require_room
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


def count_features(rows: Any, k: int, has_kernel: bool, n_landmarks: int | str) -> int:
    """How many features the planes will have. Too many for the memory are refused."""
    n_rows, n_columns = rows.shape
    count, per_value, way_out = min(n_rows, n_columns), 4, "Reduce the features first, as by PCA."
    if has_kernel:
        takes_all = isinstance(n_landmarks, str) and n_landmarks == "all"
        count = n_rows if takes_all else min(n_rows, check_integer("n_landmarks", n_landmarks))
        per_value, way_out = 12, "Lower n_landmarks."
    job = f"Fitting {k} planes to {n_rows:,} rows of {count:,} features"
    require_room(rows, per_value * n_rows * count + 128 * k * count**2, job, way_out)
    return count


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
    _, sizes, axes = linalg.svd(rows - origin, full_matrices=False)
    rank = np.count_nonzero(sizes > 1e-9 * sizes[0])
    return Lift(Linear(), axes[: max(1, rank + keep_normal)].copy(), origin)
