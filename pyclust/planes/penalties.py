"""The automatic c and v."""

import numpy as np

from .partition import Partition

USUAL, _STRONGER = 2.0**-8, 2.0**-5
_PER_RESIDUAL, _LEAST = 0.2, 1e-7
_MOST_PLANAR_RESIDUAL = 0.05
_NARROW = 1e-3  # of the mean variance


def for_start(start: Partition) -> float:
    """The other clusters tilt a plane by about c × (k − 1), which should hide in its noise."""
    penalty = _PER_RESIDUAL * start.relative_residual / max(1, start.n_clusters - 1)
    return min(max(penalty, _LEAST), USUAL)


def ridge_share(start: Partition) -> float:
    """Planes across narrow columns are steep, and the usual ridge would flatten them."""
    if start.relative_residual > 3 * _MOST_PLANAR_RESIDUAL:
        return 1.0
    weights, spread = start.weights, start.workspace.coordinates.spread
    square = float(np.median(start.kpc_squares[1] / (weights.sum() - weights)))
    return min(1.0, square / spread**2 / _NARROW)


def worth_trying(start: Partition, c: float) -> list[float]:
    """Where the start's clusters are no planes, a stronger push may keep them whole."""
    is_planar = c != USUAL or start.relative_residual <= _MOST_PLANAR_RESIDUAL
    return [] if is_planar else [USUAL, _STRONGER]
