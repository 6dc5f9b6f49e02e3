"""Greedy k-means++ and swaps, on rows that are held in memory."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .._core.blocks import Block
from .._core.threads import run_in_order
from .._ext.kmeans import Rows
from ..solvers import TrackedSolver
from .lloyd import lloyd
from .points import Frame, Points, weighted_sum

_FAR = 1e30  # a scaled, squared distance before there is any centre
_WORK_PER_CALL = 2**28  # in multiply-adds, so that Ctrl-C is noticed
# Passes of less work than the first are not worth a thread. Above the second, threads share the
# rows of one trial instead of taking a trial each.
_SMALL, _LARGE = 2**18, 2**29
# Iterations, and squared shifts relative to a row's mean cost, at which Lloyd's runs stop.
_ROUGHLY, _CLOSELY = (8, 3e-3), (20, 3e-4)
_LOWER = 1 - 1e-6  # so that rounding does not choose among equal costs
_SPARED = 1e300  # the use of a centre that is to stay
_PATIENCE = 8  # rounds in a row that gain next to nothing
_FAINT = 1e-20  # a scaled, squared distance that float32 loses beside the rows' whole range
_LARGE_GAIN = 0.02  # of the cost: a sign that whole clusters are still being found


class _Trial(NamedTuple):
    centers: np.ndarray
    cost: float
    labels: np.ndarray
    distances: np.ndarray  # from each row to its centre
    uses: np.ndarray  # what the cost would rise by without each centre


class Search:
    """Looks for k good centres. No Lloyd run in it takes more than `max_iter` iterations."""

    def __init__(self, points: Points, k: int, rng: np.random.Generator, max_iter: int) -> None:
        self._points, self._k, self._rng, self._max_iter = points, k, rng, max_iter
        self._rows, self._weights = points.as_one_block()
        self._size = self._rows.size
        self._work = (self._size + 8 * points.source.n_rows) * (k + 16)
        self.has_vast_gaps = False  # between the seeds, beside their distances to their rows

    def seed(self) -> np.ndarray:
        """Greedy k-means++. It gives fewer than k centres if there are fewer distinct rows."""
        distances = np.full(self._points.source.n_rows, _FAR)
        first = self._rows.add_centers(distances, self._rng.random((1, 1)))
        if not len(first):  # Under cosine, a sample may hold nothing but zeros.
            return self._points.as_centers(np.arange(1))
        centers = self._grow(first, distances, self._draw(self._k - 1))
        self.has_vast_gaps = 0 < distances.max() < _FAINT
        return centers

    def improve(self, centers: np.ndarray, n_rounds: int, most_rounds: int) -> np.ndarray:
        """Each round tries a swap of either kind, and keeps the best that it has seen.

        Only large gains take it past `n_rounds`.
        """
        best = self._settle(centers, *_CLOSELY, unit=0)
        most = count = math.ceil(self._k / 4)
        n_futile = 0
        for n_done in range(1, most_rounds + 1):
            if (outcome := self._round(best, count, is_forced=n_futile > 0)) is None:
                break
            best, gain = outcome
            n_futile = n_futile + 1 if gain < 3e-4 else 0
            if n_futile:
                count = count // 2 or most
            if n_futile == _PATIENCE or (n_done >= n_rounds and gain < _LARGE_GAIN):
                break
        return best.centers

    def _round(self, best: _Trial, count: int, is_forced: bool) -> tuple[_Trial, float] | None:
        """The best trial after two swaps of `count` centres, and their gain; None if hopeless."""
        source, weights = self._points.source, self._weights
        errors = np.bincount(
            best.labels, best.distances if weights is None else best.distances * weights, self._k
        )
        if not errors.any() or best.uses.min() >= 2 * errors.max():
            return None  # Any merge of two clusters costs more than any split can gain.
        uniforms, draws = self._rng.random((2, self._k)), self._draw(count)
        proposals = [
            lambda: self._split(best, errors, uniforms, count),
            lambda: self._grow(best.centers, best.distances.copy(), draws),
        ]
        unit = best.cost / (source.n_rows if weights is None else weights.sum())
        n_threads = source.n_threads if _SMALL < self._work < _LARGE else 1
        results: list[_Trial | None] = []
        swap = partial(self._swap, best, unit, is_forced)
        run_in_order(swap, proposals, results.append, n_threads)
        if not (trials := [trial for trial in results if trial]):
            return None
        winner = trials[-1] if trials[-1].cost < _LOWER * trials[0].cost else trials[0]
        return winner if winner.cost < _LOWER * best.cost else best, 1 - winner.cost / best.cost

    def _swap(
        self, best: _Trial, unit: float, is_forced: bool, propose: Callable[[], np.ndarray]
    ) -> _Trial | None:
        """Add centres, let them settle, and drop the least useful: only old ones, if forced.

        None if the new centres gain far less than the loss of any old one would cost.
        """
        wider = self._settle(propose(), *_ROUGHLY, unit)
        if 8 * (best.cost - wider.cost) < best.uses.min():
            return None
        if is_forced:
            wider.uses[self._k :] = _SPARED
        centers = self._thin(wider)
        del wider  # Its labels and distances would add to the peak of memory.
        return self._settle(centers, *_CLOSELY, unit)

    def _split(
        self, trial: _Trial, errors: np.ndarray, uniforms: np.ndarray, count: int
    ) -> np.ndarray:
        """Twin centres for costly clusters: in many dimensions a lone row attracts no other."""
        worst = np.argsort(-errors * (1 + uniforms[0]))[: min(count, np.count_nonzero(errors))]
        members = [np.flatnonzero(trial.labels == label) for label in worst]
        picks = [
            rows[int(len(rows) * share)] for rows, share in zip(members, uniforms[1], strict=False)
        ]
        twins = trial.centers[worst]
        twins += 1e-3 * (self._points.as_centers(np.array(picks)) - twins)
        return np.concatenate([trial.centers, self._points.frame.centers(twins)])

    def _draw(self, count: int) -> np.ndarray:
        return self._rng.random((count, 2 + int(math.log(self._k))))

    def _grow(self, centers: np.ndarray, distances: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        step = 1 + _WORK_PER_CALL // (16 * self._size + 1)
        parts = [uniforms[first : first + step] for first in range(0, len(uniforms), step)]
        return np.concatenate(
            [centers, *(self._rows.add_centers(distances, part) for part in parts)]
        )

    def _thin(self, trial: _Trial) -> np.ndarray:
        """The k most useful centres. Two neighbours may each be spare, but not both."""
        centers, uses = trial.centers, trial.uses
        view = Rows(centers, None, None, self._points.frame.scale)
        kept = np.ones(len(centers), bool)
        for n_left in range(len(centers) - self._k)[::-1]:
            spare = uses.argmin()
            kept[spare], uses[spare] = False, np.inf
            if n_left:
                gaps = view.distances(centers[spare : spare + 1])[:, 0]
                uses[np.where(kept, gaps, np.inf).argmin()] = _SPARED
        return centers[kept]

    def _settle(self, centers: np.ndarray, max_iter: int, tol: float, unit: float) -> _Trial:
        points, max_iter = self._points, min(max_iter, self._max_iter)
        labels, distances = np.empty(points.source.n_rows, np.int32), np.empty(points.source.n_rows)
        if self._work < _LARGE:
            self._rows.settle(centers, points.frame.origin, max_iter, tol * unit)
            uses = self._rows.survey(centers, labels, distances)
        else:
            centers = lloyd(
                points, centers, TrackedSolver(), max_iter, tol * unit
            ).partition.centers
            uses = points.source.sum(_survey, points.frame, centers, labels, distances)
        return _Trial(centers, weighted_sum(distances, self._weights), labels, distances, uses)


def _survey(
    block: Block, frame: Frame, centers: np.ndarray, labels: np.ndarray, distances: np.ndarray
) -> np.ndarray:
    return frame.view(block).survey(centers, labels[block.span], distances[block.span])
