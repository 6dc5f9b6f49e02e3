"""What every estimator promises. A class in a family's `__all__` is picked up by itself."""

import gc
import multiprocessing
import pickle
import signal
import subprocess
import sys
import time
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyclust._core import blocks
from tests.estimators import (
    ESTIMATORS,
    ONE_PASS,
    assert_same_bits,
    blobs,
    build,
    every,
    has_fixed_count,
    is_weighted,
    takes,
)
from tests.support import PAIRS, groups


def expected_failures(estimator):
    reason = "a random start depends on row order and repeats; tested from a fixed start instead"
    failures = {
        "check_sample_weight_equivalence_on_dense_data": reason,
        "check_sample_weight_equivalence_on_sparse_data": reason,
    }
    if hasattr(estimator, "predict_proba") and estimator.__sklearn_tags__().input_tags.sparse:
        reason = "the check takes whatever has predict_proba for a classifier"
        failures |= {f"check_estimator_sparse_{kind}": reason for kind in ("array", "matrix")}
    return failures


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([cls() for cls in ESTIMATORS], expected_failed_checks=expected_failures)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_search_finds_estimators():
    assert {"KMeans", "TWSVC"} <= {cls.__name__ for cls in ESTIMATORS}


@every()
def test_clones_and_pickles(cls):
    X = blobs()
    model = build(cls).fit(X)
    for _ in range(5):  # Each fit finds its buffers at other addresses.
        assert_same_bits(model, clone(model).fit(X))
    copy = pickle.loads(pickle.dumps(model))
    assert_same_bits(model, copy)
    if hasattr(cls, "predict"):
        assert_array_equal(copy.predict(X), model.predict(X))


@every()
def test_any_container_gives_the_same_labels(cls):
    X = blobs()
    expected = build(cls).fit(X).labels_
    strided = np.repeat(X, 2, axis=1)[:, ::2]
    for same in (np.asfortranarray(X), strided, X.tolist(), pd.DataFrame(X, columns=[*"abcd"])):
        assert_array_equal(build(cls).fit(same).labels_, expected)
    assert adjusted_rand_score(build(cls).fit(X.astype(np.float32)).labels_, expected) > 0.95
    pipeline = make_pipeline(StandardScaler(with_std=False), build(cls)).fit(X)
    assert groups(pipeline[-1].labels_) == groups(expected)


@every()
@pytest.mark.parametrize(("scale", "shift"), [(1, 1e6), (1e-9, 0), (3e7, 0), (0.3, -77)])
def test_origin_and_unit_do_not_matter(cls, scale, shift):
    X = blobs()
    moved = build(cls).fit(X * scale + shift)
    assert groups(moved.labels_) == groups(build(cls).fit(X).labels_)


@every(lambda cls: hasattr(cls, "predict") and cls.__name__ not in ONE_PASS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_labels_are_the_predictions(cls, dtype):
    X = blobs().astype(dtype)
    model = build(cls).fit(X)
    assert_array_equal(model.predict(X), model.labels_)
    assert_array_equal([model.predict(X[i : i + 1])[0] for i in range(20)], model.labels_[:20])


@every(has_fixed_count)
@pytest.mark.parametrize("k", [1, 2, 7])
def test_no_cluster_is_empty(cls, k):
    labels = build(cls, n_clusters=k).fit(blobs()).labels_
    assert set(labels) - {-1} == set(range(k))


@every(is_weighted)
def test_a_row_of_weight_zero_changes_nothing(cls):
    X = blobs()
    weights = np.random.default_rng(0).uniform(0.5, 2, len(X))
    model = build(cls).fit(X, sample_weight=weights)
    padded = build(cls).fit(np.r_[X[:5] + 900, X], sample_weight=np.r_[np.zeros(5), weights])
    assert_array_equal(padded.labels_[5:], model.labels_)


@every(lambda cls: takes(cls, "n_jobs"))
def test_threads_do_not_change_a_bit(cls, monkeypatch):
    monkeypatch.setattr(blocks, "block_size", lambda n_rows, row_cost: 192)
    X = blobs(1500)
    assert_same_bits(build(cls, n_jobs=1).fit(X), build(cls, n_jobs=3).fit(X))


@every(lambda cls: takes(cls, "random_state"))
def test_equal_generators_give_equal_fits(cls):
    first, second = (build(cls, random_state=np.random.default_rng(5)) for _ in range(2))
    assert_same_bits(first.fit(blobs()), second.fit(blobs()))


@every()
def test_input_and_global_random_state_are_left_alone(cls, capfd):
    X = blobs()
    X.flags.writeable = False
    state = pickle.dumps(np.random.get_state())  # noqa: NPY002
    build(cls, random_state=None).fit(X)
    assert pickle.dumps(np.random.get_state()) == state  # noqa: NPY002
    assert_array_equal(X, blobs())
    assert capfd.readouterr() == ("", "")


@every(lambda cls: takes(cls, "verbose"))
def test_verbose_shows_a_progress_bar(cls, capsys):
    build(cls, verbose=1).fit(blobs())
    assert "%|" in capsys.readouterr().err


@every(lambda cls: takes(cls, "max_iter"))
def test_running_out_of_iterations_is_reported(cls):
    X = np.random.default_rng(0).normal(size=(3000, 4))
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        build(cls, n_clusters=8, max_iter=1).fit(X)


@every()
def test_concurrent_fits_agree(cls):
    X = blobs(900)
    expected = build(cls).fit(X)
    with ThreadPoolExecutor(3) as pool:
        for model in pool.map(lambda _: build(cls).fit(X), range(3)):
            assert_same_bits(model, expected)


@every()
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_fit(cls, monkeypatch):
    monkeypatch.setattr(blocks, "block_size", lambda n_rows, row_cost: 192)
    X = blobs(900)
    expected = build(cls, n_jobs=2).fit(X)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_same_bits(build(cls, n_jobs=2).fit(X), expected), daemon=True
    )
    child.start()
    child.join(300)
    assert child.exitcode == 0


