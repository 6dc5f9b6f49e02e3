"""The quadratic programs of TWSVC and RampTWSVC, and the screening that keeps them small.

Each is  minimise ½uᵀMu + Σⱼ costⱼ max(0, marginⱼ − directionⱼ xⱼ·u).  With M = LLᵀ and
F = XL⁻ᵀ, its dual is  minimise ½‖Fᵀβ‖² − Σⱼ directionⱼ marginⱼ βⱼ  on a box.

A row clearly inside or outside its margin has its βⱼ at a bound, so all such rows enter as one
sum, and the back end sees only those near the margin of the last plane. A thin draw of farther
rows, each standing in for many, keeps a long step from overshooting. The answer is exact once no
row crosses the margin from afar, which a pass over the blocks checks.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from .._core.arrays import require_collectable
from .._core.blocks import Block
from .._ext.plane_sides import Hinges
from ..solvers import LowRank
from . import passes
from .partition import Partition

_ROWS_PER_UNKNOWN, _FEWEST_ROWS = 8, 256  # in a screened problem
_ROUNDS_BEFORE_WIDENING = 6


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
    problems = [
        _Problem(partition, cluster, quadratics[cluster], hinges, screening, guesses[cluster])
        for cluster in range(partition.n_clusters)
    ]
    all_sides = dict.fromkeys(partition.sides(hinge.own, hinge.threshold) for hinge in hinges)
    source, coordinates = partition.workspace.source, partition.workspace.coordinates

    def update(planes: np.ndarray, moving: list[int]) -> np.ndarray:
        for sides in all_sides:
            source.apply(passes.update_sides, sides, coordinates.for_passes(planes), moving)
        planes = planes.copy()
        for cluster in moving:
            planes[cluster] = problems[cluster].solve()
        return planes

    return update


class _Problem:
    """One cluster's problem, to be solved again as the signs change."""

    def __init__(
        self,
        partition: Partition,
        cluster: int,
        quadratic: np.ndarray,
        hinges: list[Hinge],
        screening: bool,
        guess: np.ndarray,
    ) -> None:
        self._solver, self._source = partition.solver, partition.workspace.source
        self._key = f"hinges {cluster}"
        self._from_whitened = lapack.dtrtri(np.linalg.cholesky(quadratic), lower=True)[0].T
        self._whiten = partition.workspace.coordinates.matrix @ self._from_whitened

        n_own = int(partition.counts[cluster])
        n_rows = {True: n_own, False: int(partition.counts.sum()) - n_own}
        n_terms = sum(n_rows[hinge.own] for hinge in hinges)
        self._quota = _FEWEST_ROWS + _ROWS_PER_UNKNOWN * len(quadratic)
        is_screened = screening and n_terms > 2 * self._quota
        self._width = self._quota / n_terms if is_screened else math.inf

        self._guess = partition.workspace.coordinates.for_passes(guess)
        self._row_numbers = self._beta = np.empty(0)
        terms = [
            (partition.sides(own, threshold), margin, cost, signed)
            for cost, margin, signed, own, threshold in hinges
        ]
        self._source.apply(_open, self._key, terms, cluster)

    def solve(self) -> np.ndarray:
        """The optimal plane."""
        quota = self._quota
        self._source.apply(_screen, self._key, self._guess, self._width)
        for n_rounds in range(1, 1000):
            rows, terms, fixed = self._source.reduce(_join, _gather, self._key)
            whitened = self._solve_drawn(rows, terms, fixed)
            self._guess = self._whiten.dot(whitened)
            if self._width == math.inf:
                break
            # Widening ends, at worst, with the whole problem.
            quota *= 2 if n_rounds >= _ROUNDS_BEFORE_WIDENING else 1
            self._width *= min(max(quota / (len(rows) + 1), 0.25), 4.0)
            if not self._source.sum(_screen, self._key, self._guess, self._width):
                break
        return self._from_whitened.dot(whitened)

    def _solve_drawn(self, rows: np.ndarray, terms: np.ndarray, fixed: np.ndarray) -> np.ndarray:
        fixed = fixed.dot(self._whiten)
        if not len(rows):
            return fixed
        row_numbers, targets, lower, upper, start = terms
        if len(row_numbers) == len(self._row_numbers) and (row_numbers == self._row_numbers).all():
            start = np.minimum(np.maximum(self._beta, lower), upper)
        else:
            self._row_numbers, self._factor = row_numbers, rows.dot(self._whiten)
            self._prepared = self._solver.prepare(LowRank(self._factor))
        linear = self._factor.dot(fixed) - targets
        self._beta = self._prepared.solve(linear, lower, upper, start=start).x
        return self._beta.dot(self._factor) + fixed


def _open(block: Block, key: str, terms: list[tuple], cluster: int) -> None:
    own_terms: list = [(passes.sides(block, *sides), *rest) for sides, *rest in terms]
    block.state[key] = Hinges(own_terms, cluster, block.start)


def _screen(block: Block, key: str, plane: np.ndarray, width: float) -> int:
    """Draws the rows near the margin, and counts those that have crossed it from afar."""
    return block.state[key].screen(plane, width)[1]


def _gather(block: Block, key: str) -> tuple:
    return block.state[key].gather()


def _join(first: tuple, second: tuple) -> tuple:
    return (
        np.concatenate([first[0], second[0]]),
        np.concatenate([first[1], second[1]], axis=1),
        first[2] + second[2],
    )
