"""Fits of memory maps, and of Dask arrays without a cluster, against the same fits in memory."""

import pickle
import shutil
import tempfile
import tracemalloc

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from pyclust import KPC, TWSVC, BisectingKMeans, FuzzyCMeans, KMeans
from pyclust._core import limits
from tests.test_estimators import build, every

from .cases import BLOBS, FAMILIES, N_ROWS, PLANES, STREAMING, assert_same_fit, some_zero_weights

pytestmark = pytest.mark.usefixtures("all_is_large")


@pytest.fixture
def mapped(tmp_path):
    def save_and_open(X):
        np.save(tmp_path / "X.npy", X)
        return np.load(tmp_path / "X.npy", mmap_mode="r")

    return save_and_open


@pytest.mark.parametrize(("model", "X"), STREAMING)
def test_a_fit_has_the_same_bits(model, X, mapped, monkeypatch):
    monkeypatch.setattr("pyclust._core.blocks._LEAST_WORK", 1)
    fitted, expected = clone(model).fit(mapped(X)), clone(model).fit(X)
    assert_same_fit(fitted, expected, rtol=0)
    for name in ("labels_", "memberships_", "weights_"):
        assert isinstance(getattr(fitted, name, fitted.labels_), np.memmap)


@every()
def test_every_estimator_takes_a_memory_map(cls, mapped, all_is_large):
    all_is_large(4096)
    X = BLOBS[:300]
    model, expected = build(cls).fit(mapped(X)), build(cls).fit(X)
    assert_array_equal(model.labels_, expected.labels_)
    assert_array_equal(model.predict(mapped(X)), expected.predict(X))


@pytest.mark.parametrize(("model", "X"), FAMILIES)
@pytest.mark.parametrize(
    "convert", [np.asfortranarray, np.float16, np.int16, lambda X: X.astype(">f8")]
)
def test_other_layouts_with_weights(model, X, convert, mapped):
    X, weights = convert(X * 100), some_zero_weights(N_ROWS)
    on_disk, expected = mapped(X), clone(model).fit(X, sample_weight=weights)
    fitted = clone(model).fit(on_disk, sample_weight=weights)
    assert_same_fit(fitted, expected)
    assert isinstance(fitted.transform(on_disk), np.memmap)
    assert_allclose(fitted.transform(on_disk), expected.transform(X), atol=1e-9)


@pytest.mark.parametrize(
    "model",
    [KMeans(3), KPC(3, trim=0.1), TWSVC(3, max_cccp_iter=1), FuzzyCMeans(3, tol=0.1)],
    ids=lambda model: type(model).__name__,
)
def test_memory_does_not_grow_with_the_rows(model, mapped, monkeypatch):
    monkeypatch.setattr("pyclust.kmeans.start._sample_size", lambda n_rows, k: 4096)
    monkeypatch.setattr("pyclust._core.blocks.block_size", lambda n, cost: min(n, 16_384))
    model, peaks = clone(model).set_params(random_state=0, n_jobs=1), []
    for copies in (4, 4, 60):  # The first fit pays for imports.
        X = mapped(np.tile(PLANES, (copies, 1)))
        tracemalloc.start()
        model.fit(X).transform(X)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < len(X)  # less than a byte a row


def test_results_survive_pickle_and_joblib_and_leave_no_file(mapped, tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(folder))
        model = KMeans(3, random_state=0).fit(mapped(BLOBS))
    assert not list(folder.iterdir())
    assert_array_equal(pickle.loads(pickle.dumps(model)).labels_, model.labels_)
    assert joblib.Parallel(2)([joblib.delayed(np.sum)(model.labels_)]) == [model.labels_.sum()]


def test_a_bad_value_is_named_by_its_row_in_the_whole(mapped):
    X = BLOBS.copy()
    X[12_345, 2] = np.inf
    model = KMeans(3, random_state=0).fit(BLOBS)
    for method in (model.fit, model.predict, model.transform):
        with pytest.raises(ValueError, match="infinity in row 12345, column 2"):
            method(mapped(X))


def test_a_full_disk_is_reported(mapped, monkeypatch):
    X, usage = mapped(BLOBS), shutil.disk_usage(".")._replace(free=100)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    for model in (KMeans(3), KPC(3), FuzzyCMeans(3)):
        with pytest.raises(ValueError, match="set TMPDIR"):
            model.fit(X)


def test_only_an_estimator_that_needs_all_rows_minds_the_memory(mapped, monkeypatch):
    X = mapped(BLOBS)
    monkeypatch.setattr(limits, "memory_limit", lambda: X.nbytes // 2)
    with pytest.raises(ValueError, match="BisectingKMeans needs all rows at once"):
        BisectingKMeans(3).fit(X)
    assert len(KMeans(3, random_state=0).fit(X).labels_) == N_ROWS


@pytest.mark.parametrize(("model", "X"), FAMILIES)
def test_dask_without_a_cluster(model, X):
    da = pytest.importorskip("dask.array")
    lazy, weights = da.from_array(X, (4000, 2)), some_zero_weights(N_ROWS)
    fitted = clone(model).fit(lazy, sample_weight=da.from_array(weights))
    assert_same_fit(fitted, clone(model).fit(X, sample_weight=weights))
    for name in ("labels_", "memberships_", "weights_"):
        assert isinstance(getattr(fitted, name, fitted.labels_), da.Array)