@every()
def test_ctrl_c_stops_a_fit_and_leaves_the_last_model(cls):
    X, large = blobs(), np.random.default_rng(0).normal(size=(200_000, 4))
    model = build(cls).fit(X)
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.002)
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            for _ in range(100):
                attempt = pickle.dumps(model)
                model.fit(large)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    assert_same_bits(model, pickle.loads(attempt))
    assert_same_bits(model.fit(X), build(cls).fit(X))


@every()
def test_fits_leave_nothing_behind(cls, monkeypatch):
    monkeypatch.setattr(blocks, "block_size", lambda n_rows, row_cost: min(n_rows, 64))

    def fit():
        """A watch on the rows and on the model."""
        X = blobs(100, 2)
        model = build(cls, n_jobs=2).fit(X)
        model.predict(X)
        return weakref.ref(X), weakref.ref(model)

    gc.disable()  # A cycle would keep the rows until some later collection.
    try:
        watched = fit()
        # A helper thread may hold a task that was cancelled before it woke.
        deadline = time.monotonic() + 30
        while any(each() is not None for each in watched) and time.monotonic() < deadline:
            time.sleep(0.01)
    finally:
        gc.enable()
    assert [each() is None for each in watched] == [True, True]


@every()
def test_bad_input_is_refused_by_name(cls):
    X = pd.DataFrame(blobs(), columns=[*"abcd"])
    for value, word in [(np.nan, "NaN"), (np.inf, "infinity")]:
        with pytest.raises(ValueError, match=f"{word} in row 7, column 'c'"):
            build(cls).fit(X.assign(c=X.c.mask(X.index == 7, value)))
    with pytest.raises(ValueError, match="0 sample"):
        build(cls).fit(X[:0])
    if has_fixed_count(cls):
        with pytest.raises(ValueError, match="n_samples=2"):
            build(cls).fit(X[:2])
    if is_weighted(cls):
        with pytest.raises(ValueError, match="sample_weight"):
            build(cls).fit(X, sample_weight=np.r_[-1, np.ones(len(X) - 1)])


@every()
def test_bad_arguments_are_refused_by_name(cls):
    bad = {"n_clusters": 0, "max_iter": 0, "tol": -1, "n_jobs": 0, "random_state": "x"}
    bad |= {"solver": "simplex", "init": "somehow", "kernel": "corn"}
    for name in filter(lambda name: takes(cls, name), bad):
        model = build(cls, **{name: bad[name]})
        with pytest.raises(ValueError, match=name):
            model.fit(blobs())
        if hasattr(cls, "predict"):
            with pytest.raises(NotFittedError):
                model.predict(blobs())


@every(has_fixed_count)
@pytest.mark.parametrize(
    "X",
    [
        (PAIRS + 1e4).astype(np.float32),
        (PAIRS * 1e20).astype(np.float32),
        PAIRS + 1.7e9,
        PAIRS * 1e160,
        PAIRS * 1e-170,
    ],
    ids=["float32 far out", "float32 huge", "unix times", "huge", "tiny"],
)
def test_two_pairs_at_awkward_scales(cls, X):
    model = build(cls, n_clusters=2).fit(X)
    assert groups(model.labels_) == [0, 0, 1, 1]
    if hasattr(cls, "predict"):
        assert_array_equal(model.predict(X), model.labels_)


@every(lambda cls: has_fixed_count(cls) and hasattr(cls, "predict"))
def test_fit_and_predict_may_differ_in_precision(cls):
    single = PAIRS.astype(np.float32)
    for fitted, given in [(single, PAIRS), (PAIRS, single)]:
        assert groups(build(cls, n_clusters=2).fit(fitted).predict(given)) == [0, 0, 1, 1]


@every(has_fixed_count)
def test_too_few_distinct_rows_are_reported(cls):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        labels = build(cls).fit(np.c_[[1.0, 1, 1, 2, 2]]).labels_
    assert groups(labels) == [0, 0, 0, 1, 1]
    assert set(labels) == {0, 1}
    assert [warning.category for warning in caught] == [ConvergenceWarning]
    assert "2 " in str(caught[0].message)


def test_importing_the_estimators_leaves_slow_libraries_out():
    code = (
        "import sys; from pyclust import KMeans, TWSVC; print({'cvxpy', 'osqp'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
