"""Fuzzy c-means."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from .._core.arguments import check_choice
from .base import FuzzyClusterer
from .input_space import InputSpace
from .samples import Samples


@dataclass(repr=False, eq=False)
class FuzzyCMeans(FuzzyClusterer):
    """Fuzzy c-means: every row belongs to every cluster, to a degree.

    Minimises Σᵢⱼ uᵢⱼᵐ ‖xⱼ − vᵢ‖² over centres v and memberships u, where a row's memberships sum
    to 1. Rows may be dense or CSR.

    Parameters
    ----------
    n_clusters : int
    m : float in (1, 50] or "auto"
        The fuzziness. In many dimensions the customary 2 merges the centres, so "auto" takes the
        greatest m up to 2 that keeps them about as far apart as k-means does.
    metric : "euclidean" or "cosine"
        "cosine" puts 1 − cos in place of the squared distance, with centres of length 1.
    init : "k-means", "random" or array
        An array holds centres (k × d), labels (n) or memberships (n × k).
    solver : str or back end
        Solves each centre update; see `pyclust.solvers`.
    max_iter : int
    tol : float
        The fit stops when no membership moves by this much.
    random_state : int or Generator, optional
    n_jobs : int, optional
        Threads; by default the usable cores. The result does not depend on it.
    verbose : int
        Shows a progress bar.

    Attributes
    ----------
    cluster_centers_ : array of shape (k, d)
    memberships_ : float64 array of shape (n, k)
    labels_ : array of shape (n,)
        Each row's nearest centre, where its membership is greatest.
    m_ : float
    objective_ : float
    objective_history_ : array of shape (n_iter_ + 1,)
        The objective at the start and after each update.
    n_iter_ : int
    solver_stats_ : SolverStats

    Examples
    --------
    >>> model = FuzzyCMeans(2, init=[[0], [1]]).fit([[0], [0.1], [1], [1.1]])
    >>> model.predict_proba([[0.3]]).round(2)
    array([[0.9, 0.1]])

    References
    ----------
    J. C. Bezdek, Pattern Recognition with Fuzzy Objective Function Algorithms, 1981.
    """

    _accepts_sparse = True

    _: KW_ONLY
    metric: str = "euclidean"

    def _make_space(self, samples: Samples) -> InputSpace:
        metric = check_choice("metric", self.metric, ("euclidean", "cosine"))
        self._is_spherical = metric == "cosine"
        return InputSpace.around(samples.training.rows, samples.n_jobs, self._is_spherical)

    def _distances(self, squares: np.ndarray) -> np.ndarray:
        return squares if self._is_spherical else super()._distances(squares)
