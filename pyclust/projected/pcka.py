"""Projected clustering on subspaces that gamma mixtures pick out."""

from .mixtures import fit_gammas
from .sparsity import ValueSparsity
from .stages import StagedClusterer


class PCKA(StagedClusterer):
    """Clusters whose features are found from the density of each column on its own.

    It differs from `PCCSGMM`, whose parameters, attributes and refinement it shares, in two steps:

    1. yᵢⱼ is the variance of xᵢⱼ and the K values nearest to it in column j.
    2. One to three gammas, by BIC, are fitted to each column of y. The medians of all components
       are split in two by minimum description length, and Zᵢⱼ = 1 where a low one is likeliest.

    Examples
    --------
    >>> from pyclust.datasets import make_subspaces
    >>> X, _, _ = make_subspaces(600, 30, 3, n_dims=4, random_state=0)
    >>> PCKA(3, random_state=0).fit(X).subspaces_.sum(axis=1)
    array([4, 4, 4])

    References
    ----------
    Bouguessa and Wang, "Mining projected clusters in high-dimensional spaces", 2009.
    """

    _sparsity_kind = ValueSparsity
    _fit_mixtures = staticmethod(fit_gammas)
