"""What each method recovers, and its passes against plain NumPy."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.preprocessing import scale

from benchmarks import elki
from pyclust import CLIQUE, DOC, HARP, ORCLUS, PCCSGMM, PCKA, PROCLUS
from pyclust._ext.projected import best_box, mark_within
from pyclust.datasets import make_subspaces
from pyclust.metrics import subspace_f1
from pyclust.projected.merging import Clusters
from pyclust.projected.scatters import Scatters
from pyclust.projected.table import Table
from tests.support import groups, table

UNEQUAL = {"n_samples": [900, 500, 300, 200, 100], "noise": [0.01, 0.04, 0.02, 0.03, 0.02]}


def inlier_ari(y, labels):
    return adjusted_rand_score(y[y >= 0], labels[y >= 0])


@pytest.mark.parametrize("cls", [PCCSGMM, PCKA])
@pytest.mark.parametrize(("d", "n_dims"), [(20, 2), (20, 6), (60, 6), (200, 20), (200, 60)])
def test_planted_subspaces_and_outliers_are_recovered(cls, d, n_dims):
    X, y, subspaces = make_subspaces(
        **UNEQUAL, n_features=d, n_dims=n_dims, outliers=0.05, random_state=d + n_dims
    )
    model = cls(5, random_state=0).fit(X)
    assert inlier_ari(y, model.labels_) > 0.95
    assert subspace_f1(subspaces, model.subspaces_) > 0.9
    assert (model.outlier_mask_ == (y < 0)).mean() > 0.98


@pytest.mark.parametrize("name", ["heart", "wine", "image", "seeds", "wireless", "avila"])
@pytest.mark.parametrize("standardize", [False, True])
def test_pccsgmm_keeps_up_with_kmeans_on_the_papers_sets(name, standardize):
    X, y = table(name)
    X = scale(X) if standardize else X

    def nmi(cls):
        fits = (cls(y.max() + 1, random_state=seed).fit_predict(X) for seed in range(3))
        return np.mean(
            [normalized_mutual_info_score(y, f, average_method="geometric") for f in fits]
        )

    assert nmi(PCCSGMM) > nmi(KMeans) - 0.02


@pytest.mark.parametrize(
    "model",
    [PROCLUS(4), PROCLUS(4, n_dims=4), ORCLUS(4), ORCLUS(4, n_dims=4), DOC(), HARP(4)],
    ids=repr,
)
def test_the_others_recover_their_own_kind_of_clusters(model):
    rotate = isinstance(model, ORCLUS)
    X, y, subspaces = make_subspaces(6000, 15, 4, n_dims=4, rotate=rotate, random_state=1)
    model.set_params(random_state=0).fit(X[:3000])
    assert adjusted_rand_score(y[3000:], model.predict(X[3000:])) > 0.95
    assert subspace_f1(subspaces, model.subspaces_) > 0.99


@pytest.mark.parametrize("seed", range(3))
def test_proclus_counts_many_loose_features(seed):
    X, y, _ = make_subspaces(900, 150, 3, n_dims=30, noise=0.09, random_state=seed)
    model = PROCLUS(3, random_state=seed).fit(X)
    assert model.n_dims_ == 30
    assert adjusted_rand_score(y, model.labels_) > 0.99


def test_proclus_labels_by_segmental_distance(simd_level):
    X = make_subspaces(501, 13, 3, noise=0.2, random_state=0)[0] * 30 - 7
    model = PROCLUS(3, n_dims=4, random_state=0).fit(X)
    sizes = model.subspaces_.sum(1)
    assert sizes.sum() == 12
    assert sizes.min() >= 2
    distances = (np.abs(X[:, None] - model.cluster_centers_) * model.subspaces_).sum(2) / sizes
    assert_array_equal(model.labels_, distances.argmin(1))


def test_orclus_labels_by_projected_distance(simd_level):
    X = make_subspaces(501, 13, 3, noise=0.2, rotate=True, random_state=0)[0] * 30 - 7
    model = ORCLUS(3, n_dims=7, random_state=0).fit(X)
    assert_allclose(model.subspaces_ @ model.subspaces_.mT, [np.eye(7)] * 3, atol=1e-12)
    gaps = np.matvec(model.subspaces_, X[:, None] - model.cluster_centers_)
    assert_array_equal(model.labels_, (gaps**2).sum(2).argmin(1))


def test_orclus_merges_the_pair_of_least_projected_energy():
    rng = np.random.default_rng(0)
    X, labels, weights = rng.random((200, 5)), np.arange(200) % 7, rng.random(200)
    merged = Scatters.of(Table(X, weights, 1), labels).merged(3, 2)

    def covariance(parts):
        own = np.isin(labels, parts)
        return np.cov(X[own].T, aweights=weights[own], bias=True)

    parts = [[label] for label in range(7)]
    while len(parts) > 3:
        pairs = itertools.combinations(parts, 2)
        a, b = min(pairs, key=lambda p: np.linalg.eigvalsh(covariance(p[0] + p[1]))[:2].sum())
        parts.remove(b)
        a += b
    assert_allclose(merged.covariances, [covariance(part) for part in parts], atol=1e-14)


def test_harp_merges_as_a_search_of_all_pairs_does(simd_level):
    X = make_subspaces(45, 6, 3, n_dims=3, noise=0.05, random_state=0)[0]
    clusters, parts = Clusters(Table(X, None, 1)), [[row] for row in range(45)]
    for least_features, least_relevance in [(5, 0.8), (4, 0.6), (2, 0.2)]:
        clusters.merge_down(3, least_features, least_relevance)
        while len(parts) > 3:
            means, variances = np.array([(X[p].mean(0), X[p].var(0)) for p in parts]).swapaxes(0, 1)
            one_way = 1 - (variances + (means - means[:, None]) ** 2) / X.var(0)
            relevance = (one_way + one_way.swapaxes(0, 1)) / 2
            counts = relevance >= least_relevance
            scores = np.triu((relevance * counts).sum(2) * (counts.sum(2) >= least_features), 1)
            if not scores.any():
                break
            a, b = divmod(scores.argmax(), len(parts))
            parts[a] += parts.pop(b)
        expected = [next(i for i, p in enumerate(parts) if row in p) for row in range(45)]
        assert groups(clusters.labels) == groups(expected)
    assert len(parts) < 10


@pytest.mark.parametrize("is_weighted", [False, True])
def test_docs_trials_match_numpy(simd_level, is_weighted):
    rng = np.random.default_rng(0)
    X = make_subspaces(1001, 14, 3, n_dims=8, noise=0.06, random_state=0)[0]
    draws, weights = rng.integers(1001, size=(200, 2)), rng.random(1001) if is_weighted else None
    near = np.abs(X - X[0]) <= 0.2
    qualities = []
    for features in near[draws].all(1):
        inside = near[:, features].all(1)
        size = weights @ inside if is_weighted else inside.sum()
        qualities.append(size * 3.0 ** features.sum() * (size >= 30) * features.any())
    table = mark_within(np.ascontiguousarray(X.T), X[0], 0.2)
    trial, quality = best_box(table, weights, draws, 30, 1001, np.log(3))
    assert trial == np.argmax(qualities)
    assert np.exp(quality) == pytest.approx(max(qualities))


@pytest.mark.parametrize("seed", range(5))
def test_doc_gives_elkis_known_result(seed):
    X, y = table("subspace_simple")
    labels = DOC(width=0.05, alpha=0.4, beta=0.85, random_state=seed).fit_predict(X)
    assert groups(labels) == groups(y)


def test_doc_gives_a_row_in_several_boxes_to_the_nearest_of_most_features():
    X = make_subspaces(1500, 8, 4, n_dims=[2, 2, 3, 3], outliers=0.1, random_state=0)[0]
    model = DOC(width=0.08, random_state=0).fit(X)
    gaps = np.abs(X[:, None] - model.cluster_centers_) * model.subspaces_
    holds = (gaps <= 0.08).all(2)
    assert (holds.sum(1) > 1).any()
    keys = np.where(holds, (gaps**2).sum(2) - model.subspaces_.sum(1), np.inf)
    assert_array_equal(model.labels_, np.where(holds.any(1), keys.argmin(1), -1))


def test_doc_may_find_nothing():
    X = np.random.default_rng(0).random((500, 4))
    model = DOC(width=0.01, alpha=0.5, random_state=0).fit(X)
    assert model.subspaces_.shape == model.cluster_centers_.shape == (0, 4)
    assert set(model.labels_) == set(model.predict(X)) == {-1}


def test_clique_gives_elkis_known_result():
    model = CLIQUE(n_bins=20, density=0.1).fit(table("subspace_simple")[0])
    assert sorted(map(len, model.clusters_)) == [200, 200, 216, 400]


@pytest.mark.parametrize("is_weighted", [False, True])
def test_clique_matches_histograms_of_every_subspace(simd_level, is_weighted):
    X = make_subspaces(777, 5, 3, n_dims=3, noise=0.07, outliers=0.1, random_state=0)[0]
    weights = np.random.default_rng(0).random(len(X)) if is_weighted else np.ones(len(X))
    model = CLIQUE(n_bins=6, density=0.025, merge_projections=False)
    model.fit(X, sample_weight=weights)
    bins = np.minimum((X - X.min(0)) / np.ptp(X, axis=0) * 6, 5).astype(int)
    expected = set()
    for mask in list(itertools.product([False, True], repeat=5))[1:]:
        totals, cells = np.zeros((6,) * sum(mask)), tuple(bins[:, mask].T)
        np.add.at(totals, cells, weights)
        regions, count = ndimage.label(totals >= 0.025 * weights.sum())
        expected |= {(mask, *np.flatnonzero(regions[cells] == i + 1)) for i in range(count)}
    pairs = zip(model.subspaces_, model.clusters_, strict=True)
    assert {(tuple(mask), *rows) for mask, rows in pairs} == expected

    keys = np.zeros((len(X), len(expected)))
    for i, rows in enumerate(model.clusters_):
        keys[rows, i] = model.subspaces_[i].sum() * 1e4 + weights[rows].sum()
    assert_allclose(keys[np.arange(len(X)), model.labels_], keys.max(1))
    assert_array_equal(model.labels_ < 0, ~keys.any(1))
    assert model.predict(X[:1] + 9) == [-1]


@pytest.mark.skipif(not elki.is_installed(), reason="needs the Debian package elki")
def test_clique_covers_the_rows_that_elki_does():
    """Clusters are not compared: ELKI 0.7 splits some cells that share a face, and joins others."""
    # In these units, the 1e-4 by which ELKI widens its grid moves no row.
    X = make_subspaces(600, 6, 3, n_dims=3, random_state=0)[0] * 1e4
    model = CLIQUE(n_bins=10, density=0.061).fit(X)
    found = zip(model.subspaces_.sum(1), model.clusters_, strict=True)

    def memberships(clusters):
        return sorted((dimension, row) for dimension, rows in clusters for row in rows)

    assert memberships(found) == memberships(elki.clique(X, 10, 0.061).result)
