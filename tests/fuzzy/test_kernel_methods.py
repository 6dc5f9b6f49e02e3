"""Kernels, their weights, and centres in either space."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_blobs, make_circles
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import minmax_scale

from benchmarks import numpy_fuzzy
from pyclust import (
    AlternativeCMeans,
    FuzzyCMeans,
    KernelFuzzyCMeans,
    KernelKMeans,
    MultiKernelFuzzyCMeans,
)
from pyclust._core import blocks
from pyclust.fuzzy import feature_space
from pyclust.kernels import RBF, Laplacian, Linear, Polynomial, Sigmoid
from pyclust.metrics import count_misassigned

RAW, SPECIES = load_iris(return_X_y=True)
IRIS = minmax_scale(RAW)
START, PULLS = IRIS[[0, 60, 120]], np.eye(3)[SPECIES].T
TWO_GAUSSIANS = 0.6 * RBF(0.5) + 0.3 * RBF(1)
VIEWS = RBF(0.4, columns=[2, 0]) + 0.5 * RBF(1, columns=[0, 3]) + 0.2 * Linear(columns=[2, 0])
METHODS = [(KernelFuzzyCMeans, 1.6), (MultiKernelFuzzyCMeans, 2), (KernelKMeans, 1)]

every_method = pytest.mark.parametrize(("cls", "m"), METHODS)
both_places = pytest.mark.parametrize("place", ["input", "feature"])
pytestmark = pytest.mark.filterwarnings("ignore:.*max_iter")


def fit(cls, m, X=IRIS, **arguments):
    """Four updates from the species."""
    fuzzy = {} if m == 1 else {"m": m, "tol": 0}
    return cls(3, **{"init": SPECIES, "max_iter": 4, "random_state": 0, **fuzzy, **arguments}).fit(
        X
    )


def assert_matches(model, reference, *arguments, **more):
    m, beta = getattr(model, "m_", 1), getattr(model, "beta_", None)
    memberships, objective = reference(*arguments, m, model.n_iter_, beta, **more)
    found = np.eye(3)[model.labels_] if m == 1 else model.memberships_
    assert_allclose(found, memberships, atol=1e-7)
    assert model.objective_ == pytest.approx(objective, rel=1e-7)


@both_places
def test_the_papers_setting(place):
    def n_wrong(narrow, wide, beta="auto"):
        kernel = 0.6 * RBF(narrow) + 0.3 * RBF(wide)
        model = MultiKernelFuzzyCMeans(3, m=2, kernel=kernel, centers=place, max_iter=50)
        return count_misassigned(
            SPECIES, model.set_params(beta=beta, random_state=0).fit_predict(IRIS)
        )

    # β comes from the scatter in the space where the centres lie.
    assert n_wrong(0.5, 1, 1 / IRIS.var(axis=0).sum() if place == "input" else "auto") == 11
    assert all(11 <= n_wrong(width, 2 * width) <= 17 for width in (0.25, 0.5, 1, 2, 4))


def test_learned_weights_on_iris():
    model = KernelFuzzyCMeans(3, m=2, kernel="per-column", learn_weights=True, random_state=0)
    assert count_misassigned(SPECIES, model.fit_predict(IRIS)) == 6
    assert model.kernel_weights_.sum() == pytest.approx(1)


@every_method
def test_input_centres_agree_with_numpy(simd_level, cls, m):
    model = fit(cls, m, kernel=TWO_GAUSSIANS, centers="input", init=START)
    assert_matches(model, numpy_fuzzy.input_centers, IRIS, START, gaussians=[(0.6, 0.5), (0.3, 1)])


@every_method
@pytest.mark.parametrize("kernel", [TWO_GAUSSIANS, VIEWS, Polynomial(2), Laplacian(2)], ids=repr)
def test_feature_centres_agree_with_numpy(simd_level, monkeypatch, cls, m, kernel):
    monkeypatch.setattr(blocks, "block_size", lambda n_rows, row_cost: 64)
    model = fit(cls, m, kernel=kernel, centers="feature")
    assert_matches(model, numpy_fuzzy.feature_centers, kernel(IRIS), PULLS)
    assert not hasattr(model, "cluster_centers_")


@every_method
@pytest.mark.parametrize("n_kept_bytes", [0, 2**30])
def test_landmarks_agree_with_numpy(simd_level, monkeypatch, cls, m, n_kept_bytes):
    monkeypatch.setattr(feature_space, "_MOST_KEPT_BYTES", n_kept_bytes)
    chosen = blocks.sample_indices(150, 21, np.random.default_rng(0))
    model = fit(cls, m, kernel=TWO_GAUSSIANS, centers="feature", n_landmarks=21)
    K = TWO_GAUSSIANS(IRIS, IRIS[chosen])
    assert_matches(model, numpy_fuzzy.landmark_centers, K, chosen, 0.9, PULLS)


@every_method
@pytest.mark.parametrize("is_given", [False, True])
def test_an_indefinite_kernel_loses_its_negative_part(cls, m, is_given):
    kernel = Sigmoid(0.7, -0.3)
    values, vectors = np.linalg.eigh(kernel(IRIS))
    assert values[0] < -1
    X, spec = (kernel(IRIS), "precomputed") if is_given else (IRIS, kernel)
    model = fit(cls, m, X, kernel=spec, centers="feature")
    assert_matches(model, numpy_fuzzy.feature_centers, vectors * values.clip(0) @ vectors.T, PULLS)


@both_places
def test_beta_is_one_over_the_scatter_in_the_feature_space(place):
    K = VIEWS(IRIS)
    model = fit(MultiKernelFuzzyCMeans, 2, kernel=VIEWS, centers=place)
    assert model.beta_ == pytest.approx(1 / (K.diagonal().mean() - K.mean()))


@both_places
def test_wide_views_read_their_own_columns_only(simd_level, place):
    X = make_blobs(150, 200, centers=3, shuffle=False, random_state=0)[0]
    kernel = RBF(30, columns=range(101)) + RBF(60, columns=range(101, 200))
    model = fit(KernelFuzzyCMeans, 1.3, X, kernel=kernel, centers=place)
    if place == "feature":
        means = model.memberships_.T**1.3
        means /= means.sum(axis=1, keepdims=True)
        squares = 2 - 2 * kernel(X) @ means.T + (means @ kernel(X) @ means.T).diagonal()
    else:
        squares = 4 - 2 * kernel(X, model.cluster_centers_)
    assert_allclose(model.transform(X) ** 2, squares, rtol=1e-6)


def test_input_centres_minimise_the_objective_under_overlapping_views(simd_level):
    model = fit(MultiKernelFuzzyCMeans, 2, RAW + 100, kernel=VIEWS, max_iter=5000, tol=1e-11)

    def objective(flat):
        X, centers = RAW + 100, flat.reshape(3, 4)
        squares = VIEWS.diagonal(centers)[:, None] + VIEWS.diagonal(X) - 2 * VIEWS(centers, X)
        return numpy_fuzzy.weigh(squares, 2, model.beta_)[2]

    centers = model.cluster_centers_.ravel()
    assert objective(centers) == pytest.approx(model.objective_)
    assert minimize(objective, centers).fun > model.objective_ - 1e-8
    assert_allclose(model.cluster_centers_[:, 1], PULLS @ RAW[:, 1] / 50 + 100)  # in no view


@pytest.mark.parametrize("kernel", ["linear", Polynomial(1, coef0=0), "precomputed"], ids=str)
def test_a_linear_kernel_gives_the_plain_methods(kernel):
    X = IRIS @ IRIS.T if kernel == "precomputed" else IRIS
    for cls, plain in [
        (KernelFuzzyCMeans, FuzzyCMeans),
        (MultiKernelFuzzyCMeans, AlternativeCMeans),
    ]:
        model, expected = fit(cls, 2, X, kernel=kernel), fit(plain, 2)
        assert_allclose(model.memberships_, expected.memberships_, atol=1e-9)
        assert_allclose(model.transform(X), expected.transform(IRIS), atol=1e-9)
    expected = KMeans(3, init=PULLS @ IRIS / 50, tol=0).fit(IRIS)
    model = fit(KernelKMeans, 1, X, kernel=kernel, max_iter=100)
    assert_array_equal(model.labels_, expected.labels_)
    assert model.inertia_ == pytest.approx(expected.inertia_)


def test_one_gaussian_gives_alternative_cmeans():
    model = fit(KernelFuzzyCMeans, 2, kernel="rbf")
    assert_allclose(model.memberships_, fit(AlternativeCMeans, 2).memberships_, atol=1e-12)


@every_method
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_precomputed_kernel_gives_the_same_fit(cls, m, dtype):
    kernel, weights, new = RBF(0.5), np.arange(150) % 4, IRIS[::7] + 0.05
    given, direct = fit(cls, m, kernel(IRIS), kernel="precomputed"), fit(cls, m, kernel=kernel)
    given.fit(kernel(IRIS).astype(dtype), sample_weight=weights)
    direct.set_params(centers="feature").fit(IRIS, sample_weight=weights)
    assert_array_equal(given.labels_, direct.labels_)
    assert_allclose(given.transform(kernel(new, IRIS)), direct.transform(new), atol=1e-6)


@pytest.mark.parametrize("cls", [KernelKMeans, KernelFuzzyCMeans, MultiKernelFuzzyCMeans])
@pytest.mark.parametrize("n", [400, 12_000])
def test_feature_centres_separate_rings(cls, n):
    X, rings = make_circles(n, factor=0.3, noise=0.05, random_state=0)
    model = cls(2, kernel=RBF(0.35), centers="feature", random_state=0)
    assert adjusted_rand_score(rings, model.fit_predict(X)) == 1


@both_places
@pytest.mark.parametrize("cls", [KernelFuzzyCMeans, MultiKernelFuzzyCMeans])
@pytest.mark.parametrize("noise", ["normal", "uniform", "standard_cauchy"])
@pytest.mark.parametrize("n_noisy", [1, 6])
def test_a_view_of_noise_gets_the_least_weight(place, cls, noise, n_noisy):
    X, classes = make_blobs(300, 4, centers=3, random_state=2)
    X = np.c_[X, getattr(np.random.default_rng(0), noise)(size=(300, n_noisy))]
    kernels = [RBF(5, columns=view) for view in ([0, 1], range(4, 4 + n_noisy), [2, 3])]
    model = cls(3, kernel=kernels, centers=place, learn_weights=True, random_state=0).fit(X)
    assert model.kernel_weights_.argmin() == 1
    assert adjusted_rand_score(classes, model.labels_) > 0.95


@both_places
def test_one_column_of_noise_does_not_capture_the_start(place):
    X, classes = make_blobs(300, centers=[[6, 0], [0, 6], [-6, 0], [0, -6]], random_state=0)
    X = np.c_[X, np.random.default_rng(0).normal(0, 4, 300)]
    kernel = RBF(6, columns=[0, 1]) + RBF(4, columns=2)
    model = KernelFuzzyCMeans(4, kernel=kernel, centers=place, learn_weights=True, random_state=0)
    assert adjusted_rand_score(classes, model.fit_predict(X)) > 0.95
    assert model.kernel_weights_.argmin() == 1


@both_places
def test_learned_weights_go_as_one_over_their_costs(simd_level, place):
    X, terms = np.c_[IRIS, np.ones(150)], [RBF(0.5), RBF(1), RBF(1, columns=2), RBF(1, columns=4)]
    model = fit(
        KernelFuzzyCMeans, 2, X, kernel=terms, centers=place, learn_weights=True, max_iter=300
    )
    pulls, costs = model.memberships_.T**2, []
    for term in terms[:3]:
        K, means = term(X), pulls / pulls.sum(axis=1)[:, None]
        if place == "input":
            squares = 2 - 2 * term(model.cluster_centers_, X)
        else:
            squares = 1 - 2 * means @ K + (means @ K @ means.T).diagonal()[:, None]
        costs.append(np.vdot(pulls, squares) / (1 - K.mean()))
    expected = np.r_[np.reciprocal(costs), 0]  # A constant column tells nothing.
    assert_allclose(model.kernel_weights_, expected / expected.sum())
    assert model.objective_ == pytest.approx(model.kernel_weights_[:3] ** 2 @ costs)


def test_an_empty_cluster_takes_the_farthest_row():
    model = fit(KernelKMeans, 1, init=SPECIES.clip(1), max_iter=100)
    assert np.bincount(model.labels_).min() > 20
    far = np.r_[START[:2], [[9, 9, 9, 9]]]
    assert np.bincount(fit(KernelKMeans, 1, kernel="linear", init=far, max_iter=99).labels_)[2] > 20


def test_a_graph_without_loops_is_not_taken_for_distances():
    X, classes = make_blobs(150, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    graph = (cdist(X, X) < 2) - np.eye(150)
    labels = KernelKMeans(3, kernel="precomputed", random_state=0).fit_predict(graph)
    assert adjusted_rand_score(classes, labels) > 0.8


def test_rows_that_the_kernel_cannot_tell_apart_are_not_called_equal():
    with pytest.warns(ConvergenceWarning, match="far outlier sets the scale"):
        KernelKMeans(8, kernel=RBF(1e15), random_state=0).fit(np.r_[IRIS, [[1e20] * 4]])


def test_a_large_fit_stays_under_2_gb():
    X, classes = make_blobs(100_000, 16, centers=10, random_state=0)
    tracemalloc.start()
    model = MultiKernelFuzzyCMeans(10, centers="feature", random_state=0).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e9
    assert adjusted_rand_score(classes, model.labels_) > 0.99


@pytest.mark.parametrize(
    ("X", "arguments", "message"),
    [
        (IRIS, {"kernel": "polynomial", "centers": "input"}, "centers='input' needs"),
        (IRIS, {"centers": "both"}, "centers"),
        (IRIS, {"n_landmarks": 0}, "n_landmarks"),
        (IRIS, {"kernel": []}, "kernel"),
        (IRIS, {"kernel": RBF(columns=[4])}, "columns"),
        (IRIS, {"learn_weights": "yes"}, "learn_weights"),
        (IRIS, {"beta": 0}, "beta"),
        (IRIS, {"kernel": "precomputed"}, "square"),
        (np.tri(5), {"kernel": "precomputed"}, "symmetric"),
        *(
            (cdist(IRIS, IRIS, name), {"kernel": "precomputed"}, "like distances")
            for name in ("euclidean", "sqeuclidean", "chebyshev", "cosine")
        ),
        (IRIS * 1e100, {"kernel": Polynomial()}, "overflow"),
        (IRIS * 1e160, {"kernel": RBF() + Linear()}, "overflow"),
    ],
)
def test_refusals(X, arguments, message):
    with pytest.raises(ValueError, match=message):
        MultiKernelFuzzyCMeans(3, **arguments).fit(X)
