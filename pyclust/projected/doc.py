"""Projected clustering by dense boxes."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._core.base import TrainingSet
from .._core.blocks import Block
from .._core.progress import steps
from .._core.threads import resolve_jobs, run_in_order
from .._core.validation import check_integer, check_number
from .._ext.projected import best_box, mark_within
from .base import ProjectedClusterer
from .bits import unpack, weigh
from .table import Table

_MAX_WORK = 1e13
_FEATURE_COST = 300  # in rows: what a trial spends on choosing each feature
_TASK_WORK = 2**30
_MOST_TRIALS = 10**6
_DEFAULT_WIDTH = 0.4  # of the root mean variance


class _Box(NamedTuple):
    quality: float  # log(weight) + features × log(1/β)
    center: np.ndarray
    features: np.ndarray


@dataclass(repr=False, eq=False, kw_only=True)
class DOC(ProjectedClusterer):
    """Takes out, one at a time, the box with the greatest rows × (1/β)^features.

    A box holds the rows within `width` of its centre in each of its features, and must hold a
    share α of all rows. A trial draws a pivot as the centre and r = ⌊ln 2d / ln(2/β)⌋ rows, and
    takes the features in which those all lie near the pivot. Unlike in the paper, each pivot's best
    box is then moved, and gains or loses features, for as long as that improves it.

    A fit is refused where (2/α²) × (`n_trials` + 16d) × (n + 300d) exceeds 10¹³.

    Parameters
    ----------
    width : float, optional
        Half a box's side, in the units of X; by default 0.4 of the features' root mean variance.
    alpha : float
        α. Each box gets 2/α pivots.
    beta : float
        β. One more feature is worth having if the box keeps this share of its rows.
    n_trials : int, optional
        For each pivot; by default the least of (2/α)^r ln 4, d² and 10⁶.
    verbose, random_state, n_jobs
        A progress bar, the seed and the number of threads.

    Attributes
    ----------
    labels_ : (n,) array
        Of the boxes that hold each row, the one of most features and then the nearest, or −1.
    subspaces_ : (k, d) boolean array
    cluster_centers_ : (k, d) array
    width_ : float

    Examples
    --------
    >>> from pyclust.datasets import make_subspaces
    >>> X, _, _ = make_subspaces(600, 20, 3, n_dims=4, random_state=0)
    >>> DOC(width=0.1, random_state=0).fit(X).subspaces_.sum(axis=1)
    array([4, 4, 4])

    References
    ----------
    Procopiuc, Jones, Agarwal and Murali, "A Monte Carlo algorithm for fast projective clustering",
    2002.
    """

    width: float | None = None
    alpha: float = 0.1
    beta: float = 0.4
    n_trials: int | None = None

    def _fewest_rows(self) -> int:
        return 1

    def _fit(self, training: TrainingSet) -> None:
        draws = self._plan_draws(*training.rows.shape)
        table = self._enter(training)
        if self.width is None:
            self._width = _DEFAULT_WIDTH * math.sqrt(table.overall[1].mean())
        else:
            self._width = check_number("width", self.width, above=0) * self._frame.scale
        # The slack keeps a box of exactly αn rows from being lost to rounding.
        least = self.alpha * table.source.total_weight * (1 - 1e-9)
        left, boxes = np.arange(table.n_rows), []
        for _ in steps(int(1 / self.alpha) + 1, "boxes", self.verbose):
            if not len(left):
                break
            search = _Search(table.take(left), self._width, least, -math.log(self.beta))
            if (box := search.run(*draws, training.rng)) is None:
                break
            left = left[~search.members(box)]
            boxes.append(box)
        self._boxes, self.labels_ = boxes, self._label(table, boxes)
        if len(used := np.unique(self.labels_[self.labels_ >= 0])) < len(boxes):
            self._boxes = boxes = [boxes[i] for i in used]
            self.labels_ = self._label(table, boxes)
        shape = len(boxes), table.n_features
        self.cluster_centers_ = self._frame.leave(np.reshape([box.center for box in boxes], shape))
        self.subspaces_ = self._frame.widen(np.zeros(shape, bool))
        for subspace, box in zip(self.subspaces_, boxes, strict=True):
            subspace[np.flatnonzero(self._frame.varies)[box.features]] = True
        self.width_ = self._width / self._frame.scale

    def _plan_draws(self, n: int, d: int) -> tuple[int, int, int]:
        """The pivots for a box, the trials for a pivot and the rows for a trial."""
        alpha = check_number("alpha", self.alpha, above=0, most=1)
        r = math.log(2 * d) / math.log(2 / check_number("beta", self.beta, above=0, below=1))
        if self.n_trials is None:
            wanted = math.exp(min(r * math.log(2 / alpha), 20)) * math.log(4)
            n_trials = int(min(wanted, d * d, _MOST_TRIALS))
        else:
            n_trials = check_integer("n_trials", self.n_trials)
        # Each pivot also costs a pass over the values.
        work = 2 / alpha / alpha * (n_trials + 16 * d) * (n + _FEATURE_COST * d)
        if work > _MAX_WORK:
            raise ValueError(
                f"DOC with alpha={alpha:g} and n_trials={n_trials:,} on {n:,} × {d:,} could take "
                f"{work:.1e} steps, and its limit is {_MAX_WORK:.0e}. Raise alpha, lower n_trials, "
                "or fit a sample of X."
            )
        return int(2 / alpha), n_trials, max(1, int(r))

    def _predict(self, rows: Any) -> np.ndarray:
        return self._label(self._table(rows), self._boxes)

    def _label(self, table: Table, boxes: list[_Box]) -> np.ndarray:
        """Of the boxes that hold a row, the one of most features, and then the nearest."""

        def fill(block: Block, labels: np.ndarray) -> None:
            labels[:], least = -1, np.full(len(labels), np.inf)
            for cluster, (_, center, features) in enumerate(boxes):
                inside = np.arange(len(labels))
                for j in features:
                    inside = inside[np.abs(block.rows[inside, j] - center[j]) <= self._width]
                gaps = (block.rows[inside[:, None], features] - center[features]) / self._width
                costs = (gaps**2).mean(1) / 2 - len(features)
                wins = costs < least[inside]
                labels[inside[wins]], least[inside[wins]] = cluster, costs[wins]

        return table.source.per_row(fill, dtype=np.int32)


class _Search:
    """Looks for the best box among the rows that are left."""

    def __init__(self, table: Table, width: float, least: float, bonus: float) -> None:
        self._table, self._width, self._least, self._bonus = table, width, least, bonus
        self._columns = np.ascontiguousarray(table.rows.T)

    def run(self, n_pivots: int, n_trials: int, r: int, rng: np.random.Generator) -> _Box | None:
        table = self._table
        if table.source.total_weight < self._least:
            return None
        size = 1 + _TASK_WORK // (table.n_rows + _FEATURE_COST * table.n_features)
        tasks = [
            (pivot, min(size, n_trials - first), r, int(rng.integers(2**63)))
            for pivot in self._draw(n_pivots, rng)
            for first in range(0, n_trials, size)
        ]
        boxes: list[_Box | None] = []
        n_threads = resolve_jobs(table.n_jobs) if table.rows.size > 10**5 else 1
        run_in_order(lambda task: self._try(*task), tasks, boxes.append, n_threads)
        return max(filter(None, boxes), key=lambda box: box.quality, default=None)

    def members(self, box: _Box) -> np.ndarray:
        return self._common(self._near(box.center), box.features)

    def _near(self, center: np.ndarray) -> np.ndarray:
        return mark_within(self._columns, center, self._width)

    def _common(self, near: np.ndarray, features: np.ndarray) -> np.ndarray:
        return unpack(np.bitwise_and.reduce(near[features]), self._table.n_rows)

    def _draw(self, shape: Any, rng: np.random.Generator) -> np.ndarray:
        n, weights = self._table.n_rows, self._table.weights
        return rng.choice(n, shape, p=None if weights is None else weights / weights.sum())

    def _try(self, pivot: int, n_trials: int, r: int, seed: int) -> _Box | None:
        table, center = self._table, self._table.rows[pivot]
        near, draws = self._near(center), self._draw((n_trials, r), np.random.default_rng(seed))
        most = table.source.total_weight
        trial, quality = best_box(near, table.weights, draws, self._least, most, self._bonus)
        if trial < 0:
            return None
        features = (np.abs(table.rows[draws[trial]] - center) <= self._width).all(0)
        return self._improve(_Box(quality, center.copy(), np.flatnonzero(features)), near)

    def _improve(self, box: _Box, near: np.ndarray) -> _Box:
        """Centre the box on its rows and vary its features, until that gains next to nothing."""
        while True:
            labels = self._common(near, box.features).astype(np.int32) - 1
            center = self._table.describe(labels, box.center[None])[1][0]
            near = self._near(center)
            moved = self._vary(center, box.features, near)
            if moved.quality < box.quality + 1e-3:
                return moved if moved.quality > box.quality else box
            box = moved

    def _vary(self, center: np.ndarray, features: np.ndarray, near: np.ndarray) -> _Box:
        """The best box at this centre with these features, one fewer, or some more."""
        options = [features[None]]
        if (size := len(features)) > 1:
            options.append(
                np.tile(features, (size, 1))[~np.eye(size, dtype=bool)].reshape(size, -1)
            )
        if len(others := np.setdiff1d(np.arange(len(near)), features, assume_unique=True)):
            wider = np.column_stack([np.tile(features, (len(others), 1)), others])
            options.append(wider)
        return max(
            (self._best_of(center, sets, near) for sets in options), key=lambda box: box.quality
        )

    def _best_of(self, center: np.ndarray, sets: np.ndarray, near: np.ndarray) -> _Box:
        weights = weigh(near, self._table.weights, sets, 1)
        best = weights.argmax()
        if weights[best] < self._least:
            return _Box(-math.inf, center, sets[best])
        return _Box(math.log(weights[best]) + self._bonus * sets.shape[1], center, sets[best])
