"""The "planes" start: a search for the k planes that hold the most rows.

A row's loss is a power of its distance to its nearest plane, capped at a width that follows the
noise. Planes are added one at a time, each the best of many candidates polished on the rows still
unexplained. Then a spare plane is added and the least useful dropped, for as long as that helps.
"""

from dataclasses import dataclass

import numpy as np

from ..._core import linalg
from ..._core.scaling import unit_scale
from ..._core.threads import run_in_order
from ..._ext.plane_algebra import unit_normals
from ..._ext.plane_axes import proximal_planes
from ..._ext.plane_fit import PlaneRows
from ..._ext.plane_search import polish
from .candidates import Effort

# Widths are in units of the data's spread.
_FIRST_WIDTH, _LEAST_WIDTH, _MOST_WIDTH = 0.15, 3e-4, 0.3
_LEAST_FIRST_WIDTH = 0.02
_GRID = 2.0**-13
_WIDTH_IN_DEVIATIONS = 4.0
# A plane that holds no more of the unexplained rows than this may be a mere slab of clutter.
_SHARE_BY_CHANCE = 0.03
# In multiply-adds: less is not worth a thread, and more would keep Ctrl-C waiting.
_SHARED_WORK, _LONG_WORK, _SHARE_SIZE = 2**25, 2**32, 16
_LEAST_GAIN = 0.02  # of the loss; a swap that gains less counts as failed


