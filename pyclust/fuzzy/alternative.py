"""Alternative c-means."""

from typing import Any

from .._core.validation import Seed
from .base import DampedClusterer
from .input_space import InputSpace
from .samples import Samples


class AlternativeCMeans(DampedClusterer):
    """Fuzzy c-means with a bounded distance, so that outliers hardly pull on a centre.

    Minimises Σᵢⱼ uᵢⱼᵐ (1 − exp(−β‖xⱼ − vᵢ‖²)). The k-means start leaves outliers out.

    Parameters
    ----------
    beta : float or "auto"
        "auto" is one over the mean squared distance to the mean. Unlike the paper's, it leaves out
        far outliers and is measured on a sample of large data.
    n_clusters, m, init, solver, max_iter, tol, random_state, n_jobs, verbose
        As in `FuzzyCMeans`.

    Attributes
    ----------
    beta_ : float
        The other attributes are those of `FuzzyCMeans`.

    Examples
    --------
    >>> X = [[0], [0.1], [1], [1.1], [50]]
    >>> AlternativeCMeans(2, beta=1, init=[[0], [1]]).fit(X).cluster_centers_.round(2)
    array([[0.05],
           [1.05]])

    References
    ----------
    K.-L. Wu and M.-S. Yang, Alternative c-means clustering algorithms, 2002.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        m: float | str = "auto",
        beta: float | str = "auto",
        init: Any = "k-means",
        solver: Any = "auto",
        max_iter: int = 1000,
        tol: float = 1e-5,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.beta = beta
        self.init = init
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _make_space(self, samples: Samples) -> InputSpace:
        return InputSpace.around(samples.training.rows, samples.n_jobs)
