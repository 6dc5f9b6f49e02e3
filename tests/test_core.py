import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.linalg  # noqa: F401
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

from pyclust._core.blocks import Source
from pyclust._core.scaling import measure_extent
from pyclust._core.threads import resolve_jobs, run_in_order, single_threaded_blas
from pyclust._core.validation import check_rows, require_finite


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
