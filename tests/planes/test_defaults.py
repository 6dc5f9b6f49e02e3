"""What a default fit achieves. `benchmarks.plane_quality` runs the same studies at length."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, load_wine, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from benchmarks.plane_quality import METHODS, TABLES
from benchmarks.plane_scenes import box, ransac, share_within, thin_to_voxels
from pyclust import ILSTWSVC, KPC, LSTWSVC, TWSVC, RampTWSVC
from pyclust.datasets import make_planes
from tests.support import table


def score_against_true_planes(method, d, k, **arguments):
    found = ideal = 0
    for seed in range(3):
        X, y, planes = make_planes(120 * k, d, k, random_state=seed, **arguments)
        labels, clean = method(k, random_state=seed).fit(X).labels_, y >= 0
        nearest = np.abs(X @ planes[:, :-1].T + planes[:, -1]).argmin(1)
        found += adjusted_rand_score(y[clean], labels[clean])
        ideal += adjusted_rand_score(y[clean], nearest[clean])
    return found / ideal


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("d", "k"), [(2, 2), (2, 5), (3, 6), (6, 3), (10, 6)])
def test_crossing_planes_are_found(method, d, k):
    assert score_against_true_planes(method, d, k, noise=0.025) > 0.93


@pytest.mark.parametrize(("d", "k"), [(2, 3), (3, 4), (6, 3)])
def test_the_search_works_on_every_instruction_set(simd_level, d, k):
    assert score_against_true_planes(KPC, d, k) > 0.93


@pytest.mark.parametrize(("d", "k"), [(2, 3), (3, 6), (10, 4)])
def test_ilstwsvc_shrugs_off_far_outliers(d, k):
    assert score_against_true_planes(ILSTWSVC, d, k, outliers=0.05) > 0.9


def test_ilstwsvc_shrugs_off_outliers_among_many_rows():
    X, y, _ = make_planes(30_000, outliers=0.05, noise=0.01, random_state=0)
    model = ILSTWSVC(3, random_state=0).fit(X)
    assert adjusted_rand_score(y[y >= 0], model.labels_[y >= 0]) > 0.93
    assert np.median(model.weights_[y < 0]) < 1e-3 < model.weights_[y >= 0].min()


@pytest.mark.parametrize("method", METHODS)
def test_the_faces_of_a_box_are_in_the_right_place(method):
    X, faces = box()
    model = method(6, random_state=0).fit(X)
    squares = (X @ model.normals_.T + model.offsets_) ** 2
    assert max(squares[faces == face].mean(0).min() for face in range(6)) < 0.006**2
    assert model.rms_distances_.max() < 0.006


@pytest.mark.parametrize("extra", ["none", "constant", "repeated", "one-hot"])
def test_ordinary_tables_score_nearly_as_under_kmeans(extra):
    scores = []
    for X, y in map(table, TABLES):
        one_hot = np.eye(3)[np.random.default_rng(1).integers(3, size=len(X))]
        columns = {
            "none": X[:, :0],
            "constant": 0 * X[:, 0],
            "repeated": X[:, 1],
            "one-hot": one_hot,
        }
        rows, k = np.c_[X, columns[extra]], y.max() + 1
        methods = [KMeans(k, n_init=10), TWSVC(k), LSTWSVC(k), ILSTWSVC(k)]
        fits = [method.set_params(random_state=0).fit(rows) for method in methods]
        scores.append([adjusted_rand_score(y, fit.labels_) for fit in fits])
    kmeans, *ours = np.mean(scores, axis=0)
    assert min(ours) > 0.9 * kmeans


def test_a_one_hot_column_hides_no_planes():
    X, y, _ = make_planes(random_state=0)
    rows = np.c_[X, np.eye(3)[np.random.default_rng(0).integers(3, size=len(X))]]
    assert adjusted_rand_score(y, LSTWSVC(3, random_state=0).fit(rows).labels_) > 0.85


@pytest.mark.parametrize("step", [3, 5, 7])
def test_few_rows_are_not_taken_for_planes(step):
    X = load_iris().data[::step]
    assert {LSTWSVC(3, random_state=seed).start(X).name for seed in range(10)} == {"k-means"}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["jain", "moons", "rings"])
def test_a_kernel_follows_curves(method, name):
    X, y = {
        "jain": lambda: table("jain"),
        "moons": lambda: make_moons(3000, noise=0.06, random_state=0),
        "rings": lambda: make_circles(400, noise=0.05, factor=0.5, random_state=0),
    }[name]()
    model = method(2, kernel="rbf", random_state=0).fit(X)
    assert adjusted_rand_score(y, model.labels_) > 0.95
    assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("voxel", [None, 0.1])
def test_a_scan_is_fitted_as_well_as_by_ransac_wherever_it_lies(voxel):
    X = table("room_scan")[0]
    X = X if voxel is None else thin_to_voxels(X, voxel)
    model = KPC(6, max_distance=0.03, random_state=0).fit(X)
    share = share_within(X, np.c_[model.normals_, model.offsets_], 0.03)
    assert share == pytest.approx(np.mean(model.labels_ >= 0))
    assert share >= np.median([share_within(X, ransac(X, 6, 0.03, seed=s), 0.03) for s in range(5)])

    on_a_map = KPC(6, max_distance=0.03, random_state=0).fit(X + 5e6)
    assert_array_equal(on_a_map.labels_, model.labels_)
    assert_allclose(on_a_map.normals_, model.normals_, atol=1e-7)


@pytest.mark.parametrize("rule", [{"max_distance": 0.01}, {"trim": 0.3}])
@pytest.mark.parametrize("seed", range(4))
def test_unequal_and_parallel_planes_are_found_in_clutter(rule, seed):
    rng = np.random.default_rng(seed)
    sizes = [12_000, 1500, 400, 6000]
    floor, shelf, wall, clutter = (rng.uniform(0, 5, (size, 3)) for size in sizes)
    floor[:, 2], shelf[:, 2], wall[:, 0] = 0, 0.08, 4
    X = np.concatenate([floor, shelf, wall, clutter]) + rng.normal(0, 0.002, (sum(sizes), 3))
    X[-1] = 1e30  # as scanners mark a missing return
    model = KPC(3, random_state=seed, **rule).fit(X)
    order = np.argsort(-model.cluster_sizes_)
    assert_allclose(model.normals_[order], [[0, 0, 1], [0, 0, 1], [1, 0, 0]], atol=0.002)
    assert_allclose(model.offsets_[order], [0, -0.08, -4], atol=0.005)


def agreement(model, X, y, **arguments):
    return adjusted_rand_score(y, model.set_params(random_state=0).fit(X, **arguments).labels_)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("decimals", [2, 4])
@pytest.mark.parametrize("mix", [[2.54, 0, 0], [1, 1, 1]], ids=["other unit", "sum"])
def test_a_derived_and_rounded_column_hides_no_planes(method, decimals, mix):
    X, y, _ = make_planes(900, random_state=0)
    assert agreement(method(3), np.c_[X, X @ mix].round(decimals), y) > 0.8


def test_the_two_faces_of_a_thin_plate_are_not_taken_for_rounding():
    rng, y = np.random.default_rng(0), np.arange(2000) % 2
    plate = np.c_[rng.uniform(0, 4, (2000, 2)), rng.normal(0.04 * y, 0.001)]
    X = (plate @ np.linalg.qr(rng.normal(size=(3, 3)))[0]).round(3)
    assert agreement(KPC(2, init="planes"), X, y) > 0.99


@pytest.mark.parametrize("seed", range(8))
def test_close_parallel_planes_are_found(seed):
    rng, y = np.random.default_rng(seed), np.arange(1200) % 3
    X = np.c_[rng.uniform(-2, 2, (1200, 2)), rng.normal(0.2 * y, 0.01)]
    assert agreement(LSTWSVC(3), X @ np.linalg.qr(rng.normal(size=(3, 3)))[0], y) > 0.99


def test_lines_over_a_discrete_column_are_found():
    rng = np.random.default_rng(0)
    x, y = rng.integers(6, size=600), rng.integers(3, size=600)
    X = np.c_[x, rng.normal(np.array([1, -1, 0.2])[y] * (x - 2.5), 0.03)]
    assert agreement(LSTWSVC(3), X, y) > 0.95


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("sizes", "d"), [([2000, 200, 100], 3), ([600, 60], 2)])
def test_ilstwsvc_takes_no_small_plane_for_outliers(sizes, d, seed):
    X, y, _ = make_planes(sizes, d, random_state=seed)
    assert agreement(ILSTWSVC(len(sizes)), X, y) > 0.75  # It is near 0 if a plane is lost.


def test_ilstwsvc_takes_no_heavy_row_for_an_outlier():
    X, y = make_blobs([300, 5, 5], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    assert agreement(ILSTWSVC(3), X, y, sample_weight=np.where(y > 0, 60, 1)) > 0.95


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("unit", [2.0**-20, 2.0**30])
def test_the_unit_of_the_weights_does_not_matter(method, unit):
    X = make_planes(600, random_state=0)[0]
    weights = np.random.default_rng(0).uniform(1, 2, len(X))
    labels = method(3, random_state=0).fit(X, sample_weight=weights).labels_
    assert agreement(method(3), X, labels, sample_weight=unit * weights) > 0.99


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("d", [3, 30])
@pytest.mark.parametrize("unit", [2.0**-560, 2.0**530])
def test_weights_whose_squares_leave_the_range_give_the_same_penalty_and_planes(d, unit):
    X, y, _ = make_planes(150, d, 3, noise=0.001, random_state=0)
    plain = TWSVC(3, init=y).fit(X)
    scaled = TWSVC(3, init=y).fit(X, sample_weight=np.full(len(X), unit))
    assert scaled.c_ == pytest.approx(plain.c_)
    assert plain.c_ < 2**-8
    assert_allclose(scaled.normals_, plain.normals_, atol=1e-6)


@pytest.mark.parametrize(("solver", "unit"), [("native", 2.54), ("osqp", 1)])
def test_ramptwsvc_is_stable_on_columns_of_uneven_width(solver, unit):
    X = load_wine().data
    labels = RampTWSVC(3, random_state=0).fit(X).labels_
    assert agreement(RampTWSVC(3, solver=solver), unit * X, labels) > 0.95


def test_the_search_gives_the_same_start_on_any_number_of_threads():
    X, y, _ = make_planes(900, 12, 3, noise=0.01, random_state=0)
    one, two = (KPC(3, n_jobs=n_jobs, random_state=0).start(X) for n_jobs in (1, 2))
    assert (one.labels == two.labels).all()
    assert adjusted_rand_score(y, one.labels) > 0.9


@pytest.mark.parametrize("method", [KPC, TWSVC, LSTWSVC])
@pytest.mark.parametrize(("factor", "least"), [(1e-4, 0.7), (1e-2, 0.7), (1e2, 0.85), (1e4, 0.85)])
def test_a_column_in_another_unit_does_not_hide_the_planes(method, factor, least):
    X, y, _ = make_planes(1200, 3, 3, random_state=0)
    model = method(3, random_state=0).fit(X * [factor, 1, 1])
    assert adjusted_rand_score(y, model.labels_) > least


def test_one_cluster_gets_the_least_squares_plane_despite_discrete_columns():
    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(3, size=300), rng.normal(size=300)] @ [[1, 1, 0], [0, 1, 1]]
    X[:, 1] += rng.normal(0, 0.2, 300)
    least = np.linalg.svd(X - X.mean(0), compute_uv=False)[-1] / len(X) ** 0.5
    assert LSTWSVC(1).fit(X).rms_distances_[0] == pytest.approx(least)
