import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pyclust
from pyclust import KPC, LSTWSVC, TWSVC, FuzzyCMeans, KMeans, PlaneClusterer, compare
from pyclust.workbench import timing

X, y = load_iris(return_X_y=True)


class LeastSquaresPlanes(PlaneClusterer):
    def step(self, partition):
        return partition.kpc_planes


class Broken(PlaneClusterer):
    def step(self, partition):
        raise RuntimeError("no planes today")


class Forgetful(LeastSquaresPlanes):
    def __init__(self, **others):
        super().__init__(**others)


def by_method(*args, **kwargs):
    return compare(*args, **kwargs).set_index("method")


def test_default_rows_are_the_papers_methods_and_the_references():
    table = compare("iris")
    backends = pyclust.solvers.available()
    methods = ["KPC", *["TWSVC"] * len(backends), "LSTWSVC", "ILSTWSVC"]
    assert table["method"].tolist() == [*methods, "start alone", "k-means", "one cluster"]
    assert table["reference"].tolist() == [False] * len(methods) + [True] * 3
    assert table["error"].isna().all()
    twsvc = table[table["method"] == "TWSVC"]
    assert twsvc["solver"].tolist() == backends
    assert np.ptp(twsvc["rand"]) < 0.02
    assert (twsvc["worst_residual"] <= 1e-4).all()


@pytest.mark.parametrize(("init", "keep"), [("auto", "best"), ("nng", "last"), ("random", "last")])
def test_a_row_describes_the_fit_that_a_user_would_get(init, keep):
    row = by_method(X, y, methods="lstwsvc", init=init, random_state=3).loc["LSTWSVC"]
    model = LSTWSVC(3, init=init, random_state=3).fit(X)
    labels, stats = model.labels_, model.solver_stats_
    agreeing = [(y[i] == y[j]) == (labels[i] == labels[j]) for i, j in combinations(range(150), 2)]
    assert row["rand"] == pytest.approx(np.mean(agreeing))
    assert row["ari"] == pytest.approx(adjusted_rand_score(y, labels))
    assert row["nmi"] == pytest.approx(normalized_mutual_info_score(y, labels))
    assert row[["c", "v", "start", "keep"]].tolist() == [model.c_, model.v_, model.init_, keep]
    assert row[["passes", "solves"]].tolist() == [model.n_iter_, stats.solves]
    assert row["worst_residual"] == stats.worst_residual


def test_reference_rows():
    table = by_method(X, y, methods="kpc", init=y)
    assert table.loc["start alone", "ari"] == 1
    assert table.loc["start alone", "seconds"] == table.loc["KPC", "start_seconds"]
    assert table.loc["one cluster", "rand"] == pytest.approx(49 / 149)
    kmeans = pyclust.KMeans(3, random_state=0).fit(X)
    assert table.loc["k-means", "ari"] == adjusted_rand_score(y, kmeans.labels_)


@pytest.mark.parametrize("seed", [None, np.random.default_rng(0)])
def test_methods_share_one_start_under_any_seed(seed):
    methods = ["kpc", LeastSquaresPlanes]
    table = compare(X, y, methods=methods, init="random", kernel="rbf", random_state=seed)
    assert table["method"].tolist().count("start alone") == 1
    assert table["ari"][0] == table["ari"][1]
    assert table["solver"][:2].isna().all()


def test_estimators_keep_their_own_settings_and_are_left_untouched():
    own = LSTWSVC(c=0.25, assign="value", standardize=False, init="nng", max_iter=50)
    before = own.get_params()
    table = compare(X, y, methods=[own, "LSTWSVC", "kpc"], params={"c": 0.5})
    assert table["c"][:2].tolist() == [0.25, 0.5]
    assert pd.isna(table["c"][2])
    assert table["assign"][:2].tolist() == ["value", "distance"]
    assert table["standardize"][:2].tolist() == [False, True]
    assert table["options"][0] == "max_iter=50"
    assert sorted(table["start"][table["method"] == "start alone"]) == sorted(table["start"][:2])
    assert own.get_params() == before
    assert not hasattr(own, "labels_")


class Reordered(LeastSquaresPlanes):
    def __init__(self, tau=0, n_clusters=2):
        super().__init__(n_clusters)
        self.tau = tau


