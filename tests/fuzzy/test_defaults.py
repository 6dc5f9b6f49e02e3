"""The automatic m and the start, on inputs where the customary ones fail."""

import re
from functools import cache

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from benchmarks.fuzzy_quality import agreement, blobs_with_outliers, nested_topics
from pyclust import (
    AlternativeCMeans,
    FuzzyCMeans,
    KernelFuzzyCMeans,
    KernelKMeans,
    MultiKernelFuzzyCMeans,
)
from pyclust.fuzzy.fuzziness import first_m

HARD_SETS = {"digits": load_digits(return_X_y=True), "nested": nested_topics()}
DIGITS = HARD_SETS["digits"][0]
every_robust = pytest.mark.parametrize("cls", [AlternativeCMeans, MultiKernelFuzzyCMeans])


@cache
def kmeans_score(name):
    X, classes = HARD_SETS[name]
    return agreement(KMeans(classes.max() + 1, n_init=10, random_state=0), X, classes)


@pytest.mark.parametrize("name", HARD_SETS)
@pytest.mark.parametrize("cls", [FuzzyCMeans, KernelFuzzyCMeans])
@pytest.mark.parametrize("seed", range(3))
def test_defaults_match_kmeans_in_many_dimensions(name, cls, seed):
    X, classes = HARD_SETS[name]
    model = cls(classes.max() + 1, random_state=seed)
    assert agreement(model, X, classes) > kmeans_score(name) - 0.05
    assert 1 < model.m_ < 1.4


def test_m_found_on_a_sample_holds_for_all_rows():
    X, topics = nested_topics(n=15_000)
    assert agreement(FuzzyCMeans(20, random_state=0), X, topics) > 0.95


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_the_first_m_is_three_quarters_of_the_way_to_the_bound(container):
    units = normalize(DIGITS - DIGITS.mean(axis=0))
    bound = 1 / (1 - 2 * np.linalg.eigvalsh(units.T @ units / len(units))[-1])
    assert bound == pytest.approx(1.39, abs=0.05)
    found = first_m(container(DIGITS), np.full(len(DIGITS), 1 / len(DIGITS)))
    assert found == pytest.approx(1 + 0.75 * (bound - 1), abs=0.03)


@pytest.mark.parametrize("m", [1.5, 2])
@pytest.mark.parametrize("init", ["k-means", "random"])
def test_an_m_that_merges_centres_is_reported_with_one_that_works(m, init):
    model = FuzzyCMeans(10, m=m, init=init, random_state=0)
    with pytest.warns(ConvergenceWarning, match="merged") as caught:
        model.fit(DIGITS)
    model.set_params(m=float(re.search(r"m=([\d.]+) keeps", str(caught[0].message))[1]))
    assert pdist(model.fit(DIGITS).cluster_centers_).min() > 5


def test_merging_inside_groups_is_reported_too():
    with pytest.warns(ConvergenceWarning, match="merged"):
        FuzzyCMeans(20, m=2, random_state=0).fit(HARD_SETS["nested"][0])


@pytest.mark.parametrize(("n", "d"), [(300, 5000), (3000, 300)])
def test_the_feature_space_start_is_not_drawn_to_its_own_landmarks(n, d):
    X, classes = make_blobs(n, d, centers=5, cluster_std=20, random_state=0)
    assert agreement(KernelKMeans(5, random_state=0), X, classes) > 0.98


@every_robust
@pytest.mark.parametrize("reach", [200, 1e4, 1e12])
@pytest.mark.parametrize(("k", "d", "n"), [(3, 2, 300), (10, 2, 2000), (5, 40, 12_000)])
def test_far_outliers_do_no_harm(cls, reach, k, d, n):
    X, classes = blobs_with_outliers(k=k, d=d, reach=reach, n=n)
    assert agreement(cls(k, random_state=0), X, classes) > 0.99


@pytest.mark.parametrize("reach", [100, 1000, 1e9])
def test_far_outliers_set_neither_the_width_nor_the_start_of_kernel_kmeans(reach):
    assert agreement(KernelKMeans(5, random_state=0), *blobs_with_outliers(reach=reach)) > 0.99


@every_robust
def test_a_far_clump_is_a_cluster_only_if_there_is_a_centre_to_spare(cls):
    centers = [[0, 0], [10, 0], [0, 10], [300, 300]]
    X, classes = make_blobs([400, 400, 400, 60], centers=centers, shuffle=False, random_state=0)
    assert agreement(cls(3, random_state=0), X, classes[:1200]) == 1
    assert agreement(cls(4, random_state=0), X, classes) == 1


@pytest.mark.parametrize("cls", [AlternativeCMeans, KernelFuzzyCMeans, MultiKernelFuzzyCMeans])
@pytest.mark.parametrize("sizes", [[1000, 50], [1000, 50, 50], [1000, 25]])
def test_a_small_cluster_is_not_taken_for_outliers(cls, sizes):
    centers = [[0, 0], [12, 0], [0, 12]][: len(sizes)]
    X, classes = make_blobs(sizes, centers=centers, random_state=0)
    assert agreement(cls(len(sizes), random_state=0), X, classes) == 1


@pytest.mark.parametrize(
    ("sizes", "gap"), [([1000, 50], 12), ([1000, 50, 50], 12), ([1000, 80], 8)]
)
def test_the_default_width_of_kernel_kmeans_lets_it_find_a_small_cluster(sizes, gap):
    centers = [[0, 0], [gap, 0], [0, gap]][: len(sizes)]
    X, classes = make_blobs(sizes, centers=centers, random_state=0)
    assert agreement(KernelKMeans(len(sizes), random_state=0), X, classes) > 0.99


@pytest.mark.parametrize("cls", [FuzzyCMeans, AlternativeCMeans, MultiKernelFuzzyCMeans])
@pytest.mark.filterwarnings("error")
def test_defaults_settle_on_data_without_clusters(cls):
    X = np.random.default_rng(0).normal(size=(5000, 16))
    model = cls(8, random_state=0).fit(X)
    assert model.n_iter_ < 500
    assert (np.diff(model.objective_history_) <= 0).all()
    # Momentum has ended where the plain steps stay.
    plain = cls(8, m=model.m_, init=model.cluster_centers_, random_state=0).fit(X)
    assert np.abs(plain.memberships_ - model.memberships_).max() < 0.01


@pytest.mark.parametrize("gap", [0.5, 5])
@pytest.mark.parametrize("sizes", [(150, 150), (200, 100, 60, 20)])
def test_wide_clusters_are_found_whether_or_not_their_axes_stand_out(gap, sizes):
    rng, y = np.random.default_rng(0), np.arange(len(sizes)).repeat(sizes)
    X = gap * rng.normal(size=(len(sizes), 600))[y] + rng.normal(size=(len(y), 600))
    assert adjusted_rand_score(y, FuzzyCMeans(len(sizes), random_state=0).fit_predict(X)) == 1
