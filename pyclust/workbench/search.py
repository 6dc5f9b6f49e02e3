"""Fits the points of grids, and picks the best of each."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from .._core.arguments import check_choice
from ..planes import PlaneClusterer
from .grids import Point
from .label_free import RULES, Judge, choose
from .runner import Record, Runner, failure
from .scores import SCORES, count_clusters
from .splits import Split
from .starts import SharedStarts
from .timing import timed

_MOST_POINTS_IN_JOB = 128


def check_select(select: Any, has_classes: bool) -> str:
    """What picks a grid's point: a score against the classes, or a rule that needs none."""
    if select is None:
        return "ari" if has_classes else "label-free"
    if (
        check_choice("select", select, [*SCORES, "label-free", *RULES]) in SCORES
        and not has_classes
    ):
        raise ValueError(f"select={select!r} needs the true classes. Without, use 'label-free'.")
    return select


@dataclass(eq=False)
class Search:
    """One estimator's grid on one split. `run_searches` gives it `fits`, a record per point."""

    split: Split
    estimator: Any
    points: list[Point]

    def __post_init__(self) -> None:
        self.fits: list[Record] = [{} for _ in self.points]

    @cached_property
    def groups(self) -> list[tuple[Any, dict[int, Point]]]:
        """The points that can share a set-up: an estimator, and what each changes in it."""
        is_plane = isinstance(self.estimator, PlaneClusterer)
        set_up = self.estimator.SET_UP_ARGUMENTS if is_plane else ()
        groups: dict[tuple, tuple[Any, dict[int, Point]]] = {}
        for position, point in enumerate(self.points):
            shared = {name: value for name, value in point.items() if name in set_up}
            key = tuple((name, id(value)) for name, value in shared.items())
            if key not in groups:
                groups[key] = clone(self.estimator).set_params(**shared), {}
            groups[key][1][position] = {n: point[n] for n in point if n not in shared}
        return list(groups.values())

    def best(self, select: str) -> tuple[int | None, str]:
        """The best point's position, the earliest among equals, and the rule that picked it."""
        fits = pd.DataFrame(self.fits)
        if select not in SCORES:
            return choose(fits, select)
        return (int(fits[select].idxmax()) if select in fits else None), select

    def trouble(self) -> str | None:
        """What went wrong with some or all of the points."""
        if errors := [fit["error"] for fit in self.fits if "error" in fit]:
            return f"{len(errors)} of {len(self.fits)} grid points failed. The first: {errors[0]}"
        return None

    def why_no_best(self, rule: str) -> str:
        if all("error" in fit for fit in self.fits):
            return self.trouble() or ""
        return (
            f"The rule {rule!r} can judge no point of the grid. It needs at least two clusters, "
            "and 'likelihood' a linear plane method or a projected one."
        )


def run_searches(
    searches: Sequence[Search], select: str, runner: Runner, starts: SharedStarts | None = None
) -> None:
    """Fills in the `fits` of each search. Without `starts`, each set-up makes its own."""
    groups = [(search, *group) for search in searches for group in search.groups]
    pieces = math.ceil(runner.n_workers / max(1, len(groups)))
    jobs, places = [], []
    for search, estimator, changes in groups:
        if starts is not None:
            estimator, _ = starts.apply(search.split, estimator)
        count = max(pieces, math.ceil(len(changes) / _MOST_POINTS_IN_JOB))
        for first in range(min(count, len(changes))):
            positions = list(changes)[first::count]
            jobs.append((search.split, estimator, [changes[each] for each in positions], select))
            places.append((search, positions))
    for (search, positions), result in zip(places, runner.map(_sweep, jobs, "Tuning"), strict=True):
        for position, fit in zip(
            positions, result.get("fits", [result] * len(positions)), strict=True
        ):
            search.fits[position] = fit


def _sweep(split: Split, estimator: Any, points: list[Point], select: str) -> Record:
    data, model = split.open().training, clone(estimator)
    is_plane = isinstance(model, PlaneClusterer)
    judge = None if select in SCORES else Judge(data)
    given = model.get_params()
    untouched = {name: given[name] for point in points for name in point}

    def fit(point: Point) -> Record:
        # Only a plane method's own arguments are sure to leave no trace in the next fit.
        each = (
            model.set_params(**untouched | point) if is_plane else clone(model).set_params(**point)
        )
        run = timed(partial(data.fit, each), repeat=False)
        labels: np.ndarray = run.result
        record = {"n_found": count_clusters(labels), "seconds": run.seconds, "warning": run.warning}
        if judge is not None:
            return record | judge.measure(each, labels)
        return record | {select: float(SCORES[select](data.classes, labels))}  # type: ignore[arg-type]

    fits = []
    with model._reusing_set_up() if is_plane else nullcontext():
        for point in points:
            try:
                fits.append(fit(point))
            except Exception as error:
                fits.append(failure(error))
    return {"fits": fits}
