"""The automatic c and v."""

from .partition import Partition

USUAL, _STRONGER = 2.0**-8, 2.0**-5
_PER_RESIDUAL, _LEAST = 0.2, 1e-7
_MOST_PLANAR_RESIDUAL = 0.05


def for_start(start: Partition) -> float:
    """The other clusters tilt a plane by about c × (k − 1), which should hide in its noise."""
    penalty = _PER_RESIDUAL * start.relative_residual / max(1, start.n_clusters - 1)
    return min(max(penalty, _LEAST), USUAL)


def worth_trying(start: Partition, c: float) -> list[float]:
    """Where the start's clusters are no planes, a stronger push may keep them whole."""
    is_planar = c != USUAL or start.relative_residual <= _MOST_PLANAR_RESIDUAL
    return [] if is_planar else [USUAL, _STRONGER]
