"""From given centres, KMeans is Lloyd's algorithm."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import cluster

from pyclust import KMeans, solvers
from tests.kmeans.reference import blobs, inertia, nearest, plain_lloyd
from tests.support import table

pytestmark = pytest.mark.filterwarnings("ignore:.*had not converged")


def fit(rows, start, n_iter, weights=None, **arguments):
    model = KMeans(len(start), init=start, max_iter=n_iter, tol=0, **arguments)
    return model.fit(rows, sample_weight=weights)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("n", "d", "k"), [(9000, 2, 20), (5000, 16, 9), (5000, 67, 40), (3000, 150, 35), (2000, 100, 3)]
)
def test_labels_are_those_of_plain_lloyd(simd_level, dtype, n, d, k):
    rows = blobs(n, d, k, spread=0.6, dtype=dtype)[0]
    centers, labels = plain_lloyd(rows, rows[:k], 25)
    for algorithm in ("auto", "lloyd"):
        model = fit(rows, rows[:k], 25, algorithm=algorithm)
        assert_array_equal(model.labels_, labels)
        assert_array_equal(model.predict(rows), labels)
        assert model.inertia_ == pytest.approx(inertia(rows, centers), rel=1e-12)
        assert model.cluster_centers_.dtype == dtype


@given(st.integers(0, 10**6), st.integers(1, 70), st.integers(1, 40), st.booleans())
def test_weighted_rows_of_any_shape_follow_plain_lloyd(seed, d, k, is_sparse):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(rng.integers(20 * k, 900), d)) * rng.lognormal(size=d)
    rows[k:] *= rng.random(rows[k:].shape) < 0.7
    weights = rng.lognormal(size=len(rows))
    centers, labels = plain_lloyd(rows, rows[:k], 4, weights)
    model = fit(sparse.csr_array(rows) if is_sparse else rows, rows[:k], 4, weights)
    assert_array_equal(model.labels_, labels)
    assert_allclose(model.cluster_centers_, centers, atol=1e-10)


@pytest.mark.parametrize("d", [3, 40])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kind", ["ties", "close calls", "far groups", "outliers"])
def test_rows_that_defeat_the_fast_bounds(simd_level, kind, layout, d):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(2000, d))
    if kind == "ties":
        rows = np.unique(rng.integers(0, 9 if d == 3 else 2, rows.shape), axis=0).astype(float)
    centers = rng.permutation(rows)[:30]
    if kind == "close calls":
        rows = centers[rng.integers(30, size=(2, 2000))].mean(axis=0) + 1e-9 * rows
    elif kind == "far groups":
        rows[::2] += 1e6
        centers[::2] += 1e6
    elif kind == "outliers":
        rows[:3] *= 1e7
        centers[0] = 1e25
    model = fit(layout(centers), centers, 1)
    assert_array_equal(model.predict(layout(rows)), nearest(rows, centers))


@pytest.mark.parametrize("tol", [0, 1e-4, 1e-2])
def test_iterations_and_tol_mean_what_they_do_in_scikit_learn(tol):
    rows = blobs(3000, 5, 6)[0] * 7 + 100
    ours = KMeans(6, init=rows[:6], tol=tol).fit(rows)
    theirs = cluster.KMeans(6, init=rows[:6], tol=tol).fit(rows)
    assert ours.n_iter_ == theirs.n_iter_
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)


def test_empty_clusters_take_the_farthest_rows_as_in_scikit_learn():
    rows = blobs(500, 2, 3, spread=4)[0]
    start = np.r_[rows[:3], [[900, 900]]]
    theirs = cluster.KMeans(4, init=start, tol=0).fit(rows)
    assert_array_equal(fit(rows, start, 300).labels_, theirs.labels_)


@pytest.mark.parametrize(
    ("others", "weight", "start"),
    [([4e15, 5e15], 1, [4e15, 5.5e15]), ([4, 5, -9, -14], 1e18, [4, 5.5, -23])],
    ids=["far", "heavy"],
)
def test_a_row_that_leaves_a_cluster_leaves_no_rounding_behind(others, weight, start):
    rows, start = np.c_[[0.01, 0.02, 0.03, 0.05, *others]], np.c_[start].astype(float)
    weights = np.r_[np.ones(4), np.full(len(others), weight)]
    centers, labels = plain_lloyd(rows, start, 6, weights)
    assert (labels[:4] != labels[4:, None]).all()
    assert_allclose(fit(rows, start, 6, weights).cluster_centers_, centers, rtol=1e-12)


def test_one_step_on_the_watermelons():
    rows = table("watermelon")[0]
    start = rows[[5, 11, 26]]
    assert_allclose(fit(start, start, 1).transform(rows[:1]), [[0.369, 0.506, 0.165]], atol=5e-4)
    expected = [[0.473, 0.214], [0.394, 0.066], [0.623, 0.388]]
    assert_allclose(fit(rows, start, 1).cluster_centers_, expected, atol=5.1e-4)


@pytest.mark.parametrize("name", solvers.available())
def test_every_back_end_updates_the_centers(name):
    rows = blobs(300, 3, 4, spread=2)[0] + 1e6
    model = fit(rows, rows[:4], 5, solver=name)
    assert_array_equal(model.labels_, plain_lloyd(rows, rows[:4], 5)[1])
    assert model.solver_stats_.backend == name
    assert model.solver_stats_.solves >= model.n_iter_ - 1


@pytest.mark.parametrize(
    ("n", "d", "k", "metric"),
    [(300_000, 2, 8, "euclidean"), (40_000, 128, 16, "cosine"), (100_000, 32, 200, "euclidean")],
)
def test_a_fit_takes_little_memory(n, d, k, metric):
    rows = blobs(n, d, k, spread=3, dtype=np.float32)[0]
    tracemalloc.start()
    KMeans(k, metric=metric, random_state=0, n_jobs=2).fit(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < max(rows.nbytes / 2, 64 * n)


@pytest.mark.filterwarnings("ignore:.*distinct")
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(
    ("d", "k"), [(3, 17), (300, 33), (97, 70)], ids=["Hamerly", "Elkan", "Drake"]
)
@pytest.mark.parametrize("kind", ["ties", "outliers", "far groups", "mixed units"])
def test_pruning_changes_no_bit_on_awkward_rows(simd_level, metric, d, k, kind):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1500, 3)) @ rng.normal(size=(3, d)) + 0.3 * rng.normal(size=(1500, d))
    if kind == "ties":
        rows = rows.round()
    elif kind == "outliers":
        rows[[5, 700, 1499]] *= [[1e4], [1e9], [1e17]]
    elif kind == "far groups":
        rows[::2] += 1e5
    else:
        rows *= 10 ** rng.uniform(-5, 5, d)
    pruned, plain = (
        fit(rows.astype(np.float32), rows[:k], 20, metric=metric, algorithm=algorithm)
        for algorithm in ("auto", "lloyd")
    )
    assert_array_equal(pruned.labels_, plain.labels_)
    assert_array_equal(pruned.cluster_centers_, plain.cluster_centers_)
