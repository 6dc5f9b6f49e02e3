from itertools import permutations

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.cluster import DBSCAN
from sklearn.datasets import load_iris, make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pyclust
from pyclust import ILSTWSVC, KPC, LSTWSVC, PCCSGMM, TWSVC, KMeans, RampTWSVC, tune
from pyclust.datasets import make_planes, make_subspaces
from pyclust.planes import Partition, PlaneClusterer
from pyclust.workbench.grids import grid_points

X, y = load_iris(return_X_y=True)


def test_with_classes_the_best_point_by_a_plain_loop_wins():
    grid = [{"c": [0.001, 0.1], "init": ["k-means", "nng"]}, {"v": 2.0}]
    estimator = LSTWSVC(3)
    best = tune(estimator, load_iris(as_frame=True).data, grid, y)
    points = grid_points(grid, estimator, X)
    fits = [LSTWSVC(3, random_state=0, **point).fit(X) for point in points]
    expected = [adjusted_rand_score(y, fit.labels_) for fit in fits]
    assert best.tuning_["ari"].tolist() == expected
    assert best.tuning_["best"].idxmax() == np.argmax(expected)
    assert best.get_params() == fits[np.argmax(expected)].get_params()
    assert len(best.feature_names_in_) == 4
    assert not hasattr(estimator, "labels_")


@pytest.mark.parametrize(
    "estimator",
    [
        LSTWSVC(),
        TWSVC(init="nng"),
        RampTWSVC(),
        ILSTWSVC(weight_rows="others"),
        LSTWSVC(kernel="rbf", n_landmarks=20),
    ],
    ids=repr,
)
def test_a_shared_set_up_gives_the_bits_of_separate_fits(estimator):
    rows = np.c_[X, np.arange(150) % 2]  # A discrete column blurs the automatic fits only.
    model = clone(estimator).set_params(n_clusters=3, random_state=1)
    with model._reusing_set_up():
        for c in (0.01, "auto", 0.001, 0.01):
            model.set_params(c=c, v=c) if "v" in model.get_params() else model.set_params(c=c)
            alone = clone(model).fit(rows)
            assert np.array_equal(model.fit(rows).transform(rows), alone.transform(rows))
            assert np.array_equal(model.labels_, alone.labels_)
            assert model.solver_stats_.solves == alone.solver_stats_.solves


def test_a_grid_sets_up_once_for_each_kernel_even_if_a_step_overwrites_its_input(monkeypatch):
    class Careless(LSTWSVC):
        def step(self, partition: Partition):
            planes = super().step(partition)
            partition.own_gram[:] = partition.kpc_planes[:] = np.nan
            return planes

    calls, set_up = [], PlaneClusterer._set_up
    monkeypatch.setattr(PlaneClusterer, "_set_up", lambda *given: calls.append(1) or set_up(*given))
    best = tune(Careless(3), X, {"c": [0.001, 0.01, 0.1], "kernel": [None, "rbf"]}, y)
    assert len(calls) == 2 + 1
    assert best.tuning_["error"].isna().all()


@pytest.mark.parametrize("seed", range(3))
def test_without_classes_crossing_planes_lose_nothing(seed):
    rows, truth, _ = make_planes(300, n_features=2 + seed, random_state=seed)
    best, untuned = tune(LSTWSVC(3), rows), LSTWSVC(3, random_state=0).fit(rows)
    assert best.tuning_.attrs["rule"] == "likelihood"
    assert adjusted_rand_score(truth, best.labels_) >= adjusted_rand_score(truth, untuned.labels_)


def test_without_classes_a_harmful_penalty_is_avoided():
    assert tune(LSTWSVC(3), "planes", {"c": [8, 1, 2**-8]}).c == 2**-8


@pytest.mark.parametrize("estimator", [LSTWSVC(2), DBSCAN()], ids=repr)
def test_without_classes_curved_clusters_are_followed(estimator):
    rows, truth = make_moons(300, noise=0.05, random_state=0)
    best = tune(estimator, rows)
    assert best.tuning_.attrs["rule"] == "cut"
    assert adjusted_rand_score(truth, best.labels_) > 0.95


