import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
import scipy.linalg  # noqa: F401
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from threadpoolctl import threadpool_info, threadpool_limits

from pyclust import ORCLUS, KernelKMeans, KMeans, pairwise_distances
from pyclust._core import limits, linalg, memory, threads, validation
from pyclust._core.blocks import Source
from pyclust._core.scaling import measure_extent
from pyclust._core.threads import resolve_jobs, run_in_order, single_threaded_blas
from pyclust._core.validation import check_rows, require_finite
from tests.estimators import assert_same_bits


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_extent_matches_numpy(simd_level, dtype):
    rng = np.random.default_rng(0)
    for shape in [(1, 1), (7, 3), (333, 5), (1000, 16), (9000, 17)]:
        X = rng.normal(3, 1, shape).astype(dtype)
        extent = measure_extent(Source(X, row_cost=1000))
        assert_allclose(extent.mean, X.mean(0, dtype=np.float64), rtol=1e-12)
        assert_array_equal(extent.low, X.min(0))
        assert_array_equal(extent.high, X.max(0))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_bad_value_is_found_wherever_it_is(simd_level, dtype, value, word):
    for row, column in np.ndindex(7, 5):
        X = np.ones((7, 5), dtype)
        X[row, column] = value
        with pytest.raises(ValueError, match=f"{word} in row {row}, column {column}"):
            check_rows(X)


def test_a_bad_value_is_found_in_a_large_array():
    X = np.ones((800_000, 3), np.float32)
    X[-1, 2] = np.nan
    with pytest.raises(ValueError, match="NaN in row 799999, column 2"):
        require_finite(X, n_jobs=2)


def test_results_arrive_in_order_on_any_number_of_threads():
    for n_threads in (1, 2, 5):
        results = []
        run_in_order(lambda n: np.ones(n).sum(), range(50_000, 0, -999), results.append, n_threads)
        assert results == list(range(50_000, 0, -999))


def test_an_error_in_a_pass_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_in_order(lambda n: 1 / (n - 20), range(40), [].append, 3)


def test_blocks_cover_every_row_once():
    X = np.arange(100_001.0)[:, None]
    source = Source(X, row_cost=500, n_jobs=3)
    assert len(source.map(lambda block: None)) > 2
    assert source.sum(lambda block: (len(block.rows), block.rows.sum())) == (len(X), X.sum())
    copy = source.per_row(lambda block, out: np.copyto(out, block.rows), dtype=float, width=1)
    assert_array_equal(copy, X)


def test_blas_threads_return_when_the_last_fit_ends():
    def counts():  # of NumPy's and SciPy's; other packages may bring their own
        pools = threadpool_info()
        return [pool["num_threads"] for pool in pools if pool.get("prefix") == "libscipy_openblas"]

    if not counts():
        pytest.skip("NumPy and SciPy do not use their own OpenBLAS here")
    with threadpool_limits(2):
        before = counts()
        with single_threaded_blas:
            with single_threaded_blas:
                pass
            assert set(counts()) == {1}
        assert counts() == before
        assert set(before) == {2}


def test_default_thread_count_follows_omp_num_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    assert (resolve_jobs(None), resolve_jobs(3)) == (7, 3)


def test_the_environment_forces_an_instruction_set():
    def run(level):
        code = "from pyclust._ext import cpu; print(cpu.current())"
        env = os.environ | {"PYCLUST_SIMD": level}
        return subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)

    assert run("baseline").stdout.strip() == "baseline"
    assert "PYCLUST_SIMD='avx1024' cannot run" in run("avx1024").stderr


@pytest.mark.parametrize("values", [["a", "b", "c"], pd.date_range("2020", periods=3)])
def test_a_column_that_is_not_numbers_is_named(values):
    with pytest.raises(ValueError, match="'kind'"):
        KMeans(2).fit(pd.DataFrame({"size": [1.0, 2, 3], "kind": values}))


def test_a_masked_cell_is_missing():
    with pytest.raises(ValueError, match="NaN in row 1"):
        KMeans(2).fit(np.ma.masked_equal([[0], [-9999], [1]], -9999))


