"""The base of the plane estimators."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .._core.arguments import Seed, check_choice, check_flag, check_integer, check_number, is_auto
from .._core.arrays import collect, spread
from .._core.base import TrainingSet, TransformingClusterer, row_wise
from .._core.progress import steps
from .._core.threads import single_threaded_blas
from ..solvers import TrackedSolver
from . import penalties
from .assignment import Assignment, Rule
from .lifts import Lift, choose_landmarks, count_features, onto_row_space
from .loop import Loop
from .model import finish
from .partition import Partition
from .set_up import SetUp
from .starts import Start, Starter
from .workspace import Workspace


@dataclass(repr=False, eq=False)
class PlaneClusterer(TransformingClusterer):
    """Fits a plane w·x + b = 0 to each cluster, moves each row to its nearest plane, and repeats.

    A method is a subclass with one function, `step`. It gets starts, kernels, scaling, solvers
    and statistics from here.

    Parameters
    ----------
    n_clusters : int
    c, v : float or "auto"
        The weight of the other clusters' rows, and of the ridge ½‖u‖². "auto" makes both follow the
        start's residual, so that thin planes stay in place.
    kernel : None, a name such as "rbf", or an object from `pyclust.kernels`
        With a kernel, the planes are linear in the features K(x, landmarks).
    n_landmarks : int or "all"
        The most rows used as landmarks. Memory is 12 bytes × rows × landmarks.
    init : "auto", "k-means", "planes", "nng", "random", or one label per row
        "auto" takes "planes" where the data is planar and else "k-means"; with a kernel, it takes
        the best of the k-means, NNG and spectral labels.
    keep : "auto", "best" or "last"
        Which pass to return. "last" is the papers' loop. "best" is the pass whose labels score
        best, and stops once they no longer improve. "auto" is "best" only with `init="auto"`.
    n_neighbors : int
        The degree of the graph of `init="nng"`.
    solver : str or back end
        See `pyclust.solvers`.
    assign : "distance" or "value"
        Whether rows compare |w·x + b| / ‖w‖, or |w·x + b| as the papers' authors do.
    standardize : bool
        Whether to centre the data and divide all columns by one common scale, which keeps angles.
    max_iter, max_cccp_iter : int
        The most passes, and the most CCCP steps for a plane within a pass.
    tol : float
        CCCP stops once a plane moves by no more than this.
    random_state : None, int or Generator
    n_jobs : None or int
        Threads; None means all usable cores. It never changes the result.
    verbose : int
        Shows a progress bar.

    Attributes
    ----------
    labels_ : (n,) array
    coef_, intercept_ : (k, d) and (k,) arrays
        The fitted w and b, in the user's units. Linear models only.
    normals_, offsets_ : (k, d) and (k,) arrays
        The same planes with ‖w‖ = 1. The largest entry of each normal is positive.
    kernel_, landmarks_, dual_coef_, intercept_
        A kernel model's values are `kernel_(X, landmarks_) @ dual_coef_.T + intercept_`.
    cluster_sizes_, rms_distances_ : (k,) arrays
        Each plane's row count, and its rows' weighted root-mean-square distance to it.
    c_, v_, init_ : float, float, str
        The values and the start that were used.
    n_iter_ : int
    history_ : list of dict
        Each pass's "objective" (the sum of squared distances to the nearest plane), "cccp_steps"
        (over all planes fitted anew) and "label_changes".
    solver_stats_ : SolverStats
    """

    n_clusters: int = 2
    _: KW_ONLY
    c: float | str = "auto"
    v: float | str = "auto"
    kernel: Any = None
    n_landmarks: int | str = 200
    init: str | ArrayLike = "auto"
    keep: str = "auto"
    n_neighbors: int = 5
    solver: Any = "auto"
    assign: str = "distance"
    standardize: bool = True
    max_iter: int = 300
    max_cccp_iter: int = 30
    tol: float = 1e-3
    random_state: Seed = None
    n_jobs: int | None = None
    verbose: int = 0

    # What `_set_up` reads.
    SET_UP_ARGUMENTS: ClassVar[frozenset[str]] = frozenset(
        {"n_clusters", "kernel", "n_landmarks", "init", "n_neighbors", "assign", "standardize"}
        | {"random_state", "n_jobs"}
    )

    _streams = True

    def step(self, partition: Partition) -> np.ndarray:
        """One plane (w, b) for each cluster of `partition`, as the rows of a k × p array."""
        raise NotImplementedError(f"{type(self).__name__} must define step(partition).")

    @row_wise(np.int32)
    def predict(self, X: Any) -> np.ndarray:
        """The nearest plane to each row of `X`."""
        rows = self._check_rows(X, finite=False)
        return self._model.labels(rows, self.n_jobs, getattr(X, "columns", None))

    @row_wise(None, per_cluster=True)
    def transform(self, X: Any) -> np.ndarray:
        """Each row's distance to each plane; with a kernel, among the landmark features."""
        rows = self._check_rows(X, finite=False)
        return self._model.distances(rows, self.n_jobs, getattr(X, "columns", None))

    def start(self, X: Any, sample_weight: ArrayLike | None = None) -> Start:
        """The `labels` that `fit` would start from, and their `name`. Nothing is fitted."""
        scratch = copy(self)
        training = scratch._training_set(scratch._load_rows(X, reset=True)[1], sample_weight)
        with single_threaded_blas:
            starter, _ = scratch._starter(training, scratch._row_weights(training)[0])
            labels, name = starter.start(self.init)
        return Start(spread(labels, training.kept, -1), name)

    def resolved_keep(self) -> str:
        """What `keep` means with this `init`: "best" or "last"."""
        if check_choice("keep", self.keep, ("auto", "best", "last")) != "auto":
            return self.keep
        return "best" if is_auto(self.init) else "last"

    @contextmanager
    def _reusing_set_up(self) -> Iterator[None]:
        """Fits in here share the first one's start, kernel features and Gram matrices.

        They give the same bits as separate fits, provided that they are of the same rows in
        memory, with an integer seed and the same `SET_UP_ARGUMENTS`.
        """
        self._set_ups: list[SetUp] = []
        try:
            yield
        finally:
            del self._set_ups

    def _fit(self, training: TrainingSet) -> None:
        self._check_arguments()
        if not hasattr(self, "_set_ups"):
            self._iterate(self._set_up(training))
            return
        if not self._set_ups:
            self._set_ups.append(self._set_up(training))
        self._iterate(self._set_ups[0].afresh(TrackedSolver(self.solver)))

    def _set_up(self, training: TrainingSet) -> SetUp:
        solver, k = TrackedSolver(self.solver), self.n_clusters
        n_features = count_features(training.rows, k, self.kernel is not None, self.n_landmarks)
        weights = self._row_weights(training)
        starter, lift = self._starter(training, weights[0])
        labels, name = starter.start(self.init)

        features = starter.rows
        if self.kernel is not None:
            lift = choose_landmarks(self.kernel, features, weights[0], n_features, training.rng)
            features = lift.of_all(features, self.n_jobs)
        workspace = Workspace.open(
            features, labels, k, weights, solver, self.standardize, lift is None, self.n_jobs
        )
        return SetUp(workspace, starter, lift, Start(labels, name))

    def _iterate(self, set_up: SetUp) -> None:
        workspace, starter, lift, (labels, self.init_) = set_up
        solver, k = workspace.solver, self.n_clusters
        if self._follows_residual and k > 1 and starter.blur.any():
            workspace.blur_by(starter.blur)
        self._settle_penalties(first := Partition.first(workspace))
        score: Callable[[], float] | None = partial(starter.score, workspace.source)
        if self.resolved_keep() == "last":  # The papers' loop, with nothing added.
            score = None
            if workspace.blur is not None:
                workspace.blur = None
                first = Partition.first(workspace)

        may_choose = score is not None and self._follows_residual and is_auto(self.c)
        if may_choose and (choices := penalties.worth_trying(first, self.c_)):
            loop = self._loop_with_best_c(first, starter.rule, choices)
        else:
            loop = Loop(first, self.step, starter.rule)
        result = loop.run(steps(self.max_iter, type(self).__name__, self.verbose), score)
        self.labels_, self.history_, self.n_iter_ = labels, loop.history, len(loop.history)
        self.solver_stats_ = solver.stats
        self._keep_planes(workspace, result, lift)
        if not loop.has_converged:
            self._warn_out_of_iterations(self.max_iter)
        if (n_found := int(np.count_nonzero(self.cluster_sizes_))) < k:
            cause = "it can tell no more rows apart"
            if starter.rule.max_distance is not None:
                cause = f"no more rows lie within max_distance={starter.rule.max_distance:g}"
            self._warn_too_few_clusters(n_found, cause)

    def _check_arguments(self) -> None:
        check_integer("max_iter", self.max_iter)
        check_integer("max_cccp_iter", self.max_cccp_iter)
        check_number("tol", self.tol, least=0)
        check_flag("standardize", self.standardize)
        self.resolved_keep()
        if not is_auto(self.c):
            check_number("c", self.c, above=0)
        if not is_auto(self.v):
            check_number("v", self.v, least=0)

    def _rule(self) -> Rule:
        return Rule(check_choice("assign", self.assign, ("distance", "value")) == "distance")

    def _row_weights(self, training: TrainingSet) -> tuple[Any, Any]:
        """The rows' weights towards their own plane, and towards the others."""
        return training.weights, training.weights

    def _starter(
        self, training: TrainingSet, weights: np.ndarray | None
    ) -> tuple[Starter, Lift | None]:
        rows, lift, has_kernel = training.rows, None, self.kernel is not None
        if not has_kernel and rows.shape[1] > len(rows):
            whole = collect(rows, "Data with more columns than rows")
            lift = onto_row_space(whole, keep_normal=self.n_clusters == 1)
            rows = lift.of_all(rows, self.n_jobs)
        degree = check_integer("n_neighbors", self.n_neighbors)
        k, rule = self.n_clusters, self._rule()
        return Starter(rows, weights, k, training, rule, has_kernel, degree, self.n_jobs), lift

    @property
    def _follows_residual(self) -> bool:
        return self.kernel is None and (is_auto(self.c) or is_auto(self.v))

    def _settle_penalties(self, start: Partition) -> None:
        automatic = penalties.for_start(start) if self._follows_residual else penalties.USUAL
        self.c_ = automatic if is_auto(self.c) else float(self.c)
        mean_weight = start.weights.sum() / start.counts.sum()  # The other terms grow with it.
        if self._follows_residual and is_auto(self.v):
            automatic *= penalties.ridge_share(start)
        self.v_ = float(automatic * mean_weight if is_auto(self.v) else self.v)

    def _loop_with_best_c(self, start: Partition, rule: Rule, choices: list[float]) -> Loop:
        """Takes the c whose first pass best keeps the start's clusters whole."""
        loops = {c: Loop(start, self.step, rule) for c in choices}

        def share_kept(c: float) -> float:
            self.c_ = c
            return loops[c].share_kept()

        self.c_ = max(loops, key=share_kept)
        return loops[self.c_]

    def _keep_planes(self, workspace: Workspace, result: Assignment, lift: Lift | None) -> None:
        fitted = finish(workspace, result, lift, self.kernel is not None)
        model, planes, self.cluster_sizes_, self.rms_distances_ = fitted
        self._model, self._unit = model, workspace.coordinates.unit
        self._n_features_out = len(planes)
        for name in ("coef_", "normals_", "offsets_", "kernel_", "landmarks_", "dual_coef_"):
            self.__dict__.pop(name, None)
        self.__dict__.update(model.geometry(planes))

    def _predict(self, rows: np.ndarray) -> np.ndarray:
        return self._model.labels(rows, self.n_jobs)
