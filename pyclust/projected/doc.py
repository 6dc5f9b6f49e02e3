"""Projected clustering by dense boxes."""

import math
from dataclasses import dataclass
from itertools import chain, repeat
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from .._core.base import TrainingSet
from .._core.blocks import Block, sample_indices
from .._core.progress import steps
from .._core.threads import resolve_jobs, run_in_order
from .._core.validation import check_integer, check_number
from .._ext.projected import best_box, mark_within
from .base import ProjectedClusterer
from .bits import unpack, weigh
from .fences import Fences
from .gaussians import Gaussians
from .table import Table
from .views import View, axis_views

_MAX_WORK = 1e13
_FEATURE_COST = 300  # in rows: what a trial spends on choosing each feature
_TASK_WORK = 2**30
_MOST_TRIALS = 10**6
_FIRST_WIDTH = 0.4  # of the root mean variance
_STEP, _MOST_STEPS = 1.3, 3
_DEVIATIONS = 3  # A width of this many of a cluster's deviations holds it.
_JUDGED_ROWS = 3000
_FURTHER_TRIALS = 2000  # for each pivot after the first width, as d² would take long on wide rows


class _Box(NamedTuple):
    quality: float  # log(weight) + features × log(1/β)
    center: np.ndarray
    features: np.ndarray


class _Try(NamedTuple):
    cost: float
    widths: np.ndarray
    boxes: list[_Box]
    n_held: int
    fits_well: bool


_cost = attrgetter("cost")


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
        Half a box's side, in the units of X. By default it starts at 0.4 of the features' root mean
        variance and moves while the clusters get likelier. Columns that differ much in spread may
        then get widths of their own, and those that are mostly ties may be left out.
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
        A box's centre in its features, and the mean of its rows in the others.
    width_ : (d,) array
        The width in each feature.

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
            self._widths, boxes = self._choose_widths(table, draws, training.rng)
        else:
            width = check_number("width", self.width, above=0) * self._frame.scale
            self._widths = np.full(table.n_features, width)
            boxes = self._take_boxes(
                table, View.plain(table.n_features), width, draws, training.rng
            )
        self._boxes, self.labels_ = boxes, _label(table, boxes, self._widths)
        if len(used := np.unique(self.labels_[self.labels_ >= 0])) < len(boxes):
            self._boxes = boxes = [boxes[i] for i in used]
            self.labels_ = _label(table, boxes, self._widths)
        shape = len(boxes), table.n_features
        self.cluster_centers_ = self._frame.leave(np.reshape([box.center for box in boxes], shape))
        self.subspaces_ = self._frame.widen(np.zeros(shape, bool))
        for subspace, box in zip(self.subspaces_, boxes, strict=True):
            subspace[np.flatnonzero(self._frame.varies)[box.features]] = True
        self.width_ = self._frame.widen(self._widths) / self._frame.scale

    def _choose_widths(
        self, table: Table, draws: tuple[int, int, int], rng: np.random.Generator
    ) -> tuple[np.ndarray, list[_Box]]:
        """The widths, and their boxes, that give the likeliest clusters."""
        # Far values would set the variances, and with them the width.
        chosen = sample_indices(table.n_rows, _JUDGED_ROWS, rng)
        sample = table.take(chosen)
        fenced = Fences.around(sample).draw_in(sample)
        judge = Gaussians(fenced, 1)
        plans = chain([draws], repeat((draws[0], min(draws[1], _FURTHER_TRIALS), draws[2])))

        def score(view: View, width: float) -> _Try:
            boxes, tries = self._take_boxes(table, view, width, next(plans), rng), []
            # Boxes wide enough for loose clusters catch too much by chance to be searched for.
            for widths in np.outer(_STEP ** np.arange(_MOST_STEPS + 1), width * view.units):
                labels = _label(sample, boxes, widths)
                # The remainder turns −1 into the last label, which is the background's.
                cost = judge.cost_of(labels % (len(boxes) + 1), len(boxes))[1]
                fits_well = _fit_well(sample, boxes, labels, widths)
                tries.append(_Try(cost, widths, boxes, (labels >= 0).sum(), fits_well))
                if tries[0].fits_well:
                    break
            return min(tries, key=_cost)._replace(fits_well=tries[0].fits_well)

        def climb(view: View) -> _Try:
            width = _FIRST_WIDTH * math.sqrt(view.enter(fenced).overall[1].mean())
            best = score(view, width)
            for step in (_STEP, 1 / _STEP):
                for count in range(1, _MOST_STEPS + 1):
                    if (
                        best.fits_well
                        or (trial := score(view, width * step**count)).cost >= best.cost
                    ):
                        break
                    best = trial
            return best

        found = [(view, climb(view)) for view in axis_views(fenced, 2)]
        best = min((each for _, each in found), key=_cost)
        # Splitting clusters by a flag also makes them likelier, so flags count only where needed.
        untied = [each for view, each in found if len(view.columns) < table.n_features]
        enough = [each for each in untied if each.fits_well and each.n_held > 0.9 * best.n_held]
        best = min(enough, key=_cost, default=best)
        return best.widths, best.boxes

    def _take_boxes(
        self,
        table: Table,
        view: View,
        width: float,
        draws: tuple[int, int, int],
        rng: np.random.Generator,
    ) -> list[_Box]:
        shown = view.enter(table)
        # The slack keeps a box of exactly αn rows from being lost to rounding.
        least = self.alpha * table.source.total_weight * (1 - 1e-9)
        left, boxes = np.arange(table.n_rows), []
        for _ in steps(int(1 / self.alpha) + 1, "boxes", self.verbose):
            if not len(left):
                break
            search = _Search(shown.take(left), width, least, -math.log(self.beta))
            if (box := search.run(*draws, rng)) is None:
                break
            labels = np.full(table.n_rows, -1, np.int32)
            labels[left[search.members(box)]] = 0
            left = left[labels[left] < 0]
            features, center = view.columns[box.features], view.widen(box.center) * view.units
            means = table.describe(labels, center[None])[1][0]
            means[features] = center[features]
            boxes.append(_Box(box.quality, means, features))
        return boxes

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
        return _label(self._table(rows), self._boxes, self._widths)


def _label(table: Table, boxes: list[_Box], widths: np.ndarray) -> np.ndarray:
    """Of the boxes that hold a row, the one of most features, and then the nearest."""

    def fill(block: Block, labels: np.ndarray) -> None:
        labels[:], least = -1, np.full(len(labels), np.inf)
        for cluster, (_, center, features) in enumerate(boxes):
            inside = np.arange(len(labels))
            for j in features:
                inside = inside[np.abs(block.rows[inside, j] - center[j]) <= widths[j]]
            gaps = (block.rows[inside[:, None], features] - center[features]) / widths[features]
            costs = (gaps**2).mean(1) / 2 - len(features)
            wins = costs < least[inside]
            labels[inside[wins]], least[inside[wins]] = cluster, costs[wins]

    return table.source.per_row(fill, dtype=np.int32)


def _fit_well(table: Table, boxes: list[_Box], labels: np.ndarray, widths: np.ndarray) -> bool:
    """Whether there are boxes, and their rows thin out towards every side."""
    if not boxes:
        return False
    variances = table.describe(labels, np.array([box.center for box in boxes]))[2] / widths**2
    pairs = zip(variances, boxes, strict=True)
    return all(own[box.features].max() * _DEVIATIONS**2 < 1 for own, box in pairs)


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
                return moved if moved.quality > box.quality - 1e-9 else box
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
