"""Clusters with about as many features as rows, and steps that take a few clusters at a time."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import null_space
from sklearn.datasets import load_iris, make_blobs

from pyclust import ILSTWSVC, KPC, KPPC, LSTWSVC, TWSVC, PlaneClusterer, RampTWSVC
from pyclust._core import blocks
from pyclust._ext.plane_axes import halving_plane, proximal_planes
from pyclust.datasets import make_planes
from pyclust.kernels import RBF
from pyclust.planes import clusterwise, steps, sums

pytestmark = pytest.mark.filterwarnings("ignore:.*max_iter")


def gram(rows):
    augmented = np.c_[rows, np.ones(len(rows))]
    return augmented.T @ augmented


@pytest.mark.parametrize(("n", "d"), [(1, 2), (1, 9), (3, 7), (6, 7), (7, 7), (20, 90), (85, 90)])
def test_a_cluster_that_many_planes_fit_gets_the_farthest_from_the_rest(n, d):
    rng = np.random.default_rng(n)
    rows = rng.normal(size=(n + 200, d)) * np.geomspace(1, 0.01, d)
    mean = rows[:n].mean(0)
    flat = null_space(rows[:n] - mean, rcond=1e-9) if n > 1 else np.eye(d)
    normal = flat @ np.linalg.svd((rows - mean) @ flat)[2][0]
    plane = proximal_planes(gram(rows[:n])[None], gram(rows))[0]
    assert_allclose(plane * np.sign(plane[:-1] @ normal), [*normal, -normal @ mean], atol=1e-6)


@pytest.mark.parametrize("d", [1, 2, 9, 70])
def test_a_cluster_is_halved_across_its_widest_direction(d):
    rows = np.random.default_rng(0).normal(size=(300, d)) * np.geomspace(3, 0.1, d) + 5
    widest = np.linalg.svd(rows - rows.mean(0))[2][0]
    plane = halving_plane(gram(rows))
    assert_allclose(plane[:-1], widest * np.sign(widest.sum()), atol=0.0101)
    assert plane @ [*rows.mean(0), 1] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    "model",
    [
        KPC(3, trim=0.1),
        KPPC(3),
        TWSVC(3, c=0.1, v=0.1),
        LSTWSVC(3, c=0.1, v=0.1, standardize=False),
        ILSTWSVC(3, weights=np.linspace(0.2, 1, 330), weight_rows="others"),
        RampTWSVC(3),
    ],
    ids=lambda model: type(model).__name__,
)
def test_summing_afresh_gives_the_fit_of_running_sums(monkeypatch, model):
    monkeypatch.setattr(blocks, "block_size", lambda n_rows, row_cost: 128)
    monkeypatch.setattr(steps, "_CACHED_ENTRIES", 1)
    X, y = make_blobs(330, 30, centers=3, cluster_std=12, random_state=0)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(X))
    model.set_params(init=y, max_iter=3)
    fits = []
    for fewest in 24, 1000:
        monkeypatch.setattr(sums, "_FEWEST_WIDE", fewest)
        model.fit(X, sample_weight=weights)
        objectives = [each["objective"] for each in model.history_]
        fits.append((model.labels_, model.coef_, model.rms_distances_, objectives))
    for afresh, running in zip(*fits, strict=True):
        assert_allclose(afresh, running, rtol=1e-5, atol=1e-8)


def test_wide_least_squares_planes_solve_their_own_equations():
    X, y = make_blobs(200, 150, centers=4, random_state=0)
    model = LSTWSVC(4, c=0.5, v=0.3, init=y, max_iter=1, standardize=False).fit(X)
    Z = np.c_[X, np.ones(len(X))]
    for cluster, u in enumerate(np.c_[model.coef_, model.intercept_]):
        H, G = Z[y == cluster], Z[y != cluster]
        left = H.T @ H @ u + 0.3 * u + 0.5 * G.T @ G @ u
        assert_allclose(left, 0.5 * G.T @ np.sign(G @ u), atol=1e-6)


def test_a_clusterwise_step_meets_no_cluster_twice_and_changes_nothing():
    class Plain(PlaneClusterer):
        def step(self, partition):
            met.extend(partition.rows(i)[0].tobytes() for i in range(partition.n_clusters))
            return LSTWSVC.step(self, partition)

    class Marked(Plain):
        @clusterwise
        def step(self, partition):
            return super().step(partition)

    X, y = load_iris(return_X_y=True)
    met = []
    plain = Plain(3, c=0.01, v=0.01, init=y).fit(X)
    every, met = met, []
    marked = Marked(3, c=0.01, v=0.01, init=y).fit(X)
    assert len(met) == len(set(every)) < len(every)
    assert_array_equal(marked.labels_, plain.labels_)
    assert_allclose(marked.coef_, plain.coef_)


@pytest.mark.parametrize("width", [8.0, 32.0, 100.0])
@pytest.mark.parametrize("c", [0.5, 4.0])
def test_clusters_are_refilled_where_rows_compare_values(width, c):
    X, y = load_iris(return_X_y=True)
    settings = {"c": c, "v": 0.5, "assign": "value", "standardize": False, "n_landmarks": "all"}
    for max_iter in 1, 3:
        model = LSTWSVC(3, kernel=RBF(width), init=y, max_iter=max_iter, **settings).fit(X)
        assert model.cluster_sizes_.all()


@pytest.mark.parametrize("seed", range(6))
def test_predict_keeps_the_row_on_the_cut_off_of_wide_data(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60, 3)) @ rng.normal(size=(3, 100))
    model = KPC(2, trim=0.2, random_state=0).fit(X)
    assert np.count_nonzero(model.labels_ < 0) == 12
    assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("method", [KPC, LSTWSVC])
def test_more_constant_columns_than_rows_in_a_cluster_change_nothing(method):
    X = make_planes(150, 3, 3, random_state=1)[0]
    plain, padded = (method(3, random_state=0).fit(Z) for Z in (X, np.c_[X, np.ones((150, 80))]))
    assert padded.init_ == plain.init_ == "planes"
    assert_array_equal(padded.labels_, plain.labels_)
