"""Sculley's mini-batch k-means."""

import copy
import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .._core.arguments import check_integer, check_number
from .._core.arrays import is_dask, take, weighted_picker
from .._core.base import TrainingSet
from .._core.progress import steps
from .._core.validation import check_weights
from ..solvers import TrackedSolver
from .base import IterativeClusterer
from .init import Start
from .points import Points, make_source
from .running import RunningMeans
from .sample import uniform_sample

_BYTES_PER_FETCH = 2**24  # of a Dask array's batches


@dataclass(repr=False, eq=False)
class MiniBatchKMeans(IterativeClusterer):
    """k-means from random batches: each centre is the running mean of the rows it has been given.

    It lowers Σᵢ wᵢ minⱼ ‖xᵢ − cⱼ‖² without iterating over all rows. X may be a CSR matrix.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"k-means++", "random", "density"}, array or callable, default="k-means++"
        As for `KMeans`.
    max_iter : int, default=100
        The most rows to draw, as a multiple of the number in X.
    batch_size : int, default=1024
        `fit` joins sparse batches until they hold as many values as the centres do.
    verbose : int, default=0
        Whether to show a progress bar.
    compute_labels : bool, default=True
        Whether to label the rows. If not, `inertia_` is an estimate from the batches.
    random_state : int, Generator or None, default=None
    tol : float, default=0.0
        Stop once a batch's squared shifts of the centres add up to less than `tol` times the mean
        variance of the features.
    max_no_improvement : int or None, default=10
        Stop after this many batches in a row that do not lower the smoothed inertia.
    init_size : int or None, default=None
        The size of the start's sample: by default three batches, or 32 rows a cluster if more.
    n_init : "auto" or int, default="auto"
        The number of starts, of which the best is taken. "auto" is 3 for "random" and for a
        callable, and otherwise 1.
    reassignment_ratio : float, default=0.01
        A centre with less than this share of the largest count moves to a random row. `fit` from
        "k-means++" moves none: that start has seen every row, so its small clusters are real.
    solver : str or back end, default="auto"
        Computes the centre updates; see `pyclust.solvers`.
    n_jobs : int or None, default=None

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
    labels_ : array of shape (n_samples,)
    inertia_ : float
    counts_ : array of shape (n_clusters,)
        The weight behind each running mean.
    n_iter_ : int
        Rows drawn, as a multiple of the number in X, rounded up.
    n_steps_ : int
        Updates of the centres.
    solver_stats_ : SolverStats

    Examples
    --------
    >>> model = MiniBatchKMeans(2, init=[[0], [9]]).partial_fit([[0], [10]])
    >>> model.partial_fit([[1], [12]]).cluster_centers_.ravel()
    array([ 0.5, 11. ])

    References
    ----------
    D. Sculley, "Web-scale k-means clustering", WWW 2010.
    """

    _: KW_ONLY
    max_iter: int = 100
    tol: float = 0.0
    batch_size: int = 1024
    compute_labels: bool = True
    max_no_improvement: int | None = 10
    init_size: int | None = None
    n_init: int | str = "auto"
    reassignment_ratio: float = 0.01

    _streams = True

    def partial_fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Take `X` as one batch. The first one also gives the start."""
        is_first = not self.__sklearn_is_fitted__()
        rows = self._check_rows(X, reset=is_first)
        weights = check_weights(sample_weight, rows.shape[0], "sample_weight")
        solver = TrackedSolver(self.solver)
        if is_first:
            training = self._training_set(rows, weights)
            points = Points.of(training.rows, training.weights, self.n_clusters, self.n_jobs)
            means, frame = self._begin(points, training), points.frame
        else:
            means, frame = copy.copy(self._means), self._frame
            means.centers, solver.stats = self._centers(), copy.copy(self.solver_stats_)
        batch = Points(make_source(rows, weights, self.n_clusters, self.n_jobs), frame)
        means.absorb(batch, solver, self._starved_below())
        self._keep_means(batch, means, solver)
        if self.compute_labels:
            self._keep(batch, means.centers, batch.least_cost(means.centers))
        return self

    def _fit(self, training: TrainingSet) -> None:
        k, n_rows = self.n_clusters, training.rows.shape[0]
        max_iter, solver = check_integer("max_iter", self.max_iter), TrackedSolver(self.solver)
        size = min(check_integer("batch_size", self.batch_size), n_rows)
        # An update touches every entry of the centres, so sparse batches share one.
        n_joined = training.rows.shape[1] * k * n_rows // (size * training.rows.size or 1)
        n_joined = min(max(n_joined, 1), n_rows // size) if sparse.issparse(training.rows) else 1
        size *= n_joined
        points = Points.of(training.rows, training.weights, k, self.n_jobs)
        tolerance, starved_below = points.tolerance(self.tol), self._starved_below()
        trend = _Trend(min(2 * size / (n_rows + 1), 1), self.max_no_improvement)
        means = self._begin(points, training)
        if isinstance(self.init, str) and self.init == "k-means++":
            # The start's sample counts as seen, so that one batch cannot undo its work.
            starved_below, means.counts = 0, np.full(k, min(self._start_size(), n_rows) / k)

        if starved_below:  # With a generator of its own, it cannot tell if batches are drawn early.
            means.rng = np.random.default_rng(training.rng.integers(2**63))

        converged = False
        batches = _batches(points, training, size, k)
        for _ in steps(max_iter * n_rows // size, "mini-batch k-means", self.verbose):
            cost, shift = means.absorb(next(batches), solver, starved_below)
            if converged := trend.has_stalled(cost / size, n_joined) or shift < tolerance:
                break

        self._keep_means(points, means, solver)
        self.n_iter_ = math.ceil(means.n_steps * size / n_rows)
        if self.compute_labels:
            self._keep_nearest(points, means.centers)
        else:
            self.__dict__.pop("labels_", None)
            self.inertia_ = points.inertia(trend.level * points.source.total_weight)
        if not converged and (tolerance or self.max_no_improvement is not None):
            self._warn_out_of_iterations(max_iter)

    def _describe_rows(self, rows: Any) -> None:
        if self.compute_labels:
            super()._describe_rows(rows)

    def _begin(self, points: Points, training: TrainingSet) -> RunningMeans:
        k, size = self.n_clusters, self._start_size()
        start = Start(self.init, training, sample_size=size)
        starts = [start.centers(points, k) for _ in range(start.count(self.n_init, if_random=3))]
        if len(starts) > 1:
            judge = uniform_sample(points, size, k, training.rng)
            starts.sort(key=judge.least_cost)
        return RunningMeans(starts[0], np.zeros(k), training.rng)

    def _start_size(self) -> int:
        if self.init_size is None:
            return max(3 * check_integer("batch_size", self.batch_size), 32 * self.n_clusters)
        return max(check_integer("init_size", self.init_size), 3 * self.n_clusters)

    def _starved_below(self) -> float:
        return check_number("reassignment_ratio", self.reassignment_ratio, least=0)

    def _keep_means(self, points: Points, means: RunningMeans, solver: TrackedSolver) -> None:
        self._keep_centers(points, means.centers)
        self._means, self.solver_stats_ = means, solver.stats
        self.counts_, self.n_steps_ = means.counts, means.n_steps


def _batches(points: Points, training: TrainingSet, size: int, k: int) -> Iterator[Points]:
    """Rows drawn with replacement, in proportion to their weights."""
    rows, weights, rng = training.rows, training.weights, training.rng
    pick = None if weights is None else weighted_picker(weights)
    n_together = 1
    if is_dask(rows):
        n_together += min(_BYTES_PER_FETCH // (size * rows[:1].nbytes), len(rows) // size)
    while True:
        count = n_together * size
        picks = rng.integers(rows.shape[0], size=count) if pick is None else pick(rng.random(count))
        drawn = take(rows, picks)
        for batch in [drawn] if n_together == 1 else np.split(drawn, n_together):
            yield points.like(batch, None, k)


class _Trend:
    """An exponential average of the batches' mean costs, each with weight `rate`."""

    def __init__(self, rate: float, patience: int | None) -> None:
        self.level, self._rate = math.nan, rate
        self._lowest, self._n_since = math.inf, 0
        self._patience = (
            math.inf if patience is None else check_integer("max_no_improvement", patience, 0)
        )

    def has_stalled(self, cost: float, n_batches: int) -> bool:
        self.level = (
            cost if math.isnan(self.level) else self.level + self._rate * (cost - self.level)
        )
        self._n_since = 0 if self.level < self._lowest else self._n_since + n_batches
        self._lowest = min(self._lowest, self.level)
        return self._n_since >= self._patience
