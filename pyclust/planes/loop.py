"""The one fitting loop: fit planes to the clusters, then give each row to its nearest plane."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from .._ext.plane_algebra import unit_normals
from . import passes
from .assignment import Assigner, Assignment, Rule
from .coordinates import spaced
from .partition import Partition
from .refill import fill_empty_clusters
from .steps import Step, Stepper

_PATIENCE = 2  # passes without a better score before keep="best" stops
_LEAST_GAIN = 1e-3
_SAMPLED_ROWS = 2000


class Loop:
    def __init__(self, first: Partition, step: Step, rule: Rule) -> None:
        self._first, self._workspace = first, first.workspace
        self._step, self._assign = Stepper(step), Assigner(first.workspace, rule)
        self.history: list[dict[str, float]] = []
        self.has_converged = False

    def run(self, iterations: Iterable[int], score: Callable[[], float] | None) -> Assignment:
        """Iterate until a labelling repeats; return the last pass, or the best by `score`."""
        partition, seen = self._first, {self._first.sums.labelling()}
        best_score, n_stale = -math.inf, 0
        for iteration in iterations:
            latest = self._assign(self._step(partition), partition.sums)
            latest = fill_empty_clusters(latest, self._assign)
            self._record(latest)
            partition = Partition(self._workspace, latest.sums, latest.planes)

            latest_score = math.inf if score is None else score()
            n_stale = 0 if score is None or latest_score > best_score + _LEAST_GAIN else n_stale + 1
            if iteration == 0 or score is None or latest_score > best_score:
                best, best_score = latest, latest_score
            if (labelling := latest.sums.labelling()) in seen or n_stale == _PATIENCE:
                self.has_converged = True
                break
            seen.add(labelling)
        if best is not latest:
            self._workspace.source.apply(passes.relabel, best.compared, best.cutoff, False)
        return best

    def share_kept(self) -> float:
        """The share of a sample that the first pass leaves in its cluster. No label changes."""
        source, planes = self._workspace.source, unit_normals(self._step(self._first.anew()))
        some = spaced(source, _SAMPLED_ROWS)
        distances = np.abs(self._workspace.to_model(source.take(some)[0]) @ planes.T)
        return float(np.mean(distances.argmin(1) == source.state_at("labels", some)))

    def _record(self, latest: Assignment) -> None:
        unit = self._workspace.coordinates.unit
        squares = sum(latest.sums.squares(self._workspace.measuring(latest.planes)))
        self.history.append(
            {
                "objective": squares * unit * unit,
                "cccp_steps": self._step.cccp_steps,
                "label_changes": latest.n_changed,
            }
        )
        self._step.cccp_steps = 0
