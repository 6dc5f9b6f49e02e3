"""The two coordinate systems of a fit.

The compiled passes see z = (x − shift) × scale, which only keeps their arithmetic in range. A step
sees the model's coordinates y: centred, on one common scale, and without the directions in which
no row varies. One small matrix links the two, so the rows themselves are never rewritten.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._core.blocks import Source
from .._core.scaling import measure_extent, unit_scale
from .._ext.plane_fit import PlaneRows

_ROWS_FOR_MEDIAN, _ROWS_FOR_STEPS = 64, 2048
_FLAT_VARIANCE = 1e-13  # of columns at unit variance; sums of squares cannot resolve less
_THIN_VARIANCE = 1e-3  # More is never put down to rounding.
_RAW_RANGE = 1e100  # Unscaled values are squared and summed.


@dataclass
class Frame:
    """The shift and scale of the passes, and the size of each column's rounding error in z."""

    shift: np.ndarray
    scale: np.ndarray
    rounding: np.ndarray

    @classmethod
    def around(cls, source: Source) -> "Frame":
        extent = measure_extent(source)
        # A median, unlike the mean, stays among the rows however far off the outliers are.
        few = _spaced_rows(source, _ROWS_FOR_MEDIAN)
        shift = np.sort(few, axis=0)[len(few) // 2].astype(float)
        spread = extent.spread
        scale = unit_scale(np.where(spread > 0, spread, spread.max() or 1.0))
        return cls(shift, scale, np.abs(shift) * (spread > 0) * scale * np.finfo(source.dtype).eps)

    def view(self, rows: np.ndarray, zeros: Callable | None = None) -> PlaneRows:
        return PlaneRows(rows, self.shift, self.scale, zeros)

    def augmented(self, rows: np.ndarray) -> np.ndarray:
        """The rows as [z 1]."""
        out = np.ones((len(rows), rows.shape[1] + 1))
        np.multiply(rows - self.shift, self.scale, out=out[:, :-1])
        return out

    def in_user_units(self, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The w and b that give the same values on x as `planes` do on [z 1]."""
        w = planes[:, :-1] * self.scale
        return w, planes[:, -1] - w @ self.shift


@dataclass
class Coordinates:
    """[y 1] = [z 1] @ `matrix`, and a length of one in y is `unit` in the user's units.

    `spread` is the typical deviation of the rows in y: one, if they are standardised.
    """

    matrix: np.ndarray
    unit: float
    spread: float
    is_centered: bool

    @classmethod
    def of(
        cls,
        frame: Frame,
        gram: np.ndarray,
        raw: Source | None,
        *,
        standardize: bool = True,
        drop_flat: bool = True,
    ) -> "Coordinates":
        """The coordinates for rows whose weighted Gram matrix of [z 1] is `gram`.

        Given the `raw` rows, a direction in which they vary only by their rounding is flat too.
        """
        d = len(frame.shift)
        mean = gram[d, :d] / gram[d, d]
        covariance = gram[:d, :d] / gram[d, d] - mean[:, None] * mean
        deviation = np.sqrt(np.maximum(covariance.diagonal(), 0))
        # Powers of two relative to the widest column, so that no square overflows.
        widest = frame.scale.min()
        size = widest / frame.scale
        axes = _varying_axes(covariance, deviation, frame, raw, size) if drop_flat else None
        rank = d if axes is None else axes.shape[1]

        relative_unit = float(np.hypot.reduce(deviation * size)) / rank**0.5 or 1.0
        if standardize:
            unit, to_model = relative_unit / widest, size / relative_unit
            origin = -mean * to_model
        else:
            unit, to_model, origin = 1.0, 1 / frame.scale, frame.shift
            if not 1 / _RAW_RANGE < max(1 / widest, np.abs(origin).max()) < _RAW_RANGE:
                raise ValueError("The scale of X is too extreme for standardize=False. Rescale it.")
        matrix = np.zeros((d + 1, rank + 1))
        matrix[:d, :rank] = np.diag(to_model) if axes is None else to_model[:, None] * axes
        matrix[d, :rank] = origin if axes is None else origin @ axes
        matrix[d, rank] = 1
        return cls(matrix, float(unit), float(relative_unit / widest / unit), standardize)

    def for_passes(self, planes: np.ndarray) -> np.ndarray:
        """The planes that have the same values on [z 1] as these have on [y 1]."""
        return planes.dot(self.matrix.T)


def _varying_axes(
    covariance: np.ndarray,
    deviation: np.ndarray,
    frame: Frame,
    raw: Source | None,
    size: np.ndarray,
) -> np.ndarray | None:
    """An orthonormal basis of the directions in which the rows vary, or None if that is all.

    A constant, repeated or derived column is a plane through all the rows, which every cluster
    would take.
    """
    varies = deviation > frame.rounding
    if not varies.any():
        return None
    inverse = np.divide(1, deviation, out=np.zeros_like(deviation), where=varies)
    variances, axes = np.linalg.eigh(covariance * inverse * inverse[:, None])
    flat = variances <= _FLAT_VARIANCE * variances[-1]
    flat |= variances <= (frame.rounding * inverse) ** 2 @ axes**2 / 4
    if raw is not None and (is_thin := ~flat & (variances < _THIN_VARIANCE)).any():
        # Rounding to a step s adds a variance of s²/12.
        steps = _least_steps(_spaced_rows(raw, _ROWS_FOR_STEPS)) * frame.scale
        flat |= is_thin & (variances <= (steps * inverse) ** 2 @ axes**2 / 8)
    flat[-1] = False
    if not flat.any():
        return None
    spanning = (deviation * varies * size)[:, None] * axes[:, ~flat]
    return np.linalg.qr(spanning)[0]


def _spaced_rows(source: Source, count: int) -> np.ndarray:
    return source.take(slice(None, None, max(1, source.n_rows // count)))[0]


def _least_steps(rows: np.ndarray) -> np.ndarray:
    """The least gap between two of each column's values, or 0 if they are all equal."""
    gaps = np.diff(np.sort(rows, axis=0).astype(float), axis=0)
    return gaps.min(axis=0, where=gaps > 0, initial=np.inf).clip(max=gaps.max(axis=0, initial=0))
