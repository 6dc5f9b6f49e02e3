"""FuzzyCMeans, and what all fuzzy estimators promise about memberships."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import load_iris, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import minmax_scale, normalize

from benchmarks import numpy_fuzzy
from pyclust import (
    AlternativeCMeans,
    FuzzyCMeans,
    KernelFuzzyCMeans,
    KernelKMeans,
    MultiKernelFuzzyCMeans,
    solvers,
)
from pyclust.metrics import count_misassigned
from tests.support import PAIRS, groups

IRIS, SPECIES = load_iris(return_X_y=True)
START = IRIS[[0, 60, 120]] + 0.01
FUZZY = [
    FuzzyCMeans(),
    AlternativeCMeans(),
    KernelFuzzyCMeans(),
    KernelFuzzyCMeans(centers="feature"),
    MultiKernelFuzzyCMeans(),
    MultiKernelFuzzyCMeans(centers="feature", n_landmarks=40),
    MultiKernelFuzzyCMeans(kernel="per-column", learn_weights=True),
]
every_fuzzy = pytest.mark.parametrize("model", FUZZY, ids=repr)
every_model = pytest.mark.parametrize("model", [*FUZZY, KernelKMeans()], ids=repr)
cut_short = pytest.mark.filterwarnings("ignore:.*max_iter")


def like(model, n_clusters=3, **arguments):
    return clone(model).set_params(n_clusters=n_clusters, random_state=0, **arguments)


def test_known_values_on_iris():
    model = FuzzyCMeans(3, random_state=0).fit(IRIS)
    assert model.m_ == 2
    assert model.objective_ == pytest.approx(60.505711, abs=1e-6)
    assert count_misassigned(SPECIES, model.labels_) == 16
    expected = [
        [5.0040, 3.4141, 1.4828, 0.2535],
        [5.8889, 2.7611, 4.3640, 1.3973],
        [6.7750, 3.0524, 5.6468, 2.0535],
    ]
    assert_allclose(sorted(model.cluster_centers_.tolist()), expected, atol=1e-4)
    assert model.fit(minmax_scale(IRIS)).objective_ == pytest.approx(5.220478, abs=1e-6)


def test_alternative_on_iris():
    model = AlternativeCMeans(3, m=2, random_state=0).fit(IRIS)
    assert model.beta_ == pytest.approx(1 / IRIS.var(axis=0).sum())
    assert count_misassigned(SPECIES, model.labels_) == 14


@cut_short
@pytest.mark.parametrize("m", [1.3, 2, 3])
def test_agrees_with_scikit_fuzzy_from_the_same_memberships(m):
    cmeans = pytest.importorskip("skfuzzy").cmeans
    start = np.random.default_rng(0).dirichlet(np.ones(3), len(IRIS))
    centers, memberships, _, _, history, *_ = cmeans(IRIS.T, 3, m, 0, 13, init=start.T)
    model = FuzzyCMeans(3, m=m, init=start, max_iter=12, tol=0).fit(IRIS)
    assert_allclose(model.cluster_centers_, centers, atol=1e-9)
    assert_allclose(model.memberships_, memberships.T, atol=1e-9)
    assert history[-2] > model.objective_history_[-2] > history[-1] > model.objective_


@cut_short
@pytest.mark.parametrize("m", [1.1, 1.37, 1.5, 2, 4])
@pytest.mark.parametrize("beta", [None, 0.003])
@pytest.mark.parametrize(("n", "d", "k"), [(9, 1, 2), (333, 7, 5), (260, 43, 13), (70, 101, 3)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_agrees_with_numpy(simd_level, m, beta, n, d, k, dtype):
    X, _, centers = make_blobs(n, d, centers=k, random_state=0, return_centers=True)
    X = X.astype(dtype)
    model = FuzzyCMeans() if beta is None else AlternativeCMeans(beta=beta)
    model = like(model, k, m=m, init=centers, max_iter=3, tol=0).fit(X)
    memberships, objective = numpy_fuzzy.input_centers(X.astype(float), centers, m, 3, beta)
    assert_allclose(model.memberships_, memberships, atol=1e-9)
    assert model.objective_ == pytest.approx(objective, rel=1e-9)
    assert model.cluster_centers_.dtype == dtype


@cut_short
def test_stops_at_the_first_update_that_moves_no_membership_by_tol(simd_level):
    def fit(**arguments):
        return FuzzyCMeans(3, m=2, init=START, **arguments).fit(IRIS)

    last = fit(tol=1e-3).n_iter_
    u = [fit(tol=0, max_iter=last - back).memberships_ for back in range(3)]
    assert abs(u[0] - u[1]).max() < 1e-3 <= abs(u[1] - u[2]).max()


@every_fuzzy
def test_rows_are_described_alike_by_every_method(model):
    model = like(model, m=1.7).fit(IRIS)
    assert_array_equal(model.predict_proba(IRIS), model.memberships_)
    assert_array_equal(model.memberships_.argmax(axis=1), model.labels_)
    squares = model.transform(IRIS).T ** 2
    memberships, _, objective = numpy_fuzzy.weigh(squares, 1.7, getattr(model, "beta_", None))
    assert_allclose(model.memberships_, memberships.T, atol=1e-9)
    assert model.objective_ == pytest.approx(objective) == -model.score(IRIS)


@cut_short
@every_fuzzy
@pytest.mark.filterwarnings("ignore:.*merged")
@pytest.mark.parametrize("m", [1.01, 1.5, 10])
@pytest.mark.parametrize(("dtype", "scale"), [("f8", 1e-30), ("f4", 1e-30), ("f4", 1e30)])
def test_memberships_are_finite_and_ignore_the_scale(model, m, dtype, scale):
    model = like(model, m=m, init=SPECIES, max_iter=3)
    expected = model.fit(IRIS).memberships_
    found = model.fit((IRIS * scale).astype(dtype)).memberships_
    assert_allclose(found.sum(axis=1), 1, rtol=1e-14)
    assert_allclose(found, expected, atol=1e-3)


@every_fuzzy
@pytest.mark.parametrize("m", [1.01, 1.5, 2, 10, 50])
def test_a_row_on_a_centre_belongs_wholly_there(simd_level, model, m):
    X = np.array([[0.0, 1], [0, 1], [4, 2], [4, 2], [9, 9]])
    model = like(model, m=m).fit(X)
    assert_array_equal(model.memberships_, np.eye(3)[model.labels_])


@every_fuzzy
def test_new_rows_far_beyond_the_data(model):
    model = like(model, 2).fit(PAIRS)
    assert_allclose(model.predict_proba([[1e6], [-1e300]]).sum(axis=1), 1)
    if hasattr(model, "cluster_centers_"):
        assert_array_equal(model.predict([[-1e3], [1e3]]), model.labels_[[0, 3]])


@cut_short
@every_model
@pytest.mark.filterwarnings("ignore:.*(merged|clusters)")
@given(seed=st.integers(0, 999), m=st.floats(1.05, 4), k=st.integers(1, 6))
def test_the_objective_never_rises(model, seed, m, k):
    rng = np.random.default_rng(seed)
    X = rng.standard_t(3, (70, 3))
    model = like(model, k, init="random", max_iter=30, **{"m": m} if hasattr(model, "m") else {})
    history = model.fit(X, sample_weight=rng.uniform(0.1, 3, 70)).objective_history_
    assert len(history) == model.n_iter_ + 1
    assert (np.diff(history) <= 1e-9 * history[0]).all()


@pytest.mark.parametrize("model", [*FUZZY[:5], FUZZY[6], KernelKMeans()], ids=repr)
def test_weights_count_as_repeats(model):
    counts = np.random.default_rng(0).integers(0, 4, len(IRIS))
    model = like(model, init=START, **{"m": 2} if hasattr(model, "m") else {})
    weighted = model.fit(IRIS, sample_weight=counts).transform(IRIS)
    assert len(getattr(model, "memberships_", model.labels_)) == len(IRIS)
    assert_allclose(weighted, model.fit(IRIS.repeat(counts, axis=0)).transform(IRIS), rtol=1e-7)


@cut_short
@every_model
@pytest.mark.parametrize("backend", solvers.available())
def test_every_back_end_updates_the_centres(model, backend):
    expected = like(model, init=START, max_iter=3).fit(IRIS)
    model = like(model, init=START, max_iter=3, solver=backend).fit(IRIS)
    assert (model.solver_stats_.backend, model.solver_stats_.solves) == (backend, model.n_iter_)
    assert_allclose(model.transform(IRIS), expected.transform(IRIS), atol=1e-3)


@pytest.mark.parametrize("scale", [1e-16, 1e160, 1e-170])
def test_two_pairs_at_any_scale(scale):
    model = FuzzyCMeans(2, m=2, init=PAIRS[[0, 3]] * scale).fit(PAIRS * scale)
    assert_allclose(model.memberships_[:, 0], [0.998, 0.997, 0.003, 0.002], atol=5e-4)
    assert_allclose(model.cluster_centers_.ravel() / scale, [0.04998, 1.05002], atol=1e-5)
    assert_allclose(model.transform(PAIRS * scale), abs(PAIRS * scale - model.cluster_centers_.T))


@every_model
@pytest.mark.parametrize("n", [2000, 12_000])
def test_equal_rows_whose_mean_is_rounded_end_the_fit_at_once(model, n):
    X = np.c_[np.arange(n) % 2 * 0.1 + 0.3]
    with pytest.warns(ConvergenceWarning, match="only 2 distinct rows"):
        model = like(model).fit(X)
    assert model.n_iter_ == 1
    assert set(model.labels_) == {0, 1}


@every_model
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("start", ["zeros", "twins", "far", "one far", "equal memberships"])
def test_centres_that_start_together_or_far_off_find_the_clusters(model, start):
    centers = 10.0 * np.array([[0, 1, 2, 0], [1, 2, 0, 2], [2, 0, 1, 1]])
    X, classes = make_blobs(300, centers=centers, random_state=0)
    init = {
        "zeros": 0 * centers,
        "twins": centers[[0, 1, 1]],
        "far": X[:3] + 1e6,
        "one far": centers + np.c_[[0, 0, 1e6]],
        "equal memberships": np.ones((300, 3)),
    }[start]
    assert groups(like(model, init=init).fit(X).labels_) == groups(classes)


@pytest.mark.parametrize("init", [1.0 * SPECIES, SPECIES + 1, np.array(["a", "b", "c"])[SPECIES]])
def test_labels_of_any_kind_are_a_start(init):
    expected = FuzzyCMeans(3, m=2, init=SPECIES).fit(IRIS).memberships_
    assert_array_equal(FuzzyCMeans(3, m=2, init=init).fit(IRIS).memberships_, expected)


def test_centres_too_large_for_memory_are_refused():
    X = sparse.eye_array(6000, 2**30, format="csr")
    with pytest.raises(ValueError, match=r"1,000 dense centres .* GB"):
        FuzzyCMeans(1000).fit(X)


def test_long_float32_sums_stay_exact():
    X = np.float32([[0.1], [1000.1]]).repeat(500_000, axis=0)
    assert_array_equal(np.sort(FuzzyCMeans(2).fit(X).cluster_centers_, axis=0), X[[0, -1]])


@pytest.mark.parametrize("model", [FuzzyCMeans(), KernelKMeans(n_landmarks=64)], ids=repr)
def test_a_rare_row_that_the_sample_misses_gets_a_centre(model):
    X = np.c_[np.r_[np.arange(60_000) % 2, 0.4]]
    assert len(set(like(model).fit(X).labels_)) == 3


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_csr_gives_the_dense_fit(simd_level, metric, dtype):
    X = make_blobs(200, 50, centers=3, random_state=0)[0].clip(4, None).astype(dtype) - 4
    X[7] = 0
    rows, columns = X.nonzero()
    csr = sparse.csr_array((X[rows, columns], (rows, columns)), X.shape)
    dense = FuzzyCMeans(3, m=1.5, metric=metric, init=X[:3] + 1).fit(X)
    model = clone(dense).fit(csr)
    assert_allclose(model.memberships_, dense.memberships_, atol=1e-9)
    assert_allclose(dense.transform(csr), model.transform(X), rtol=1e-6)
    labels = FuzzyCMeans(3, metric=metric, random_state=0).fit(csr).labels_
    assert groups(np.delete(labels, 7)) == groups(np.delete(dense.labels_, 7))


@cut_short
@pytest.mark.parametrize("k", [1, 9, 37])
def test_csr_with_repeated_entries_and_many_centres(simd_level, k):
    rng = np.random.default_rng(0)
    csr = sparse.csr_array(
        (rng.random(900), rng.integers(0, 40, 900), np.arange(0, 901, 9)), (100, 40)
    )
    model, X = (
        FuzzyCMeans(k, m=1.2, metric="cosine", init=rng.random((k, 40)), max_iter=3),
        csr.toarray(),
    )
    assert_allclose(model.fit(csr).memberships_, clone(model).fit(X).memberships_, atol=1e-9)
    assert csr.nnz == 900


def test_csr_far_from_the_origin():
    far = PAIRS + 1.7e9
    for fitted in (far, sparse.csr_matrix(far)):
        model = FuzzyCMeans(2, init=far[[0, 3]]).fit(fitted)
        assert_allclose(model.transform(sparse.csr_matrix(far))[0], [0.05, 1.05], atol=1e-4)


def test_cosine_groups_by_direction():
    X = np.array([[1.0, 0], [100, 1], [0, 1], [1, 100]])
    assert groups(FuzzyCMeans(2, metric="cosine").fit(X).labels_) == [0, 0, 1, 1]
    model = FuzzyCMeans(3, m=2, metric="cosine", tol=1e-12, random_state=0).fit(IRIS)
    centers, distances = model.cluster_centers_, model.transform(IRIS)
    assert_allclose(centers, normalize(model.memberships_.T**2 @ normalize(IRIS)))
    assert_allclose(distances, cdist(IRIS, centers, "cosine"))
    assert_allclose(model.memberships_, normalize(1 / distances, "l1"))
    assert_allclose(model.predict_proba(np.zeros((1, 4))), 1 / 3)


@cut_short
@pytest.mark.parametrize("model", [*FUZZY[:3], KernelKMeans(centers="input")], ids=repr)
def test_only_the_memberships_are_of_size_n_by_k(model):
    X, k = np.random.default_rng(0).normal(size=(200_000, 2)), 30
    tracemalloc.start()
    model = like(model, k, max_iter=2).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak / (8 * len(X) * k) < 0.4 + hasattr(model, "memberships_")


@pytest.mark.parametrize(
    "arguments",
    [
        *({"m": m} for m in (0.5, 1, 2000, "low", np.nan)),
        {"metric": "manhattan"},
        {"init": np.zeros((2, 3))},
        {"init": [0, 1, 2, 0]},
        {"init": [[1, 0], [0, 0], [0, 1], [0, 1]]},
        {"init": [[0], [np.nan]]},
    ],
    ids=str,
)
def test_refusals_name_the_argument(arguments):
    with pytest.raises(ValueError, match=rf"\b{next(iter(arguments))}\b"):
        FuzzyCMeans(2, **arguments).fit(PAIRS)


@pytest.mark.parametrize("method", ["predict", "transform", "predict_proba"])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
@pytest.mark.parametrize("d", [1, 5, 131])
@pytest.mark.parametrize(
    "model",
    [FuzzyCMeans(2), FuzzyCMeans(2, metric="cosine"), AlternativeCMeans(2), KernelFuzzyCMeans(2)],
    ids=repr,
)
def test_predictions_name_a_value_that_is_not_finite(simd_level, model, d, value, word, method):
    rows = np.random.default_rng(0).normal(size=(70, d)) + np.resize([-9, 9], (70, 1))
    use = getattr(clone(model).set_params(random_state=0).fit(rows), method)
    for row, column, dtype in [(0, 0, np.float64), (69, d - 1, np.float32)]:
        wrong = rows.astype(dtype)
        wrong[row, column] = value
        with pytest.raises(ValueError, match=f"{word} in row {row}, column {column}"):
            use(wrong)
