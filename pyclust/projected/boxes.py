"""DOC's boxes: the search for them, and the labels that they give."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._core.arrays import weighted_picker
from .._core.blocks import Block
from .._core.progress import steps
from .._core.threads import resolve_jobs, run_in_order
from .._ext.projected import best_box, mark_within
from .bits import unpack, weigh
from .table import Table
from .views import View

FEATURE_COST = 300  # in rows: what a trial spends on choosing each feature
_TASK_WORK = 2**30


class Box(NamedTuple):
    quality: float  # log(weight) + features × log(1/β)
    center: np.ndarray
    features: np.ndarray


@dataclass(frozen=True)
class Plan:
    """What a box must hold and what a feature is worth, and how many draws look for one."""

    alpha: float
    beta: float
    n_trials: int  # for each pivot
    n_drawn: int  # rows, for each trial
    verbose: int


def take_boxes(
    table: Table, view: View, width: float, plan: Plan, rng: np.random.Generator
) -> list[Box]:
    """The best box, the best among the rows that it leaves, and so on."""
    shown = view.enter(table)
    # The slack keeps a box of exactly αn rows from being lost to rounding.
    least = plan.alpha * table.source.total_weight * (1 - 1e-9)
    left, boxes = np.arange(table.n_rows), []
    for _ in steps(int(1 / plan.alpha) + 1, "boxes", plan.verbose):
        if not len(left):
            break
        search = _Search(shown.take(left), width, least, -math.log(plan.beta))
        if (box := search.run(int(2 / plan.alpha), plan.n_trials, plan.n_drawn, rng)) is None:
            break
        labels = np.full(table.n_rows, -1, np.int32)
        labels[left[search.members(box)]] = 0
        left = left[labels[left] < 0]
        features, center = view.columns[box.features], view.widen(box.center) * view.units
        means = table.describe(labels, center[None])[1][0]
        means[features] = center[features]
        boxes.append(Box(box.quality, means, features))
    return boxes


def label_rows(table: Table, boxes: list[Box], widths: np.ndarray) -> np.ndarray:
    """Of the boxes that hold a row, the one of most features, and then the nearest."""

    def fill(block: Block, labels: np.ndarray) -> None:
        labels[:], least = -1, np.full(len(labels), np.inf)
        for cluster, (_, center, features) in enumerate(boxes):
            first = features[0]
            inside = np.flatnonzero(np.abs(block.rows[:, first] - center[first]) <= widths[first])
            for j in features[1:]:
                inside = inside[np.abs(block.rows[inside, j] - center[j]) <= widths[j]]
            gaps = (block.rows[inside[:, None], features] - center[features]) / widths[features]
            costs = (gaps**2).mean(1) / 2 - len(features)
            wins = costs < least[inside]
            labels[inside[wins]], least[inside[wins]] = cluster, costs[wins]

    return table.source.per_row(fill, dtype=np.int32)


class _Search:
    """Looks for the best box among the rows that are left."""

    def __init__(self, table: Table, width: float, least: float, bonus: float) -> None:
        self._table, self._width, self._least, self._bonus = table, width, least, bonus
        self._columns = np.ascontiguousarray(table.rows.T)
        self._pick = None if table.weights is None else weighted_picker(table.weights)

    def run(self, n_pivots: int, n_trials: int, r: int, rng: np.random.Generator) -> Box | None:
        table = self._table
        if table.source.total_weight < self._least:
            return None
        size = 1 + _TASK_WORK // (table.n_rows + FEATURE_COST * table.n_features)
        tasks = [
            (pivot, min(size, n_trials - first), r, int(rng.integers(2**63)))
            for pivot in self._draw(n_pivots, rng)
            for first in range(0, n_trials, size)
        ]
        boxes: list[Box | None] = []
        n_threads = resolve_jobs(table.n_jobs) if table.rows.size > 10**5 else 1
        run_in_order(lambda task: self._try(*task), tasks, boxes.append, n_threads)
        return max(filter(None, boxes), key=lambda box: box.quality, default=None)

    def members(self, box: Box) -> np.ndarray:
        return self._common(self._near(box.center), box.features)

    def _near(self, center: np.ndarray) -> np.ndarray:
        return mark_within(self._columns, center, self._width)

    def _common(self, near: np.ndarray, features: np.ndarray) -> np.ndarray:
        return unpack(np.bitwise_and.reduce(near[features]), self._table.n_rows)

    def _draw(self, shape: Any, rng: np.random.Generator) -> np.ndarray:
        if self._pick is None:
            return rng.integers(self._table.n_rows, size=shape)
        return self._pick(rng.random(shape))

    def _try(self, pivot: int, n_trials: int, r: int, seed: int) -> Box | None:
        table, center = self._table, self._table.rows[pivot]
        near, draws = self._near(center), self._draw((n_trials, r), np.random.default_rng(seed))
        most = table.source.total_weight
        trial, quality = best_box(near, table.weights, draws, self._least, most, self._bonus)
        if trial < 0:
            return None
        features = (np.abs(table.rows[draws[trial]] - center) <= self._width).all(0)
        return self._improve(Box(quality, center.copy(), np.flatnonzero(features)), near)

    def _improve(self, box: Box, near: np.ndarray) -> Box:
        """Centre the box on its rows and vary its features, until that gains next to nothing."""
        while True:
            labels = self._common(near, box.features).astype(np.int32) - 1
            totals, gaps, _ = self._table.moments(labels, box.center[None])
            center = box.center + gaps[0] / totals[0]
            near = self._near(center)
            moved = self._vary(center, box.features, near)
            if moved.quality < box.quality + 1e-3:
                return moved if moved.quality > box.quality - 1e-9 else box
            box = moved

    def _vary(self, center: np.ndarray, features: np.ndarray, near: np.ndarray) -> Box:
        """The best box at this centre with these features, one fewer, or some more."""
        size, is_other = len(features), np.ones(len(near), bool)
        is_other[features] = False
        wider = np.empty((len(near) - size, size + 1), np.int32)
        wider[:, :-1], wider[:, -1] = features, is_other.nonzero()[0]
        places = np.arange(size)
        narrower = features[places[:-1] + (places[:-1] >= places[:, None])]
        options = (sets for sets in (features[None], narrower, wider) if sets.size)
        return max(
            (self._best_of(center, sets, near) for sets in options), key=lambda box: box.quality
        )

    def _best_of(self, center: np.ndarray, sets: np.ndarray, near: np.ndarray) -> Box:
        weights = weigh(near, self._table.weights, sets, 1)
        best = weights.argmax()
        if weights[best] < self._least:
            return Box(-math.inf, center, sets[best])
        return Box(math.log(weights[best]) + self._bonus * sets.shape[1], center, sets[best])
