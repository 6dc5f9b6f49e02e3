"""One fit: its start, its m and its run, and a better m if centres merge."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..solvers import TrackedSolver
from .fuzziness import Spacing, first_m, search_m
from .kmeans_start import kmeans_start
from .loop import Loop, Run, refill
from .samples import Sample, Samples
from .space import Centers
from .start import given_start, random_start, without_repeats

_TRIAL_MAX_ITER, _TRIAL_TOL = 100, 1e-3
_MOST_VIEWS_TRIED, _VIEW_ITER, _FAINT = 4, 5, 1e-6
_LEAST_GAIN = 1e-3  # as a share of the objective


def is_default_start(init: Any) -> bool:
    return isinstance(init, str) and init == "k-means"


class Pilot:
    """k-means on a sample: the default start, and the yardstick for m."""

    def __init__(self, loop: Loop, sample: Sample, is_robust: bool, rng: Any) -> None:
        space = loop.space
        self._loop, self._sample, self._is_robust = loop, sample, is_robust
        self._embedded = space.embed(sample.source(space), space.strengths, sample.k, rng)
        self.start, is_clear = kmeans_start(space, sample, self._embedded, is_robust, rng)
        if space.units is not None and 1 < len(space.units) <= _MOST_VIEWS_TRIED:
            self.start, is_clear = self._best_of_views(rng), False
        self.spacing = Spacing(space, self.start, is_clear)

    def _best_of_views(self, rng: Any) -> Centers:
        """Among few views, one of noise can capture k-means. So each also gives a start alone."""
        sample, space = self._sample, self._loop.space
        source, hard = sample.source(space), Loop(space, 0, TrackedSolver(), _VIEW_ITER, 0.5)
        runs = [hard.run(source, self.start, 1)]
        for strengths in np.diag(space.strengths)[space.strengths > 0]:
            embedded = space.embed(source, strengths, sample.k, rng)
            start, _ = kmeans_start(space, sample, embedded, self._is_robust, rng)
            runs.append(
                hard.run(source, start._replace(strengths=strengths + _FAINT * space.strengths), 1)
            )
        return min(
            runs, key=lambda run: space.misfit(run.centers.strengths, run.history[-1])
        ).centers

    def first_m(self) -> float:
        sample = self._sample
        return first_m(self._embedded, sample.shares(sample.is_near if self._is_robust else None))

    def search(self) -> Run:
        """A rough run on the sample at the m that suits it."""
        quick = replace(
            self._loop, solver=TrackedSolver(), max_iter=_TRIAL_MAX_ITER, tol=_TRIAL_TOL, verbose=0
        )
        source = self._sample.source(quick.space)
        return search_m(quick, source, self.start, self.first_m(), self.spacing)


@dataclass
class Fitting:
    loop: Loop
    samples: Samples
    is_robust: bool
    _pilot: Pilot | None = None

    def run(self, init: Any, m: float | None) -> Run:
        """The run on all rows. Without an `m`, one is chosen."""
        samples, space = self.samples, self.loop.space
        if is_default_start(init):
            return self._run_from_kmeans(m)
        m = self._pilot_on(samples.large).search().m if m is None else m
        if isinstance(init, str) and init == "random":
            start = random_start(space, samples.large, samples.training.rng)
        else:
            start = given_start(init, space, samples, m)
        return self.loop.run(samples.whole.source(space), start, m)

    def mended(self, run: Run, is_idle: np.ndarray) -> Run:
        """The better of `run` and one with its idle centres on far rows.

        Centres that start together, or so far off that all rows pull on them alike, never part.
        """
        source = self.samples.whole.source(self.loop.space)
        start = refill(self.loop.space, source, run.centers, is_idle)
        other = self.loop.run(source, start, run.m)
        return other if other.history[-1] < (1 - _LEAST_GAIN) * run.history[-1] else run

    def better_m(self, run: Run) -> float | None:
        """A lower m that keeps centres apart, if the run's have merged."""
        pilot = self._pilot or self._pilot_on(self.samples.small)
        if not pilot.spacing.has_merged(run.centers):
            return None
        m = pilot.search().m
        return m if m < run.m else None

    def _run_from_kmeans(self, m: float | None) -> Run:
        loop, samples = self.loop, self.samples
        pilot, source = self._pilot_on(samples.large), samples.whole.source(loop.space)
        start, first = pilot.start, m
        if samples.large.rows.shape[0] < source.n_rows:
            if m is None:
                start, first = pilot.search()[:2]
            start = without_repeats(loop.space, source, start)  # The sample may lack rare rows.
        if m is not None:
            return loop.run(source, start, m)
        return search_m(loop, source, start, first or pilot.first_m(), pilot.spacing)

    def _pilot_on(self, sample: Sample) -> Pilot:
        self._pilot = Pilot(self.loop, sample, self.is_robust, self.samples.training.rng)
        return self._pilot