@pytest.mark.parametrize(
    ("method", "k"),
    [
        (LSTWSVC(2), 2),
        (KMeans(n_clusters=8), 8),
        (FuzzyCMeans().set_params(n_clusters=8), 8),
        (make_pipeline(StandardScaler(), KMeans(8)), 8),
        (Reordered(1, 2), 2),
        (LSTWSVC(), 3),
        (KMeans(max_iter=200).set_params(tol=0), 3),
        (make_pipeline(StandardScaler(), KMeans()), 3),
        (Reordered(1), 3),
    ],
)
def test_a_written_count_is_kept_even_if_it_is_the_default(method, k):
    for each in (method, clone(method), pickle.loads(pickle.dumps(method))):
        row = compare(X, y, methods=[each]).iloc[0]
        assert (row["n_clusters"], row["n_found"]) == (k, k)
        assert pd.isna(row["warning"])


def test_a_written_count_serves_without_classes():
    assert compare(X, methods=[LSTWSVC(2), "kpc"])["n_found"][:2].tolist() == [2, 2]


def test_a_row_says_if_another_librarys_default_count_was_replaced():
    methods = [AgglomerativeClustering(2), AgglomerativeClustering, "agglomerative"]
    warnings = compare(X, y, methods=methods)["warning"]
    assert "given 3 clusters. To keep it, pass n_clusters=2" in warnings[0]
    assert warnings[1:].isna().all()
    for k in (2, 4):
        assert compare(X, y, methods=methods, n_clusters=k)["warning"].isna().all()


def test_named_solvers_serve_every_method_that_has_not_chosen_one():
    methods = ["kpc", "lstwsvc", TWSVC(solver="native")]
    table = compare(X, y, methods=methods, solvers=["native", pyclust.solvers.SciPy()])
    assert table["solver"][:4].fillna("").tolist() == ["", "native", "scipy", "native"]


def test_a_scikit_learn_clusterer_takes_part():
    row = compare(X, y, methods=AgglomerativeClustering()).iloc[0]
    assert row["ari"] == adjusted_rand_score(y, AgglomerativeClustering(3).fit_predict(X))


def test_failures_and_warnings_stay_in_their_rows():
    table = compare(X, y, methods=[Broken(), KPC(init="nowhere"), KPC(init="random", max_iter=1)])
    assert table["error"][0] == "RuntimeError: no planes today"
    assert "init must be" in table["error"][1]
    assert "max_iter=1" in table["warning"][2]
    assert table["ari"][2:].notna().all()


def test_without_classes_the_costs_remain():
    table = compare(X, methods=[TWSVC(4, solver="native")])
    assert table[["rand", "ari", "nmi"]].isna().all(axis=None)
    assert table.loc[0, ["seconds", "solves", "worst_residual"]].notna().all()
    assert table["n_clusters"].tolist() == [4, 4, 4, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": None}, "Give n_clusters"),
        ({"y": y[1:]}, "one class per row"),
        ({"y": np.where(np.arange(150) == 7, np.nan, y)}, "row 7"),
        ({"y": np.arange(150)}, "150 distinct values"),
        ({"n_clusters": 151}, "150 rows cannot form 151"),
        ({"n_clusters": 3, "methods": [KPC(4)]}, "same n_clusters"),
        ({"n_clusters": 3, "methods": [KPC(2)]}, "same n_clusters"),
        ({"methods": ["twsvm"]}, "no method 'twsvm'.*twsvc"),
        ({"methods": []}, "methods is empty"),
        ({"methods": [Forgetful(c=0.5)]}, "would lose its c"),
        ({"methods": [3]}, "name or a clustering estimator"),
        ({"solvers": "gurobi"}, "solver must be"),
        ({"init": "kmeans++"}, "init must be"),
        ({"init": y[1:], "methods": "lstwsvc"}, "init must be"),
        ({"kernel": "gauss"}, "kernel must be"),
        ({"params": {"C": 1}}, "None of the methods takes 'C'"),
        ({"params": {"init": "nng"}}, "own option"),
    ],
)
def test_a_mistake_in_the_study_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        compare(X, **{"y": y} | arguments)


@pytest.mark.parametrize(("cost", "runs"), [(0.001, 7), (5.0, 1)])
def test_the_warm_up_is_not_timed_and_only_quick_jobs_repeat(monkeypatch, cost, runs):
    spent = []
    monkeypatch.setattr(timing, "perf_counter", lambda: sum(spent))
    run = timing.timed(lambda: spent.append(cost), warm_up=lambda: spent.append(100))
    assert run.seconds == pytest.approx(cost)
    assert spent == [100] + [cost] * runs
