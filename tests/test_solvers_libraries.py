"""What OSQP, CVXPY and SciPy get wrong when called plainly, and must not through us."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from pyclust.solvers import CVXPY, OSQP, QP, Dense, Diagonal, LowRank, SolverError, get
from pyclust.solvers.cvxpy_backend import build_model

EYE = np.eye(2)
each_back_end = pytest.mark.parametrize("name", ["native", "scipy", "osqp", "cvxpy"])


@each_back_end
@pytest.mark.parametrize("scale", [1e-100, 1e-12, 1e-8, 1e-6, 1, 1e12, 1e100])
def test_the_scale_of_the_objective_does_not_matter(name, scale):
    backend, q = get(name), scale * np.array([-1, -2])
    assert_allclose(backend.prepare(LowRank(scale**0.5 * EYE)).solve(q, 0, 10).x, [1, 2], 1e-6)
    assert_allclose(backend.prepare(Dense(scale * EYE)).solve(q).x, [1, 2], 1e-9)
    assert_allclose(backend.prepare(Diagonal([scale, scale])).solve(q).x, [1, 2], 1e-9)


@each_back_end
def test_strided_read_only_and_single_precision_input(name):
    columns = np.array([[-1.0, -7], [-2, -8]])
    columns.flags.writeable = False
    F = np.asfortranarray([[1, 0, 0], [0, 0, 1]], dtype=np.float32)
    solution = get(name).prepare(LowRank(F)).solve(columns[:, 0], 0, 10, start=-columns[:, 1])
    assert_allclose(solution.x, [1, 2], 1e-6)


@pytest.mark.parametrize("backend", [OSQP(), CVXPY(), CVXPY("OSQP"), CVXPY("SCS")], ids=repr)
def test_nothing_is_printed_or_overwritten(backend, capfd):
    P = np.array([[2.0, 1], [1, 2]])
    assert_allclose(backend.prepare(Dense(P)).solve([-4, -5]).x, [1, 2], 1e-6)
    assert_allclose(backend.prepare(LowRank(P)).solve([-13, -14], 0, 10).x, [1, 2], 1e-4)
    assert_array_equal(P, [[2, 1], [1, 2]])
    assert capfd.readouterr() == ("", "")


@each_back_end
def test_a_prepared_problem_serves_threads_and_remembers_nothing(name):
    rng = np.random.default_rng(0)
    problem, linear = LowRank(rng.normal(size=(40, 4))), rng.normal(size=(6, 40))
    prepared = get(name).prepare(problem)
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda q: prepared.solve(q, 0, 1).x, linear))
    assert_array_equal(answers, [get(name).prepare(problem).solve(q, 0, 1).x for q in linear])


@pytest.mark.parametrize(
    "backend",
    [OSQP(max_iter=1, sigma=1e9), CVXPY("OSQP", max_iter=1, sigma=1e9), CVXPY("SCS", max_iters=1)],
    ids=repr,
)
def test_an_iteration_limit_gives_an_error_and_no_wrong_answer(backend):
    Z = np.random.default_rng(0).normal(size=(9, 8))
    with pytest.raises(SolverError, match="residual"):
        backend.prepare(Dense(Z.T @ Z)).solve(np.ones(8))


@pytest.mark.parametrize(
    ("backend", "error", "message"),
    [
        (OSQP(eps_abz=1), ValueError, "eps_abz"),
        (OSQP(alpha=5), SolverError, r"OSQP\(alpha=5\) could not set"),
        (CVXPY("NO_SUCH"), ValueError, "NO_SUCH"),
    ],
)
def test_a_bad_option_is_named(backend, error, message):
    with pytest.raises(error, match=message):
        backend.prepare(Dense(EYE)).solve([1, 1])


@pytest.mark.parametrize(
    ("name", "owner", "function"),
    [
        ("osqp", "osqp.OSQP", "solve"),
        ("cvxpy", "clarabel", "DefaultSolver"),
        ("scipy", "scipy.optimize", "minimize"),
    ],
)
def test_each_back_end_calls_its_own_library(name, owner, function, monkeypatch):
    monkeypatch.setattr(f"{owner}.{function}", lambda *args, **kwargs: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        get(name).prepare(LowRank(EYE)).solve([-1, -2], 0, 10)


@pytest.mark.parametrize("n_bounded", [0, 1])
def test_the_cvxpy_model_compiles_once_for_all_parameters(n_bounded):
    qp = QP(sparse.csc_matrix(EYE), sparse.csc_matrix(np.ones((n_bounded, 2))), n_bounded)
    assert build_model(qp)[0].is_dpp()


@each_back_end
def test_singular_systems_get_a_modest_answer_or_an_error(name):
    rng, backend = np.random.default_rng(0), get(name)
    Z = rng.normal(size=(200, 20, 4))
    Z[..., 3] = Z[..., 0] + Z[..., 1]
    targets = rng.normal(size=(200, 20))
    x = backend.prepare(Dense(Z.mT @ Z)).solve(-np.vecmat(targets, Z)).x
    least_norm = np.matvec(np.linalg.pinv(Z, rcond=1e-10), targets)
    assert_allclose(np.matvec(Z, x), np.matvec(Z, least_norm), atol=1e-9)
    assert np.abs(x).max() < 10

    ones = backend.prepare(Dense(np.ones((2, 2))))
    assert ones.solve([-1, -1]).x.sum() == pytest.approx(1)
    with pytest.raises(SolverError, match="range"):
        ones.solve([1, -1])
    with pytest.raises(SolverError, match="range"):
        backend.prepare(Dense(np.diag([1, 0]))).solve([1, 1])


@each_back_end
def test_an_indefinite_matrix_is_refused(name):
    with pytest.raises((ValueError, SolverError), match="semidefinite"):
        get(name).prepare(Dense([[1, 2], [2, 1]])).solve([1, 0])


@each_back_end
@pytest.mark.parametrize("p", [17, 70])
def test_a_condition_number_of_1e14(name, p):
    rng = np.random.default_rng(p)
    basis, x = np.linalg.qr(rng.normal(size=(p, p)))[0], rng.normal(size=p)
    Z = np.logspace(0, -7, p)[:, None] * basis
    solution = get(name).prepare(Dense(Z.T @ Z)).solve(-Z.T @ (Z @ x))
    assert_allclose(Z @ solution.x, Z @ x, atol=1e-5)


INTERRUPTED_SOLVE = """
import signal, sys, threading, numpy as np
from pyclust.solvers import *
signal.signal(signal.SIGINT, signal.default_int_handler)
rng = np.random.default_rng(0)
small = LowRank(rng.normal(size=(200, 5)))
threads = [
    threading.Thread(target=lambda: OSQP().prepare(small).solve(-np.ones(200), 0, 1))
    for _ in range(4)
]
[thread.start() for thread in threads], [thread.join() for thread in threads]
try:
    signal.raise_signal(signal.SIGINT)
    sys.exit("deaf to Ctrl-C")
