"""Comparisons over several sets, seeds, folds, noise levels and grids."""

import importlib
import operator
import os
import sqlite3
import sys
import warnings
from contextlib import closing

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score, rand_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from pyclust import ILSTWSVC, KPC, LSTWSVC, TWSVC, KMeans, compare, tune
from pyclust.datasets import make_planes
from pyclust.workbench import scores, timing
from pyclust.workbench.runner import Runner
from pyclust.workbench.splits import Data, Split

X, y = load_iris(return_X_y=True)
TIMES = ["seconds", "start_seconds", "grid_seconds"]


@pytest.fixture(autouse=True)
def one_run_for_each_time(monkeypatch):
    monkeypatch.setattr(timing, "_MOST_RUNS", 1)


def rows_of(table, name):
    return table[table["name"] == name]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-1, 3)), min_size=1, max_size=20))
def test_pair_scores_are_scikit_learns(pairs):
    classes, labels = np.array(pairs).T
    assert scores.rand(classes, labels) == pytest.approx(rand_score(classes, labels))
    assert scores.ari(classes, labels) == pytest.approx(adjusted_rand_score(classes, labels))


def test_every_set_and_seed_gets_the_fit_that_a_user_would():
    sets = {"flowers": (X, y), "two": (X[:100], y[:100]), "wine": "wine"}
    table = compare(sets, methods=[KMeans(init="random", random_state=9)], seeds=[3, 5])
    rows = rows_of(table, "KMeans")
    assert rows["n_clusters"].tolist() == [3, 3, 2, 2, 3, 3]
    for row in rows[:4].itertuples():
        features, classes = sets[row.dataset]
        labels = KMeans(row.n_clusters, init="random", random_state=row.seed).fit_predict(features)
        assert row.ari == adjusted_rand_score(classes, labels)


def test_scikit_learns_methods_and_pipelines_take_part():
    methods = {
        "density": DBSCAN(eps=0.8),
        "mixture": "gaussian-mixture",
        "scaled": make_pipeline(StandardScaler(), KMeans()),
    }
    table = compare(X, y, methods=methods).set_index("name")
    expected = {
        "density": DBSCAN(eps=0.8).fit_predict(X),
        "mixture": GaussianMixture(3, random_state=0).fit_predict(X),
        "scaled": KMeans(3, random_state=0).fit_predict(StandardScaler().fit_transform(X)),
    }
    for name, labels in expected.items():
        assert table.loc[name, "ari"] == adjusted_rand_score(y, labels)
        assert table.loc[name, "n_found"] == labels.max() + 1


class Careless(ClusterMixin, BaseEstimator):
    """Splits on petal length, names its clusters, and overwrites its input."""

    def __init__(self, limit=2.5, n_labels=None):
        self.limit, self.n_labels = limit, n_labels

    def fit(self, rows, y=None):
        self.labels_ = np.where(rows[: self.n_labels, 2] < self.limit, "small", "large")
        rows *= 0
        return self


def test_a_careless_method_harms_neither_the_data_nor_the_other_rows():
    rows = X.copy()
    table = compare(rows, y, methods=[Careless, Careless(n_labels=9), "kmeans"])
    assert table["ari"][0] == adjusted_rand_score(y, y > 0)
    assert "shape (9,) for 150 rows" in table["error"][1]
    assert table["ari"][2] == adjusted_rand_score(y, KMeans(3, random_state=0).fit_predict(X))
    assert tune(Careless(), rows, {"limit": [1.5, 2.5]}, y).limit == 2.5
    assert np.array_equal(rows, X)


def test_a_worker_that_dies_loses_only_its_own_job():
    expected = [{"number": number} for number in range(4)]
    jobs = [(os._exit, 1), *((dict, each) for each in expected)]
    dead, *others = Runner(n_jobs=2).map(operator.call, jobs, "")
    assert "terminated" in dead["error"]
    assert others == expected


@pytest.mark.parametrize(
    "key", ["agglomerative", "Agglomerative-Clustering", AgglomerativeClustering]
)
def test_a_grid_knows_a_method_by_any_of_its_names(key):
    table = compare(X, y, methods="agglomerative", grid={key: {"linkage": ["single", "ward"]}})
    assert table["parameters"][0] == "linkage='ward'"


def test_like_methods_get_distinct_names():
    table = compare(X, y, methods=[LSTWSVC(c=0.5), LSTWSVC(), "lstwsvc", KPC(init="nng")])
    assert table["name"].is_unique
    assert table["name"][0] == "LSTWSVC (c=0.5)"


def test_agreement_and_angle_are_measured_against_the_quadratic_program():
    rows, classes, _ = make_planes(300, random_state=1)
    methods = [LSTWSVC(c=0.03), TWSVC(solver="native")]
    table = compare(rows, classes, methods=methods, init=classes)
    fast, exact = (each.set_params(n_clusters=3, init=classes).fit(rows) for each in methods)
    cosines = np.abs((fast.normals_ * exact.normals_).sum(1))
    assert table["baseline"][0] == "TWSVC"
    assert table["agreement"][:2].tolist() == pytest.approx(
        [np.mean(fast.labels_ == exact.labels_), 1]
    )
    assert table["angle"][:2].tolist() == pytest.approx([np.degrees(np.arccos(cosines.min())), 0])


