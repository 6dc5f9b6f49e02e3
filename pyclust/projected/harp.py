"""Projected clustering by agglomeration."""

from dataclasses import dataclass

from .._core.arguments import check_integer
from .._core.base import TrainingSet
from .base import PrototypeClusterer
from .gaussians import Gaussians, without_background
from .merging import agglomerate

_MAX_WORK = 10**10  # merged rows² × features


@dataclass(repr=False, eq=False, kw_only=True)
class HARP(PrototypeClusterer):
    """Merges the clusters that agree closely in many features, asking less and less of them.

    For clusters a and b, feature j has the relevance 1 − ((σ²ₐ + σ²_b)/2 + (μₐ − μ_b)²) / σ², where
    σ² is its overall variance. A merge scores the sum of the relevances that reach a threshold, and
    needs a least number of them. Both thresholds fall in 20 steps, from 1 and all features to 0 and
    one feature; at each, the best merges are made. Near the end, very small clusters are set aside.
    The rest is not in the paper. The last merges are the least sure, so the k merged clusters
    compete with the best k of the last 2k, under the model of `PCCSGMM`'s refinement. The likelier
    set then takes all rows.

    A fit is refused where (merged rows)² × features exceeds 10¹⁰.

    Parameters
    ----------
    n_clusters : int
    max_samples : int
        With more rows than this, a random sample of this size is merged.
    max_iter : int
        The most passes of reassignment.
    verbose, random_state, n_jobs
        A progress bar, the seed of the sample and the number of threads.

    Attributes
    ----------
    subspaces_ : (k, d) boolean array
        The features whose relevance to a cluster, 1 − its variance / σ², is above ½.
    labels_, cluster_centers_, n_iter_

    Examples
    --------
    >>> from pyclust.datasets import make_subspaces
    >>> X, _, _ = make_subspaces(300, 20, 3, n_dims=8, random_state=0)
    >>> HARP(3).fit(X).subspaces_.sum(axis=1)
    array([8, 8, 8])

    References
    ----------
    Yip, Cheung and Ng, "HARP: a practical projected clustering algorithm", 2004.
    """

    max_samples: int = 2000

    def _fit(self, training: TrainingSet) -> None:
        k, max_iter = self.n_clusters, check_integer("max_iter", self.max_iter)
        n, d = training.rows.shape
        n = min(n, check_integer("max_samples", self.max_samples, k))
        if n * n * d > _MAX_WORK:
            raise ValueError(
                f"HARP can merge at most {int((_MAX_WORK / d) ** 0.5):,} rows of {d:,} features, "
                f"not {n:,}. Lower max_samples: the other rows join the clusters afterwards."
            )
        table = self._fence_in(self._enter(training))
        sample = table.sample(n, training.rng)
        gaussians = Gaussians(sample, max_iter)
        merged = agglomerate(sample, k, self.verbose)
        fits = (gaussians.prune(gaussians.start_from(*each), k) for each in merged)
        start = min(fits, key=lambda fit: fit.cost).model
        self._keep(table, without_background(table, gaussians.settle(table, start)))
