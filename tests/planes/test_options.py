"""Arguments and attributes, each against its definition."""

import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

from benchmarks import plain_planes as plain
from benchmarks.plane_quality import METHODS
from pyclust import ILSTWSVC, KPC, KPPC, LSTWSVC, TWSVC, PlaneClusterer, RampTWSVC
from pyclust._core import blocks
from pyclust.datasets import make_planes
from pyclust.kernels import RBF
from pyclust.solvers import Dense
from tests.support import groups, table

pytestmark = pytest.mark.filterwarnings("ignore:.*max_iter")

X, Y, TRUE_PLANES = make_planes(450, noise=0.05, random_state=4)


def values(model, rows=X):
    return rows @ model.coef_.T + model.intercept_


def test_make_planes_returns_its_planes():
    rows, y, planes = make_planes([500, 2000], 4, noise=0.03, outliers=0.1, random_state=0)
    assert_array_equal(np.bincount(y + 1), [250, 500, 2000])
    for label, plane in enumerate(planes):
        assert np.linalg.norm(plane[:-1]) == pytest.approx(1)
        residuals = rows[y == label] @ plane[:-1] + plane[-1]
        assert np.mean(residuals**2) ** 0.5 == pytest.approx(0.03, rel=0.1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("k", [2, 9])
def test_attributes_describe_the_planes(simd_level, dtype, k):
    rows = (X * 40 + 100).astype(dtype)
    model = LSTWSVC(k, random_state=0).fit(rows)
    distances = np.abs(values(model, rows)) / np.linalg.norm(model.coef_, axis=1)
    assert_allclose(model.transform(rows), distances, rtol=1e-6, atol=1e-9)
    assert_array_equal(model.labels_, distances.argmin(1))
    rms = [np.mean(distances[model.labels_ == i, i] ** 2) ** 0.5 for i in range(k)]
    assert_allclose(model.rms_distances_, rms)
    assert (model.normals_.max(1) == np.abs(model.normals_).max(1)).all()


def test_history_counts_each_pass():
    start = np.roll(Y, 1) * (np.arange(len(Y)) % 4 == 0) + Y * (np.arange(len(Y)) % 4 > 0)
    first = LSTWSVC(3, init=start, max_iter=1).fit(X)
    model = LSTWSVC(3, init=start).fit(X)
    assert len(model.history_) == model.n_iter_ > 1
    assert model.history_[0]["label_changes"] == np.sum(first.labels_ != start)
    assert model.history_[-1]["objective"] == pytest.approx(np.sum(model.transform(X).min(1) ** 2))
    assert all(3 <= entry["cccp_steps"] <= 90 for entry in model.history_)


def test_assigning_by_value_ignores_the_slope():
    rows = load_iris().data
    model = LSTWSVC(3, assign="value", random_state=0).fit(rows)
    assert_array_equal(model.labels_, np.abs(values(model, rows)).argmin(1))
    assert (model.labels_ != model.transform(rows).argmin(1)).any()


def test_the_best_pass_beats_the_last_on_a_table():
    rows, y = table("seeds")
    best, last = (
        LSTWSVC(3, init="k-means", keep=keep, random_state=0) for keep in ("best", "auto")
    )
    scores = [adjusted_rand_score(y, model.fit(rows).labels_) for model in (best, last)]
    assert scores[0] > scores[1] + 0.1
    assert best.n_iter_ < last.n_iter_


@pytest.mark.parametrize("method", METHODS)
def test_weights_count_as_repeats(method):
    counts = np.random.default_rng(0).integers(1, 4, len(X))
    arguments = {"max_iter": 3, **({"v": 0.01} if "v" in method().get_params() else {})} | (
        {"weights": lambda rows: 1 + rows[:, 0] ** 2} if method is ILSTWSVC else {}
    )
    weighted = method(3, init=Y, **arguments).fit(X, sample_weight=counts)
    repeated = method(3, init=Y.repeat(counts), **arguments).fit(X.repeat(counts, axis=0))
    assert_allclose(weighted.coef_, repeated.coef_, rtol=1e-4, atol=1e-6)
    assert_array_equal(weighted.labels_.repeat(counts), repeated.labels_)


def test_default_weights_follow_their_formula():
    rows = make_planes(300, outliers=0.05, random_state=0)[0]
    gaps = np.sort(cdist(rows, rows), axis=1)[:, 1:11].mean(1)
    first, third = np.quantile(gaps, [0.25, 0.75])
    fence = third + 1.5 * (third - first)
    levels = np.median(gaps[np.argsort(cdist(rows, rows), axis=1)[:, :10]], axis=1)
    fences = np.where(levels <= 8**0.5 * fence, np.maximum(1.3 * levels, fence), fence)
    expected = np.minimum(1, fences / gaps) ** 4
    assert_allclose(ILSTWSVC(3, random_state=0).fit(rows).weights_, expected, rtol=1e-4)


def test_weighting_only_the_other_rows_solves_the_papers_system():
    d, Z = np.random.default_rng(0).uniform(0.1, 1, len(X)), plain.standardize(X)
    model = ILSTWSVC(3, c=0.1, v=0.2, init=Y, max_iter=1, tol=0, weights=d, weight_rows="others")
    model.fit(Z[:, :-1])
    for i, u in enumerate(np.c_[model.coef_, model.intercept_]):
        H, G, D = Z[i == Y], Z[i != Y], d[i != Y]
        left = (H.T @ H + 0.2 * np.eye(4) + 0.1 * G.T * D @ G) @ u
        assert_allclose(left, 0.1 * G.T * D @ np.sign(G @ u), atol=1e-9)


def test_kppc_minimises_its_objective():
    model = KPPC(3, c=0.2, init=Y, max_iter=1).fit(X)
    for i, u in enumerate(np.c_[model.normals_, model.offsets_]):

        def objective(u, own=i == Y):
            squares = (X @ u[:-1] + u[-1]) ** 2 / (u[:-1] @ u[:-1])
            return squares[own].mean() - 0.2 * squares[~own].mean()

        assert objective(u) == pytest.approx(minimize(objective, TRUE_PLANES[i]).fun, abs=1e-8)


@pytest.mark.parametrize(("solver", "n"), [("native", 300), ("native", 3000), ("osqp", 90)])
def test_ramp_planes_are_local_minima(simd_level, solver, n):
    rows, y, _ = make_planes(n, noise=0.05, outliers=0.03, random_state=0)
    Z, y = plain.standardize(rows), np.abs(y)
    model = RampTWSVC(
        3, c=0.3, c_own=0.7, init=y, max_iter=1, max_cccp_iter=200, tol=1e-6, solver=solver
    )
    model.fit(Z[:, :-1])
    steps = np.random.default_rng(0).normal(0, 1e-4, (50, 4))
    for i, u in enumerate(np.c_[model.coef_, model.intercept_]):

        def objective(u, own=y == i):
            f = np.abs(Z @ u)
            losses = (
                0.7 * np.clip(f[own] - 0.7, 0, 1.2).sum() - 0.3 * np.clip(f[~own], 0.2, 1.3).sum()
            )
            return u @ u / 2 + losses

        assert min(objective(u + step) for step in steps) > objective(u) - 2e-5


def test_max_distance_leaves_far_rows_out():
    model = KPC(3, max_distance=0.06, random_state=0).fit(X)
    least = model.transform(X).min(1)
    assert model.threshold_ == pytest.approx(0.06)
    assert_array_equal(model.labels_ < 0, least > 0.06)
    assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.filterwarnings("ignore:.*clusters")
def test_a_max_distance_that_holds_no_row_still_gives_planes():
    assert np.isfinite(KPC(3, max_distance=1e-14, random_state=0).fit(X).coef_).all()


@pytest.mark.parametrize("weighted", [False, True])
def test_trim_leaves_out_that_share(monkeypatch, weighted):
    monkeypatch.setattr(blocks, "block_size", lambda n_rows, row_cost: 128)
    weights = 1 + weighted * np.random.default_rng(0).random(len(X))
    model = KPC(3, trim=0.2, random_state=0).fit(X, sample_weight=weights)
    least = model.transform(X).min(1)
    assert model.threshold_ == pytest.approx(
        np.quantile(least, 0.8, weights=weights, method="inverted_cdf")
    )
    assert 0.196 < np.average(model.labels_ < 0, weights=weights) <= 0.2
    assert_array_equal(model.predict(X), model.labels_)


def test_a_kernel_model_is_the_linear_one_on_kernel_features():
    rows, y = make_moons(200, noise=0.1, random_state=0)
    model = LSTWSVC(2, c=0.1, v=0.1, kernel=RBF(0.3), n_landmarks=25, init=y, random_state=0).fit(
        rows
    )
    features = np.exp(-cdist(rows, model.landmarks_, "sqeuclidean") / (2 * 0.3**2))
    linear = LSTWSVC(2, c=0.1, v=0.1, init=y).fit(features)
    assert_allclose(
        np.abs(features @ model.dual_coef_.T + model.intercept_),
        np.abs(values(linear, features)),
        atol=1e-8,
    )
    assert_allclose(model.transform(rows), linear.transform(features), atol=1e-8)
    assert len(model.set_params(n_landmarks="all").fit(rows).landmarks_) == 200
    assert not hasattr(model, "coef_")


def plain_nng(rows, k, degree):
    labels = connected_components(kneighbors_graph(rows, degree), directed=False)[1]
    while len(names := np.unique(labels)) > k:

        def hausdorff(pair, labels=labels):
            gaps = cdist(rows[labels == pair[0]], rows[labels == pair[1]])
            return max(gaps.min(0).max(), gaps.min(1).max())

        a, b = min(combinations(names, 2), key=hausdorff)
        labels = np.where(labels == b, a, labels)
    return labels


@pytest.mark.parametrize("seed", range(4))
def test_nng_merges_by_hausdorff_distance_in_any_row_order(seed):
    rng = np.random.default_rng(seed)
    rows, order = rng.normal(size=(90, 2)), rng.permutation(90)
    starter = KPC(3, init="nng", n_neighbors=1)
    labels = starter.start(rows).labels
    assert groups(labels) == groups(plain_nng(rows, 3, 1))
    assert_array_equal(starter.start(rows[order]).labels, labels[order])


def test_nng_cuts_the_longest_edges():
    rows = np.c_[[0, 1, 2, 5, 6, 7, 11, 12, 13.0]]
    assert groups(KPC(3, init="nng").start(rows).labels) == [0, 0, 0, 1, 1, 1, 2, 2, 2]


def test_nng_on_many_rows():
    rows, y = make_moons(12_000, noise=0.03, random_state=0)
    assert adjusted_rand_score(y, KPC(2, init="nng").start(rows).labels) == 1


def test_given_labels_may_be_any_names():
    expected = KPC(3, init=Y).fit(X).labels_
    for names in (Y + 1, Y.astype(float), np.array(["a", "b", "c"])[Y], Y.tolist()):
        assert_array_equal(KPC(3, init=names).fit(X).labels_, expected)


def test_one_step_makes_a_method():
    class Regression(PlaneClusterer):
        """Predicts the first coordinate from the others."""

        def step(self, partition):
            planes = np.ones((partition.n_clusters, partition.own_gram.shape[1]))
            for cluster, plane in enumerate(planes):
                H = partition.rows(cluster)[0]
                system = partition.solver.prepare(Dense(H[:, 1:].T @ H[:, 1:]))
                plane[1:] = system.solve(H[:, 1:].T @ H[:, 0]).x
            return planes

    model = Regression(3, init=Y, max_iter=1, solver="native").fit(X)
    assert (model.solver_stats_.backend, model.solver_stats_.solves) == ("native", 3)
    for i, w in enumerate(model.coef_):
        fitted = np.linalg.lstsq(np.c_[X[i == Y, 1:], np.ones(150)], X[i == Y, 0])[0]
        assert_allclose(-w[1:] / w[0], fitted[:-1])


@pytest.mark.parametrize("method", [KPC, TWSVC, LSTWSVC, ILSTWSVC])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_fit_copies_the_rows_at_most_once(method, dtype):
    rows, y, _ = make_planes(100_000, 24, 3, random_state=0)
    rows = rows.astype(dtype)
    tracemalloc.start()
    method(3, init=y, max_iter=2).fit(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes + 8 * 8 * len(rows)


@pytest.mark.parametrize(
    "model",
    [
        TWSVC(c=0),
        TWSVC(v=-1),
        TWSVC(keep="first"),
        TWSVC(assign="nearest"),
        TWSVC(max_cccp_iter=0),
        TWSVC(init=[0, 1]),
        TWSVC(init=Y),
        TWSVC(init=Y / 4),
        KPC(n_neighbors=0),
        KPC(max_distance=0),
        KPC(trim=1),
        KPPC(c=1),
        RampTWSVC(delta=1),
        RampTWSVC(s=0.5),
        RampTWSVC(c_own=0),
        ILSTWSVC(weights=[1, 2]),
        ILSTWSVC(weights="none"),
        ILSTWSVC(weight_rows="own"),
    ],
    ids=lambda model: " ".join(repr(model).split())[:30],
)
def test_bad_arguments_are_named(model):
    name = repr(model).partition("(")[2].partition("=")[0]
    with pytest.raises(ValueError, match=rf"^{name} "):
        model.fit(X)


def test_a_kernel_fit_too_large_for_memory_is_refused():
    with pytest.raises(ValueError, match=r"GB of memory.*Lower n_landmarks"):
        LSTWSVC(kernel="rbf", n_landmarks="all").fit(np.arange(2e6)[:, None])
