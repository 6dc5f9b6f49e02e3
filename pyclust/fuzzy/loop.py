"""The one loop of the family: memberships from centres, and centres from memberships."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._core.blocks import Block, Source
from .._core.progress import steps
from ..solvers import TrackedSolver
from .space import CHANGE, OBJECTIVE, TOTALS, Centers, Space, merge_sums

_LOOK_EVERY = 4
_PLAIN_STEPS = 12  # Clear clusters have settled by then, and momentum would only slow them.


class Run(NamedTuple):
    """`history` has the objective at the start and after each update."""

    centers: Centers
    m: float
    history: list[float]
    converged: bool


@dataclass(slots=True)
class Loop:
    space: Space
    beta: float
    solver: TrackedSolver
    max_iter: int
    tol: float
    verbose: int = 0
    has_momentum: bool = False

    def run(
        self,
        source: Source,
        centers: Centers,
        m: float,
        give_up: Callable[[Centers], bool] | None = None,
    ) -> Run:
        """Iterate until no membership moves by `tol`, or `give_up` says so.

        Where clusters overlap, plain steps creep for thousands of iterations. Nesterov's momentum
        carries each update on along the last, and starts anew when the objective would rise.
        """
        space, beta, solver, tol = self.space, self.beta, self.solver, self.tol
        source.apply(_make_memory, 1 if m == 1 else len(centers.points))
        sums = source.reduce(merge_sums, space.sweep, centers, m, beta)
        history, converged = [sums[OBJECTIVE]], False
        last, streak = centers, -_PLAIN_STEPS
        for step in steps(self.max_iter, "Clustering", self.verbose):
            centers, totals = space.update(centers, sums, solver), sums[TOTALS]
            if np.count_nonzero(totals) < totals.size:
                is_idle = totals.reshape(len(totals), -1).sum(axis=1) == 0
                centers, streak = refill(space, source, centers, is_idle), min(streak, 0)
            plain = centers
            if streak > 0:
                centers = space.beyond(plain, last, streak / (streak + 3))
            sums = source.reduce(merge_sums, space.sweep, centers, m, beta)
            converged = sums[CHANGE] < tol
            if streak > 0 and sums[OBJECTIVE] > history[-1]:  # A plain step cannot overshoot.
                centers, streak, converged = plain, 0, False
                sums = source.reduce(merge_sums, space.sweep, centers, m, beta)
            elif self.has_momentum and m > 1:
                streak += 1
            last = plain
            history.append(sums[OBJECTIVE])
            if converged or (give_up and step % _LOOK_EVERY == 1 and give_up(centers)):
                break
        return Run(centers, m, history, converged)


def refill(space: Space, source: Source, centers: Centers, is_idle: np.ndarray) -> Centers:
    """Move idle centres to the rows farthest from the others, or with none left, to the first."""
    if not is_idle.any():
        return centers
    busy = centers.take(~is_idle if not is_idle.all() else [0])
    while len(busy.points) < len(is_idle):
        distance, row = source.reduce(max, _farthest, space, busy)
        if distance == 0:
            break
        busy = busy.joined(at_rows(space, source, np.array([-row])))
    order = np.argsort(np.argsort(is_idle, kind="stable"))
    return busy.take(np.where(order < len(busy.points), order, 0))


def at_rows(space: Space, source: Source, indices: np.ndarray) -> Centers:
    def one_each(block: Block) -> np.ndarray:
        return 1.0 * (np.arange(block.start, block.span.stop) == indices[:, None])

    return space.average(source, one_each)


def least_distances(block: Block, space: Space, centers: Centers) -> np.ndarray:
    """Q from each row to its nearest centre."""
    distances = np.empty((block.rows.shape[0], len(centers.points)))
    space.describe(block, centers, 1, 0, None, None, distances)
    return distances.min(axis=1)


def _farthest(block: Block, space: Space, centers: Centers) -> tuple[float, int]:
    """The row's number comes negated, so that the earliest of equally far rows is the greatest."""
    distances = least_distances(block, space, centers)
    if (counts := space.weights(block)) is not None:
        distances[counts == 0] = 0
    return distances.max(), -(block.start + int(distances.argmax()))


def _make_memory(block: Block, width: int) -> None:
    """Room for one sweep's memberships, for the next to compare: that of the result, if any."""
    memory = block.state.setdefault("memory", block.state.get("memberships"))
    if memory is None or memory.shape[1] < width:
        block.make_state("memory", float, width)