def test_angles_follow_the_clusters_whatever_their_numbers():
    normals = [np.eye(2), np.array([[0, -1], [np.cos(0.1), np.sin(0.1)]])]
    labels = [np.array([0, 0, 1, -1]), np.array([1, 1, 0, 0])]
    assert scores.largest_angle(labels, normals) == pytest.approx(np.degrees(0.1))


def test_a_grid_gives_its_best_point_and_says_what_chose_it():
    values = [2**-8, 0.1, 2.0, -1]
    grid = {"c": values, "dbscan": {"eps": [0.2, 0.8]}}
    table = compare(X, y, methods=["lstwsvc", "dbscan", "kpc"], grid=grid, select="rand")
    expected = [rand_score(y, LSTWSVC(3, c=c, random_state=0).fit_predict(X)) for c in values[:3]]
    assert table.loc[0, ["rand", "c"]].tolist() == [max(expected), values[np.argmax(expected)]]
    assert "1 of 4 grid points failed" in table["warning"][0]
    assert table["parameters"][1] == "eps=0.8"
    assert table["chosen_by"][:3].fillna("").tolist() == ["rand", "rand", ""]


def test_a_grid_over_starts_shows_each_start_alone():
    grid = {"n_neighbors": [1, 5], "c": [0.01, 0.1]}
    table = compare(X, y, methods=["lstwsvc", "ilstwsvc"], init="nng", grid=grid)
    starts = [KPC(3, init="nng", n_neighbors=p).start(X).labels for p in (1, 5)]
    alone = table.loc[table["method"] == "start alone", "ari"]
    assert alone.tolist() == [adjusted_rand_score(y, labels) for labels in starts]
    assert table["name"][alone.index].tolist() == [f"start alone (n_neighbors={p})" for p in (1, 5)]


def test_held_out_rows_are_scored_and_never_tuned_on():
    grid, methods = {"c": [2**-8, 0.3]}, ["lstwsvc", "agglomerative"]
    table = compare(X, y, methods=methods, grid=grid, cv=3, init="k-means", random_state=4)
    for fold, (train, test) in enumerate(KFold(3, shuffle=True, random_state=4).split(X)):
        fits = [LSTWSVC(3, c=c, init="k-means", random_state=4).fit(X[train]) for c in grid["c"]]
        best = max(fits, key=lambda fit: adjusted_rand_score(y[train], fit.labels_))
        merged = AgglomerativeClustering(3).fit_predict(X[train])
        nearest = KNeighborsClassifier(1).fit(X[train], merged)
        expected = [adjusted_rand_score(y[test], m.predict(X[test])) for m in (best, nearest)]
        assert table.loc[table["fold"] == fold, "ari"][:2].tolist() == pytest.approx(expected)


def test_given_labels_are_cut_down_to_each_fold():
    table = compare(X, y, methods="lstwsvc", init=y, cv=2)
    assert table["error"].isna().all()
    assert (rows_of(table, "start alone")["ari"] > 0.7).all()


def test_noise_is_in_each_columns_deviations_and_alike_for_all_methods():
    rows = np.random.default_rng(0).standard_normal((4000, 2)) * [1, 1000]
    added = Split(Data(rows), seed=0, noise=0.3).open().training.rows - rows
    assert added.std(0) == pytest.approx([0.3, 300], rel=0.05)
    assert abs(np.corrcoef(added[:, 0], rows[:, 0])[0, 1]) < 0.1
    table = compare(X, y, methods="kmeans", noise=[0, 1])
    own, reference = (rows_of(table, name)["ari"].tolist() for name in ("KMeans", "k-means"))
    assert own == reference
    assert own[0] > own[1] + 0.1


def test_the_shared_start_follows_the_weights():
    weights = np.where(y == 0, 1e-6, 1.0)
    table = compare(X, y, methods="lstwsvc", sample_weight=weights)
    model = LSTWSVC(3, random_state=0).fit(X, sample_weight=weights)
    expected = [model.labels_, model.start(X, weights).labels]
    assert table["ari"][:2].tolist() == [adjusted_rand_score(y, each) for each in expected]
    assert table["ari"][1] != compare(X, y, methods="lstwsvc")["ari"][1]


def test_rows_of_weight_zero_change_nothing():
    spoilt = np.vstack([X, X[:9] + 100]), np.append(y, [7] * 9)
    options = {"methods": "lstwsvc", "cv": 2, "grid": "auto", "select": "label-free"}
    weighted = compare(*spoilt, sample_weight=np.arange(159) < 150, **options)
    assert weighted["ari"].equals(compare(X, y, **options)["ari"])


def test_own_starts_let_ilstwsvc_weight_its_start():
    rows, classes, _ = make_planes(300, outliers=0.05, random_state=0)
    table = compare(rows, classes, n_clusters=3, methods="ilstwsvc", share_start=False)
    assert table["ari"][0] == adjusted_rand_score(
        classes, ILSTWSVC(3, random_state=0).fit_predict(rows)
    )
    assert "start alone" not in table["method"].tolist()


