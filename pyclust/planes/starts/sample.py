"""A sample of the rows, in the model's kind of coordinates."""

from dataclasses import dataclass

import numpy as np

from ..._core.blocks import Source
from ..coordinates import Coordinates, Frame

_UNEVEN, _ROWS_FOR_WIDTHS = 16, 256
_FAR = 3.0  # times the distance from the median within which three quarters of the rows lie


@dataclass
class Standardized:
    """Rows as [y 1], on a scale that far outliers do not set.

    With `may_balance`, columns of very different widths are each given a scale of their own.
    """

    rows: np.ndarray
    frame: Frame
    coordinates: Coordinates

    @classmethod
    def of(
        cls, rows: np.ndarray, weights: np.ndarray, *, drop_flat: bool, may_balance: bool
    ) -> "Standardized":
        balance = may_balance and _has_uneven_columns(rows)
        source = Source(rows, row_cost=1, n_jobs=1)
        frame = Frame.around(source)
        z = frame.augmented(rows)
        sizes, gaps = frame.scale.min() / frame.scale, np.abs(z[:, :-1])
        if balance:
            sizes = 1 / (np.where((typical := gaps.mean(0)) > 0, typical, 1))
        radii = gaps @ sizes
        reach = _FAR * np.partition(radii, len(z) * 3 // 4)[len(z) * 3 // 4]
        if reach > 0:
            weights = weights * np.square(np.square(reach / np.maximum(radii, reach)))
        _, gram = frame.view(rows).moments(np.zeros(len(z), np.int32), 1, weights)
        coordinates = Coordinates.of(frame, gram[0], source, drop_flat=drop_flat, balance=balance)
        return cls(z @ coordinates.matrix, frame, coordinates)


def _has_uneven_columns(rows: np.ndarray) -> bool:
    """Whether one column is so much wider than another that it would hide the planes."""
    rows = rows[:: 1 + len(rows) // _ROWS_FOR_WIDTHS]
    n = len(rows)
    ordered = np.partition(rows, [n // 4, n * 3 // 4], axis=0)
    widths = ordered[n * 3 // 4] / 2 - ordered[n // 4] / 2
    return bool(widths.any()) and bool(widths.max() / _UNEVEN > widths[widths > 0].min())


def discrete_blur(rows: np.ndarray, k: int) -> np.ndarray:
    """Half the mean step between each discrete column's values, and 0 for the other columns.

    A column is discrete if it has few values, and k of them cover half the rows. Its values are
    then k exact planes, which say nothing about the data's shape. Taking each value to be
    uncertain by this much leaves nothing to gain from them.
    """
    ordered = np.sort(rows.T, axis=1)
    is_step = ordered[:, 1:] != ordered[:, :-1]
    n_steps = is_step.sum(1)
    steps = np.zeros(rows.shape[1])
    for column in ((n_steps > 0) & (n_steps < len(rows) / 4)).nonzero()[0]:
        runs = np.diff(is_step[column].nonzero()[0], prepend=-1, append=len(rows) - 1)
        if 2 * np.sort(runs)[-k:].sum() >= len(rows):
            steps[column] = (float(ordered[column, -1]) - ordered[column, 0]) / n_steps[column]
    return steps / 2