@dataclass
class PlaneSearch:
    """`rows` are standardised and end in a 1. A `fixed_width` is not adapted to the noise."""

    rows: np.ndarray
    weights: np.ndarray
    k: int
    rng: np.random.Generator
    effort: Effort
    has_clutter: bool
    fixed_width: float | None
    n_threads: int

    def __post_init__(self) -> None:
        n, d = len(self.rows), self.rows.shape[1] - 1
        self.width, grid = _FIRST_WIDTH, _GRID
        if self.fixed_width is not None:
            grid = min(1 / (16 * float(unit_scale(self.fixed_width))), 2.0**-8)
            self.width = round(self.fixed_width / grid * 16) * grid / 16
        # The search is chaotic. On a grid, it does not see the rounding of a shift or a unit.
        self.rows, self._grid = np.rint(self.rows / grid) * grid, grid
        self._shares = self.weights / self.weights.sum()
        self._view = PlaneRows(np.ascontiguousarray(self.rows[:, :d]), np.zeros(d), np.ones(d))
        self._columns = np.ascontiguousarray(self.rows.T)
        self._labels, self._least = np.zeros(n, np.int32), np.full(n, np.inf)

        # Candidates are polished on whitened rows, where no direction is favoured.
        damping = 1 + np.square(np.vecdot(self.rows, self.rows) / (25 * d))
        gram = self._view.moments(self._labels, 1, self._shares / damping)[1][0]
        variances, axes = linalg.eigh(gram[:d, :d])
        if self.fixed_width is None:  # A slab must not span planes that lie close and parallel.
            thinnest = grid * round(0.3 * max(variances[0], 0) ** 0.5 / grid)
            self.width = min(max(thinnest, _LEAST_FIRST_WIDTH), _FIRST_WIDTH)
        self._stretch = (np.maximum(variances, 1e-12) ** -0.5).astype(np.float32)
        self._whiten = np.eye(d + 1)
        self._whiten[:d, :d] = axes * self._stretch
        self._white = np.clip(self.rows @ self._whiten, -1e6, 1e6).astype(np.float32)
        # A flat-bottomed loss, or else splitting a large plane in two gains more than a small one.
        self._n_squarings = 2 if self.fixed_width is None else 4

    def run(self) -> np.ndarray:
        """The planes, with unit normals."""
        planes = np.empty((0, self.rows.shape[1]))
        for _ in range(self.k):
            planes = self._refit(self._with_one_more(planes))
        n_failures = 0
        for _ in range(10 * self.k + 20):
            has_narrowed, loss = self._adapt_width(), self._loss()
            more = self._refit(self._with_one_more(planes))
            fewer, least_worth = self._without_least_useful(more)
            trial = self._refit(fewer)
            gain = loss - self._loss()
            if gain > 0:
                planes = trial
            else:
                self._assign(planes)
            n_failures = 0 if has_narrowed or gain > _LEAST_GAIN * loss else n_failures + 1
            is_ending = n_failures >= self.effort.n_failures
            if is_ending and self.has_clutter and least_worth < _SHARE_BY_CHANCE * loss:
                self.effort = self.effort.utmost()
            if n_failures >= self.effort.n_failures:
                break
        return planes

    def crispness(self, planes: np.ndarray) -> float:
        """The median ratio of a row's distances to its nearest and its second plane.

        Any d rows lie on a plane, so that many for each are not counted.
        """
        nearest, second = _two_least(np.abs(planes @ self._columns))
        ratios = (nearest + 1e-12) / (second + 1e-12)
        level = min(1, (1 + planes[:, 1:].size / len(ratios)) / 2)
        return _quantile(ratios, level, self._shares)

    def reach(self) -> float:
        """The width, or more if that would hold too few rows to fit the planes to."""
        enough = min(self.k * self.rows.shape[1], len(self.rows) - 1)
        return max(self.width, np.partition(self._least, enough)[enough] + self._grid)

    def _assign(self, planes: np.ndarray) -> int:
        return self._view.assign(planes, self._labels, self.width, least=self._least)

    def _row_losses(self, distances: np.ndarray) -> np.ndarray:
        losses = np.minimum(distances, self.width) / self.width
        for _ in range(self._n_squarings):
            losses *= losses
        return losses

    def _loss(self) -> float:
        return float(self._shares @ self._row_losses(self._least))

    def _adapt_width(self) -> bool:
        """Set the width from the residuals within it; say whether that narrowed it markedly."""
        inside = self._shares * (self._least <= self.width)
        if self.fixed_width is not None or not inside.any():
            return False
        before, within = self.width, np.minimum(self._least, self.width)
        deviation = (inside @ np.square(within) / inside.sum()) ** 0.5
        if self.has_clutter:  # The clutter within the width would keep it wide.
            deviation = min(deviation, 1.5 * _quantile(within, 0.5, inside))
        self.width = min(max(_WIDTH_IN_DEVIATIONS * deviation, _LEAST_WIDTH), _MOST_WIDTH)
        return self.width < 0.7 * before

    def _refit(self, planes: np.ndarray) -> np.ndarray:
        self._assign(planes)
        for _ in range(self.effort.n_refits):
            (counts, _), grams = self._view.moments(self._labels, len(planes), self._shares)
            planes = np.where(counts[:, None] > 0, proximal_planes(grams), planes)
            if not self._assign(planes):
                break
        return planes

    def _with_one_more(self, planes: np.ndarray) -> np.ndarray:
        """Adds the candidate that takes most off the loss of the rows as last assigned."""
        effort = self.effort
        need = (self._shares * (self._row_losses(self._least) + 1e-30)).cumsum()
        n_rows = min(effort.n_rows, 2 * len(need))
        marks = (np.arange(n_rows) + self.rng.random()) * (need[-1] / n_rows)
        drawn = need[:-1].searchsorted(marks)
        white = self._white.take(drawn, axis=0)
        row_scales = (1 / np.minimum(self._least[drawn] + 1e-12, self.width)).astype(np.float32)

        d, last_slab = len(self._stretch), min(self.width, _FIRST_WIDTH)
        candidates, neighbors, slabs = effort.guesses(d, last_slab, self.rng)
        anchors = white[self.rng.integers(n_rows, size=effort.n_candidates)].T.copy()

        def polish_some(some: slice) -> tuple[np.ndarray, np.ndarray]:
            own, points, counts, widths = (
                np.ascontiguousarray(each[..., some])
                for each in (candidates, anchors, neighbors, slabs)
            )
            scales = self._stretch, row_scales
            return own, polish(white, own, points, counts, widths, *scales, self._n_squarings)

        work = effort.n_candidates * effort.n_steps * n_rows * (d + 1) ** 2 // 2
        size = _SHARE_SIZE if work > _SHARED_WORK else effort.n_candidates
        shares = [slice(first, first + size) for first in range(0, effort.n_candidates, size)]
        results: list[tuple[np.ndarray, np.ndarray]] = []
        is_long = work > _LONG_WORK * len(shares)
        run_in_order(polish_some, shares, results.append, self.n_threads, are_long=is_long)
        polished, losses = map(np.hstack, zip(*results, strict=True))
        best = polished[:, losses.argmin()] if losses.min() < np.inf else np.eye(d + 1)[0]
        return np.concatenate([planes, unit_normals((self._whiten @ best)[None])])

    def _without_least_useful(self, planes: np.ndarray) -> tuple[np.ndarray, float]:
        """The other planes, and the least that any of them takes off the loss."""
        nearest, second = map(self._row_losses, _two_least(np.abs(planes @ self._columns)))
        worth = np.bincount(self._labels + 1, self._shares * (second - nearest), len(planes) + 1)
        dropped, weakest = worth[1:].argsort()[:2]
        return np.delete(planes, dropped, axis=0), worth[1 + weakest]


def _two_least(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the second least of each column."""
    nearest, second = distances[0], np.full(distances.shape[1], np.inf)
    for row in distances[1:]:
        np.minimum(second, np.maximum(nearest, row), out=second)
        np.minimum(nearest, row, out=nearest)
    return nearest, second


def _quantile(values: np.ndarray, level: float, weights: np.ndarray) -> float:
    return float(np.quantile(values, level, weights=weights, method="inverted_cdf"))
