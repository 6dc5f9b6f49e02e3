"""Input that has no unique planes still gives finite ones, and sensible labels."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from benchmarks.plane_quality import METHODS
from pyclust import KPC, LSTWSVC, TWSVC
from pyclust.datasets import make_planes
from pyclust.planes import passes
from tests.support import PAIRS, groups

every_method = pytest.mark.parametrize("method", METHODS)


def assert_consistent(model, X):
    assert np.isfinite(np.c_[model.coef_, model.intercept_]).all()
    assert_allclose(np.linalg.norm(model.normals_, axis=1), 1)
    assert_array_equal(model.predict(X), model.labels_)
    assert_array_equal(np.bincount(model.labels_, minlength=model.n_clusters), model.cluster_sizes_)
    distances = np.abs(X @ model.normals_.T + model.offsets_)
    assert_allclose(model.transform(X), distances, atol=1e-6 * (1 + np.abs(X).max()))


@every_method
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_redundant_columns_are_not_taken_for_planes(method, dtype):
    X, y, _ = make_planes(noise=0.01, random_state=2)
    padded = np.c_[X, np.full(len(X), 3.3), X[:, 0], X[:, 1] - 2 * X[:, 2] + 50].astype(dtype)
    model = method(3, random_state=0).fit(padded)
    assert_consistent(model, padded)
    assert adjusted_rand_score(y, model.labels_) > 0.9


@every_method
def test_coplanar_rows_are_split_into_lines(method):
    lines, y, _ = make_planes(300, 2, 2, noise=0.005, random_state=1)
    X = lines @ [[1, 0.5, -1], [0.2, 1, 2]] + 7
    assert adjusted_rand_score(y, method(2, random_state=0).fit(X).labels_) > 0.9
    assert method(1).fit(X).transform(X).max() < 1e-9  # For one cluster, that plane is the answer.


@every_method
def test_planes_without_noise(method):
    X, y, _ = make_planes(noise=0, random_state=0)
    model = method(3, random_state=0).fit(X)
    assert adjusted_rand_score(y, model.labels_) > 0.99


@every_method
@pytest.mark.parametrize("d", [30, 3000])
def test_more_features_than_rows(method, d):
    X, y = make_blobs(30, d, centers=3, random_state=0)
    model = method(3, random_state=0).fit(X)
    assert_consistent(model, X)
    assert groups(model.labels_) == groups(y)
    assert method(1).fit(X).transform(X).max() < 1e-8


@every_method
def test_repeated_rows_share_a_label(method):
    X = np.repeat(make_planes(90, random_state=0)[0], 20, axis=0)
    model = method(3, random_state=0).fit(X)
    assert_consistent(model, X)
    assert (model.labels_.reshape(90, 20) == model.labels_[::20, None]).all()


@every_method
def test_identical_rows(method):
    with pytest.warns(ConvergenceWarning, match="found 1 of n_clusters=2"):
        model = method(2).fit(np.full((9, 3), 0.1))
    assert_consistent(model, np.full((9, 3), 0.1))


@every_method
def test_a_cluster_that_starts_empty_is_refilled(method):
    X, y, _ = make_planes(noise=0.01, random_state=0)
    model = method(3, init=np.minimum(y, 1), keep="best").fit(X)
    assert model.cluster_sizes_.all()
    assert_consistent(model, X)


def test_clusters_are_filled_even_if_fewer_planes_hold_every_row():
    X = np.c_[np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 2]
    model = KPC(4, init=np.arange(60) % 2).fit(X)
    assert model.cluster_sizes_.all()
    assert_consistent(model, X)


@pytest.mark.parametrize("method", [KPC, TWSVC, LSTWSVC])
def test_pairs_far_apart_in_float32(method):
    X = np.r_[PAIRS - 1e4, PAIRS + 1e4].astype(np.float32)
    assert groups(method(4, random_state=0).fit(X).labels_) == [0, 0, 1, 1, 2, 2, 3, 3]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@every_method
@given(
    shape=st.tuples(st.integers(5, 140), st.integers(1, 19)),
    k=st.integers(1, 5),
    n_values=st.sampled_from([2, 5, 10**6]),
    init=st.sampled_from(["auto", "nng", "k-means", "planes", "random"]),
    scale=st.sampled_from([1e-6, 1, 1e6]),
    seed=st.integers(0, 1000),
)
def test_any_small_table_gives_a_consistent_model(method, shape, k, n_values, init, scale, seed):
    X = np.random.default_rng(seed).integers(n_values, size=shape) * scale
    model = method(k, init=init, max_iter=5, random_state=seed).fit(X)
    assert_consistent(model, X)
    assert set(model.labels_) == set(range(model.labels_.max() + 1))


@pytest.mark.parametrize("seed", range(6))
def test_trimming_rows_that_are_nearly_all_equal_keeps_them(seed):
    rng = np.random.default_rng(seed)
    X = np.where(rng.random((200, 1)) < 0.95, rng.normal(size=5), rng.normal(size=(200, 5)))
    model = KPC(1, trim=0.1, random_state=seed).fit(X)
    assert np.mean(model.predict(X) == 0) >= 0.9


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(10))
def test_no_ridge_is_needed_on_nearly_dependent_kernel_features(seed):
    X = np.random.default_rng(seed).lognormal(0, 4, (257, 1 + seed % 3))
    model = TWSVC(5, kernel="rbf", n_landmarks=30, v=0, random_state=0).fit(X)
    assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_refilling_a_cluster_does_not_empty_the_others():
    X, truth = make_blobs(200, 3, centers=3, random_state=0)
    # The worst row's neighbours lie on a plane that holds all rows but one.
    X[:, 2] = np.arange(200) == 0
    settings = {"c": 1, "v": 1, "assign": "value", "standardize": False, "max_iter": 1}
    assert LSTWSVC(4, init=truth, **settings).fit(X).cluster_sizes_.max() < 150


@pytest.mark.filterwarnings("ignore:.*max_iter")
def test_many_empty_clusters_are_refilled_in_few_passes(monkeypatch):
    calls, relabel = [], passes.relabel
    monkeypatch.setattr(passes, "relabel", lambda *args: calls.append(1) or relabel(*args))
    X, _ = make_blobs(3000, 3, centers=200, random_state=0)
    model = LSTWSVC(200, init=np.arange(3000) % 4, max_iter=1).fit(X)
    assert model.cluster_sizes_.all()
    assert len(calls) < 60
    assert_consistent(model, X)
