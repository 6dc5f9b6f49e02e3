"""DOC's default width: the one whose boxes give the likeliest clusters."""

import math
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from .boxes import Box, Plan, label_rows, take_boxes
from .fences import Fences
from .gaussians import Gaussians
from .table import Table
from .views import View, axis_views

_FIRST_WIDTH = 0.4  # of the root mean variance
_STEP, _MOST_STEPS = 1.3, 3
_DEVIATIONS = 3  # A width of this many of a cluster's deviations holds it.
_JUDGED_ROWS, _SEARCHED_ROWS = 3000, 10_000
_FURTHER_TRIALS = 2000  # for each pivot after the first width, as d² would take long on wide rows


class _Try(NamedTuple):
    cost: float
    view: View
    width: float  # with which the boxes were searched for
    widths: np.ndarray  # with which they are used
    boxes: list[Box]
    n_held: int
    fits_well: bool


_cost = attrgetter("cost")


def choose_widths(
    table: Table, plan: Plan, rng: np.random.Generator
) -> tuple[np.ndarray, list[Box]]:
    """A width for each feature, and the boxes."""
    judge = _Judge(table, plan, rng)
    found = [judge.climb(view) for view in axis_views(judge.fenced, 2)]
    best = min(found, key=_cost)
    # Splitting clusters by a flag also makes them likelier, so flags count only where needed.
    untied = [each for each in found if len(each.view.columns) < table.n_features]
    enough = [each for each in untied if each.fits_well and each.n_held > 0.9 * best.n_held]
    best = min(enough, key=_cost, default=best)
    if table.n_rows <= _SEARCHED_ROWS:
        return best.widths, best.boxes
    return best.widths, take_boxes(table, best.view, best.width, plan, rng)


class _Judge:
    def __init__(self, table: Table, plan: Plan, rng: np.random.Generator) -> None:
        self._plan, self._rng = plan, rng
        self._sample = table.sample(_JUDGED_ROWS, rng)
        self._searched = table.sample(_SEARCHED_ROWS, rng)
        # Far values would set the variances, and with them the width.
        self.fenced = Fences.around(self._sample).draw_in(self._sample)
        self._gaussians = Gaussians(self.fenced, 1)

    def climb(self, view: View) -> _Try:
        """Move the width up, and then down, while the clusters get likelier."""
        width = _FIRST_WIDTH * math.sqrt(view.enter(self.fenced).overall[1].mean())
        best = self._try(view, width)
        for step in (_STEP, 1 / _STEP):
            for count in range(1, _MOST_STEPS + 1):
                if best.fits_well:
                    return best
                if (trial := self._try(view, width * step**count)).cost >= best.cost:
                    break
                best = trial
        return best

    def _try(self, view: View, width: float) -> _Try:
        boxes, tries = take_boxes(self._searched, view, width, self._plan, self._rng), []
        self._plan = replace(self._plan, n_trials=min(self._plan.n_trials, _FURTHER_TRIALS))
        # Boxes wide enough for loose clusters catch too much by chance to be searched for.
        for widths in np.outer(_STEP ** np.arange(_MOST_STEPS + 1), width * view.units):
            labels = label_rows(self._sample, boxes, widths)
            # The remainder turns −1 into the last label, which is the background's.
            cost = self._gaussians.cost_of(labels % (len(boxes) + 1), len(boxes))[1]
            fits_well = _fit_well(self._sample, boxes, labels, widths)
            tries.append(_Try(cost, view, width, widths, boxes, (labels >= 0).sum(), fits_well))
            if tries[0].fits_well:
                break
        return min(tries, key=_cost)._replace(fits_well=tries[0].fits_well)


def _fit_well(table: Table, boxes: list[Box], labels: np.ndarray, widths: np.ndarray) -> bool:
    """Whether there are boxes, and their rows thin out towards every side."""
    if not boxes:
        return False
    variances = table.describe(labels, np.array([box.center for box in boxes]))[2] / widths**2
    pairs = zip(variances, boxes, strict=True)
    return all(own[box.features].max() * _DEVIATIONS**2 < 1 for own, box in pairs)
