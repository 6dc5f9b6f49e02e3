"""Fits of Dask arrays on a real cluster, against the same fits in memory."""

import os
import pickle
import time
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import pyclust
from pyclust import ILSTWSVC, KPC, TWSVC, FuzzyCMeans, KMeans, MiniBatchKMeans
from pyclust._core.arrays import map_rows
from pyclust._core.blocks import open_source
from tests.support import groups

from .cases import (
    BLOBS,
    FAMILIES,
    N_ROWS,
    PLANES,
    STREAMING,
    assert_same_fit,
    case,
    some_zero_weights,
)

da = pytest.importorskip("dask.array")
cloudpickle = pytest.importorskip("cloudpickle")
pytestmark = pytest.mark.usefixtures("client")


def awkward(X):
    """Uneven and empty chunks, split across the columns."""
    return da.from_array(X, ((0, 1, 999, 0, 9000, len(X) - 10_000), (1, X.shape[1] - 1)))


@pytest.mark.parametrize(("model", "X"), STREAMING)
def test_a_fit_equals_the_one_in_memory(model, X):
    expected, fitted = clone(model).fit(X), clone(model).fit(awkward(X))
    assert_same_fit(fitted, expected)
    for name in ("labels_", "memberships_", "weights_"):
        assert isinstance(getattr(fitted, name, fitted.labels_), da.Array)


@pytest.mark.parametrize(("model", "X"), FAMILIES)
def test_predictions_are_lazy_and_equal(model, X):
    model, lazy = clone(model).fit(X), da.from_array(X.astype(np.float32), (4000, 2))
    filtered = lazy[lazy[:, 0] > 0]
    for method in {"predict", "transform", "predict_proba"} & set(dir(model)):
        result, wanted = (
            getattr(model, method)(filtered),
            getattr(model, method)(filtered.compute()),
        )
        assert isinstance(result, da.Array)
        assert result.dtype == wanted.dtype
        assert_allclose(result.compute(), wanted, rtol=1e-5)
    if hasattr(model, "score"):
        assert model.score(awkward(X)) == pytest.approx(model.score(X), rel=1e-12)


def test_a_lazy_result_keeps_the_model_that_made_it():
    model = KMeans(3, random_state=0).fit(da.from_array(BLOBS, 8000))
    labels, wanted = model.labels_, model.predict(BLOBS)
    model.set_params(n_clusters=5).fit(BLOBS)
    assert_array_equal(labels, wanted)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(BLOBS), model.labels_)


@pytest.mark.parametrize(
    ("model", "X"), [*FAMILIES, case("MiniBatchKMeans"), case("KMeans", init="random", n_init=1)]
)
def test_weights_of_zero_too(model, X):
    weights = some_zero_weights(N_ROWS)
    fitted = clone(model).fit(awkward(X), sample_weight=da.from_array(weights, 7000))
    assert_same_fit(fitted, clone(model).fit(X, sample_weight=weights))


LABELS = np.arange(N_ROWS) * 3 // N_ROWS


@pytest.mark.parametrize(
    ("model", "X", "init"),
    [
        (KPC(3, keep="best"), PLANES, "random"),
        (KPC(3, keep="best"), PLANES, LABELS),
        (FuzzyCMeans(3, m=2, tol=0.05), BLOBS, (BLOBS[:, 0] > 0) + 1 * (BLOBS[:, 1] > 5)),
        (FuzzyCMeans(3, m=2, tol=0.05), BLOBS, np.abs(BLOBS[:, :3])),
        (KMeans(3), BLOBS, np.array([BLOBS[0], BLOBS[1], [1e3] * 4])),  # One starts empty.
        (KMeans(3, n_init=1), BLOBS, lambda X, k, random_state: X[:k]),
    ],
)
def test_given_starts(model, X, init):
    model = clone(model).set_params(init=init, random_state=0)
    expected = clone(model).fit(X)
    if isinstance(init, np.ndarray):
        model.set_params(init=da.from_array(init, 6000))
    assert_same_fit(model.fit(awkward(X)), expected)


def test_given_outlier_weights():
    weights = np.random.default_rng(0).random(N_ROWS)
    model = ILSTWSVC(3, weights=weights, weight_rows="others", max_cccp_iter=1, random_state=0)
    assert_same_fit(clone(model).fit(awkward(PLANES)), model.fit(PLANES))


