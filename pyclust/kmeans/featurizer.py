"""k-means patches as features."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .._core.arguments import check_choice, check_integer, check_number
from .._core.base import TrainingSet
from .._core.validation import check_rows
from ..solvers import TrackedSolver
from .base import IterativeClusterer
from .init import Start
from .lloyd import lloyd
from .points import Points


@dataclass(repr=False, eq=False)
class KMeansFeaturizer(IterativeClusterer):
    """Tiles the data with k patches, and describes each row by them.

    Given a target y, `fit` runs k-means on the rows (xᵢ, s yᵢ), so that patches follow the borders
    of classes, and then drops the target from the centres. `transform` never sees it.

    Parameters
    ----------
    n_clusters : int, default=8
    output : {"onehot", "distances", "centers"}, default="onehot"
        What `transform` gives for a row: a sparse code of its patch, its distances to all
        centres, or its centre.
    target_scale : float or None, default=None
        s. By default the target gets as much variance as an average feature. A target of numbers
        is appended as it is, and any other as one indicator for each class.
    init, max_iter, tol, solver, verbose, random_state, n_jobs
        As for `KMeans`. Given centres need the target's columns too.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
    labels_ : array of shape (n_samples,)
        Each row's nearest centre, without regard to the target.
    inertia_ : float
    n_iter_ : int
    solver_stats_ : SolverStats

    Examples
    --------
    >>> model = KMeansFeaturizer(2, output="centers", random_state=0).fit([[0], [1], [10], [11]])
    >>> model.transform([[2], [9]]).ravel()
    array([ 0.5, 10.5])

    References
    ----------
    A. Zheng and A. Casari, "Feature Engineering for Machine Learning", O'Reilly, 2018, chapter 7.
    """

    _accepts_sparse = False

    _: KW_ONLY
    output: str = "onehot"
    target_scale: float | None = None

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the patches, guided by the target `y` if there is one."""
        self._target = y
        try:
            return super().fit(X, sample_weight=sample_weight)
        finally:
            del self._target

    def transform(self, X: Any) -> Any:
        """The features that `output` names."""
        rows = self._check_rows(X)
        if self._checked_output() == "distances":
            return self._distances(rows)
        labels = self._predict(rows)
        if self.output == "centers":
            return self.cluster_centers_.astype(rows.dtype, copy=False)[labels]
        code = np.ones(len(rows), rows.dtype), labels, np.arange(len(rows) + 1)
        return sparse.csr_matrix(code, shape=(len(rows), len(self.cluster_centers_)))

    def _fit(self, training: TrainingSet) -> None:
        self._checked_output()
        k, max_iter = self.n_clusters, check_integer("max_iter", self.max_iter)
        solver = TrackedSolver(self.solver)
        points = guided = Points.of(training.rows, training.weights, k, self.n_jobs)
        if self._target is not None:
            rows = np.hstack([training.rows, self._scaled_target(points, training)])
            guided = Points.of(rows, training.weights, k, self.n_jobs)
        start = Start(self.init, training, max_iter).centers(guided, k)
        tolerance = guided.tolerance(self.tol)
        run = lloyd(guided, start, solver, max_iter, tolerance, verbose=self.verbose)
        self._keep_nearest(points, run.partition.centers[:, : self.n_features_in_].copy())
        self.n_iter_, self.solver_stats_ = run.n_iter, solver.stats
        if not run.converged:
            self._warn_out_of_iterations(max_iter)

    def _scaled_target(self, points: Points, training: TrainingSet) -> np.ndarray:
        target = np.asarray(self._target)
        if target.shape[:1] != (training.n_given_rows,):
            raise ValueError(
                f"y needs {training.n_given_rows} rows, as X has, not shape {target.shape}."
            )
        if target.dtype.kind not in "biuf":
            from sklearn.preprocessing import OneHotEncoder  # slow to import

            target = OneHotEncoder(sparse_output=False).fit_transform(
                target.reshape(len(target), -1)
            )
        target = check_rows(target.reshape(len(target), -1).astype(np.float64), "y")
        target = target if training.kept is None else target[training.kept]
        target -= target.mean(axis=0)
        if self.target_scale is not None:
            target *= check_number("target_scale", self.target_scale, least=0)
        elif target.any():
            target /= np.abs(target).max()
            target *= np.sqrt(points.variance() / target.var(axis=0).sum()) / points.frame.scale
        return target.astype(training.rows.dtype)

    def _checked_output(self) -> str:
        return check_choice("output", self.output, ["onehot", "distances", "centers"])

    @property
    def _n_features_out(self) -> int:
        return self.cluster_centers_.shape[self.output == "centers"]
