"""Runs the rounds of a study. In a round, every entrant is fitted to the same split."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone

from .arguments import count_of, describe
from .grids import Point
from .lineup import SOLVE_QPS, Entrant, told_apart
from .runner import Record, Runner
from .scores import agreement, largest_angle
from .search import Search, run_searches
from .splits import Split
from .starts import SharedStarts
from .trials import identity, trial


@dataclass(eq=False)
class Cell:
    """An entrant's estimator, settled for one round, and the row of the table that it fills."""

    estimator: Any
    row: Record
    search: Search | None = None

    @classmethod
    def of(
        cls, entrant: Entrant, estimator: Any, split: Split, points: list[Point] | None
    ) -> "Cell":
        row = {"name": entrant.name, "method": entrant.method} | identity(estimator)
        if entrant.doubtful_count not in (None, k := count_of(estimator)):
            row["warning"] = (
                f"Its count of {entrant.doubtful_count} is also its default, so it was given {k} "
                f"clusters. To keep it, pass n_clusters={entrant.doubtful_count}."
            )
        estimator = split.restrict(estimator)
        return cls(estimator, row, Search(split, estimator, points) if points else None)

    def candidates(self) -> list[Any]:
        """An estimator for each start that it may need."""
        return [each for each, _ in self.search.groups] if self.search else [self.estimator]

    def take_best_point(self, search: Search, select: str) -> None:
        position, rule = search.best(select)
        if position is None:
            self.row["error"] = search.why_no_best(rule)
            return
        self.estimator = clone(self.estimator).set_params(**search.points[position])
        self.row |= {
            "parameters": describe(search.points[position]) or "as given",
            "chosen_by": rule,
            "grid_seconds": sum(fit.get("seconds", 0.0) for fit in search.fits),
        }
        self.add_warning(search.trouble())

    def add_warning(self, message: str | None) -> None:
        self.row["warning"] = " ".join(filter(None, [self.row.get("warning"), message])) or None


@dataclass(eq=False)
class Round:
    where: Record
    split: Split
    cells: list[Cell]
    kmeans: Cell
    start_rows: list[Record] = field(default_factory=list)

    def rows(self) -> list[Record]:
        """The methods' rows, and then the reference rows."""
        self._measure_agreement()
        fold = self.split.open()
        one_cluster = {
            "name": "one cluster",
            "method": "one cluster",
            "n_clusters": 1,
            "n_found": 1,
        }
        one_cluster |= fold.scores(np.zeros(len(fold.training), int))
        references = [*self.start_rows, self.kmeans.row, one_cluster]
        return [self.where | cell.row | {"reference": False} for cell in self.cells] + [
            self.where | row | {"reference": True} for row in references
        ]

    def _measure_agreement(self) -> None:
        """Of each plane method with the first that solves quadratic programs, or else the first."""
        planes = [cell for cell in self.cells if "labels" in cell.row]
        if len(planes) < 2:
            return
        baseline = min(planes, key=lambda cell: not isinstance(cell.estimator, SOLVE_QPS)).row
        for row in (cell.row for cell in planes):
            labels = [np.asarray(each["labels"]) for each in (baseline, row)]
            row |= {"baseline": baseline["name"], "agreement": agreement(*labels)}
            if all(each.get("normals") is not None for each in (baseline, row)):
                normals = [np.asarray(each["normals"]) for each in (baseline, row)]
                row["angle"] = largest_angle(labels, normals)


def run_rounds(
    rounds: list[Round], select: str, runner: Runner, share_start: bool, repeat: bool
) -> None:
    """Makes all starts, searches all grids, and then times a fit for each cell."""
    cells = [(each.split, cell) for each in rounds for cell in [*each.cells, each.kmeans]]
    starts = SharedStarts(runner, share_start, repeat)
    starts.make((split, estimator) for split, cell in cells for estimator in cell.candidates())
    for each in rounds:
        alone = starts.alone(each.split)
        names = told_apart(["start alone"] * len(alone), [describe(own) for own, _ in alone])
        each.start_rows = [
            record | {"name": name, "method": "start alone"}
            for name, (_, record) in zip(names, alone, strict=True)
        ]

    run_searches([cell.search for _, cell in cells if cell.search], select, runner, starts)
    jobs, waiting = [], []
    for split, cell in cells:
        if cell.search:
            cell.take_best_point(cell.search, select)
        if "error" not in cell.row:
            estimator, start = starts.apply(split, cell.estimator)
            count = count_of(estimator)
            cell.row |= start | {
                "n_clusters": count if isinstance(count, int | np.integer) else None
            }
        if "error" not in cell.row:
            jobs.append((split, estimator))
            waiting.append(cell)
    results = runner.map(trial, jobs, "Fitting", repeat=repeat)
    for cell, result in zip(waiting, results, strict=True):
        cell.add_warning(result.pop("warning", None))
        cell.row |= result | {"start": cell.row.get("start") or result.get("start")}
