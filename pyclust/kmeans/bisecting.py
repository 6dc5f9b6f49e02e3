"""Bisecting k-means."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np

from .._core.arguments import check_choice, check_integer, check_number
from .._core.base import TrainingSet
from .._core.progress import steps
from ..solvers import TrackedSolver
from .base import IterativeClusterer
from .halving import Halver, Subsets, row_numbers
from .init import Start
from .lloyd import ALGORITHMS
from .points import Points, padded


class _Split(NamedTuple):
    """The rows of cluster `label` that are nearer to the second of `pair` form the next cluster."""

    label: int
    pair: np.ndarray


@dataclass(repr=False, eq=False)
class BisectingKMeans(IterativeClusterer):
    """Starts with one cluster, and splits the one of greatest inertia by 2-means until there are k.

    The 2-means of a large cluster runs on a weighted sample of it. X may be a CSR matrix.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"k-means++", "random", "density"} or callable, default="k-means++"
        The start of each 2-means, as for `KMeans`.
    n_init : int, default=1
        The number of starts for each split, of which the best is kept.
    random_state : int, Generator or None, default=None
    max_iter : int, default=300
        For each 2-means.
    verbose : int, default=0
        Whether to show a progress bar.
    tol : float, default=1e-4
        As for `KMeans`, relative to the variance of the cluster being split.
    copy_x, algorithm
        Accepted for scikit-learn's sake; neither changes the result. X is never written to.
    bisecting_strategy : {"biggest_inertia", "largest_cluster"}, default="biggest_inertia"
        Which cluster to split next.
    assign : {"nearest", "tree"}, default="nearest"
        "nearest" finally gives each row to its nearest centre, which lowers the inertia. "tree"
        sends it down the splits, so that the clusters for k + 1 nest in those for k.
    solver : str or back end, default="auto"
        Computes the means of the halves; see `pyclust.solvers`.
    n_jobs : int or None, default=None

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
    labels_ : array of shape (n_samples,)
    inertia_ : float
    n_iter_ : int
        The most iterations that one 2-means took.
    solver_stats_ : SolverStats

    Examples
    --------
    >>> model = BisectingKMeans(3, random_state=0).fit([[0], [1], [10], [11], [50], [51]])
    >>> np.sort(model.cluster_centers_.ravel())
    array([ 0.5, 10.5, 50.5])

    References
    ----------
    M. Steinbach, G. Karypis and V. Kumar, "A comparison of document clustering techniques",
    KDD Workshop on Text Mining, 2000.
    """

    _: KW_ONLY
    n_init: int = 1
    copy_x: bool = True
    algorithm: str = "auto"
    bisecting_strategy: str = "biggest_inertia"
    assign: str = "nearest"

    def _fit(self, training: TrainingSet) -> None:
        k, max_iter = self.n_clusters, check_integer("max_iter", self.max_iter)
        strategies = ["biggest_inertia", "largest_cluster"]
        strategy = check_choice("bisecting_strategy", self.bisecting_strategy, strategies)
        by_size = strategy == "largest_cluster"
        follows_tree = check_choice("assign", self.assign, ["nearest", "tree"]) == "tree"
        check_choice("algorithm", self.algorithm, ALGORITHMS)
        start = Start(self.init, training, max_iter, refine=False)
        if start.is_given:
            raise ValueError("init must be a name or a callable: every split needs its own start.")
        solver = TrackedSolver(self.solver)
        points = Points.of(training.rows, training.weights, 2, self.n_jobs)
        n_starts, tol = check_integer("n_init", self.n_init), check_number("tol", self.tol, least=0)
        halver = Halver(points, start, n_starts, tol, solver)

        clusters = [halver.whole()]
        splits: list[_Split] = []
        final: set[int] = set()
        for _ in steps(k - 1, "bisecting k-means", self.verbose):
            sizes = [len(each.indices) if by_size else each.cost for each in clusters]
            for label in np.argsort(np.negative(sizes), kind="stable").tolist():
                if label not in final and (halves := halver.split(clusters[label])):
                    pair, clusters[label], second = halves
                    splits.append(_Split(label, pair))
                    clusters.append(second)
                    break
                final.add(label)

        centers = padded(np.array([each.center for each in clusters]), k)
        self._splits = splits if follows_tree else None
        if follows_tree:
            labels = np.empty(points.source.n_rows, np.int32)
            for label, cluster in enumerate(clusters):
                labels[cluster.indices] = label
            points.source.set_state("labels", labels)
            self._keep(points, centers, points.cost(centers))
            self._warn_of_duplicates(len(clusters))
        else:
            self._keep_nearest(points, centers)
        self.n_iter_, self.solver_stats_ = min(halver.most_iterations, max_iter), solver.stats
        if halver.most_iterations > max_iter:
            self._warn_out_of_iterations(max_iter)

    def _predict(self, rows: Any) -> np.ndarray:
        if self._splits is None:
            return super()._predict(rows)
        subsets = Subsets(self._points(rows))
        labels = np.zeros(rows.shape[0], np.int32)
        members = [row_numbers(len(labels))]
        for label, pair in self._splits:
            parent = members[label]
            sides = subsets.survey(parent, pair)[0] if len(parent) else parent
            members[label] = parent[sides == 0]
            members.append(parent[sides == 1])
            labels[members[-1]] = len(members) - 1
        return labels
