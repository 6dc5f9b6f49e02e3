"""The two coordinate systems of a fit.

The compiled passes see z = (x − shift) × scale, which only keeps their arithmetic in range. A step
sees the model's coordinates y: centred, on one common scale, and without the directions in which
no row varies. One small matrix links the two, so the rows themselves are never rewritten.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._core import linalg
from .._core.blocks import Source
from .._core.scaling import measure_extent, unit_scale
from .._ext.plane_algebra import translated
from .._ext.plane_fit import PlaneRows

_ROWS_FOR_MEDIAN, _ROWS_FOR_STEPS = 64, 2048
_FLAT_VARIANCE = 1e-13  # of columns at unit variance; sums of squares cannot resolve less
_THIN_VARIANCE = 1e-3  # More is never put down to rounding.
_FEWEST_TO_SKIP_ZEROS = 128  # Below, one product with the matrix is faster.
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
        few = source.take(spaced(source, _ROWS_FOR_MEDIAN))[0]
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

    `spread` is the typical deviation of the rows in y: one, if they are standardised. If they are
    not, `origin` is where z = 0 lies, followed by a 0. `is_sparse` holds for a large `matrix` in
    which only the last row has entries off the diagonal, because no direction was dropped.
    """

    matrix: np.ndarray
    unit: float
    spread: float
    origin: np.ndarray | None
    is_sparse: bool

    @classmethod
    def of(
        cls,
        frame: Frame,
        gram: np.ndarray,
        raw: Source | None,
        *,
        standardize: bool = True,
        drop_flat: bool = True,
        balance: bool = False,
    ) -> "Coordinates":
        """The coordinates for rows whose weighted Gram matrix of [z 1] is `gram`.

        Given the `raw` rows, a direction in which they vary only by their rounding is flat too.
        `balance` gives every column the same deviation, which leaves `unit` without meaning.
        """
        d = len(frame.shift)
        mean = gram[d, :d] / gram[d, d]
        covariance = gram[:d, :d] / gram[d, d] - mean[:, None] * mean
        deviation = np.sqrt(np.maximum(covariance.diagonal(), 0))
        # Powers of two relative to the widest column, so that no square overflows.
        widest = frame.scale.min()
        size = widest / frame.scale
        if balance:
            size = 1 / np.where(deviation > frame.rounding, deviation, np.inf)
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
        far_origin = None if standardize else np.append(matrix[d, :rank], 0)
        spread = float(relative_unit / widest / unit)
        return cls(
            matrix, float(unit), spread, far_origin, axes is None and d >= _FEWEST_TO_SKIP_ZEROS
        )

    @property
    def without_origin(self) -> np.ndarray:
        """`matrix` for y − `origin`, whose sums of squares a far origin does not swamp."""
        if self.origin is None:
            return self.matrix
        return np.vstack([self.matrix[:-1], self.matrix[-1] - self.origin])

    def with_origin(self, grams: np.ndarray) -> np.ndarray:
        """The Gram matrices of [y 1], from those of [y − origin, 1]."""
        return grams if self.origin is None else translated(grams, self.origin)

    def for_passes(self, planes: np.ndarray) -> np.ndarray:
        """The planes that have the same values on [z 1] as these have on [y 1]."""
        if not self.is_sparse:
            return planes.dot(self.matrix.T)
        moved = np.multiply(planes, self.matrix.diagonal(), order="C")
        moved[..., -1] = planes.dot(self.matrix[-1])
        return moved

    def for_steps(self, rows: np.ndarray) -> np.ndarray:
        """Rows [z 1], or sums of them, as [y 1]."""
        if not self.is_sparse:
            return rows.dot(self.matrix)
        moved = rows * self.matrix.diagonal()
        moved[..., :-1] += rows[..., -1:] * self.matrix[-1, :-1]
        return moved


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
    variances, axes = linalg.eigh(covariance * inverse * inverse[:, None])
    flat = variances <= _FLAT_VARIANCE * variances[-1]
    flat |= variances <= (frame.rounding * inverse) ** 2 @ axes**2 / 4
    if raw is not None and (is_thin := ~flat & (variances < _THIN_VARIANCE)).any():
        # Rounding to a step s adds a variance of s²/12.
        steps = _least_steps(raw.take(spaced(raw, _ROWS_FOR_STEPS))[0]) * frame.scale
        flat |= is_thin & (variances <= (steps * inverse) ** 2 @ axes**2 / 8)
    flat[-1] = False
    if not flat.any():
        return None
    spanning = (deviation * varies * size)[:, None] * axes[:, ~flat]
    return linalg.qr(spanning)[0]


def spaced(source: Source, count: int) -> slice:
    """Selects about `count` rows at even steps."""
    return slice(None, None, max(1, source.n_rows // count))


def _least_steps(rows: np.ndarray) -> np.ndarray:
    """The least gap between two of each column's values, or 0 if they are all equal."""
    gaps = np.diff(np.sort(rows, axis=0).astype(float), axis=0)
    return gaps.min(axis=0, where=gaps > 0, initial=np.inf).clip(max=gaps.max(axis=0, initial=0))
