import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris

from pyclust._ext.kmeans import Rows
from pyclust.kmeans.points import Points
from pyclust.kmeans.sample import weighted_sample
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


def test_the_weighted_sample_has_the_inertia_of_all_rows():
    rng = np.random.default_rng(0)
    rows, weights = rng.lognormal(0, 1.5, (100_000, 3)), rng.exponential(size=100_000)
    sample = weighted_sample(Points.of(rows, weights, 8, None), rows[:40].copy(), 4000, 8, rng)
    some, their_weights = sample.source.take(slice(None))
    assert len(some) <= 4000
    assert their_weights.sum() == pytest.approx(weights.sum())
    for centers in rng.choice(rows, (5, 8)):
        expected = inertia(rows, centers, weights)
        assert inertia(some, centers, their_weights) == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("d", [2, 40])
def test_seeding_is_plain_greedy_k_means_plus_plus(simd_level, d):
    rng = np.random.default_rng(0)
    rows, weights, uniforms = blobs(700, d, 9, 3)[0], rng.random(700), rng.random((12, 4))
    distances = cdist(rows, rows[:1], "sqeuclidean")[:, 0]
    centers = Rows(rows, weights, None, 1).add_centers(distances.copy(), uniforms)
    for center, draws in zip(centers, uniforms, strict=True):
        ends = np.cumsum(weights * distances)
        candidates = rows[np.searchsorted(ends, draws * ends[-1])]
        after = np.minimum(distances, cdist(candidates, rows, "sqeuclidean"))
        best = (after @ weights).argmin()
        assert (center == candidates[best]).all()
        distances = after[best]
