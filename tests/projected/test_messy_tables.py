"""Default settings on tables with far values, mixed units, flags and dependent columns."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

import pyclust
from pyclust import DOC, HARP, ORCLUS, PCCSGMM, PCKA, PROCLUS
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