@pytest.mark.parametrize("argument", [{"init": None}, {"init": 3}, {"refine": "no"}])
def test_an_argument_of_the_wrong_kind_is_named(argument):
    with pytest.raises(ValueError, match=f"{next(iter(argument))} must be"):
        KMeans(2, **argument).fit([[0], [1], [2]])


def test_centres_larger_than_memory_are_refused():
    with pytest.raises(ValueError, match="GB of memory"):
        KMeans(5000).fit(sparse.eye_array(6000, 2**30, format="csr"))


def test_weights_may_be_passed_by_position():
    X, weights = [[0], [1], [10], [11]], [1, 3, 1, 1]
    model = KMeans(2, init=[[0], [10]])
    assert model.fit_transform(X, None, weights)[0, 0] == 0.75
    assert model.fit_predict(X, None, weights).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("ending", "status", "output"),
    [("raise", -signal.SIGINT, "stopped\n"), ("release.set()", 0, "stopped\nfinished\n")],
)
def test_ctrl_c_leaves_a_long_call_and_only_an_ordinary_exit_waits_for_it(ending, status, output):
    code = f"""if True:
        import signal, threading, time
        from pyclust._core.threads import interruptibly

        def long_call():
            time.sleep(0.1)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            release.wait()
            time.sleep(0.2)
            print("finished")

        signal.signal(signal.SIGINT, signal.default_int_handler)
        release = threading.Event()
        try:
            interruptibly(long_call)
        except KeyboardInterrupt:
            print("stopped")
            {ending}
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (status, output)


def test_large_factorisations_run_aside_and_give_the_same_bits(monkeypatch):
    X = np.random.default_rng(0).normal(size=(200, 4))
    models = (
        ORCLUS(2, n_dims=2, n_init=1, random_state=0),
        KernelKMeans(n_landmarks=20, random_state=0),
    )
    expected, started, detached = [clone(each).fit(X) for each in models], [], threads._detached
    monkeypatch.setattr(linalg, "_LONG", 0)
    monkeypatch.setattr(threads, "_detached", lambda call: started.append(call) or detached(call))
    for model, same in zip(models, expected, strict=True):
        started.clear()
        assert_same_bits(model.fit(X), same)
        assert started


@pytest.mark.parametrize("cap", ["container", "ulimit"])
def test_a_job_above_a_cap_on_memory_is_refused(cap, monkeypatch, tmp_path):
    resource = pytest.importorskip("resource")
    if cap == "container":
        (tmp_path / "none").write_text("max\n")
        (tmp_path / "some").write_text("100000000\n")
        paths = [tmp_path / name for name in ("absent", "none", "some")]
        monkeypatch.setattr(memory, "_CONTAINER_LIMITS", paths)
    else:
        monkeypatch.setattr(resource, "getrlimit", lambda _: (10**8, resource.RLIM_INFINITY))
    monkeypatch.setattr(limits, "memory_limit", memory.memory_limit.__wrapped__)
    with pytest.raises(ValueError, match=r"needs 0.2 GB.*may use 0.1 GB"):
        pairwise_distances(np.zeros((5000, 1)))


def test_many_short_passes_start_no_more_threads_than_there_are_cores():
    before = threading.active_count()
    for _ in range(20_000):
        run_in_order(abs, range(2), abs, 2)
    assert threading.active_count() <= before + os.cpu_count()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_unaligned_input_is_copied(dtype):
    values = np.frombuffer(b"\0" + np.arange(6, dtype=dtype).tobytes(), dtype, offset=1)
    for checked in (check_rows(values.reshape(3, 2)), validation.check_weights(values, 6, "w")):
        assert checked.flags.aligned
        assert_array_equal(checked.ravel(), values)


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csr_matrix])
def test_sparse_blocks_are_views_of_their_rows(kind):
    rows = kind(np.random.default_rng(0).poisson(0.3, (9001, 7)).astype(float))
    blocks = Source(rows, row_cost=2**20).map(lambda block: block)
    assert len(blocks) > 2
    for block in blocks:
        assert np.array_equal(block.rows.toarray(), rows[block.span].toarray())
        assert np.shares_memory(block.rows.data, rows.data)
