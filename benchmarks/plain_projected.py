"""PCCSGMM's published steps, built from scikit-learn as an expert would."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors


def sparsity(X, sample, n_neighbors):
    """Variances from two products with the sparse graph of neighbours."""
    search = NearestNeighbors(n_neighbors=n_neighbors + 1, algorithm="brute").fit(sample)
    graph = search.kneighbors_graph(X) / (n_neighbors + 1)
    centered = sample - sample.mean(0)
    return graph @ centered**2 - (graph @ centered) ** 2


def relevance(y, chosen):
    """Each mixture starts from a split at the mean, which also spares it a run of k-means."""
    Z = np.empty(y.shape, bool)
    for j, column in enumerate(((y - y[chosen].mean(0)) / y[chosen].std(0)).T):
        values = column[chosen]
        halves = values[values <= 0], values[values > 0]
        mixture = GaussianMixture(
            2,
            covariance_type="spherical",
            init_params="random_from_data",
            weights_init=[len(half) / len(values) for half in halves],
            means_init=[[half.mean()] for half in halves],
            precisions_init=[1 / (half.var() + 1e-6) for half in halves],
        ).fit(values[:, None])
        Z[:, j] = mixture.predict(column[:, None]) == mixture.means_.argmin()
    return Z


def is_kept(Z, sample, n_neighbors):
    """Jaccard similarities of the distinct rows, by matrix products."""

    def distinct(rows):
        packed = np.packbits(rows, axis=1)
        keys = packed.view(f"V{packed.shape[1]}").ravel()
        _, first, inverse, counts = np.unique(keys, True, True, True)
        return rows[first].astype(np.float32), inverse, counts.astype(np.float32)

    (own, inverse, _), (others, _, counts) = distinct(Z), distinct(sample)
    # both / either > 0.7 is 17 × both − 7 × one size − 7 × the other > 0.
    left = np.c_[17 * own, -7 * own.sum(1), np.full(len(own), -7, np.float32)]
    right = np.c_[others, np.ones(len(others), np.float32), others.sum(1)]
    found = []
    for first in range(0, len(left), 256):
        margins = left[first : first + 256] @ right.T
        found.append(margins.clip(0, 1, out=margins) @ counts)
    return np.concatenate(found)[inverse] > n_neighbors


def stages(X, k, n_neighbors, chosen=slice(None)):
    """y, Z, the outliers and the labels. `KMeans` cannot skip values, so it gets zeros for them."""
    y = sparsity(X, X[chosen], n_neighbors)
    Z = relevance(y, chosen)
    kept = is_kept(Z, Z[chosen], n_neighbors)
    rows = kept if kept.sum() >= k else slice(None)
    features = Z[rows].any(0) & ~Z[rows].all(0)
    masked = np.where(Z, X, 0)[:, features]
    return y, Z, ~kept, KMeans(k, random_state=0).fit(masked[rows]).predict(masked)
