"""What the five estimators share: the fit, and everything that they say about rows."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.arguments import Seed, check_integer, check_number, is_auto
from .._core.arrays import is_dask
from .._core.base import TrainingSet, TransformingClusterer, row_wise, warn
from .._core.blocks import Block, Source
from .._core.limits import require_center_memory, require_room
from .._core.threads import resolve_jobs
from .._core.validation import check_weights, require_finite
from ..solvers import TrackedSolver
from .fitting import Fitting, is_default_start
from .input_space import InputSpace
from .loop import Loop, Run
from .samples import Samples
from .space import FAR, Centers, Space
from .start import repeats

_GREATEST_M = 50  # Beyond it uᵐ underflows.
_SUSPICIOUS_GAP = 0.01  # Q between two centres, as a share of the mean Q from a row to its own


@dataclass(repr=False, eq=False)
class SpaceClusterer(TransformingClusterer):
    """Runs the family's loop in the space that `_make_space` gives."""

    n_clusters: int = 8
    _: KW_ONLY
    init: Any = "k-means"
    solver: Any = "auto"
    max_iter: int = 1000
    random_state: Seed = None
    n_jobs: int | None = None
    verbose: int = 0

    _is_fuzzy = False
    _streams = True

    @row_wise(np.int32)
    def predict(self, X: Any) -> np.ndarray:
        """The cluster of each row of `X`."""
        source = self._source(self._check_rows(X, finite=False))
        labels = source.add_state("labels", np.int32)
        self._check_and_describe(X, source, hard=True)
        return labels

    @row_wise(None, per_cluster=True)
    def transform(self, X: Any) -> np.ndarray:
        """The distance from each row of `X` to each centre, in the space where it is measured."""
        source = self._source(self._check_rows(X, finite=False))
        squares = _add_table(source, "squares", self._n_features_out)
        self._check_and_describe(X, source, hard=True)
        return self._distances(squares).astype(source.dtype, copy=False)

    def score(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the objective of `X` at the fitted centres."""
        _, rows = self._load_rows(X)
        weights = check_weights(sample_weight, rows.shape[0], "sample_weight", rows)
        return -self._in_users_units(self._describe(self._source(rows, weights)))[0]

    def _is_robust(self) -> bool:
        """Whether widths and the start leave outliers out."""
        return False

    def _make_space(self, samples: Samples) -> Space:
        raise NotImplementedError

    def _choose_beta(self, space: Space, samples: Samples) -> float:
        """β in D = 1 − exp(−βQ), for Q in the space's own units; 0 means D = Q."""
        return 0.0

    def _m_and_tol(self) -> tuple[float | None, float]:
        return 1.0, 0.5  # Hard memberships, until none changes.

    def _fit(self, training: TrainingSet) -> None:
        k, (m, tol) = self.n_clusters, self._m_and_tol()
        max_iter, solver = check_integer("max_iter", self.max_iter), TrackedSolver(self.solver)
        require_center_memory(k, training.rows.shape[1])
        if self._is_fuzzy:
            _require_table(training.rows, k)
        samples = Samples(training, k, resolve_jobs(self.n_jobs))
        space = self._make_space(samples)
        loop = Loop(space, self._choose_beta(space, samples), solver, max_iter, tol, self.verbose)
        loop.has_momentum = isinstance(self.init, str)  # A given start gets the textbook's steps.
        source = samples.whole.source(space)
        self._add_rows(source, k)  # Until the memberships are filled in, the loop uses them.
        fitting = Fitting(loop, samples, self._is_robust())
        run = fitting.run(self.init, m)

        self._space, self._beta = space, loop.beta
        spread, is_empty, is_merged = self._adopt(run, source)
        if run.converged and not is_default_start(self.init) and (is_empty | is_merged).any():
            run = fitting.mended(run, is_empty | is_merged)
            spread, is_empty, is_merged = self._adopt(run, source)
        n_found = k - int(np.count_nonzero(is_empty))
        # Empty clusters go last, so that the labels have no gap, unless the user has numbered them.
        if n_found < k and (isinstance(self.init, str) or spread == 0):
            self._centers = run.centers.take(np.argsort(is_empty, kind="stable"))
            self._describe(source)
        self._keep_model(self._centers, training.rows.dtype)
        self.objective_history_ = np.array(self._in_users_units(run.history))
        self.objective_, self.n_iter_ = float(self.objective_history_[-1]), len(run.history) - 1
        self.solver_stats_ = solver.stats

        if not run.converged:
            self._warn_out_of_iterations(max_iter)
        elif spread > 0 and is_merged.any() and (better := fitting.better_m(run)):
            warn(
                f"With m={run.m:g}, centres of {type(self).__name__} have merged, so their labels "
                f"mean little. m={better:g} keeps them apart, as does m='auto'."
            )
        elif n_found < k:
            self._warn_too_few_clusters(n_found, self._why_short(samples, n_found, spread))

    def _adopt(self, run: Run, source: Source) -> tuple[float, np.ndarray, np.ndarray]:
        """Describe the rows by the run's centres.

        Gives a row's mean least Q, and marks the centres that have no row, and those that lie on
        an earlier one.
        """
        self._centers, self._m = run.centers, run.m
        _, nearest, counts = self._describe(source, count=True)
        spread = nearest / source.total_weight
        if not (self._is_fuzzy and run.converged):
            return spread, counts == 0, counts < 0
        return spread, counts == 0, repeats(self._space, run.centers, _SUSPICIOUS_GAP * spread)

    def _add_rows(self, source: Source, k: int) -> None:
        """Make room for the per-row attributes, which `_describe` fills in."""
        self.labels_ = source.add_state("labels", np.int32)
        if self._is_fuzzy:
            self.memberships_ = _add_table(source, "memberships", k)

    def _keep_model(self, centers: Centers, dtype: np.dtype) -> None:
        if isinstance(self._space, InputSpace):
            self.cluster_centers_ = self._space.rows_at(centers).astype(dtype, copy=False)
        else:
            self.__dict__.pop("cluster_centers_", None)

    def _why_short(self, samples: Samples, n_found: int, spread: float) -> str:
        if spread > 1e-20 * self._space.gaps(self._centers).max():
            return "some centres are the nearest to no row"
        if samples.large.count_distinct() <= n_found:
            return f"X has only {n_found} distinct rows"
        return "its distance tells no more rows apart, as when a far outlier sets the scale"

    def _check_and_describe(self, X: Any, source: Source, hard: bool = False) -> None:
        """`_describe` for rows that may not be finite. Where it can tell, that saves a pass."""
        check = partial(require_finite, source.rows, "X", getattr(X, "columns", None), self.n_jobs)
        if not self._space.shows_bad_values(source.rows):
            check()
            self._describe(source, hard)
        elif self._describe(source, hard)[1] >= FAR:
            check()

    def _describe_rows(self, rows: Any) -> None:
        if not is_dask(rows):
            self._add_rows(source := self._source(rows), self.n_clusters)
            self._describe(source)
            return
        super()._describe_rows(rows)
        if self._is_fuzzy:
            self.memberships_ = self._in_parts("predict_proba", rows, float, self.n_clusters)

    def _describe(self, source: Source, hard: bool = False, count: bool = False) -> tuple:
        """Fill in those of the labels, memberships and Q for which the blocks have room.

        Gives the objective, the sum of each row's least Q, and if asked to `count`, the clusters'
        sizes. `hard` saves the work on memberships where neither they nor the objective matter.
        """
        m = 1 if hard else self._m
        return source.sum(_describe, self._space, self._centers, m, self._beta, count)

    def _source(self, rows: Any, weights: np.ndarray | None = None) -> Source:
        return self._space.source(rows, weights, self._n_features_out, self.n_jobs)

    def _distances(self, squares: np.ndarray) -> np.ndarray:
        distances = np.sqrt(squares, out=squares)
        if self._space.scale != 1:
            distances /= self._space.scale
        return distances

    def _in_users_units(self, objectives: Sequence[float]) -> Sequence[float]:
        scale = 1.0 if self._beta else self._space.scale
        return objectives if scale == 1 else [each / scale / scale for each in objectives]

    @property
    def _n_features_out(self) -> int:
        return len(self._centers.points)


@dataclass(repr=False, eq=False)
class FuzzyClusterer(SpaceClusterer):
    """Adds `m`, `tol` and memberships."""

    _: KW_ONLY
    m: float | str = "auto"
    tol: float = 1e-5

    _is_fuzzy = True

    @row_wise(np.float64, per_cluster=True)
    def predict_proba(self, X: Any) -> np.ndarray:
        """The memberships of each row of `X`, which sum to 1."""
        source = self._source(self._check_rows(X, finite=False))
        memberships = _add_table(source, "memberships", self._n_features_out)
        self._check_and_describe(X, source)
        return memberships

    def _m_and_tol(self) -> tuple[float | None, float]:
        m = None if is_auto(self.m) else check_number("m", self.m, above=1, most=_GREATEST_M)
        return m, check_number("tol", self.tol, least=0)

    def _keep_model(self, centers: Centers, dtype: np.dtype) -> None:
        super()._keep_model(centers, dtype)
        self.m_ = self._m


@dataclass(repr=False, eq=False)
class DampedClusterer(FuzzyClusterer):
    """Uses D = 1 − exp(−βQ), under which a far row hardly pulls on a centre."""

    _: KW_ONLY
    beta: float | str = "auto"

    def _is_robust(self) -> bool:
        return True

    def _choose_beta(self, space: Space, samples: Samples) -> float:
        if not is_auto(self.beta):
            self.beta_ = check_number("beta", self.beta, above=0)
            return min(max(self.beta_ / space.scale / space.scale, 1e-200), 1e200)
        beta = 1 / (float(space.strengths @ scatters(space, samples, self._is_robust())) or 1)
        self.beta_ = beta * space.scale * space.scale
        return beta


def scatters(space: Space, samples: Samples, is_robust: bool) -> np.ndarray:
    sample = samples.small
    shares = sample.shares(sample.is_near if is_robust else None)
    return space.scatters(sample.source(space), shares)


def _describe(
    block: Block, space: Space, centers: Centers, m: float, beta: float, count: bool
) -> tuple:
    out: list = [*map(block.state.get, ("labels", "memberships", "squares"))]
    totals = space.describe(block, centers, m, beta, *out)
    return (*totals, np.bincount(out[0], minlength=len(centers.points))) if count else totals


def _require_table(rows: Any, k: int) -> None:
    job = "One number for each row and cluster"
    require_room(rows, 8 * rows.shape[0] * k, job, "Use fewer of either.")


def _add_table(source: Source, name: str, k: int) -> np.ndarray:
    _require_table(source.rows, k)
    return source.add_state(name, float, k)
