import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from pyclust import neighbors
from pyclust.neighbors import mean_neighbor_distance, nearest_neighbors
from tests.support import PAIRS


@pytest.fixture(params=["brute force", "tree"])
def method(request, monkeypatch):
    monkeypatch.setattr(neighbors, "_tree_wins", lambda *_: request.param == "tree")


def assert_exact(points, k, queries=None):
    matrix = cdist(points if queries is None else queries, points)
    if queries is None:
        np.fill_diagonal(matrix, np.inf)
    distances, indices = nearest_neighbors(points, k, queries)
    assert_allclose(distances, np.sort(matrix)[:, :k], rtol=1e-14)
    assert_allclose(np.take_along_axis(matrix, indices, 1), distances, rtol=1e-14)
    assert np.diff(np.sort(indices)).all()
    return distances


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("m", "d", "k"), [(2, 1, 1), (150, 4, 10), (70, 3, 69), (1100, 3, 10), (700, 130, 5)]
)
def test_agrees_with_sorting_all_distances(simd_level, method, dtype, m, d, k):
    points, others = np.split(np.random.default_rng(0).normal(size=(m + 77, d)).astype(dtype), [m])
    for queries in (None, others):
        means = assert_exact(points, k, queries).mean(axis=1)
        assert_allclose(mean_neighbor_distance(points, k, queries), means, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("m", [32, 33, 64, 65, 500])
def test_ties_around_the_size_of_a_leaf(simd_level, method, m):
    assert_exact(np.random.default_rng(m).integers(0, 4, (m, 2)) + 1e9, 20)


@given(st.integers(2, 300), st.integers(1, 20), st.integers(1, 30), st.integers(0, 12))
def test_ties_and_far_groups(m, d, k, digits):
    rng = np.random.default_rng(m)
    points = rng.integers(0, 3, (m, d)) + rng.choice([-1.0, 1.0], (m, 1)) * 10**digits
    assert_exact(points, min(k, m - 1))


def test_duplicates_never_list_their_own_row(method):
    assert_exact(np.repeat(PAIRS, [30, 2, 1, 4], axis=0), 3)


@pytest.mark.parametrize(("scale", "shift"), [(1e-170, 0), (1e160, 0), (1, 1.7e9)])
def test_shift_and_scale(method, scale, shift):
    points = PAIRS * scale + shift
    distances, indices = nearest_neighbors(points, 1)
    assert indices.ravel().tolist() == [1, 0, 3, 2]
    assert_allclose(distances, 0.1 * scale, rtol=1e-5)
    assert_allclose(mean_neighbor_distance(points, 1), 0.1 * scale, rtol=1e-5)


def test_one_far_outlier_does_not_blur_the_means():
    points = np.random.default_rng(0).normal(size=(200, 3))
    points[0] = 1e12
    expected = assert_exact(points, 5).mean(axis=1)
    assert_allclose(mean_neighbor_distance(points, 5), expected, rtol=1e-5)


def test_threads_change_nothing(method):
    points = np.random.default_rng(0).normal(size=(3000, 4)).round(1)
    for search in (nearest_neighbors, mean_neighbor_distance):
        assert_array_equal(search(points, 7, n_jobs=1), search(points, 7, n_jobs=3))


@pytest.mark.parametrize("search", [nearest_neighbors, mean_neighbor_distance])
@pytest.mark.parametrize("k", [0, 4, 1.5])
def test_refuses_impossible_counts(search, k):
    with pytest.raises(ValueError, match="n_neighbors"):
        search(PAIRS, k)
