"""New planes for the clusters that a pass has left empty."""

from functools import partial

import numpy as np

from .._core.blocks import Block
from .._core.linalg import leavable
from .._ext.plane_algebra import match_steepest, move_through, translate_planes
from .._ext.plane_axes import halving_plane, proximal_planes
from .assignment import ON_PLANE, Assigner, Assignment
from .sums import Sums
from .workspace import Workspace

_MOST_SINGLY = 16


def fill_empty_clusters(latest: Assignment, assign: Assigner) -> Assignment:
    workspace, follows_neighbors, fitted = assign.workspace, True, latest.planes

    def assign_with(planes: np.ndarray, *new: int) -> Assignment:
        # With smaller values than the rest, a new plane would take all their rows.
        for i in () if assign.rule.by_distance else new:
            match_steepest(planes[i], fitted, workspace.gram)
        return assign(planes, latest.sums, latest.n_changed)

    # One at a time, very many would each cost a pass.
    most = len(fitted)
    while most > _MOST_SINGLY and _MOST_SINGLY < len(gaps := _empty(latest)) < most:
        planes, most = latest.planes.copy(), len(gaps)
        for gap, cluster in zip(gaps, _widest_first(latest.sums), strict=False):
            planes[gap] = _halving(workspace, latest.sums, cluster)
        latest = assign_with(planes, *gaps)

    for _ in range(2 * len(fitted)):
        planes, counts = latest.planes, latest.counts.tolist()
        if all(counts) or not any(counts):
            break
        empty, used = counts.index(0), [i for i, count in enumerate(counts) if count]
        plane = _through_worst_row(workspace, planes.take(used, 0)) if follows_neighbors else None
        if plane is not None:
            refilled = planes.copy()
            refilled[empty] = plane
            latest = assign_with(refilled, empty)
            if all(latest.counts.take(used).tolist()):
                continue
            # It emptied others, as a plane along a nearly constant column does. Undo that.
            latest, follows_neighbors = assign(planes, latest.sums, latest.n_changed), False
        if (plane := _across_widest(workspace, latest.sums)) is None:
            break
        planes = planes.take([empty, *range(empty), *range(empty + 1, len(planes))], 0)
        planes[0] = plane  # The first wins ties.
        latest = assign_with(planes, 0)
    return latest


def _through_worst_row(workspace: Workspace, planes: np.ndarray) -> np.ndarray | None:
    """A plane along the neighbours of the worst-fitted row; None if every row is on a plane."""
    if (row := _farthest_row(workspace, planes)) is None:
        return None
    count, coordinates = 2 * planes.shape[1], workspace.coordinates
    if count < workspace.source.n_rows:
        _, nearby = workspace.source.reduce(partial(_nearer, count), _nearest, row, count)
        points = coordinates.for_steps(nearby)
        plane = leavable(proximal_planes, points.T.dot(points)[None])[0]
    else:
        plane = workspace.recall("all", lambda: leavable(proximal_planes, workspace.gram[None])[0])
    move_through(plane, coordinates.for_steps(row))
    return plane


def _across_widest(workspace: Workspace, sums: Sums) -> np.ndarray | None:
    """A plane that cuts off one end of the widest cluster; None if each is a single point."""
    for cluster in _widest_first(sums):
        plane = _halving(workspace, sums, cluster)
        if (row := _farthest_row(workspace, plane[None], cluster)) is not None:
            move_through(plane, workspace.coordinates.for_steps(row))
            return plane
    return None


def _empty(assignment: Assignment) -> list[int]:
    return np.flatnonzero(assignment.counts == 0).tolist()


def _widest_first(sums: Sums) -> list[int]:
    used = [i for i, count in enumerate(sums.tallies[0].tolist()) if count]
    return sorted(used, key=sums.widths().__getitem__, reverse=True)


def _halving(workspace: Workspace, sums: Sums, cluster: int) -> np.ndarray:
    plane = halving_plane(workspace.blurred(sums.grams([cluster])[0]))
    if (origin := workspace.coordinates.origin) is not None:
        translate_planes(plane[None], origin)
    return plane


def _farthest_row(workspace: Workspace, planes: np.ndarray, cluster: int = -1) -> np.ndarray | None:
    """As [z 1]; of one cluster, or of all."""
    distance, row = workspace.source.reduce(
        _farther, _farthest, workspace.measuring(planes), cluster
    )
    return row if distance > ON_PLANE * workspace.coordinates.spread else None


def _farthest(block: Block, planes: np.ndarray, cluster: int) -> tuple:
    return block.state["view"].farthest(planes, block.state["labels"], cluster)


def _farther(first: tuple, second: tuple) -> tuple:
    return second if second[0] > first[0] else first


def _nearest(block: Block, point: np.ndarray, count: int) -> tuple:
    return block.state["view"].nearest(point, count)


def _nearer(count: int, first: tuple, second: tuple) -> tuple:
    squares, rows = map(np.concatenate, zip(first, second, strict=True))
    order = squares.argsort(kind="stable")[:count]
    return squares[order], rows[order]
