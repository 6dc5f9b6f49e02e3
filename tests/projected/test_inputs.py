"""Awkward columns, weights, limits and bad arguments; the generator and the score."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from pyclust import CLIQUE, DOC, HARP, ORCLUS, PCCSGMM, PCKA, PROCLUS
from pyclust._core import arrays, scratch
from pyclust.datasets import make_subspaces
from pyclust.metrics import subspace_f1

MODELS = [cls(3, random_state=0) for cls in (PCCSGMM, PCKA, PROCLUS, ORCLUS, HARP)]
MODELS += [DOC(random_state=0), CLIQUE(density=0.06)]
PUBLISHED = [cls(3, refine=False, random_state=0) for cls in (PCCSGMM, PCKA)]


def every(models):
    return pytest.mark.parametrize("model", models, ids=repr)


def planted():
    return make_subspaces(600, 10, 3, n_dims=4, random_state=2)[:2]


@every(MODELS + PUBLISHED)
def test_constant_columns_change_nothing(model):
    X, _ = planted()
    plain, wider = clone(model).fit(X), clone(model).fit(np.insert(X, [0, 4], [7e9, 0], axis=1))
    assert_array_equal(wider.labels_, plain.labels_)
    assert_array_equal(wider.subspaces_, np.insert(plain.subspaces_, [0, 4], 0, axis=-1))


@every(MODELS + PUBLISHED)
@pytest.mark.parametrize("kind", ["binary", "three levels", "mostly zero", "mixed"])
def test_tied_columns_give_no_warning(model, kind):
    X, _ = planted()
    tied = {"binary": X > 0.5, "three levels": np.round(2 * X), "mostly zero": X * (X > 0.9)}
    X = np.hstack([each[:, :3] for each in [X, *tied.values()]]) if kind == "mixed" else tied[kind]
    model = clone(model).fit(X)
    assert_array_equal(model.predict(X), model.labels_)
    found = set(model.labels_) - {-1}
    assert found == set(range(getattr(model, "n_clusters", max(found) + 1)))


@every(MODELS[:5] + PUBLISHED)
@pytest.mark.parametrize("k", [5, 11, 16])
def test_every_distinct_binary_row_can_have_a_cluster(model, k):
    X = np.random.default_rng(k).integers(2, size=(400, 4))
    model = clone(model).set_params(n_clusters=k).fit(X)
    assert set(model.labels_) == set(range(k))
    assert_array_equal(model.predict(X), model.labels_)


@every([MODELS[0], MODELS[1], MODELS[4]])
def test_tied_noise_does_not_hide_the_clusters(model):
    (X, y), rng = planted(), np.random.default_rng(0)
    X = np.c_[X.round(2), rng.random((600, 2)) < [0.5, 0.05], rng.integers(4, size=600) / 3]
    assert adjusted_rand_score(y, clone(model).fit_predict(X)) > 0.95


@every(MODELS[:5])
def test_light_rows_hardly_count(model):
    X, y = planted()
    other = make_subspaces(600, 10, 1, n_dims=8, random_state=9)[0]
    fitted = clone(model).fit(np.r_[X, other], sample_weight=np.repeat([1, 1e-6], 600))
    assert adjusted_rand_score(y, fitted.labels_[:600]) > 0.95


@every(MODELS + PUBLISHED)
@pytest.mark.parametrize("large_bytes", [1000, scratch.LARGE_BYTES])
def test_a_memory_map_gives_the_same_fit(model, large_bytes, tmp_path, monkeypatch):
    X = planted()[0].astype(np.float32)
    np.save(tmp_path / "rows.npy", X)
    weights = np.arange(len(X)) % 3
    expected = clone(model).fit(X, sample_weight=weights)
    for module in (arrays, scratch):
        monkeypatch.setattr(module, "LARGE_BYTES", large_bytes)
    mapped = np.load(tmp_path / "rows.npy", mmap_mode="r")
    found = clone(model).fit(mapped, sample_weight=weights)
    assert_array_equal(found.labels_, expected.labels_)
    assert_array_equal(found.subspaces_, expected.subspaces_)
    assert_array_equal(found.predict(mapped), expected.labels_)


@pytest.mark.parametrize("cls", [PCCSGMM, PCKA])
def test_shapeless_rows_get_the_clusters_of_kmeans(cls):
    X = np.random.default_rng(0).normal(size=(2000, 4))
    model = cls(8, random_state=0).fit(X)
    inertia = ((X - model.cluster_centers_[model.labels_]) ** 2).sum()
    assert inertia < 1.02 * KMeans(8, random_state=0).fit(X).inertia_


@every(MODELS + PUBLISHED)
def test_far_rows_can_be_predicted(model):
    X, _ = planted()
    model = clone(model).fit(X * 1e-20)
    labels = model.predict(np.r_[X[:3] * 1e-20, X[:3] * 1e300])
    assert_array_equal(labels[:3], model.labels_[:3])
    assert set(labels) <= {-1, *model.labels_}


@pytest.mark.parametrize(
    ("model", "shape", "advice"),
    [
        (HARP(max_samples=50_000), (50_000, 10), "at most 31,622 rows.*Lower max_samples"),
        (DOC(alpha=1e-4), (5000, 30), "limit.*Raise alpha"),
        (DOC(n_trials=10**12), (50, 3), "limit.*lower n_trials"),
        (CLIQUE(density=0.01), (500, 400), "candidate cells of 2.*Raise density"),
        (CLIQUE(n_bins=2, density=1e-3), (200, 30), "dense cells.*Raise density"),
    ],
)
def test_jobs_past_the_limits_are_refused(model, shape, advice):
    with pytest.raises(ValueError, match=advice):
        model.fit(np.random.default_rng(0).random(shape))


@pytest.mark.parametrize(
    ("cls", "name", "value"),
    [
        (PCCSGMM, "n_neighbors", 600),
        (PCCSGMM, "n_neighbors", 0),
        (PCCSGMM, "refine", "no"),
        (PCKA, "max_samples", 1),
        (PROCLUS, "n_dims", 11),
        (ORCLUS, "n_dims", 0),
        (ORCLUS, "n_init", 0),
        (HARP, "max_samples", 3),
        (DOC, "width", 0),
        (DOC, "alpha", 1.5),
        (DOC, "beta", 1),
        (CLIQUE, "n_bins", 10**5),
        (CLIQUE, "density", 0),
    ],
)
def test_bad_arguments_are_refused_by_name(cls, name, value):
    with pytest.raises(ValueError, match=name):
        cls(**{name: value}).fit(planted()[0])


@pytest.mark.parametrize("rotate", [False, True])
def test_generated_clusters_are_tight_where_stated(rotate):
    sizes, dims, noises = [3000, 2000], [2, 5], [0.01, 0.04]
    X, y, subspaces = make_subspaces(
        sizes, 8, n_dims=dims, noise=noises, outliers=0.1, rotate=rotate, random_state=0
    )
    assert np.bincount(y + 1).tolist() == [500, *sizes]
    for cluster, subspace in enumerate(subspaces):
        basis, rows = subspace if rotate else np.eye(8)[subspace], X[y == cluster]
        assert_allclose((rows @ basis.T).std(0), [noises[cluster]] * dims[cluster], rtol=0.06)
        others = np.linalg.eigvalsh(np.cov(rows.T))[dims[cluster] :]
        assert_allclose(others, 1 / 12, rtol=0.15)
        assert (rows.std(0).min() > 0.05) == rotate


def test_the_generator_refuses_what_does_not_fit():
    with pytest.raises(ValueError, match="n_dims=5 is more than n_features=3"):
        make_subspaces(n_features=3)
    with pytest.raises(ValueError, match="noise needs one value"):
        make_subspaces(noise=[0.1, 0.2])


def test_subspace_f1():
    masks = np.array([[1, 1, 0, 0], [0, 0, 1, 1]], bool)
    assert subspace_f1(masks, masks[::-1]) == 1
    assert subspace_f1(masks, [[0, 1, 1, 1]]) == pytest.approx(2 * 2 / 7)
    assert subspace_f1(masks, masks[:0]) == 0
    turned = np.array([[[1, 1, 0, 0], [1, -1, 0, 0]]]) / 2**0.5
    assert subspace_f1(masks[:1], turned) == pytest.approx(1)
    assert subspace_f1([[[1, 0]]], [[[0.6, 0.8]]]) == pytest.approx(0.36)
    with pytest.raises(ValueError, match=r"subspaces_pred.*orthonormal"):
        subspace_f1(masks, turned.mT)
    with pytest.raises(ValueError, match="same number of features"):
        subspace_f1(masks, masks[:, :3])