@pytest.mark.parametrize(
    ("estimator", "rows"),
    [
        (KPC(), make_planes(600, n_planes=4, random_state=0)[0]),
        (KMeans(), make_blobs(300, 5, centers=4, random_state=0)[0]),
        (KMeans(), sparse.csr_array(make_blobs(200, 120, centers=4, random_state=0)[0])),
        (PCCSGMM(), make_subspaces(400, 20, 4, n_dims=4, random_state=0)[0]),
    ],
    ids=["planes", "blobs", "sparse", "subspaces"],
)
def test_the_number_of_clusters_is_found(estimator, rows):
    assert tune(estimator, rows, {}, n_clusters=range(2, 7)).n_clusters == 4


def test_a_pipeline_is_judged_on_the_rows_that_its_clusterer_sees():
    best = tune(make_pipeline(StandardScaler(), KMeans()), X, n_clusters=[2, 3])
    ratio = calinski_harabasz_score(StandardScaler().fit_transform(X), best[-1].labels_)
    assert best.tuning_["variance_ratio"].max() == pytest.approx(ratio)


def test_units_and_a_bundled_sets_classes_do_not_sway_the_choice():
    tables = [tune(KMeans(), rows, n_clusters="auto").tuning_ for rows in ("iris", X * 1e-9 + 1e-6)]
    assert "ari" not in tables[0]
    assert tables[0]["best"].equals(tables[1]["best"])


METHODS = [name for name in pyclust.__all__ if hasattr(getattr(pyclust, name), "fit_predict")]


@pytest.mark.parametrize("name", sorted(set(METHODS) - {"PlaneClusterer"}))
def test_every_default_grid_begins_with_the_defaults_and_its_last_point_runs(name):
    estimator = getattr(pyclust, name)()
    points = grid_points("auto", estimator, X)
    assert points[0] == {}
    if len(points) > 1:
        table = tune(estimator, X, [points[0], points[-1]], y).tuning_
        assert table["error"].isna().all()


def test_the_default_grid_leaves_the_users_arguments_alone():
    points = grid_points("auto", LSTWSVC(3, c=0.5), X)
    assert {name for point in points for name in point} == {"v", "kernel"}


def test_failed_points_are_passed_over_with_a_warning():
    with pytest.warns(ConvergenceWarning, match="1 of 2 grid points failed"):
        best = tune(LSTWSVC(3), X, {"c": [-1, 0.01]})
    assert best.c == 0.01
    assert "c must be" in best.tuning_["error"][0]


def test_a_tuned_model_is_saved_with_its_table(tmp_path):
    best = tune(LSTWSVC(3), X, {"kernel": [None, pyclust.kernels.RBF(1)], "c": ["auto", 0.1]})
    pyclust.save(best, tmp_path / "model")
    loaded = pyclust.load(tmp_path / "model")
    assert np.array_equal(loaded.predict(X), best.labels_)
    assert loaded.tuning_["best"].tolist() == best.tuning_["best"].tolist()


@pytest.mark.parametrize(
    ("estimator", "arguments", "message"),
    [
        (KMeans(3), {}, "nothing to tune"),
        (LSTWSVC(3), {"grid": {"C": [1]}}, "takes no 'C'"),
        (LSTWSVC(3), {"grid": y}, "A grid is"),
        (LSTWSVC(3), {"grid": {"c": [-1, -2]}}, "2 of 2 grid points failed.*c must be"),
        (LSTWSVC(3), {"select": "ari"}, "needs the true classes"),
        (KMeans(), {"n_clusters": [2, 151]}, "cannot form 151"),
        (KMeans(), {"n_clusters": [2, 3], "select": "likelihood"}, "can judge no point"),
        (DBSCAN(), {"n_clusters": [2, 3]}, "no number of clusters"),
    ],
)
def test_a_mistake_is_refused(estimator, arguments, message):
    with pytest.raises(ValueError, match=message):
        tune(estimator, X, **arguments)


def test_equal_clusterings_tie_however_they_are_numbered():
    rows, classes = make_blobs(60, 3, centers=4, cluster_std=0.3, random_state=0)
    centers = np.array([rows[classes == each].mean(0) for each in range(4)])
    starts = [centers[list(order)] for order in permutations(range(4))]
    fits = tune(KMeans(4), rows, {"init": starts}).tuning_
    assert (fits["variance_ratio"].nunique(), fits["best"][0]) == (1, True)
