"""Step 1: how widely each feature varies around each row. Both kinds refer to a fixed sample."""

import numpy as np

from .._core.pairs import for_each_span
from .._core.threads import resolve_jobs, run_in_order
from .._ext.projected import encode_rows, local_variances

_PANEL = 64
_CHUNK = 2**16


class RowSparsity:
    """The variance of each feature over the `count` rows of the sample nearest to a row."""

    def __init__(self, sample: np.ndarray, count: int) -> None:
        self._sample, self._count = sample, count

    def __call__(self, rows: np.ndarray, n_jobs: int | None) -> np.ndarray:
        m, d = self._sample.shape
        center = np.median(self._sample[:: -(-m // 15)], axis=0)
        points = np.pad(self._sample, [(0, 0), (0, -d % 8)])
        codes = np.pad(encode_rows(self._sample, center), [(0, -m % _PANEL), (0, 0)])
        codes.view(np.float32)[m:, -1] = -np.inf
        panels = np.ascontiguousarray(codes.reshape(-1, _PANEL, codes.shape[1]).mT)
        out = np.empty(rows.shape)
        for_each_span(
            lambda span: local_variances(
                rows[span], points, center, panels, self._count, out[span]
            ),
            len(rows),
            m * (d + 8) + 20_000,
            n_jobs,
        )
        return out


class ValueSparsity:
    """The variance of the `count` values of the sample nearest to a value, feature by feature."""

    def __init__(self, sample: np.ndarray, count: int) -> None:
        ordered = np.sort(sample.T)
        # The nearest values are a run of the sorted ones, which slides on at these midpoints.
        self._midpoints = (ordered[:, :-count] + ordered[:, count:]) / 2
        self._variances = _run_variances(ordered, count)

    def __call__(self, rows: np.ndarray, n_jobs: int | None) -> np.ndarray:
        out = np.empty(rows.shape)

        def fill(part: tuple[slice, int]) -> None:
            feature = part[1]
            out[part] = self._variances[feature, self._midpoints[feature].searchsorted(rows[part])]

        spans = [slice(start, start + _CHUNK) for start in range(0, len(rows), _CHUNK)]
        parts = [(span, feature) for feature in range(rows.shape[1]) for span in spans]
        run_in_order(fill, parts, lambda _: None, resolve_jobs(n_jobs))
        return out


def _run_variances(ordered: np.ndarray, count: int) -> np.ndarray:
    """The variance of each run of `count` values, for each line.

    A run is the tail of one block of `count` values and the head of the next. Summing both outward
    from where they meet keeps far values from drowning the digits of near ones.
    """
    d, m = ordered.shape
    blocks = np.pad(ordered, [(0, 0), (0, count + -m % count)], "edge").reshape(d, -1, count)
    joints = blocks[:, :-1, -1:]
    tails, heads = blocks[:, :-1, ::-1] - joints, blocks[:, 1:] - joints

    def averages(power: int) -> np.ndarray:
        sums = (tails**power).cumsum(2)[..., ::-1]
        sums[..., 1:] += (heads[..., :-1] ** power).cumsum(2)
        return sums.reshape(d, -1)[:, : m - count + 1] / count

    return np.maximum(averages(2) - averages(1) ** 2, 0)