def test_a_saved_model_leaves_its_lazy_results_out(tmp_path):
    model = FuzzyCMeans(3, tol=0.05, random_state=0).fit(da.from_array(BLOBS, 8000))
    pyclust.save(model, tmp_path / "model")
    loaded = pyclust.load(tmp_path / "model")
    assert loaded.labels_ is loaded.memberships_ is None
    assert_array_equal(loaded.predict(BLOBS), model.labels_)


def test_many_wide_centres():
    X = np.random.default_rng(0).normal(size=(400, 300))
    model = KMeans(100, init=X[:100])
    assert_same_fit(clone(model).fit(da.from_array(X, 100)), model.fit(X))


def test_unix_times():
    X = da.from_array(np.array([[0], [1], [2], [10], [11], [12]]) + 1.7e9, 2)
    model = KMeans(2, random_state=0).fit(X)
    assert groups(model.labels_) == [0, 0, 0, 1, 1, 1]
    assert model.inertia_ == 4


def test_chunking_does_not_change_the_clusters():
    X = np.random.default_rng(0).normal(size=(60, 2))
    for size in (60, 20):
        fitted = KMeans(4, random_state=0).fit(da.from_array(X, size))
        assert_same_fit(fitted, KMeans(4, random_state=0).fit(X))


@pytest.mark.parametrize(("model", "X"), FAMILIES)
def test_a_row_filter_of_integers(model, X):
    X = np.rint(X[:900] * 100).astype(np.int32)
    lazy = da.from_array(X, 300)
    filtered = lazy[lazy[:, 0] > 0]
    assert_same_fit(clone(model).fit(filtered), clone(model).fit(X[X[:, 0] > 0]))
    assert np.isnan(filtered.shape[0])  # The caller's array is as it was.


def test_a_data_frame_gives_its_column_names():
    dd = pytest.importorskip("dask.dataframe")
    frame = pd.DataFrame(BLOBS, columns=list("abcd"))
    model = KMeans(3, random_state=0).fit(dd.from_pandas(frame, 3))
    assert_same_fit(model, KMeans(3, random_state=0).fit(frame))
    with pytest.raises(ValueError, match="same order"):
        model.predict(dd.from_pandas(frame[list("dcba")], 3))


def test_equal_rows_leave_a_cluster_empty():
    X = da.from_array(np.array([[1.0], [1], [1], [2], [2]]), 2)
    for cls in (KMeans, MiniBatchKMeans, ILSTWSVC, FuzzyCMeans):
        with pytest.warns(ConvergenceWarning, match="found 2 of"):
            assert groups(cls(3, random_state=0).fit(X).labels_) == [0, 0, 0, 1, 1]


