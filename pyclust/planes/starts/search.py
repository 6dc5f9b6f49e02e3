"""The "planes" start: a search for the k planes that hold the most rows.

A row's loss is its squared distance to its nearest plane, capped at a width that follows the noise.
Planes are added one at a time, each the best of many candidates polished on the rows still
unexplained. Then a spare plane is added and the least useful dropped, for as long as that helps.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._ext.plane_fit import PlaneRows
from ..._ext.plane_search import polish
from ..coordinates import unit_normals
from ..proximal import proximal_planes

# Widths are in units of the data's spread.
_FIRST_WIDTH, _LEAST_WIDTH, _MOST_WIDTH = 0.15, 1e-4, 0.3
_WIDTH_IN_DEVIATIONS = 4.0
_LEAST_GAIN = 0.01  # of the loss; a swap that gains less counts as failed


class Effort(NamedTuple):
    n_candidates: int
    n_rows: int
    n_steps: int
    n_refits: int
    n_failures: int

    @classmethod
    def at(cls, d: int, k: int) -> "Effort":
        """A plane is harder to find in more dimensions, and among more planes."""
        return cls(
            n_candidates=32 if d <= 4 else 64,
            n_rows=int(np.clip(16 * k * (d + 1), 512, 4096)),
            n_steps=min(4 + 2 * d, 30),
            n_refits=min(1 + d // 2, 8),
            n_failures=2 if d <= 4 else 3,
        )


@dataclass
class PlaneSearch:
    """`rows` are standardised and end in a 1. A `fixed_width` is not adapted to the noise."""

    rows: np.ndarray
    weights: np.ndarray
    k: int
    rng: np.random.Generator
    fixed_width: float | None = None

    def __post_init__(self) -> None:
        n, d = len(self.rows), self.rows.shape[1] - 1
        self.width = _FIRST_WIDTH if self.fixed_width is None else self.fixed_width
        self._effort = Effort.at(d, self.k)
        self._shares = self.weights / self.weights.sum()
        self._view = PlaneRows(np.ascontiguousarray(self.rows[:, :d]), np.zeros(d), np.ones(d))
        self._columns = np.ascontiguousarray(self.rows.T)
        self._labels, self._least = np.zeros(n, np.int32), np.full(n, np.inf)

        # Candidates are polished on whitened rows, where no direction is favoured.
        damping = 1 + np.square(np.vecdot(self.rows, self.rows) / (25 * d))
        gram = self._view.moments(self._labels, 1, self._shares / damping)[1][0]
        variances, axes = np.linalg.eigh(gram[:d, :d])
        self._whiten = np.eye(d + 1)
        self._whiten[:d, :d] = axes / np.sqrt(np.maximum(variances, 1e-12))
        self._white = np.clip(self.rows @ self._whiten, -1e6, 1e6).astype(np.float32)

    def run(self) -> np.ndarray:
        """The planes, with unit normals."""
        planes = np.empty((0, self.rows.shape[1]))
        for _ in range(self.k):
            planes = self._refit(self._with_one_more(planes))
        n_failures = 0
        for _ in range(10 * self.k):
            has_narrowed = self._adapt_width()
            loss = self._loss()
            trial = self._refit(
                self._without_least_useful(self._refit(self._with_one_more(planes)))
            )
            gain = loss - self._loss()
            n_failures = 0 if has_narrowed or gain > _LEAST_GAIN * loss else n_failures + 1
            if gain > 0:
                planes = trial
            else:
                self._assign(planes)
            if n_failures == self._effort.n_failures:
                break
        return planes

    def crispness(self, planes: np.ndarray) -> float:
        """The median ratio of a row's distances to its nearest and its second plane."""
        nearest, second = _two_least(np.abs(planes @ self._columns))
        ratios = (nearest + 1e-12) / (second + 1e-12)
        return float(np.quantile(ratios, 0.5, weights=self._shares, method="inverted_cdf"))

    def _assign(self, planes: np.ndarray) -> int:
        return self._view.assign(planes, self._labels, self.width, least=self._least)[0]

    def _row_losses(self, distances: np.ndarray) -> np.ndarray:
        return np.square(np.minimum(distances, self.width))

    def _loss(self) -> float:
        return float(self._shares @ self._row_losses(self._least))

    def _adapt_width(self) -> bool:
        """Set the width from the residuals within it; say whether that narrowed it markedly."""
        inside = self._shares * (self._least <= self.width)
        if self.fixed_width is not None or not inside.any():
            return False
        deviation = (inside @ self._row_losses(self._least) / inside.sum()) ** 0.5
        before = self.width
        self.width = min(max(_WIDTH_IN_DEVIATIONS * deviation, _LEAST_WIDTH), _MOST_WIDTH)
        return self.width < 0.7 * before

    def _refit(self, planes: np.ndarray) -> np.ndarray:
        self._assign(planes)
        for _ in range(self._effort.n_refits):
            counts, grams = self._view.moments(self._labels, len(planes), self._shares)
            planes = np.where(counts[:, None] > 0, proximal_planes(grams), planes)
            if not self._assign(planes):
                break
        return planes

    def _with_one_more(self, planes: np.ndarray) -> np.ndarray:
        """Adds the candidate that takes most off the loss of the rows as last assigned."""
        effort, rng, d = self._effort, self.rng, self.rows.shape[1] - 1
        need = (self._shares * (self._row_losses(self._least) + 1e-30)).cumsum()
        n_rows = min(effort.n_rows, 2 * len(need))
        drawn = need[:-1].searchsorted((np.arange(n_rows) + rng.random()) * (need[-1] / n_rows))
        white = self._white[drawn]

        # Half the candidates start from a neighbourhood, and half in a random direction.
        n = effort.n_candidates
        is_local = np.arange(n) % 2 == 0
        anchors = white[rng.integers(n_rows, size=n)].T.copy()
        candidates = rng.standard_normal((d + 1, n), np.float32)
        candidates /= np.sqrt(np.square(candidates[:d]).sum(0))
        neighbors = np.where(is_local, (2 * d + 2) * 4 ** rng.random(n), 0).astype(np.float32)
        last = min(self.width, _FIRST_WIDTH)
        first = np.maximum(
            last, np.where(is_local, 0.6 if d > 4 else 0.2, 1.0) * rng.uniform(0.4, 1, n)
        )
        progress = np.minimum(np.arange(effort.n_steps) / (effort.n_steps - 2), 1)
        widths = first * (last / first) ** progress[:, None]
        polish(white, candidates, anchors, neighbors, widths.astype(np.float32))

        found = (self._whiten @ candidates).T
        found[~found[:, :d].any(1), 0] = 1
        found = unit_normals(found)
        least = self._least[drawn]
        kept = self._row_losses(np.minimum(np.abs(found @ self._columns[:, drawn]), least))
        best = (kept @ (1 / (self._row_losses(least) + 1e-30))).argmin()
        return np.concatenate([planes, found[best : best + 1]])

    def _without_least_useful(self, planes: np.ndarray) -> np.ndarray:
        nearest, second = map(self._row_losses, _two_least(np.abs(planes @ self._columns)))
        worth = np.bincount(self._labels + 1, self._shares * (second - nearest), len(planes) + 1)
        return np.delete(planes, worth[1:].argmin(), axis=0)


def _two_least(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the second least of each column."""
    nearest, second = distances[0], np.full(distances.shape[1], np.inf)
    for row in distances[1:]:
        np.minimum(second, np.maximum(nearest, row), out=second)
        np.minimum(nearest, row, out=nearest)
    return nearest, second
