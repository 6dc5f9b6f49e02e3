"""Each published step of PCCSGMM and PCKA against plain NumPy, SciPy or scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.spatial.distance import cdist

from benchmarks import plain_projected
from pyclust import PCCSGMM, PCKA, solvers
from pyclust.datasets import make_subspaces
from pyclust.projected.masked import has_similar, hide_irrelevant, masked_kmeans
from pyclust.projected.mixtures import fit_gammas, shortest_split
from pyclust.projected.sparsity import RowSparsity, ValueSparsity
from pyclust.projected.table import Table
from tests.support import table

SEEDS = st.integers(0, 2**32)


def row_variances(X, sample, count):
    return sample[cdist(X, sample, "sqeuclidean").argsort(kind="stable")[:, :count]].var(1)


def value_variances(X, sample, count):
    nearest = np.abs(X[:, None] - sample).argsort(1)[:, :count]
    return sample[nearest, np.arange(X.shape[1])].var(1)


def lower_gaussian(y):
    shares = np.c_[y <= y.mean(), y > y.mean()].astype(float)
    last = -np.inf
    while True:
        sizes = shares.sum(0)
        means = y @ shares / sizes
        variances = ((y[:, None] - means) ** 2 * shares).sum(0) / sizes + 1e-6 * y.var()
        densities = sizes / len(y) * stats.norm.pdf(y[:, None], means, np.sqrt(variances))
        if last is None:
            return densities.argmax(1) == means.argmin()
        shares, reached = densities / densities.sum(1)[:, None], np.log(densities.sum(1)).mean()
        last = None if abs(reached - last) < 1e-3 else reached


def count_similar(Z, sample):
    both = Z.astype(int) @ sample.T
    return (10 * both > 7 * (Z.sum(1)[:, None] + sample.sum(1) - both)).sum(1)


def masked_distances(X, Z, centers):
    return (Z[:, None] * (X[:, None] - centers) ** 2).sum(2)


@pytest.mark.parametrize("d", [7, 37])
def test_every_step_of_pccsgmm_matches_numpy(simd_level, d):
    X = make_subspaces(700, d, 3, n_dims=d // 2, outliers=0.05, random_state=d)[0]
    model = PCCSGMM(3, n_neighbors=20, refine=False, random_state=0).fit(X)
    y = row_variances(X, X, 21)
    assert_allclose(model.sparsity_, y, rtol=1e-9)
    Z = np.column_stack([lower_gaussian(column) for column in y.T])
    assert_array_equal(model.relevance_, Z)
    kept = count_similar(Z, Z) - 1 >= 20
    assert 3 < kept.sum() < len(X)
    assert_array_equal(model.outlier_mask_, ~kept)
    features = Z[kept].any(0) & ~Z[kept].all(0)
    assert_array_equal(model.kept_features_, features)
    shown = Z & features
    labels = masked_distances(X, shown, model.cluster_centers_).argmin(1)
    assert_array_equal(model.labels_[shown.any(1)], labels[shown.any(1)])
    majority = [shown[kept & (model.labels_ == c)].mean(0) > 0.5 for c in range(3)]
    assert (model.subspaces_ == majority).mean() > 0.95
    assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("solver", solvers.available())
@pytest.mark.parametrize("n_iter", [1, 4])
def test_masked_kmeans_matches_numpy(simd_level, solver, n_iter):
    rng = np.random.default_rng(0)
    X, Z, weights = rng.random((301, 11)), rng.random((301, 11)) < 0.7, rng.random(301) + 0.5
    masked = hide_irrelevant(Table(X, weights, 1), Z, np.ones(11, bool))
    fit = masked_kmeans(masked, X[:4].copy(), solvers.TrackedSolver(solver), n_iter)
    centers = X[:4]
    for _ in range(n_iter):
        own = np.eye(4)[masked_distances(X, Z, centers).argmin(1)].T * weights
        centers = own @ (Z * X) / (own @ Z)
    assert_allclose(fit.model.centers, centers, rtol=1e-5)
    assert_array_equal(fit.labels, masked_distances(X, Z, centers).argmin(1))


def test_a_sample_gives_the_stages_that_scikit_learn_builds_on_it():
    X = make_subspaces(1500, 12, 3, random_state=0)[0]
    model = PCCSGMM(3, refine=False, max_samples=400, random_state=0).fit(X)
    chosen = np.sort(np.random.default_rng(0).choice(1500, 400, replace=False, shuffle=False))
    y, Z, outliers, _ = plain_projected.stages(X, 3, 20, chosen)
    assert_allclose(model.sparsity_, y, rtol=1e-7)
    assert_array_equal(model.relevance_, Z)
    assert_array_equal(model.outlier_mask_, outliers)


@pytest.mark.parametrize("kind", ["smooth", "tied", "far apart", "one far row"])
def test_neighbours_are_exact(simd_level, kind):
    @given(SEEDS, st.integers(1, 900), st.integers(1, 70), st.floats(0, 1))
    def check(seed, m, d, share):
        rng = np.random.default_rng(seed)
        X = rng.integers(3, size=(m + 9, d)) / 4 if kind == "tied" else rng.random((m + 9, d))
        X[::2] += 1e5 * (kind == "far apart")
        X[-1] += 1e7 * (kind == "one far row")
        count = 1 + int(share**3 * (m - 1))
        found = RowSparsity(X[9:], count)(X[:40], 1)
        assert_allclose(found, row_variances(X[:40], X[9:], count), rtol=1e-7, atol=1e-15)

    check()


@given(SEEDS, st.integers(1, 120), st.floats(0, 1))
def test_pckas_sparsity_matches_numpy_beside_a_huge_value(seed, m, share):
    X = np.random.default_rng(seed).normal(size=(m + 9, 3))
    X[-1, 0], count = -1e9, 1 + int(share * (m - 1))
    expected = value_variances(X, X[9:], count)
    assert_allclose(ValueSparsity(X[9:], count)(X, 1), expected, rtol=1e-7, atol=1e-15)


def test_similar_rows_match_numpy(simd_level):
    @given(SEEDS, st.integers(1, 700), st.sampled_from([1, 3, 10, 33, 300]), st.integers(1, 60))
    def check(seed, n, d, count):
        rng = np.random.default_rng(seed)
        kinds = rng.random((4, d)) < [[0.1], [0.4], [0.7], [1]]
        Z = kinds[rng.integers(4, size=n)] ^ (rng.random((n, d)) < 0.12)
        expected = count_similar(Z, Z[::2]) >= count
        assert_array_equal(has_similar(Z, Z[::2], count, 1), expected)

    check()


def test_gamma_mixtures_find_their_components(simd_level):
    rng = np.random.default_rng(0)
    is_low = rng.random((3000, 6)) < [0, 0, 0.2, 0.3, 0.4, 0.5]
    y = rng.gamma(9, np.where(is_low, 0.01, 1))
    mixtures = fit_gammas(y, 1)
    assert np.isfinite(mixtures.terms[..., 0]).sum(1).tolist() == [1, 1, 2, 2, 2, 2]
    shape, _, scale = stats.gamma.fit(y[:, 0], floc=0)
    _, b, c = mixtures.terms[0, 0]
    assert_allclose([c + 1, -mixtures.unit[0] / b], [shape, scale], rtol=1e-4)
    assert_array_equal(mixtures.relevance(y, 1), is_low)


def test_the_shortest_code_splits_at_the_gap():
    assert shortest_split(np.array([5.1, 0.1, 4.9, 0.12, 5, 0.09, 5.2])) == 0.12


def test_pcka_marks_the_planted_features():
    X, y, subspaces = make_subspaces(3000, 20, 3, n_dims=4, noise=0.01, random_state=0)
    model = PCKA(3, refine=False, random_state=0).fit(X)
    assert model.relevance_[subspaces[y]].mean() > 0.9
    assert model.relevance_[~subspaces[y]].mean() < 0.05


@pytest.mark.parametrize("cls", [PCCSGMM, PCKA])
@pytest.mark.parametrize("refine", [False, True])
def test_rows_of_weight_zero_get_their_stages_too(cls, refine):
    X = make_subspaces(300, 8, 2, n_dims=3, random_state=0)[0]
    model = cls(2, refine=refine, random_state=0).fit(X)
    padded = cls(2, refine=refine, random_state=0)
    padded.fit(np.r_[X[:9], X], sample_weight=np.arange(309) >= 9)
    for name in ("labels_", "sparsity_", "relevance_", "outlier_mask_"):
        assert_array_equal(getattr(padded, name), getattr(model, name)[np.r_[:9, :300]])


@pytest.mark.parametrize("cls", [PCCSGMM, PCKA])
@pytest.mark.parametrize("name", ["heart", "image"])
def test_the_published_steps_take_real_tied_columns(cls, name):
    X, y = table(name)
    model = cls(y.max() + 1, refine=False, random_state=0).fit(X)
    assert set(model.labels_) == set(y)
    assert not model.relevance_[:, np.ptp(X, axis=0) == 0].any()