except KeyboardInterrupt:
    pass
try:
    print("ready", flush=True)
    OSQP(max_iter=10**9, check_termination=0).prepare(small).solve(-np.ones(200), 0, 1)
except KeyboardInterrupt:
    sys.exit(7)
"""


def test_ctrl_c_ends_an_osqp_solve_and_still_works_after_solves_on_several_threads():
    command = [sys.executable, "-c", INTERRUPTED_SOLVE]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.3)
            child.send_signal(signal.SIGINT)
            assert child.wait(120) == 7
        finally:
            child.kill()


def test_a_long_native_solve_lets_signal_handlers_run():
    def interrupt_on_the_fifth_call(*_):
        calls.append(None)
        if len(calls) == 5:
            raise KeyboardInterrupt

    calls, F = [], np.random.default_rng(0).normal(size=(2000, 700))
    prepared = get("native").prepare(LowRank(F))
    before = signal.signal(signal.SIGVTALRM, interrupt_on_the_fifth_call)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.005, 0.005)
    try:
        with pytest.raises(KeyboardInterrupt):
            prepared.solve(-np.ones(2000), 0, 1000)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


@each_back_end
def test_problems_of_one_variable(name):
    backend = get(name)
    assert backend.prepare(Diagonal([4])).solve([[-2]]).x == pytest.approx(0.5)
    assert backend.prepare(Dense([[4]])).solve([-2]).x == pytest.approx(0.5)
    assert backend.prepare(LowRank([[2]])).solve([-2], 0, 1).x == pytest.approx(0.5)
    assert backend.prepare(LowRank([[0]])).solve([-2], 0, 1).x == 1


def test_ctrl_c_leaves_a_long_solve_of_clarabel(monkeypatch):
    def solve(*_):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        try:
            release.wait(30)
        finally:
            ended.set()

    release, ended = threading.Event(), threading.Event()
    prepared = get("cvxpy").prepare(LowRank(np.random.default_rng(0).normal(size=(600, 2))))
    monkeypatch.setattr("cvxpy.reductions.solvers.solving_chain.SolvingChain.solve_via_data", solve)
    with pytest.raises(KeyboardInterrupt):
        prepared.solve(-np.ones(600), np.zeros(600), np.ones(600))
    assert not ended.is_set()
    release.set()
