"""Projected clustering in subspaces of any orientation."""

from dataclasses import dataclass

from .._core import linalg
from .._core.arguments import check_integer
from .._core.base import TrainingSet
from .._core.limits import require_memory
from .base import PrototypeClusterer, check_dims
from .directions import Search, settle_bases
from .fences import Fences

_SEEDS_PER_CLUSTER = 10
_ROWS_PER_FEATURE = 8  # for each seed, in the sample


@dataclass(repr=False, eq=False, kw_only=True)
class ORCLUS(PrototypeClusterer):
    """Minimises Σᵢ min_c ‖B_c(xᵢ − m_c)‖², where B_c has `n_dims` orthonormal rows.

    Many seeds start in the full space. Each round assigns the rows, gives every cluster its
    directions of least variance, and merges the pairs that stay tightest, so that the count and the
    dimension shrink together. Unlike the paper's, the rounds run on a sample and reassign several
    times, and the best run is refined on all rows. Where X as a whole is much narrower in some
    directions than in others, or some columns are mostly ties, it is also searched whitened or
    without those, and the likeliest clusters are kept. So are those of a start along the features.

    Parameters
    ----------
    n_clusters : int
    n_dims : int, optional
        The directions in which a cluster is tight; by default as many as every cluster found
        has. If that is two or fewer, the likeliest of one, two and all.
    n_init : int
        The number of runs.
    max_iter : int
        The most passes over all rows in the last refinement.
    verbose, random_state, n_jobs
        A progress bar, the seed and the number of threads.

    Attributes
    ----------
    subspaces_ : (k, n_dims, d) array
        Each B_c, tightest direction first.
    labels_, cluster_centers_, n_dims_, n_iter_

    Examples
    --------
    >>> import numpy as np
    >>> from pyclust.datasets import make_subspaces
    >>> X, _, _ = make_subspaces(900, 10, 3, n_dims=4, rotate=True, random_state=0)
    >>> np.bincount(ORCLUS(3, n_dims=4, random_state=0).fit_predict(X))
    array([300, 300, 300])

    References
    ----------
    Aggarwal and Yu, "Finding generalized projected clusters in high dimensional spaces", 2000.
    """

    n_dims: int | None = None
    n_init: int = 3

    def _fit(self, training: TrainingSet) -> None:
        k, max_iter, rng = self.n_clusters, check_integer("max_iter", self.max_iter), training.rng
        n_dims, table = check_dims(self.n_dims, self.n_features_in_), self._enter(training)
        # Drawing far values in would bend the clusters, so they are only kept out of the fit.
        usual = Fences.around(table).without_strays(table)
        usual = usual if usual.n_rows >= k else table
        n, d = usual.rows.shape
        # A seed with fewer rows than features would be perfectly tight in some direction.
        n_seeds = min(n, max(2 * k, min(_SEEDS_PER_CLUSTER * k, n // (2 * d))))
        require_memory(
            200 * n_seeds * d * d, f"ORCLUS on {d:,} features", "Reduce them first, as with PCA."
        )
        sample = usual.sample(max(2000, _ROWS_PER_FEATURE * d * n_seeds), rng)
        n_init = check_integer("n_init", self.n_init)
        search = Search(sample, k, n_dims, n_seeds, n_init, rng, self.verbose)
        self.n_dims_, best, whitening = search.run()

        shown = whitening.enter(usual) if whitening else usual
        fit = settle_bases(shown, best.model, self.n_dims_, max_iter)
        if whitening:
            fit.model = whitening.leave(fit.model, usual, fit.labels)
        if shown is not table:
            fit.labels = table.nearest(fit.model)[0]
        self._keep(table, fit)
        if whitening:
            self.subspaces_ = self._frame.widen(linalg.qr(self._model.subspaces.mT).Q.mT)
