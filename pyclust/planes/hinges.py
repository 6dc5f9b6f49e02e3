"""The quadratic programs of TWSVC and RampTWSVC, and the screening that keeps them small.

Each is  minimise ½uᵀMu + Σⱼ costⱼ max(0, marginⱼ − directionⱼ xⱼ·u).  With M = LLᵀ and
F = XL⁻ᵀ, its dual is  minimise ½‖Fᵀβ‖² − Σⱼ directionⱼ marginⱼ βⱼ  on a box.

A row clearly inside or outside its margin has its βⱼ at a bound, so all such rows enter as one
sum, and the back end sees only those near the margin of the last plane. A thin draw of farther
rows, each standing in for many, aims a long step, and one that overshoots is shortened. The
answer is exact once no row crosses the margin from afar, which a pass over the blocks checks.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._core.arrays import require_collectable
from .._core.blocks import Block
from .._core.linalg import leavable
from .._ext.plane_algebra import Whitening
from .._ext.plane_sides import Hinges
from ..solvers import LowRank
from . import passes
from .partition import Partition
from .workspace import Workspace

_ROWS_PER_UNKNOWN, _FEWEST_ROWS = 8, 256  # in a screened problem
_ROUNDS_BEFORE_WIDENING, _MOST_QUOTAS = 8, 8
_RETREAT, _MOST_RETREATS, _LOSS_ERROR = 0.3, 6, 1e-10


class Hinge(NamedTuple):
    """A loss on the rows of other clusters, or on the cluster's `own`.

    It is cost × max(0, margin − s·f), where s is the sign that f had at the last CCCP step, or 0
    if f was within `threshold` of zero. A row of sign 0 costs nothing if `signed`, and
    else the sum of that for s = 1 and s = −1.
    """

    cost: float
    margin: float
    signed: bool = True
    own: bool = False
    threshold: float = 0.0


def minimize_hinges(
    partition: Partition,
    quadratics: np.ndarray,
    hinges: list[Hinge],
    screening: bool,
    guesses: np.ndarray | None = None,
) -> Callable[[np.ndarray, list[int]], np.ndarray]:
    """The CCCP update that fixes the signs at the current planes, and solves each cluster's QP.

    `quadratics` holds each cluster's M. `guesses` are planes near the answers, by default those of
    the last pass; they only save time.
    """
    if not screening:
        require_collectable(partition.workspace.source.rows, "screening=False")
    if guesses is None:
        last = partition.last_planes
        guesses = np.zeros(quadratics.shape[:2]) if last is None else last
    workspace, clusters = partition.workspace, partition.clusters
    source, coordinates = workspace.source, workspace.coordinates
    terms = [
        (partition.sides(own, threshold), margin, cost, signed)
        for cost, margin, signed, own, threshold in hinges
    ]
    n_all, n_own = sum(partition.sums.tallies[0].tolist()), sum(hinge.own for hinge in hinges)
    problems = [
        _Problem(workspace, cluster, quadratic, guess, screening, n_terms)
        for cluster, quadratic, guess, n_terms in zip(
            clusters,
            quadratics,
            guesses,
            (n_own * n + (len(hinges) - n_own) * (n_all - n) for n in partition.counts.tolist()),
            strict=True,
        )
    ]
    all_sides = list(dict.fromkeys(sides for sides, *_ in terms))
    solved_at = [-1] * len(problems)

    def update(planes: np.ndarray, moving: list[int]) -> np.ndarray:
        if workspace.open_hinges is not terms:  # A step may take turns between two updates.
            workspace.open_hinges = terms
            source.apply(_open, terms, clusters)
        moves = coordinates.for_passes(planes), clusters, moving
        n_flips, planes = source.sum(passes.count_flips, all_sides, *moves).tolist(), planes.copy()
        for i in moving:
            if n_flips[i] != solved_at[i]:  # With the same signs, it is the same problem.
                solved_at[i] = n_flips[i]
                problems[i].solve()
            planes[i] = problems[i].answer
        return planes

    return update


class _Problem:
    """One cluster's problem, to be solved again as the signs change."""

    def __init__(
        self,
        workspace: Workspace,
        cluster: int,
        quadratic: np.ndarray,
        guess: np.ndarray,
        screening: bool,
        n_terms: int,
    ) -> None:
        self._solver, self._source = workspace.solver, workspace.source
        self._cluster, self._coordinates, self.answer = cluster, workspace.coordinates, guess
        self._whitening = leavable(Whitening, quadratic)
        self._quota = _FEWEST_ROWS + _ROWS_PER_UNKNOWN * len(quadratic)
        is_screened = screening and n_terms > 3 * self._quota
        self._width = self._quota / n_terms if is_screened else math.inf
        self._quadratic, self._row_numbers = quadratic, b""
        self._beta: Any = None

    def solve(self) -> None:
        """Make `answer` the optimal plane."""
        source, cluster, quota = self._source, self._cluster, self._quota
        last = self._coordinates.for_passes(self.answer)
        if self._width == math.inf:
            rows, terms, *_ = source.reduce(_join, _gather_all, cluster, last)
            self.answer = self._solve_drawn(rows, terms, None)
            return
        source.apply(_screen, cluster, last, self._width)
        for n_rounds in range(1, 1000):
            rows, terms, fixed, loss = source.reduce(_join, _gather, cluster)
            before, to_beat = self.answer, self._objective(loss)
            self.answer = self._solve_drawn(rows, terms, self._whitened(fixed))
            # Widening ends, at worst, with the whole problem.
            quota *= 2 if n_rounds >= _ROUNDS_BEFORE_WIDENING else 1
            self._width *= min(max(quota / (len(rows) + 1), 0.25), 4.0)
            n_drawn, n_violators, loss = self._screen()
            if not n_violators:
                break
            # The far rows' stand-ins are few, and steps that they misjudge would swing ever wider.
            for _ in range(_MOST_RETREATS):
                if self._objective(loss) <= to_beat * (1 + _LOSS_ERROR):
                    break
                self.answer = before + _RETREAT * (self.answer - before)
                n_drawn, _, loss = self._screen()
            if n_drawn > _MOST_QUOTAS * quota:  # The margin has jumped into a crowd of rows.
                self._width *= quota / n_drawn
                self._screen()

    def _screen(self) -> tuple[int, int, float]:
        plane = self._coordinates.for_passes(self.answer)
        return self._source.sum(_screen, self._cluster, plane, self._width)

    def _objective(self, loss: float) -> float:
        return self.answer.dot(self._quadratic).dot(self.answer) / 2 + loss

    def _solve_drawn(
        self, rows: np.ndarray, terms: np.ndarray, fixed: np.ndarray | None
    ) -> np.ndarray:
        """`fixed` is the whitened pull of the rows that were not drawn, if there are such."""
        if not len(rows):
            return self._whitening.plane(np.zeros_like(self.answer) if fixed is None else fixed)
        row_numbers, linear, start = terms[0].tobytes(), terms[1], self._beta
        if row_numbers != self._row_numbers:
            self._row_numbers, self._factor, start = row_numbers, self._whitened(rows), terms[4]
            self._prepared = self._solver.prepare(LowRank(self._factor))
        if fixed is not None:
            linear += self._factor.dot(fixed)
        self._beta = self._prepared.solve(linear, terms[2], terms[3], start=start).x
        whitened = self._beta.dot(self._factor)
        return self._whitening.plane(whitened if fixed is None else whitened + fixed)

    def _whitened(self, rows: np.ndarray) -> np.ndarray:
        return self._whitening.rows(self._coordinates.for_steps(rows))


def _open(block: Block, terms: list[tuple], clusters: list[int]) -> None:
    own_terms: list = [(passes.sides(block, *sides), *rest) for sides, *rest in terms]
    hinges = block.state.setdefault("hinges", {})
    hinges.update((cluster, Hinges(own_terms, cluster, block.start)) for cluster in clusters)


def _screen(block: Block, cluster: int, plane: np.ndarray, width: float) -> tuple:
    return block.state["hinges"][cluster].screen(plane, width)


def _gather(block: Block, cluster: int) -> tuple:
    return block.state["hinges"][cluster].gather()


def _gather_all(block: Block, cluster: int, plane: np.ndarray) -> tuple:
    _screen(block, cluster, plane, math.inf)
    return _gather(block, cluster)


def _join(first: tuple, second: tuple) -> tuple:
    return (
        np.concatenate([first[0], second[0]]),
        np.concatenate([first[1], second[1]], axis=1),
        first[2] + second[2],
        first[3] + second[3],
    )