def test_sparse_rows_fail_only_the_methods_that_need_dense_ones():
    table = compare(sparse.csr_array(X), y, methods=["kmeans", "lstwsvc"], cv=2)
    assert (rows_of(table, "KMeans")["ari"] > 0.5).all()
    assert rows_of(table, "LSTWSVC")["error"].str.contains("dense").all()


STUDY = {
    "methods": ["lstwsvc", KPC(init="random", max_iter=1)],
    "grid": {"c": [0.01, 0.1]},
    "seeds": 2,
}


def assert_same_results(table, expected):
    pd.testing.assert_frame_equal(table.drop(columns=TIMES), expected.drop(columns=TIMES))


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_workers_change_only_the_times(backend):
    filters = warnings.filters.copy()
    with joblib.parallel_config(backend=backend):
        table = compare(X, y, n_jobs=2, **STUDY)
    assert warnings.filters == filters
    assert table["warning"].notna().sum() == 2
    assert_same_results(table, compare(X, y, **STUDY))


def test_an_interrupted_study_resumes(tmp_path, monkeypatch):
    seeds, fit = [], KPC._fit

    def stopping_fit(self, training):
        seeds.append(self.random_state)
        if self.random_state == 1 and is_first_run:
            raise KeyboardInterrupt
        fit(self, training)

    expected, path = compare(X, y, **STUDY), tmp_path / "study"
    monkeypatch.setattr(KPC, "_fit", stopping_fit)
    is_first_run = True
    with pytest.raises(KeyboardInterrupt):
        compare(X, y, checkpoint=path, **STUDY)
    is_first_run, seeds[:] = False, []
    resumed = compare(X, y, checkpoint=path, **STUDY)
    assert set(seeds) == {1}
    assert_same_results(resumed, expected)
    pd.testing.assert_frame_equal(compare(X, y, checkpoint=path, **STUDY), resumed)
    assert_same_results(compare(X[::-1], y, checkpoint=path, **STUDY), compare(X[::-1], y, **STUDY))


def test_more_seeds_reuse_the_first(tmp_path):
    first, more = (compare(X, y, methods="kpc", seeds=n, checkpoint=tmp_path / "c") for n in (1, 2))
    pd.testing.assert_frame_equal(more[: len(first)], first)


def test_a_checkpoint_notices_that_a_method_was_edited(tmp_path, monkeypatch):
    source = (
        "import pyclust\nclass Mine(pyclust.KMeans):\n    def fit_predict(self, X): return {}\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    found = []
    for body in ["0 * X[:, 0].astype(int)", "super().fit_predict(X)  # longer"]:
        (tmp_path / "edited.py").write_text(source.format(body))
        monkeypatch.delitem(sys.modules, "edited", raising=False)
        importlib.invalidate_caches()
        found.append(compare(X, y, methods="edited:Mine", checkpoint="study")["n_found"][0])
    assert found == [1, 3]


def test_another_file_is_never_taken_for_a_checkpoint(tmp_path):
    text, database = tmp_path / "notes.txt", tmp_path / "other.db"
    text.write_text("my only copy")
    with closing(sqlite3.connect(database)) as other:
        other.execute("CREATE TABLE mine (x)")
    for path in (text, database):
        before = path.read_bytes()
        with pytest.raises(ValueError, match="cannot be used as a checkpoint"):
            compare(X, y, methods="kpc", checkpoint=path)
        assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": ["iris", "iris"], "y": None}, "same name"),
        ({"X": ["iris", "wine"]}, "one data set"),
        ({"X": {"short": (X, y[1:])}, "y": None}, "short: y needs"),
        ({"X": [(X, y), (X, y)], "y": None}, "need names"),
        ({"methods": "kmeans", "kernel": "rbf"}, "None of the methods takes a kernel"),
        ({"methods": "kmeans", "init": "random"}, "starts the plane methods"),
        ({"methods": Pipeline}, "each argument of Pipeline a default"),
        ({"seeds": 0}, "seeds must be"),
        ({"seeds": 10**9}, "at most"),
        ({"cv": 1}, "cv must be"),
        ({"cv": 150}, "no pair"),
        ({"cv": 2, "y": None, "n_clusters": 3}, "needs those"),
        ({"noise": -1}, "noise must be"),
        ({"grid": {"lstwsv": {"c": [1]}}}, "None of the methods takes 'lstwsv'"),
        ({"grid": {"kpc": {"c": [1]}}}, "KPC takes no 'c'"),
        ({"grid": {"c": []}}, "no values"),
        ({"grid": {"c": range(1000), "v": range(1000)}}, "limit"),
        ({"select": "ari"}, "no grid"),
        ({"grid": "auto", "select": "ari", "y": None, "n_clusters": 3}, "needs the true classes"),
        ({"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_a_mistake_in_the_design_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        compare(**{"X": X, "y": y} | arguments)
