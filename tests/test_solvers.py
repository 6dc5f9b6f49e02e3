"""The interface: the contract, checks of input, judging, statistics and the registry."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import clone

from pyclust.solvers import (
    CVXPY,
    OSQP,
    Dense,
    Diagonal,
    LowRank,
    Native,
    SciPy,
    SolverError,
    SolverStats,
    TrackedSolver,
    available,
    check_backend,
    get,
)

EYE = np.eye(2)


@pytest.mark.parametrize("name", available())
def test_every_back_end_keeps_the_contract(name):
    check_backend(name)


def test_native_keeps_the_contract_on_every_instruction_set(simd_level):
    check_backend(Native())


class Sloppy(Native):
    """Its answers are 1% short, until the given attempt."""

    name = "sloppy"

    def __init__(self, until=np.inf):
        self.options = {"until": until}

    def dense(self, problem):
        def method(q, lower, upper, start, attempt):
            shortfall = 0.01 * (attempt < self.options["until"])
            return np.linalg.solve(problem.P, -q[..., None])[..., 0] * (1 - shortfall), 1

        return method


class IgnoresStart(Native):
    def diagonal(self, problem):
        method = super().diagonal(problem)
        return lambda q, lower, upper, start, attempt: method(q, None, None, None, 0)


class IgnoresUpper(Native):
    def low_rank(self, problem):
        method = super().low_rank(problem)
        return lambda q, lower, upper, start, attempt: method(q, lower, upper + 1, start, 0)


class ReusesItsAnswer(Native):
    def dense(self, problem):
        method, x = super().dense(problem), np.empty(problem.P.shape[:-1])

        def overwrite(*terms):
            x[:] = method(*terms)[0]
            return x, 1

        return overwrite


class DropsEqualities(OSQP):
    def setup(self, qp):
        return super().setup(type(qp)(qp.P, 0 * qp.A, qp.n_bounded))


class Foreign:
    """Not a `Backend`, and sure of its wrong answer."""

    name = "foreign"

    def prepare(self, problem):
        return self

    def solve(self, q, lower=None, upper=None, start=None):
        return SimpleNamespace(x=-np.asarray(q), optimality=0.0, n_iter=1, seconds=0.0)


@pytest.mark.parametrize(
    ("backend", "case"),
    [
        (Sloppy, "Dense"),
        (IgnoresStart, "Diagonal"),
        (IgnoresUpper, "LowRank"),
        (ReusesItsAnswer, "Dense"),
        (DropsEqualities, "translation"),
        (Foreign, "Diagonal"),
    ],
)
def test_the_contract_fails_a_wrong_back_end(backend, case):
    with pytest.raises(AssertionError, match=case):
        check_backend(backend())


def test_a_poor_answer_is_tightened_and_then_refused():
    solution = Sloppy(until=2).prepare(Dense(EYE)).solve([-1, -2])
    assert (solution.x.tolist(), solution.n_iter, solution.optimality) == ([1, 2], 3, 0)
    with pytest.raises(SolverError, match=r"'sloppy' back end left a residual of 0\.005"):
        Sloppy().prepare(Dense(EYE)).solve([-1, -2])


def test_a_foreign_back_end_is_judged_and_counted():
    solver = TrackedSolver(Foreign())
    assert solver.prepare(Dense(EYE)).solve([-1, -2]).x.tolist() == [1, 2]
    assert (solver.stats.backend, solver.stats.solves) == ("foreign", 1)
    with pytest.raises(SolverError):
        solver.prepare(Dense(2 * EYE)).solve([-1, -2])


def test_residuals_are_those_of_their_formulas(simd_level):
    rng = np.random.default_rng(0)
    F, q, x = rng.normal(size=(45, 11)), rng.normal(size=45), rng.uniform(-1, 2, 45)
    g = F @ (x @ F) + q
    gap = np.maximum(g * (x + 1), g * (x - 2)).sum() / abs(x @ (g + q) / 2)
    assert LowRank(F).optimality(x, q, -1, 2) == pytest.approx(gap)
    assert LowRank(F).optimality(x, q, -1, 1) == np.inf

    P = F @ F.T
    q = 1e-3 * q - P @ x
    backward_error = abs(P @ x + q).max() / (abs(P).max() * abs(x).max() + abs(q).max())
    assert Dense(P).optimality(x, q) == pytest.approx(backward_error)
    assert Diagonal([2, 1e9]).optimality([1.5, 1], [-2, -1e9]) == pytest.approx(1 / 5)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_an_answer_that_is_not_finite_is_never_optimal(bad):
    assert Diagonal([1, 1]).optimality([bad, 1], [-1, -1]) == np.inf
    assert Dense(EYE).optimality([bad, 1], [-1, -1]) == np.inf
    assert LowRank(EYE).optimality([bad, 1], [-1, -1], 0, 2) == np.inf


@pytest.mark.parametrize(
    ("kind", "matrix", "terms", "message"),
    [
        (Diagonal, [1, -1], ([1, 1],), "negative"),
        (Diagonal, [1, 1], (np.ones((3, 2)),), "one entry per row"),
        (Diagonal, [1, 1], ([1, 1], 0, 1), "takes no bounds"),
        (Diagonal, [1, 1], ([1, 1], None, None, [0]), "start must have shape"),
        (Dense, np.ones((2, 3)), ([1, 1],), r"\(p, p\)"),
        (Dense, [[1, np.nan], [0, 1]], ([1, 1],), "P contains NaN"),
        (Dense, EYE, ([1, 1, 1],), "q must have shape"),
        (Dense, EYE, ([1, 1j],), "complex"),
        (LowRank, np.ones((0, 2)), ([],), "rows and columns"),
        (LowRank, EYE, ([1, np.nan], 0, 1), "q contains NaN"),
        (LowRank, EYE, ([1, 1, 1], 0, 1), "q must have shape"),
        (LowRank, EYE, ([1, 1], [0, 2], 1), "lower exceeds upper in row 1"),
        (LowRank, EYE, ([1, 1], 0, np.inf), "upper contains NaN or infinity"),
        (LowRank, EYE, ([1, 1], 0), "upper is missing"),
    ],
)
def test_bad_input_is_refused_before_a_library_sees_it(kind, matrix, terms, message, capfd):
    with pytest.raises(ValueError, match=message):
        OSQP().prepare(kind(matrix)).solve(*terms)
    assert capfd.readouterr() == ("", "")


def test_auto_follows_the_kind_of_problem_and_keeps_statistics():
    solver = TrackedSolver("auto")
    assert solver.prepare(Dense(EYE)).backend == solver.stats.backend == "scipy"
    assert solver.prepare(Diagonal([1])).backend == "native"
    rng = np.random.default_rng(0)
    prepared = solver.prepare(LowRank(rng.normal(size=(50, 3))))
    with ThreadPoolExecutor(4) as pool:
        solutions = list(pool.map(lambda q: prepared.solve(q, 0, 1), rng.normal(size=(200, 50))))
    stats = pickle.loads(pickle.dumps(solver)).stats
    n_iter, worst = sum(s.n_iter for s in solutions), max(s.optimality for s in solutions)
    assert stats == SolverStats("native+scipy", 200, n_iter, stats.seconds, worst)
    assert stats.seconds > sum(s.seconds for s in solutions)


@pytest.mark.parametrize("spec", ["gurobi", None, 3, OSQP])
def test_an_unknown_solver_is_refused_with_the_choices(spec):
    with pytest.raises(ValueError, match=r"'native', 'scipy', 'osqp', 'cvxpy'.*'auto'"):
        TrackedSolver(spec)


@pytest.mark.parametrize(
    "text", ["Native()", "SciPy(maxcor=5)", "OSQP(eps_abs=1e-08)", "CVXPY(solver='SCS')"]
)
def test_back_ends_clone_pickle_and_print(text):
    backend = eval(text, {kind.__name__: kind for kind in (Native, SciPy, OSQP, CVXPY)})
    backend.prepare(LowRank(EYE)).solve([-1, -2], 0, 10)
    for twin in clone(backend), pickle.loads(pickle.dumps(backend)):
        assert (twin, repr(twin)) == (backend, text)
        assert twin is not backend
    assert get(backend) is backend


def test_plug_ins_are_found_and_a_broken_one_harms_no_other(tmp_path, monkeypatch):
    (tmp_path / "my_plug_in.py").write_text(
        "from pyclust.solvers import Native\nclass Mine(Native):\n    name = 'mine'\n"
    )
    info = tmp_path / "my_plug_in-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: my-plug-in\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[pyclust.solvers]\nmine = my_plug_in:Mine\nbroken = absent:X\nnative = absent:X\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert {"mine", "broken"} < set(available())
    with pytest.raises(ValueError, match=r"plug-in 'broken'.*No module named 'absent'"):
        get("broken")
    assert TrackedSolver("mine").stats.backend == "mine"
    monkeypatch.delattr("importlib.metadata.entry_points")
    assert get("native") == Native()


def test_libraries_are_imported_on_first_use():
    code = "import sys, pyclust.solvers as s; s.get('osqp'), s.get('cvxpy'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "pyclust.solvers" in modules
    assert not {"osqp", "cvxpy"} & set(modules)


@pytest.mark.parametrize("spec", ["auto", "native", "scipy"])
def test_solve_diagonal_is_judged_and_counted_like_any_solve(spec):
    solver, d, start = TrackedSolver(spec), np.array([2.0, 0]), np.full((2, 1), 7.0)
    for _ in range(3):
        x = solver.solve_diagonal(d, np.array([[-6.0], [0]]), start)
        np.testing.assert_allclose(x, [[3], [7]])
    assert (solver.stats.backend, solver.stats.solves) == (spec.replace("auto", "native"), 3)
    with pytest.raises(ValueError, match="q contains NaN"):
        solver.solve_diagonal(d, np.array([[np.nan], [0]]), start)
