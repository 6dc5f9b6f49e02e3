"""Alternative c-means."""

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

    def _make_space(self, samples: Samples) -> InputSpace:
        return InputSpace.around(samples.training.rows, samples.n_jobs)
