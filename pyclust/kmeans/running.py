"""Centres as running means of batches."""

from dataclasses import dataclass

import numpy as np

from .._ext.kmeans import measure_shifts
from ..solvers import Diagonal, TrackedSolver
from .points import Points

_ROWS_PER_CHECK = 10  # for each centre, between looks for starved ones


@dataclass
class RunningMeans:
    """Its arrays are replaced and never written to, so a shallow copy keeps a state."""

    centers: np.ndarray
    counts: np.ndarray
    rng: np.random.Generator
    n_steps: int = 0
    n_unchecked_rows: int = 0

    def absorb(
        self, batch: Points, solver: TrackedSolver, starved_below: float
    ) -> tuple[float, float]:
        """Returns the batch's cost beforehand, and the sum of the centres' squared shifts."""
        before, frame = self.centers, batch.frame
        totals, cost = batch.survey(before)
        self.counts = self.counts + totals[:, -1]
        gradient = (before - frame.origin if frame.origin.any() else before) * totals[:, -1:]
        gradient -= totals[:, :-1]
        step = solver.prepare(Diagonal(self.counts)).solve(gradient).x
        self.centers = np.add(before, step, order="C")
        self.n_steps += 1
        self.n_unchecked_rows += batch.source.n_rows
        if starved_below and self.n_unchecked_rows >= _ROWS_PER_CHECK * len(before):
            self.n_unchecked_rows = 0
            self._move_starved(batch, min(starved_below, 1))
        return cost, measure_shifts(before, self.centers, frame.scale)[0]

    def _move_starved(self, batch: Points, share: float) -> None:
        is_starved = self.counts < share * self.counts.max()
        if not is_starved.any():
            return
        weights = batch.source.take(slice(None))[1]
        rows = np.arange(batch.source.n_rows) if weights is None else np.flatnonzero(weights)
        starved = np.argsort(self.counts, kind="stable")[: min(is_starved.sum(), len(rows) // 2)]
        if len(starved):
            picks = self.rng.choice(rows, len(starved), replace=False)
            self.centers[starved] = batch.as_centers(picks)
            # A count like the others' saves them from being moved again at once.
            self.counts[starved] = self.counts[~is_starved].min()
