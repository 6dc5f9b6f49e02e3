"""Projected clustering on subspaces that Gaussian mixtures pick out."""

from .mixtures import fit_gaussians
from .sparsity import RowSparsity
from .stages import StagedClusterer


class PCCSGMM(StagedClusterer):
    """Clusters that are each tight in features of their own, which it finds by itself.

    The published steps are:

    1. yᵢⱼ is the variance of feature j over row i and its K nearest rows.
    2. Two Gaussians are fitted to each column of y. Zᵢⱼ = 1 where the lower one is likelier.
    3. A row is kept if K other rows have a Jaccard similarity above 0.7 to it in Z.
    4. A feature is kept unless its column of Z is all 0 or all 1 on those rows.
    5. k-means runs on the rest, and counts a value only where Zᵢⱼ = 1.

    By default Z only supplies starts, and a refinement that is not in the paper replaces steps 3
    to 5. It maximises Σᵢ max_c log(π_c Πⱼ p_cj(xᵢⱼ)) less a BIC penalty, where p_cj is either the
    cluster's own Gaussian or that of the whole column. Where the clusters turn out not to be
    projected ones, and hardly improve on those of k-means, the latter are kept.

    Parameters
    ----------
    n_clusters : int
    n_neighbors : int, optional
        K; by default the square root of the number of rows, or of `max_samples` if that is less.
    refine : bool
        False runs the published steps alone.
    max_samples : int
        With more rows than this, neighbours, mixtures and similar rows come from a random sample of
        this size. Time grows as rows × `max_samples` × features.
    max_iter : int
        The most passes in any one loop.
    solver : str or back end
        Solves the centre updates of k-means.
    verbose, random_state, n_jobs
        A progress bar, the seed and the number of threads.

    Attributes
    ----------
    labels_ : (n,) array
        Every row has a cluster, outliers too.
    subspaces_ : (k, d) boolean array
        Where a cluster has less than half of the feature's variance. Without `refine`, where
        most of its rows have Z = 1.
    outlier_mask_ : (n,) boolean array
        The rows that the background explains best. Without `refine`, those that step 3 drops.
    sparsity_, relevance_ : (n, d) arrays
        y and Z.
    kept_features_ : (d,) boolean array
        Those that vary. Without `refine`, those that step 4 keeps.
    cluster_centers_, n_neighbors_, n_iter_, solver_stats_

    Examples
    --------
    >>> from pyclust.datasets import make_subspaces
    >>> X, _, _ = make_subspaces(600, 30, 3, n_dims=4, random_state=0)
    >>> PCCSGMM(3, random_state=0).fit(X).subspaces_.sum(axis=1)
    array([4, 4, 4])

    References
    ----------
    Wu Zhengping and Xun Yaling, "Projection clustering analysis based on Gaussian mixture model
    and correlated subspaces" (in Chinese).
    """

    _sparsity_kind = RowSparsity
    _fit_mixtures = staticmethod(fit_gaussians)
