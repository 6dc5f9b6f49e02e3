"""Kernel k-means."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from .kernel_base import KernelClusterer
from .samples import Samples
from .space import Space

_GAUSSIANS = ("rbf", "two-rbf", "per-column")


@dataclass(repr=False, eq=False)
class KernelKMeans(KernelClusterer):
    """k-means in a kernel's feature space.

    Minimises the sum of each row's squared distance, in that space, to its cluster's centre. It
    stops when no label changes.

    Parameters
    ----------
    kernel, centers, n_landmarks
        As in `KernelFuzzyCMeans`, but centres lie in the feature space by default, and a named
        Gaussian is √2 times as wide. Far, isolated rows set neither that width nor the start.
    n_clusters, init, solver, max_iter, random_state, n_jobs, verbose
        As in `FuzzyCMeans`.

    Attributes
    ----------
    labels_ : array of shape (n,)
    inertia_ : float
        The same as `objective_`.
    kernel_, kernel_weights_, objective_, objective_history_, n_iter_, solver_stats_
        As in `KernelFuzzyCMeans`.

    Examples
    --------
    >>> KernelKMeans(2, init=[0, 0, 0, 1]).fit_predict([[0], [0.1], [1], [1.1]]).tolist()
    [0, 0, 1, 1]

    References
    ----------
    B. Schölkopf, A. Smola and K.-R. Müller, Nonlinear component analysis as a kernel eigenvalue
    problem, 1998.
    """

    _: KW_ONLY
    centers: str = "feature"

    # Under a narrower kernel, halving a large cluster gains more than finding a small one.
    _widening = 2**0.5

    @property
    def inertia_(self) -> float:
        return self.objective_

    def _make_space(self, samples: Samples) -> Space:
        # Only a Gaussian bounds a far row's cost. Under other kernels it earns a centre.
        is_gaussian = isinstance(self.kernel, str) and self.kernel in _GAUSSIANS
        self._has_strays = is_gaussian and bool(samples.small.is_stray.any())
        return super()._make_space(samples)

    def _is_robust(self) -> bool:
        return self._has_strays

    def _usual(self, samples: Samples) -> np.ndarray:
        """A small, far cluster must count too, or the kernel is too narrow to find it."""
        return ~samples.small.is_stray
