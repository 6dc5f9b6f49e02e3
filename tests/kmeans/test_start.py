import numpy as np
import pytest
from sklearn.datasets import load_iris

from pyclust.kmeans.start import kmeans_centers, nearest_center
from tests.kmeans.reference import blobs, inertia, nearest

IRIS = load_iris().data


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-170, 0), (1e160, 0), (3, 1.7e9)])
def test_the_internal_entry_finds_the_best_clusters_of_iris(scale, shift):
    rows = IRIS * scale + shift
    centers = kmeans_centers(rows, None, 3, np.random.default_rng(0))
    assert inertia(IRIS, (centers - shift) / scale) == pytest.approx(78.853, abs=0.004)
    assert (nearest_center(rows, centers) == nearest(IRIS, (centers - shift) / scale)).all()


def test_spare_centers_repeat_the_first():
    centers = kmeans_centers(np.array([[1.0], [1], [2], [2]]), None, 4, np.random.default_rng(0))
    assert sorted(centers[:2, 0]) == [1, 2]
    assert (centers[2:] == centers[0]).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("d", "k"), [(1, 2), (3, 100), (17, 7), (25, 31), (200, 64)])
def test_nearest_center_is_exact(simd_level, dtype, d, k):
    rows = blobs(3001, d, k, dtype=dtype)[0]
    assert (nearest_center(rows, rows[:k]) == nearest(rows, rows[:k])).all()
