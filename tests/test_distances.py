import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import cosine_distances

from pyclust._ext.pairwise import Pairwise
from pyclust.distances import pairwise_distances
from tests.support import PAIRS

METRICS = ["euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine"]


def reference(X, Y, metric="euclidean"):
    return cdist(X, Y, {"manhattan": "cityblock"}.get(metric, metric))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("dtype", "rtol"), [(np.float64, 1e-12), (np.float32, 1e-5)])
@pytest.mark.parametrize(("n", "m", "d"), [(1, 1, 2), (7, 37, 3), (50, 300, 17), (200, 530, 301)])
def test_agrees_with_scipy(simd_level, metric, dtype, rtol, n, m, d):
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(n, d)).astype(dtype), rng.normal(size=(m, d)).astype(dtype)
    found = pairwise_distances(X, Y, metric)
    assert found.dtype == dtype
    assert_allclose(found, reference(X, Y, metric), rtol, atol=rtol * (metric == "cosine"))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_few_targets_write_nothing_past_their_matrix(simd_level, dtype):
    X = np.random.default_rng(0).normal(size=(20, 3)).astype(dtype)
    for n in (1, 6, 7, 20):
        for m in range(1, 20):
            room = np.full((n + 16, m), -1, dtype)
            Pairwise(X[:m], "absolute").fill(X[:n], room[:n])
            assert_allclose(room[:n], reference(X[:n], X[:m], "manhattan"), 1e-5)
            assert (room[n:] == -1).all()


@given(st.integers(1, 40), st.integers(1, 90), st.sampled_from(METRICS))
def test_own_matrix_is_symmetric_with_a_zero_diagonal(n, d, metric):
    found = pairwise_distances(np.random.default_rng(n).normal(3, size=(n, d)), metric=metric)
    assert_array_equal(found, found.T)
    assert not found.diagonal().any()


@pytest.mark.parametrize("origin", [1e8, 1.7e9])
def test_near_rows_far_from_the_origin(origin):
    assert pairwise_distances([[origin]], [[origin + 1]]) == 1


@pytest.mark.parametrize(("dtype", "rtol"), [(np.float64, 1e-12), (np.float32, 1e-5)])
def test_tight_groups_that_centring_cannot_help(simd_level, dtype, rtol):
    rng = np.random.default_rng(0)
    spreads = np.geomspace(1e-3, 1e4, 90)[:, None]
    X = (rng.choice([-1e4, 1e4], (90, 1)) + spreads * rng.normal(size=(90, 100))).astype(dtype)
    assert_allclose(pairwise_distances(X), reference(X, X), rtol)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine"])
@pytest.mark.parametrize("d", [2, 64])
@pytest.mark.parametrize(
    ("dtype", "scale"), [("f8", 1e-170), ("f8", 1e160), ("f4", 1e-30), ("f4", 1e30)]
)
def test_extreme_scales(simd_level, metric, d, dtype, scale):
    X = np.random.default_rng(0).normal(size=(9, d))
    found = pairwise_distances((X * scale).astype(dtype), metric=metric)
    unit = 1 if metric == "cosine" else scale
    assert_allclose(found / unit, reference(X, X, metric), rtol=1e-4, atol=1e-6)


def test_tiny_distances_beside_ordinary_ones():
    assert_allclose(pairwise_distances([[0], [1e-170], [1]])[0], [0, 1e-170, 1])


def test_cosine_keeps_small_angles_and_treats_zero_rows_as_sklearn_does():
    assert_allclose(pairwise_distances([[1, 0]], [[1, 1e-10]], "cosine"), 5e-21)
    X = np.array([[0.0, 0], [1, 2], [0, 0], [-2, 1]])
    assert_allclose(pairwise_distances(X, metric="cosine"), cosine_distances(X), atol=1e-15)


def test_threads_order_and_mixed_types_change_nothing():
    X = np.random.default_rng(0).normal(size=(900, 60)).astype(np.float32)
    expected = pairwise_distances(X.astype(float), n_jobs=1)
    assert_array_equal(
        pairwise_distances(np.asfortranarray(X), X.astype(float), n_jobs=3), expected
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"metric": "hamming"}, "metric must be one of"),
        ({"Y": [[np.nan]]}, "Y contains NaN"),
        ({"Y": [[1, 2]]}, "same columns"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"X": np.zeros((3_000_000, 1))}, "GB of memory"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        pairwise_distances(**{"X": PAIRS, **arguments})
