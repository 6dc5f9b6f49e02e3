"""KMeans's starts, its cosine form, and its likeness to scikit-learn's."""

import inspect

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

import pyclust
from pyclust import KMeans
from tests.kmeans.reference import blobs, inertia
from tests.support import groups, table


@pytest.mark.parametrize(("k", "d", "n"), [(50, 2, 5000), (100, 2, 60_000), (100, 10, 3000)])
def test_every_separated_cluster_is_found(k, d, n):
    rng = np.random.default_rng(0)
    grid = np.c_[np.arange(k) // 10, np.arange(k) % 10] * 10.0
    means = grid if d == 2 else rng.uniform(-10, 10, (k, d))
    rows = means[rng.choice(k, n, p=rng.dirichlet(np.full(k, 8)))] + rng.normal(size=(n, d))
    fits = [KMeans(k, random_state=seed).fit(rows) for seed in range(20)]
    found = [len(set(fit.predict(means))) == k for fit in fits]
    assert sum(found) >= 19


@pytest.mark.parametrize(("name", "k"), [("avila", 12), ("room_scan", 8), ("aggregation", 7)])
def test_one_default_fit_matches_ten_of_scikit_learn(name, k):
    rows = table(name)[0]
    theirs = cluster.KMeans(k, n_init=10, random_state=0).fit(rows).inertia_
    ours = [KMeans(k, random_state=seed).fit(rows).inertia_ for seed in range(5)]
    assert np.median(ours) <= 1.001 * theirs


def test_a_few_far_rows_among_many_get_their_own_clusters():
    rows = blobs(100_000, 3, 4, spread=5)[0]
    rows[[17, 50_000, 99_999]] = 3000 * np.eye(3)
    for seed in range(5):
        assert sorted(np.bincount(KMeans(7, random_state=seed).fit(rows).labels_))[:3] == [1, 1, 1]


def test_more_starts_and_swaps_both_lower_the_inertia():
    rows = blobs(2000, 2, 30, spread=15)[0]

    def mean_inertia(**arguments):
        return np.mean(
            [KMeans(30, random_state=s, **arguments).fit(rows).inertia_ for s in range(6)]
        )

    plain = mean_inertia(refine=False)
    assert mean_inertia(refine=False, n_init=8) < 0.98 * plain
    assert mean_inertia() < 0.98 * plain


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_density_peaks_start_in_every_cluster(layout):
    rows, truth = blobs(900, 6, 9, spread=9)
    model = KMeans(9, init="density").fit(layout(rows))
    assert adjusted_rand_score(model.labels_, truth) > 0.99
    assert model.n_iter_ <= 3


def test_a_callable_start_gets_scikit_learns_arguments():
    rows, truth = blobs(300, 4, 3, spread=8)

    def start(X, n_clusters, random_state):
        return cluster.kmeans_plusplus(X, n_clusters, random_state=random_state)[0]

    assert groups(KMeans(3, init=start, random_state=0).fit_predict(rows)) == groups(truth)


@pytest.mark.parametrize(
    "arguments",
    [
        {"init": [[0, 1]]},
        {"init": [[np.nan] * 2] * 2},
        {"n_init": 0},
        {"metric": "manhattan"},
        {"algorithm": "full"},
    ],
    ids=str,
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        KMeans(2, **arguments).fit(np.eye(2))


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_cosine_groups_rows_by_direction(layout):
    model = KMeans(2, metric="cosine", random_state=0)
    model.fit(layout([[1.0, 0], [100, 1], [0, 1], [1, 100]]))
    assert groups(model.labels_) == [0, 0, 1, 1]
    assert_allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1)


@pytest.mark.filterwarnings("ignore:.*had not converged")
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("d", "k"), [(5, 4), (50, 30)])
def test_cosine_is_plain_spherical_k_means(simd_level, layout, d, k):
    unit = normalize(blobs(3000, d, k)[0])
    rows = unit * 10.0 ** np.random.default_rng(0).uniform(-200, 200, (3000, 1))
    centers = unit[:k]
    for _ in range(8):
        centers = normalize(np.eye(k)[(unit @ centers.T).argmax(axis=1)].T @ unit)
    model = KMeans(k, init=rows[:k], metric="cosine", max_iter=8, tol=0).fit(layout(rows))
    distances = cdist(unit, centers, "cosine")
    assert_array_equal(model.labels_, distances.argmin(axis=1))
    assert_allclose(model.transform(layout(rows)), distances, atol=1e-12)
    assert model.inertia_ == pytest.approx(distances.min(axis=1).sum())


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("init", ["k-means++", "random", "density"])
def test_rows_of_zeros_have_no_say_under_cosine(layout, init):
    rows = np.r_[np.zeros((30, 2)), [[1.0, 0], [100, 1], [0, 1], [1, 100]]]
    model = KMeans(2, init=init, metric="cosine", random_state=0).fit(layout(rows))
    assert groups(model.labels_[30:]) == [0, 0, 1, 1]
    assert_array_equal(model.predict(layout(rows)), model.labels_)
    assert_allclose(model.transform(layout(rows))[0], 1)
    with pytest.raises(ValueError, match="zeros"):
        model.fit(layout(rows[:30]))


@pytest.mark.parametrize("name", ["KMeans", "MiniBatchKMeans", "BisectingKMeans"])
def test_scikit_learns_arguments_attributes_and_methods_exist(name):
    rows = pd.DataFrame(blobs(200, 3, 4, spread=5)[0], columns=[*"abc"])
    theirs = getattr(cluster, name)(4, random_state=0).fit(rows)
    ours = getattr(pyclust, name)(**theirs.get_params()).fit(rows)
    assert {each for each in dir(theirs) if each[0] != "_"} <= set(dir(ours))
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())
    assert (
        inspect.signature(ours.fit).parameters.keys()
        == inspect.signature(theirs.fit).parameters.keys()
    )
    weights = np.linspace(0, 2, 200)
    assert_allclose(ours.transform(rows), cdist(rows, ours.cluster_centers_))
    expected = -inertia(rows, ours.cluster_centers_, weights)
    assert ours.score(rows, sample_weight=weights) == pytest.approx(expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_predict_follows_centers_that_the_user_sets(dtype):
    rows = blobs(200, 3, 4, spread=5, dtype=dtype)[0]
    model = KMeans(4, random_state=0).fit(rows)
    model.cluster_centers_ = model.cluster_centers_[::-1]
    assert_array_equal(model.predict(rows), 3 - model.labels_)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_to_sklearn_predicts_alike(dtype):
    rows = pd.DataFrame(blobs(300, 3, 4, spread=3, dtype=dtype)[0], columns=[*"abc"])
    model = KMeans(4, random_state=0).fit(rows)
    exported = model.to_sklearn()
    assert type(exported) is cluster.KMeans
    assert_array_equal(exported.predict(rows), model.labels_)
    assert exported.score(rows) == pytest.approx(-model.inertia_, rel=1e-5)


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
@pytest.mark.parametrize("method", ["predict", "score"])
def test_a_search_names_the_value_that_is_not_finite(layout, metric, value, word, method):
    model = KMeans(2, metric=metric, random_state=0).fit([[1, 0], [0, 1], [1, 3]])
    with pytest.raises(ValueError, match=f"{word} in row 1, column 0"):
        getattr(model, method)(layout([[1, 2], [value, 1]]))
