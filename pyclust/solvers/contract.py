"""The test that every back end must pass. Each problem is built around an answer chosen first."""

import copy
import pickle
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .general import QP, QPBackend
from .interface import RAISE_ABOVE, Backend
from .problems import Dense, Diagonal, LowRank, Problem
from .registry import get

_ACCURACY = 1e-3


@dataclass
class _Case:
    """`terms` are q, lower, upper and start."""

    title: str
    problem: Problem
    terms: tuple[Any, Any, Any, Any]
    answer: np.ndarray


def check_backend(backend: Any) -> None:
    """Raise `AssertionError`, naming the case, unless the back end keeps the interface's contract.

    It must solve all three kinds of problem at any scale, from any start and from several threads,
    leave its input and its earlier answers alone, and survive pickling. `backend` may be a name.
    """
    backend, title = get(backend), "pickling"
    try:
        backend = pickle.loads(pickle.dumps(backend))
        if isinstance(backend, QPBackend):
            title = "the translation of a QP"
            _check_translation(backend)
        cases = list(_cases())
        for case in cases:
            title = case.title
            _check(backend, case)
        title = "several threads"
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda case: _check(backend, case), cases[::3]))
    except Exception as error:
        raise AssertionError(f"The {backend.name!r} back end fails on {title}: {error}") from error


def _require(condition: Any, complaint: str) -> None:
    if not condition:
        raise AssertionError(complaint)


def _check_translation(backend: QPBackend) -> None:
    """Tightening could hide a wrong translation, so this goes straight to the library."""
    P, A = sparse.csc_matrix(np.diag([0.0, 0, 0, 1])), sparse.csc_matrix([[1.0, 1, 1, -1]])
    limits = np.array([1, 1, 1, np.inf])
    z, _ = backend.setup(QP(P, A, 3))(np.array([-2, 2, -0.5, 0]), -limits, limits, 1e-6)
    _require(np.allclose(z, [1, -1, 0.5, 0.5], atol=1e-2), f"z = {z}, not (1, −1, 0.5, 0.5).")


def _check(backend: Backend, case: _Case) -> None:
    q, lower, upper, start = terms = copy.deepcopy(case.terms)
    prepared = backend.prepare(case.problem)
    solution = prepared.solve(q, lower, upper, start=start)
    unchanged = map(np.array_equal, terms, case.terms)
    _require(all(unchanged), "it wrote to its input.")
    # Another solve must neither disturb this answer nor colour the next one.
    prepared.solve(-q, lower, upper, start=start)
    for x in np.array(solution.x), prepared.solve(q, lower, upper, start=start).x:
        residual = case.problem.optimality(x, *terms)
        _require(residual <= RAISE_ABOVE, f"its answer has a residual of {residual:.2g}.")
        error = np.abs(x - case.answer).max() / (np.abs(case.answer).max() or 1)
        _require(error <= _ACCURACY, f"its answer is off by {error:.2g} of its size.")
    _require(solution.n_iter >= 0 and solution.seconds >= 0, "it reports a negative cost.")


def _cases() -> Iterator[_Case]:
    rng = np.random.default_rng(0)
    for scale in 1.0, 1e-12, 1e12:
        d, x = scale * np.array([3, 0, 1e-6, 1e6]), rng.normal(size=(4, 3))
        terms: Any = (-d[:, None] * x, None, None, np.where(d[:, None] > 0, 5.0, x))
        yield _Case(f"Diagonal at scale {scale:g}", Diagonal(d), terms, x)

        Z, x = rng.normal(size=(3, 30, 6)) * np.logspace(-1, 1, 6), rng.normal(size=(3, 6))
        P = scale * Z.mT @ Z
        terms = (-np.matvec(P, x), None, None, None)
        yield _Case(f"a Dense stack at scale {scale:g}", Dense(P), terms, x)

        yield _box_case(f"LowRank at scale {scale:g}", rng, scale**0.5 * rng.normal(size=(60, 5)))

    d, x = rng.uniform(1, 2, size=(2, 2, 3))
    yield _Case("Diagonal with d of q's shape", Diagonal(d), (-d * x, None, None, None), x)
    P, x = np.array([[2.0, 1], [1, 2]]), np.array([1.0, -3])
    yield _Case("a single Dense matrix", Dense(P), (-P @ x, None, None, x + 1), x)
    yield _box_case("LowRank with more columns than rows", rng, rng.normal(size=(12, 30)))
    yield _box_case("LowRank from a start outside the box", rng, rng.normal(size=(60, 5)), 9.0)
    ones = np.ones(10)
    terms = (ones, 0 * ones, ones, ones)
    yield _Case("LowRank whose optimum is 0", LowRank(rng.normal(size=(10, 3))), terms, 0 * ones)


def _box_case(title: str, rng: np.random.Generator, F: np.ndarray, start: Any = None) -> _Case:
    """Four rows are strictly inside, the last has no room, and slopes hold the rest at a bound."""
    n = len(F)
    lower, upper = -rng.uniform(0, 1, n), rng.uniform(0.5, 1, n)
    lower[-1] = upper[-1]
    g = np.r_[np.zeros(4), rng.choice([-1, 1], n - 4) * np.vecdot(F, F)[4:]]
    x = np.select([g > 0, g < 0], [lower, upper], (lower + upper) / 2)
    terms = (g - F @ (x @ F), lower, upper, None if start is None else np.full(n, start))
    return _Case(title, LowRank(F), terms, x)
