"""Fuzzy c-means under one kernel or several."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from .base import DampedClusterer, FuzzyClusterer
from .kernel_base import KernelClusterer


@dataclass(repr=False, eq=False)
class KernelFuzzyCMeans(KernelClusterer, FuzzyClusterer):
    """Fuzzy c-means in a kernel's feature space.

    Minimises Σᵢⱼ uᵢⱼᵐ Qᵢⱼ, where Qᵢⱼ is the squared distance in that space between row j and
    centre i.

    Parameters
    ----------
    kernel : str, Kernel or a list of these
        An object or name from `pyclust.kernels`; "two-rbf" (0.6 and 0.3 of Gaussians of the "rbf"
        width and twice that); "per-column" (a Gaussian for each column); or "precomputed". A list
        is summed.
    centers : "auto", "input" or "feature"
        "input" keeps centres among the rows, and needs RBF or Linear kernels. "feature" frees them,
        so that a cluster can be a ring. "auto" is "input" wherever the kernel allows.
    n_landmarks : int, "all" or "auto"
        Feature-space centres are combinations of this many random rows. "auto" is all of up to
        2,500 rows, which is exact, and otherwise 512.
    learn_weights : bool
        Learns weights w that sum to 1 in Q = Σ wₖ²Qₖ, in place of the kernel's own. Each Qₖ is
        first scaled so that the rows' mean squared distance to their mean is 1.
    n_clusters, m, init, solver, max_iter, tol, random_state, n_jobs, verbose
        As in `FuzzyCMeans`.

    Attributes
    ----------
    kernel_ : Kernel or "precomputed"
    kernel_weights_ : array with one weight for each term of `kernel_`
        The other attributes are those of `FuzzyCMeans`; only centres in the input space have
        `cluster_centers_`.

    Examples
    --------
    >>> KernelFuzzyCMeans(2, init=[[0], [1]]).fit_predict([[0], [0.1], [1], [1.1]]).tolist()
    [0, 0, 1, 1]

    References
    ----------
    H.-C. Huang, Y.-Y. Chuang and C.-S. Chen, Multiple kernel fuzzy clustering, 2012, for the
    learned weights.
    """

    _: KW_ONLY
    learn_weights: bool = False


@dataclass(repr=False, eq=False)
class MultiKernelFuzzyCMeans(KernelClusterer, DampedClusterer):
    """Fuzzy c-means with a bounded distance in the feature space of a sum of kernels.

    Minimises Σᵢⱼ uᵢⱼᵐ (1 − exp(−βQᵢⱼ)), where Q is the squared distance under K = Σ wₖKₖ.

    Parameters
    ----------
    beta : float or "auto"
        "auto" is one over the mean squared distance to the mean in the feature space, without far
        outliers.
    kernel, centers, n_landmarks, learn_weights
        As in `KernelFuzzyCMeans`. The default kernel has the paper's weights; its widths are ours.
    n_clusters, m, init, solver, max_iter, tol, random_state, n_jobs, verbose
        As in `FuzzyCMeans`.

    Attributes
    ----------
    beta_ : float
        The other attributes are those of `KernelFuzzyCMeans`.

    Examples
    --------
    >>> from pyclust.kernels import RBF
    >>> model = MultiKernelFuzzyCMeans(2, kernel=0.6 * RBF(0.5) + 0.3 * RBF(1), init=[[0], [1]])
    >>> model.fit_predict([[0], [0.1], [1], [1.1]]).tolist()
    [0, 0, 1, 1]

    References
    ----------
    Y. He and X. Chen, Improved fuzzy clustering algorithm based on multiple kernel, 2018.
    """

    _: KW_ONLY
    kernel: Any = "two-rbf"
    learn_weights: bool = False
