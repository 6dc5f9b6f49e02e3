"""k-means by Lloyd's iterations."""

import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from .._core.arguments import check_choice, check_flag, check_integer
from .._core.base import TrainingSet
from ..solvers import TrackedSolver
from .base import IterativeClusterer
from .init import Start
from .lloyd import ALGORITHMS, lloyd
from .points import Points


@dataclass(repr=False, eq=False)
class KMeans(IterativeClusterer):
    """k-means: minimise Σᵢ wᵢ minⱼ ‖xᵢ − cⱼ‖² over the centres cⱼ.

    From its start it takes exactly the steps of Lloyd's algorithm in float64, whatever the type
    of X. X may be a CSR matrix, and stays sparse.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"k-means++", "random", "density"}, array or callable, default="k-means++"
        Greedy k-means++, random rows, density peaks, the centres themselves, or a function
        `init(X, n_clusters, random_state)` that returns them.
    n_init : "auto" or int, default="auto"
        The number of starts, of which the best fit is kept. "auto" is 10 for "random" and for a
        callable, and otherwise 1.
    refine : bool, default=True
        Whether to improve a k-means++ start by swapping centres.
    metric : {"euclidean", "cosine"}, default="euclidean"
        "cosine" is spherical k-means: it minimises Σᵢ wᵢ minⱼ (1 − cos(xᵢ, cⱼ)) over centres of
        unit length. Rows of zeros count for nothing.
    max_iter : int, default=300
    tol : float, default=1e-4
        Stop once the centres' squared shifts add up to no more than `tol` times the mean
        variance of the features.
    algorithm : {"auto", "lloyd", "elkan"}, default="auto"
        "lloyd" searches every row in every iteration; the others skip rows that cannot have
        changed cluster. The result is the same.
    solver : str or back end, default="auto"
        Computes the centre updates; see `pyclust.solvers`.
    verbose : int, default=0
        Whether to show a progress bar.
    random_state : int, Generator or None, default=None
    copy_x : bool, default=True
        Accepted for scikit-learn's sake. X is never written to.
    n_jobs : int or None, default=None
        Threads; None is all cores. It never changes the result.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
    labels_ : array of shape (n_samples,)
    inertia_ : float
        The value of the objective.
    n_iter_ : int
        Iterations over all rows in the fit that was kept.
    solver_stats_ : SolverStats

    Examples
    --------
    >>> KMeans(2, init=[[0], [1]]).fit([[0], [1], [10], [11]]).cluster_centers_.ravel()
    array([ 0.5, 10.5])

    References
    ----------
    S. Lloyd, "Least squares quantization in PCM", IEEE Trans. Information Theory 28, 1982.
    D. Arthur and S. Vassilvitskii, "k-means++: the advantages of careful seeding", SODA 2007.
    """

    _: KW_ONLY
    n_init: int | str = "auto"
    refine: bool = True
    metric: str = "euclidean"
    algorithm: str = "auto"
    copy_x: bool = True

    _streams = True

    def _fit(self, training: TrainingSet) -> None:
        k, max_iter = self.n_clusters, check_integer("max_iter", self.max_iter)
        prune = check_choice("algorithm", self.algorithm, ALGORITHMS) != "lloyd"
        spherical = check_choice("metric", self.metric, ["euclidean", "cosine"]) == "cosine"
        start = Start(self.init, training, max_iter, check_flag("refine", self.refine))
        n_starts = start.count(self.n_init, if_random=10)
        solver = TrackedSolver(self.solver)
        points = Points.of(training.rows, training.weights, k, self.n_jobs, spherical)
        tolerance = points.tolerance(self.tol)

        least = np.inf
        for _ in range(n_starts):
            centers = start.centers(points, k)
            run = lloyd(points, centers, solver, max_iter, tolerance, prune, self.verbose)
            n_filled = run.partition.fill_gaps()
            if (cost := points.cost(run.partition.centers)) < least or least == np.inf:
                least, n_found, converged, self.n_iter_ = cost, n_filled, run.converged, run.n_iter
                self._keep(points, run.partition.centers, cost)
        self.solver_stats_ = solver.stats
        self._warn_of_duplicates(n_found)
        if not converged:
            self._warn_out_of_iterations(max_iter)

    def to_sklearn(self) -> Any:
        """A fitted `sklearn.cluster.KMeans` with these centres, for tools that take no other.

        A cosine model gives the same labels, but Euclidean distances.
        """
        from sklearn import cluster
        from sklearn.utils.validation import check_is_fitted

        check_is_fitted(self)
        centers = self.cluster_centers_
        rows = np.repeat(np.arange(len(centers), dtype=centers.dtype)[:, None], centers.shape[1], 1)
        # A real fit sets scikit-learn's private attributes, whatever they are in its version.
        model = cluster.KMeans(len(rows), init=rows, n_init=1, max_iter=1).fit(rows)
        for name in ("cluster_centers_", "labels_", "inertia_", "n_iter_", "feature_names_in_"):
            if hasattr(self, name):
                setattr(model, name, copy.copy(getattr(self, name)))
        return model.set_params(init=centers.copy(), max_iter=self.max_iter, tol=self.tol)
