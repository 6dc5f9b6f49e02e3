"""The published steps of PCCSGMM, PCKA and HARP, as an expert would build them from libraries."""

import numpy as np
from scipy import special
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors

from pyclust.projected.mixtures import shortest_split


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


def value_sparsity(X, sample, n_neighbors):
    """In one column the nearest values are a run of the sorted ones."""
    count, y = n_neighbors + 1, np.empty(X.shape[::-1])
    for out, column, ordered in zip(y, X.T, np.sort(sample.T), strict=True):
        powers = (ordered - ordered.mean()) ** np.array([[1], [2]])
        sums = np.pad(powers.cumsum(1), [(0, 0), (1, 0)])
        means, squares = (sums[:, count:] - sums[:, :-count]) / count
        midpoints = (ordered[:-count] + ordered[count:]) / 2
        out[:] = np.maximum(squares - means**2, 0)[midpoints.searchsorted(column)]
    return y.T


def gamma_mixture(values, size):
    """By EM: BIC, and each component's log-density as factors of 1, y and log y."""
    basis = np.array([np.ones(len(values)), values, np.log(values)])
    cuts = np.linspace(*np.quantile(basis[2], [0.02, 0.98]), size + 1)[1:-1]
    shares, last = 1.0 * (cuts.searchsorted(basis[2]) == np.arange(size)[:, None]), -np.inf
    for _ in range(100):
        counts, totals, logs = basis @ shares.T
        gap = np.log(totals / counts) - logs / counts
        shape = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
        rate = shape * counts / totals
        constant = np.log(counts / len(values)) + shape * np.log(rate) - special.gammaln(shape)
        terms = np.c_[constant, -rate, shape - 1]
        densities = terms @ basis
        peaks = densities.max(0)
        shares = np.exp(densities - peaks)
        shares /= (sums := shares.sum(0))
        likelihood = peaks.sum() + np.log(sums).sum()
        if size == 1 or abs(likelihood - last) < 1e-3 * len(values):
            break
        last = likelihood
    return (3 * size - 1) * np.log(len(values)) - 2 * likelihood, terms


def gamma_relevance(y, chosen):
    """The split of the medians takes no time to speak of, so it is the library's own."""
    units = y[chosen].mean(0)
    columns = (y / units + 1e-6).T
    fits = [
        min((gamma_mixture(column[chosen], size) for size in (1, 2, 3)), key=lambda fit: fit[0])[1]
        for column in columns
    ]
    medians = [
        unit * special.gammaincinv(terms[:, 2] + 1, 0.5) / -terms[:, 1]
        for unit, terms in zip(units, fits, strict=True)
    ]
    top = shortest_split(np.concatenate(medians))
    Z = np.empty(y.shape, bool)
    for out, column, terms, own in zip(Z.T, columns, fits, medians, strict=True):
        densities = np.c_[column, np.log(column)] @ terms.T[1:] + terms[:, 0]
        out[:] = (own <= top)[densities.argmax(1)]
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


def stages(X, k, n_neighbors, chosen=slice(None), is_pcka=False):
    """y, Z, the outliers and the labels. `KMeans` cannot skip values, so it gets zeros for them."""
    y = (value_sparsity if is_pcka else sparsity)(X, X[chosen], n_neighbors)
    Z = (gamma_relevance if is_pcka else relevance)(y, chosen)
    kept = is_kept(Z, Z[chosen], n_neighbors)
    rows = kept if kept.sum() >= k else slice(None)
    features = Z[rows].any(0) & ~Z[rows].all(0)
    masked = np.where(Z, X, 0)[:, features]
    return y, Z, ~kept, KMeans(k, random_state=0).fit(masked[rows]).predict(masked)


def harp(X, k):
    """HARP's merges. Each cluster keeps its best partner, and looks again if that one changes."""
    n, d = X.shape
    means = np.array(((X - X.mean(0)) / X.std(0)).T, np.float32, order="C")
    halves, sizes, labels = np.zeros_like(means), np.ones(n), np.arange(n)  # half variances

    def best_merge(a):
        relevances = np.square(means - means[:, a, None])
        relevances += halves
        np.subtract(1 - halves[:, a, None], relevances, out=relevances)
        counts = relevances >= least_relevance
        relevances *= counts
        allowed = is_live & (counts.sum(0, np.int16) >= least_features)
        allowed[a] = False
        totals = np.where(allowed, relevances.sum(0), -np.inf)
        partners[a], seen_at[a] = totals.argmax(), n
        scores[a] = totals[partners[a]]

    strictness = np.linspace(1, 0, 20)
    levels = [(round(1 + (d - 1) * each), each) for each in strictness.tolist()] + [(1, -1e30)]
    for least_features, least_relevance in levels:  # noqa: B007  (best_merge reads them)
        is_live, parents = np.ones(n, bool), np.arange(n)
        scores, partners, seen_at, changed_at = np.empty(n), *np.full((3, n), n)
        for a in range(n):
            best_merge(a)
        while n > k and scores[a := scores.argmax()] > -np.inf:
            if changed_at[b := partners[a]] >= seen_at[a]:
                n, share, gaps = n - 1, sizes[b] / (sizes[a] + sizes[b]), means[:, b] - means[:, a]
                halves[:, a] += share * (halves[:, b] - halves[:, a] + (1 - share) / 2 * gaps**2)
                means[:, a] += share * gaps
                sizes[a] += sizes[b]
                changed_at[[a, b]], is_live[b], scores[b], parents[parents == b] = n, 0, -np.inf, a
            best_merge(a)
        labels = (is_live.cumsum() - 1)[parents][labels]
        means, halves = means.compress(is_live, 1), halves.compress(is_live, 1)
        sizes = sizes[is_live]
    return labels
