"""k-means by Lloyd's iterations."""

from typing import Any

from .._core.base import TrainingSet
from .._core.validation import Seed, check_choice, check_integer
from ..solvers import TrackedSolver
from .base import CenterClusterer, check_centers
from .lloyd import lloyd
from .points import Points
from .start import search_centers


class KMeans(CenterClusterer):
    """Minimises Σᵢ wᵢ minⱼ ‖xᵢ − cⱼ‖² over the centres cⱼ."""

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        max_iter: int = 300,
        solver: Any = "auto",
        verbose: int = 0,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.solver = solver
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, training: TrainingSet) -> None:
        k, max_iter = self.n_clusters, check_integer("max_iter", self.max_iter)
        solver = TrackedSolver(self.solver)
        points = Points.of(training.rows, training.weights, k, self.n_jobs)
        if isinstance(self.init, str):
            check_choice("init", self.init, ["k-means++"])
            centers = search_centers(points, k, training.rng, max_iter)
        else:
            centers = check_centers(self.init, k, points.source.n_features)
        outcome = lloyd(points, centers, solver, max_iter, 0, verbose=self.verbose)
        n_found = outcome.partition.fill_gaps()
        self._keep(outcome.partition)
        self.n_iter_, self.solver_stats_ = outcome.n_iter, solver.stats
        self._warn_of_duplicates(n_found)
        if not outcome.converged:
            self._warn_out_of_iterations(max_iter)