def test_bad_input_is_named():
    X = BLOBS.copy()
    X[12_345, 2] = np.nan
    model, lazy = KMeans(3, random_state=0).fit(BLOBS), da.from_array(BLOBS, 5000)
    for message, call in {
        "NaN in row 12345, column 2": lambda: model.fit(awkward(X)),
        "in row 12345": lambda: model.predict(awkward(X)).compute(),
        "has 3 features": lambda: model.predict(lazy[:, :3]),
        "two dimensions": lambda: model.fit(lazy[:, 0]),
        "no rows": lambda: model.fit(lazy[lazy[:, 0] > 1e9]),
        "declares 5,000 rows": lambda: model.fit(lazy.map_blocks(lambda part: part[1:])),
        "0 of a chunk": lambda: model.predict((lazy * np.nan)[da.arange(N_ROWS) >= 5000]).compute(),
        "n_samples=2": lambda: model.fit(lazy[:2]),
        "negative in row 7": lambda: model.fit(lazy, None, 1 - 2 * (da.arange(N_ROWS) == 7)),
        "one value per row": lambda: model.fit(lazy, None, da.ones(5)),
        "workers can hold 2.40 GB": lambda: model.fit(da.zeros((10**9, 4))),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize(
    "model",
    [
        pyclust.BisectingKMeans(3, random_state=0),
        pyclust.KernelKMeans(3, centers="feature", random_state=0),
        KPC(3, init="nng", keep="best"),
        TWSVC(3, screening=False, max_cccp_iter=1, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_only_a_small_array_is_collected(model, all_is_large):
    X, lazy = BLOBS[:300], da.from_array(BLOBS[:300], 100)
    assert_array_equal(clone(model).fit(lazy).labels_, clone(model).fit(X).labels_)
    all_is_large(4096)
    with pytest.raises(ValueError, match="needs all rows at once"):
        clone(model).fit(lazy)


def test_chunks_on_one_worker_are_shared_out(client):
    parts = client.scatter(np.split(BLOBS, 6), workers=min(client.nthreads()), hash=False)
    lazy = da.concatenate([da.from_delayed(part, (2500, 4), float) for part in parts])
    pids = open_source(lazy, row_cost=1).map(lambda block: os.getpid())
    assert list(Counter(pids).values()) == [3, 3]


def test_fits_that_are_tasks_themselves(client):
    def inertia(seed):
        return KMeans(3, init=BLOBS[:3]).fit(da.from_array(BLOBS, 5000)).inertia_

    for task in client.map(inertia, range(2)):  # They take every thread.
        assert task.result(60) == pytest.approx(KMeans(3, init=BLOBS[:3]).fit(BLOBS).inertia_)


@pytest.fixture
def rounds(monkeypatch):
    """Lists the bytes of each round's answers, and calls `rounds.before(number)` ahead of it."""
    from pyclust._core.dask_source import DaskSource

    class Rounds(list):
        n_replays, before = 0, staticmethod(lambda number: None)

    seen, ask = Rounds(), DaskSource._ask

    def watched(source, shards, first):
        seen.before(len(seen))
        answers = ask(source, shards, first)
        seen.append(sum(len(each or b"") for each in answers.values()))
        seen.n_replays += None in answers.values()
        return answers

    monkeypatch.setattr(DaskSource, "_ask", watched)
    return seen


def test_only_rows_near_the_margin_travel(rounds):
    X = pyclust.datasets.make_planes(200_000, n_planes=2, random_state=0)[0]
    TWSVC(2, max_cccp_iter=1, random_state=0).fit(da.from_array(X, 50_000))
    assert max(rounds) < X.nbytes / 10


@pytest.mark.parametrize(
    ("model", "X"), [case("KMeans", tol=0), case("TWSVC", max_cccp_iter=1), FAMILIES[2]]
)
def test_a_killed_worker_changes_no_bit(model, X, client, rounds):
    import psutil

    client.wait_for_workers(2, timeout=60)
    lazy = da.from_array(X, 2500) * 1.0
    expected, halfway = clone(model).fit(lazy), len(rounds) * 2 // 3
    rounds.clear()

    def kill(number):
        if number == halfway:
            holder = next(
                address
                for address, keys in client.has_what().items()
                if any(str(key).startswith("Shard") for key in keys)
            )
            workers = client.cluster.workers.values()
            psutil.Process(next(w.pid for w in workers if w.worker_address == holder)).kill()

    rounds.before = kill
    fitted = clone(model).fit(lazy)
    assert rounds.n_replays > 0
    assert_same_fit(fitted, expected, rtol=0)


def test_a_fit_leaves_nothing_on_the_workers(client):
    before = set(client.who_has())
    model = FuzzyCMeans(3, tol=0.01, random_state=0).fit(da.from_array(BLOBS, 5000) + 1)
    deadline = time.monotonic() + 20
    while set(client.who_has()) - before and time.monotonic() < deadline:
        time.sleep(0.05)
    assert set(client.who_has()) <= before
    assert model.labels_.shape == (N_ROWS,)


def test_the_arrays_of_a_function_reach_the_workers_aligned():
    """Compiled passes may assume so."""
    held = [np.ones(3, np.uint8), np.ones(5), np.ones(1, np.uint8), np.ones(7)]

    def is_aligned(rows):
        return np.full(len(rows), all(each.flags.aligned for each in [rows, *held]))

    lazy = map_rows(is_aligned, awkward(BLOBS), dtype=bool)
    assert lazy.compute().all()
    apart = []  # Dask sends these buffers end to end, so whether they are aligned is chance.
    cloudpickle.dumps(dict(lazy.dask), 5, apart.append)
    assert not any(np.shares_memory(each.raw(), held[1]) for each in apart)
