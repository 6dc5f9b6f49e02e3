"""The one fitting loop: fit planes to the clusters, then give each row to its nearest plane."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .._ext.plane_algebra import unit_normals, without_slope
from . import passes
from .partition import Partition
from .proximal import center, proximal_planes, through
from .workspace import Workspace

_PATIENCE = 2  # passes without a better score before keep="best" stops
_LEAST_GAIN = 1e-3
_SAMPLED_ROWS = 2000
_ON_PLANE = 1e-9  # of the data's spread
_SOLVER_ERROR = 1e-6
_LEAST_SLOPE = 1e-12  # of |b|


class Rule(NamedTuple):
    """How rows are labelled: by distance or by value, and which are left out."""

    by_distance: bool = True
    max_distance: float | None = None
    trim: float | None = None


class Assignment(NamedTuple):
    """Planes, the cut-off used, and the clusters that they make.

    In the frame's coordinates, the values of `measured` are distances, and labels follow those of
    `compared`.
    """

    planes: np.ndarray
    measured: np.ndarray
    compared: np.ndarray
    cutoff: float
    partition: Partition


@dataclass
class Loop:
    workspace: Workspace
    rule: Rule
    history: list[dict[str, float]] = field(default_factory=list)
    has_converged: bool = False
    _hash: int = 0
    _n_changed: int = 0

    def run(
        self,
        step: Callable[[Partition], np.ndarray],
        iterations: Iterable[int],
        score: Callable[[], float] | None,
    ) -> Assignment:
        """Iterate until a labelling repeats; return the last pass, or the best by `score`."""
        partition, seen = Partition.first(self.workspace), {self._hash}
        best_score, n_stale = -math.inf, 0
        for iteration in iterations:
            self._n_changed = 0
            latest = self._fill_empty_clusters(
                self.assign(_usable_planes(step, partition), partition)
            )
            self._record(latest, partition.cccp_steps)
            partition = latest.partition

            latest_score = math.inf if score is None else score()
            n_stale = 0 if score is None or latest_score > best_score + _LEAST_GAIN else n_stale + 1
            if iteration == 0 or score is None or latest_score > best_score:
                best, best_score = latest, latest_score
            if self._hash in seen or n_stale == _PATIENCE:
                self.has_converged = True
                break
            seen.add(self._hash)
        if best is not latest:
            self.workspace.source.apply(passes.relabel, best.compared, best.cutoff)
        return best

    def share_kept(self, step: Callable[[Partition], np.ndarray]) -> float:
        """The share of a sample that a first pass would leave in its cluster. No label changes."""
        source = self.workspace.source
        some = slice(None, None, max(1, source.n_rows // _SAMPLED_ROWS))
        planes = unit_normals(_usable_planes(step, Partition.first(self.workspace)))
        distances = np.abs(self.workspace.to_model(source.take(some)[0]) @ planes.T)
        return float(np.mean(distances.argmin(1) == source.state_at("labels", some)))

    def assign(self, planes: np.ndarray, before: Partition) -> Assignment:
        source, coordinates = self.workspace.source, self.workspace.coordinates
        measured = coordinates.for_passes(unit_normals(planes))
        compared = measured
        if not self.rule.by_distance:
            # A row on two margins has |f| = 1 twice. The first plane wins, whatever the back end.
            handicaps = 1 + _SOLVER_ERROR * np.arange(len(planes))
            compared = coordinates.for_passes(planes) * handicaps[:, None]
        cutoff = math.inf
        if self.rule.trim:
            cutoff = passes.trimming_cutoff(source, compared, self.rule.trim)
            cutoff = max(cutoff, _ON_PLANE * coordinates.spread)
        if self.rule.max_distance is not None:
            cutoff = min(cutoff, self.rule.max_distance / coordinates.unit)
        n_changed, hash_change, *moves = source.sum(passes.relabel, compared, cutoff)
        self._n_changed += n_changed
        self._hash = (self._hash + hash_change) % 2**64
        return Assignment(planes, measured, compared, cutoff, before.after_moves(planes, *moves))

    def _fill_empty_clusters(self, assignment: Assignment) -> Assignment:
        follows_neighbors = True
        for _ in range(2 * len(assignment.planes)):
            planes, counts = assignment.planes, assignment.partition.counts
            if counts.all() or not counts.any():
                break
            empty = counts.argmin()
            plane = self._plane_through_worst_row(planes[counts > 0]) if follows_neighbors else None
            if plane is not None:
                refilled = planes.copy()
                refilled[empty] = plane
                assignment = self.assign(refilled, assignment.partition)
                if assignment.partition.counts[counts > 0].all():
                    continue
                # It emptied others, as a plane along a nearly constant column does. Undo that.
                assignment, follows_neighbors = self.assign(planes, assignment.partition), False
            if (plane := self._plane_across(assignment.partition)) is None:
                break
            planes = np.vstack([plane, np.delete(planes, empty, axis=0)])  # The first wins ties.
            assignment = self.assign(planes, assignment.partition)
        return assignment

    def _plane_through_worst_row(self, planes: np.ndarray) -> np.ndarray | None:
        """A plane along the neighbours of the worst-fitted row; None if every row is on a plane."""
        source, frame = self.workspace.source, self.workspace.frame
        if (row := self._farthest_row(planes)) is None:
            return None
        around = row, frame.scale.min(), 2 * planes.shape[1]
        nearby = np.concatenate(source.map(passes.rows_around, *around))
        points = self.workspace.to_model(passes.nearest_rows(nearby, *around))
        normal = proximal_planes((points.T @ points)[None])[:, :-1]
        return through(normal, points[:1, :-1])[0]

    def _plane_across(self, partition: Partition) -> np.ndarray | None:
        """A plane that cuts off one end of the widest cluster; None if each is a single point."""
        means, scatters = center(partition.own_gram)
        for cluster in np.argsort(-scatters.trace(axis1=1, axis2=2))[
            : np.count_nonzero(partition.counts)
        ]:
            # Slightly askew, so that it does not also hold the rows that share a value in a column.
            normal = np.linalg.eigh(scatters[cluster])[1][:, -1:].T
            normal = normal * np.sign(normal.sum() or 1) + 0.01 * np.sin(1 + np.arange(normal.size))
            if (row := self._farthest_row(through(normal, means[cluster]), cluster)) is not None:
                return through(normal, self.workspace.to_model(row[None])[:, :-1])[0]
        return None

    def _farthest_row(self, planes: np.ndarray, cluster: int | None = None) -> np.ndarray | None:
        coordinates = self.workspace.coordinates
        compared = coordinates.for_passes(unit_normals(planes))
        found = self.workspace.source.map(passes.farthest_row, compared, cluster)
        distance, row = max(found, key=lambda pair: pair[0])
        return row if distance > _ON_PLANE * coordinates.spread else None

    def _record(self, assignment: Assignment, cccp_steps: int) -> None:
        unit = self.workspace.coordinates.unit
        squares = sum(assignment.partition.squares(assignment.measured).tolist())
        self.history.append(
            {
                "objective": squares * unit * unit,
                "cccp_steps": cccp_steps,
                "label_changes": self._n_changed,
            }
        )


def _usable_planes(step: Callable[[Partition], np.ndarray], partition: Partition) -> np.ndarray:
    """The step's planes, with the KPC plane wherever it has no other rows to use or gives w = 0."""
    if np.count_nonzero(partition.counts) < 2:
        return partition.kpc_planes
    planes = np.asarray(step(partition), float)
    expected = partition.n_clusters, partition.workspace.coordinates.matrix.shape[1]
    if planes.shape != expected:
        raise ValueError(f"step() must return planes of shape {expected}, not {planes.shape}.")
    if flat := without_slope(planes, _LEAST_SLOPE / partition.workspace.coordinates.spread):
        if not np.isfinite(planes).all():
            raise ValueError("step() returned planes that are not finite.")
        planes = planes.copy()
        planes[flat] = partition.kpc_planes[flat]
    return planes
