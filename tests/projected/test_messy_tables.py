"""Default settings on tables with far values, mixed units, flags and dependent columns."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

import pyclust
from pyclust import CLIQUE, DOC, HARP, ORCLUS, PCCSGMM, PCKA, PROCLUS
from pyclust.datasets import make_subspaces
from pyclust.metrics import subspace_f1

MODELS = [cls(3, random_state=0) for cls in (PCCSGMM, PCKA, HARP, PROCLUS, ORCLUS)]
MODELS += [DOC(random_state=0)]
Y = np.repeat([0, 1, 2], [300, 200, 150])


def every(models):
    return pytest.mark.parametrize("model", models, ids=repr)


def planted(deviation=2.5):
    """Values from 0 to 100 in twelve features, of which each cluster is tight in four."""
    rng = np.random.default_rng(5)
    X, subspaces = rng.uniform(0, 100, (len(Y), 12)), rng.random((3, 12)).argsort() < 4
    tight = rng.normal(rng.uniform(15, 85, (3, 12))[Y], deviation)
    return np.where(subspaces[Y], tight, X), subspaces


@every(MODELS)
@pytest.mark.parametrize("code", [-999, 1e9])
def test_missing_value_codes_do_not_decide_the_fit(model, code):
    X, subspaces = planted()
    spoilt = np.arange(24) * 27
    X[spoilt, np.arange(24) % 12] = code
    model = clone(model).fit(X)
    assert adjusted_rand_score(np.delete(Y, spoilt), np.delete(model.labels_, spoilt)) > 0.95
    assert subspace_f1(subspaces, model.subspaces_) > 0.95
    assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("code", [-9999, 9.97e36, -3.4e38])
def test_missing_value_codes_do_not_stretch_cliques_grid(code):
    X = planted()[0].astype(np.float32)
    spoilt = np.r_[X, np.full((5, 12), code, np.float32)]
    expected = CLIQUE(density=40 / len(X)).fit_predict(X)
    assert_array_equal(CLIQUE(density=40 / len(spoilt)).fit_predict(spoilt), [*expected, *[-1] * 5])


@every(MODELS)
def test_a_negative_fill_value_does_not_erase_its_column(model):
    X, spoilt = planted()[0], np.arange(24) * 27
    X[spoilt, np.arange(24) % 12] = -3.4e38
    labels = clone(model).fit_predict(X)
    assert adjusted_rand_score(np.delete(Y, spoilt), np.delete(labels, spoilt)) > 0.95


def test_a_fill_value_does_not_make_other_rows_pass_for_equal():
    X = np.random.default_rng(0).normal(size=(31, 24))
    X[0, 0] = 1e20
    assert len(set(ORCLUS(17, n_dims=1, random_state=0).fit_predict(X))) == 17


@every(MODELS[:2])
def test_small_far_clusters_stay_apart_and_keep_their_centres(model):
    centers = np.array([[0.0] * 4, [1e3] * 4, [1e5] * 4])
    y = np.repeat([0, 1, 2], [960, 20, 20])
    model = clone(model).fit(np.random.default_rng(0).normal(centers[y]))
    assert adjusted_rand_score(y, model.labels_) == 1
    assert_allclose(model.cluster_centers_[model.labels_], centers[y], atol=1)


def messy(kind):
    X, rng = planted()[0], np.random.default_rng(0)
    return {
        "units": X * np.geomspace(1e-3, 1e3, 12) + 1e4,
        "one large column": np.c_[X, rng.normal(5e4, 2e4, len(X))],
        "flags": np.c_[X, rng.random((len(X), 4)) < [0.5, 0.3, 0.1, 0.03]],
        "one-hot": np.c_[X, 100 * np.eye(3)[rng.integers(3, size=len(X))]],
        "repeated columns": np.c_[X, X[:, :3]],
    }[kind]


@every(MODELS[3:])
@pytest.mark.parametrize(
    "kind", ["units", "one large column", "flags", "one-hot", "repeated columns"]
)
def test_columns_that_are_tight_everywhere_do_not_draw_the_subspaces(model, kind):
    model = clone(model).fit(X := messy(kind))
    assert adjusted_rand_score(Y, model.labels_) > 0.95
    assert_array_equal(model.predict(X), model.labels_)
    means = [X[model.labels_ == cluster].mean(0) for cluster in range(3)]
    assert_allclose((model.cluster_centers_[:3] - means) / X.std(0), 0, atol=0.1)
    if isinstance(model, ORCLUS):
        products = model.subspaces_ @ model.subspaces_.mT
        assert_allclose(products, [np.eye(model.n_dims_)] * 3, atol=1e-9)


@every(MODELS[3:])
def test_flags_that_are_the_clusters_are_kept(model):
    X = np.c_[np.random.default_rng(0).random((len(Y), 4)), np.eye(3)[Y].repeat(2, axis=1)]
    assert adjusted_rand_score(Y, clone(model).fit_predict(X)) == 1


@every(MODELS)
def test_a_saved_model_keeps_its_fences_and_units(model, tmp_path):
    X = messy("units")
    X[::50, 3] = 1e7
    pyclust.save(model := clone(model).fit(X), tmp_path / "model.pyclust")
    assert_array_equal(pyclust.load(tmp_path / "model.pyclust").predict(X), model.labels_)


@pytest.mark.parametrize("cls", [PROCLUS, ORCLUS])
def test_round_clusters_in_a_row_are_not_cut_lengthwise(cls):
    X = np.random.default_rng(0).normal(np.outer(Y, [12, 0, 0]))
    assert adjusted_rand_score(Y, cls(3, random_state=0).fit_predict(X)) > 0.99


@every(MODELS[:5])
def test_equal_rows_get_only_the_warning_that_says_so(model):
    with pytest.warns(match="only 1 distinct"):
        assert not clone(model).fit_predict(np.ones((60, 3))).any()


def test_docs_default_width_holds_loose_clusters():
    assert adjusted_rand_score(Y, DOC(random_state=0).fit_predict(planted(7)[0])) > 0.9


def test_orclus_counts_directions_despite_outliers():
    X = np.r_[planted()[0], np.random.default_rng(0).uniform(0, 100, (80, 12))]
    assert ORCLUS(3, random_state=0).fit(X).n_dims_ == 4


@pytest.mark.parametrize("d", [2, 3])
def test_orclus_finds_hyperplanes(d):
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    X = rng.uniform(-1, 1, (600, d))
    X[:, 0] = np.where(y, 0.8, -0.8) * X[:, 1] + rng.normal(0, 0.01, 600)
    model = ORCLUS(2, random_state=0).fit(X)
    assert model.n_dims_ == 1
    assert adjusted_rand_score(y, model.labels_) > 0.9


@pytest.mark.parametrize(
    "options",
    [
        {"n_samples": 200},
        {"n_dims": 2},
        {"n_dims": [3, 5, 8, 11]},
        {"n_dims": [3, 5, 8, 11], "rotate": True},
        {"outliers": 0.2},
    ],
    ids=str,
)
def test_orclus_copes_with_few_rows_unequal_subspaces_and_outliers(options):
    shape = {"n_samples": 1500, "n_features": 16, "n_clusters": 4}
    X, y, _ = make_subspaces(**shape | options, random_state=0)
    labels = ORCLUS(4, random_state=0).fit_predict(X)
    assert adjusted_rand_score(y[y >= 0], labels[y >= 0]) > 0.95


def test_clique_labels_clusters_that_straddle_its_bins():
    X, y, _ = make_subspaces(2000, 20, 5, random_state=0)
    model = CLIQUE(density=0.03).fit(X)
    plain = CLIQUE(density=0.03, merge_projections=False).fit(X)
    assert adjusted_rand_score(y, plain.labels_) < 0.75
    assert adjusted_rand_score(y, model.labels_) > 0.9
    assert {tuple(rows) for rows in model.clusters_} == {tuple(rows) for rows in plain.clusters_}
    assert_array_equal(model.predict(X), model.labels_)


def test_clique_does_not_merge_the_background_into_a_large_cluster():
    rng = np.random.default_rng(0)
    X = np.r_[rng.normal(0.55, 0.01, (1400, 2)), rng.random((600, 2))]
    labels = CLIQUE(density=0.02).fit_predict(X)
    assert (labels[1400:] == labels[0]).mean() < 0.05


def test_doc_takes_its_boxes_from_all_rows_when_a_sample_chose_the_width():
    X, y, subspaces = make_subspaces(30_000, 8, 3, n_dims=4, random_state=0)
    model = DOC(random_state=0).fit(X * np.geomspace(1, 100, 8))
    assert adjusted_rand_score(y, model.labels_) > 0.98
    assert subspace_f1(subspaces, model.subspaces_) == 1
