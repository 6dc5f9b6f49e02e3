"""Where centres lie, and how far a row is from one."""

from collections.abc import Callable
from typing import Any, Final, NamedTuple

import numpy as np

from .._core.blocks import Block, Source
from ..solvers import TrackedSolver

# Added to each view's share of the cost, so that a perfect view leaves the others some weight.
_LEAST_COST = 1e-12
FAR = 1e299  # The passes cap a square, NaN too, just above this.


class Centers(NamedTuple):
    """k centres, and the strength with which each term of the kernel counts in Q.

    In a feature space, `points` are the centres' products with the landmarks, `duals` their
    coefficients on the landmarks, and `norms` their squared lengths in each view.
    """

    points: np.ndarray
    strengths: np.ndarray
    duals: Any = None
    norms: Any = None

    def take(self, order: Any) -> "Centers":
        return self._remade(lambda name: getattr(self, name)[order])

    def joined(self, other: "Centers") -> "Centers":
        return self._remade(lambda name: np.vstack([getattr(self, name), getattr(other, name)]))

    def _remade(self, make: Callable[[str], np.ndarray]) -> "Centers":
        if self.duals is None:
            return Centers(make("points"), self.strengths)
        return Centers(make("points"), self.strengths, make("duals"), make("norms"))


# What a sweep gives, in the order of `FuzzyRows.sweep`. A plain tuple, as it is made so often.
Sums = tuple[np.ndarray, np.ndarray, Any, Any, float, float]
MOMENTS: Final = 0
TOTALS: Final = 1
COSTS: Final = 2
PULLS: Final = 3
OBJECTIVE: Final = 4
CHANGE: Final = 5


def merge_sums(first: Sums, second: Sums) -> Sums:
    moments, totals, costs, pulls, objective, change = first
    moments += second[MOMENTS]
    return (
        moments,
        totals + second[TOTALS],
        None if costs is None else costs + second[COSTS],
        pulls + second[PULLS],
        objective + second[OBJECTIVE],
        max(change, second[CHANGE]),
    )


class Space:
    """Gives Q, the squared distance from a row to a centre, as a sum of terms.

    `strengths` are the terms' first factors. If `units` is set the factors are learned, as
    `units` times the squares of weights that sum to 1. Q is `scale`² times its value in the user's
    units.
    """

    strengths: np.ndarray
    units: np.ndarray | None = None
    scale = 1.0
    needs_all_rows = False  # whether a sample cannot stand in for the data

    def source(self, rows: Any, weights: np.ndarray | None, k: int, n_jobs: int | None) -> Source:
        raise NotImplementedError

    def shows_bad_values(self, rows: Any) -> bool:
        """Whether a NaN or an infinity in these rows is sure to give a Q of at least `FAR`."""
        return False

    def weights(self, block: Block) -> np.ndarray | None:
        return block.weights

    def sweep(self, block: Block, centers: Centers, m: float, beta: float) -> Sums:
        """The pass of one iteration."""
        raise NotImplementedError

    def describe(self, block: Block, centers: Centers, m: float, beta: float, *out: Any) -> tuple:
        """`FuzzyRows.describe`, with `out` the labels, memberships and Q."""
        raise NotImplementedError

    def update(self, centers: Centers, sums: Sums, solver: TrackedSolver) -> Centers:
        """The centres, and strengths if they are learned, that a sweep's sums lead to.

        What no row pulls on stays where it was.
        """
        raise NotImplementedError

    def beyond(self, centers: Centers, last: Centers, share: float) -> Centers:
        """`centers`, carried on by a share of their way from `last`."""
        raise NotImplementedError

    def average(self, source: Source, shares: Callable[[Block], np.ndarray]) -> Centers:
        """Centres at weighted means. `shares` gives a block's k × rows weights."""
        raise NotImplementedError

    def gaps(self, centers: Centers) -> np.ndarray:
        """Q between each two centres."""
        raise NotImplementedError

    def scatters(self, source: Source, shares: np.ndarray) -> np.ndarray:
        """Each term's mean squared distance to the mean, for row weights that sum to 1."""
        raise NotImplementedError

    def embed(self, source: Source, strengths: np.ndarray, k: int, rng: np.random.Generator) -> Any:
        """Rows whose Euclidean geometry is near enough to this space's for a start."""
        raise NotImplementedError

    def learn_from(self, scatters: np.ndarray, n_columns: np.ndarray) -> None:
        """Bring every term to the same scatter, and start from equal weights."""
        is_live, self._n_columns = scatters > 0, n_columns
        self.units = np.divide(1, scatters, out=np.zeros_like(scatters), where=is_live)
        self.strengths, self.scale = self.units / max(1, is_live.sum()) ** 2, 1.0

    def learned_weights(self, strengths: np.ndarray) -> np.ndarray:
        assert self.units is not None
        return np.sqrt(np.divide(strengths, self.units, out=strengths * 0, where=self.units > 0))

    def misfit(self, strengths: np.ndarray, objective: float) -> float:
        """Σ columns × log(cost) over the views: the deviance, were each view's noise Gaussian.

        Unlike the objective, it prefers a partition that many columns share to slices of one.
        """
        weights = self.learned_weights(strengths)
        costs = objective / weights[weights > 0]
        return self._n_columns[weights > 0] @ np.log(costs + _LEAST_COST)

    def _next_strengths(self, strengths: np.ndarray, costs: np.ndarray | None) -> np.ndarray:
        """Each weight goes as one over its view's cost, which minimises Σ weight² × cost."""
        if costs is None or self.units is None or not costs.any():
            return strengths
        is_live = self.units > 0
        bare = costs[is_live] * self.units[is_live] / strengths[is_live]
        weights = np.zeros_like(strengths)
        weights[is_live] = 1 / (bare / bare.sum() + _LEAST_COST)
        return self.units * (weights / weights.sum()) ** 2


def start_dimensions(k: int) -> int:
    """Room enough for k clusters to stay apart."""
    return max(32, 2 * k)


def divide_rows(sums: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return sums / np.where(totals > 0, totals, 1)[:, None]
