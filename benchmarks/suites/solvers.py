"""One prepare and solve through the interface, checks and statistics included."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import osqp
from scipy import linalg, sparse
from sklearn.svm import LinearSVC

from pyclust.solvers import Dense, LowRank, TrackedSolver

from ..case import Case


def twsvc_dual(n: int, d: int) -> tuple[np.ndarray, np.ndarray]:
    """F and the signs of TWSVC's first step, for one of three overlapping blobs."""
    rng = np.random.default_rng(0)
    labels = np.arange(n) % 3
    X = rng.normal(size=(n, d)) + rng.normal(size=(3, d))[labels]
    own, others = X[labels == 0], X[labels != 0]
    H, G = (np.c_[rows, np.ones(len(rows))] for rows in (own, others))
    F = linalg.solve_triangular(linalg.cholesky(H.T @ H), G.T, trans="T").T
    normal = np.linalg.eigh(np.cov(own.T))[1][:, 0]
    return np.ascontiguousarray(F), np.sign((others - own.mean(axis=0)) @ normal)


def through_pyclust(solver: str, F: np.ndarray, signs: np.ndarray, c: float) -> np.ndarray:
    bounds = np.minimum(0, c * signs), np.maximum(0, c * signs)
    return TrackedSolver(solver).prepare(LowRank(F)).solve(-signs, *bounds).x @ F


def through_liblinear(F: np.ndarray, signs: np.ndarray, c: float) -> np.ndarray:
    svm = LinearSVC(
        C=c, loss="hinge", fit_intercept=False, max_iter=10**6, tol=1e-3, random_state=0
    )
    return svm.fit(F, signs).coef_[0]


def through_dense_osqp(F: np.ndarray, signs: np.ndarray, c: float) -> np.ndarray:
    solver, box = osqp.OSQP(), sparse.identity(len(F), format="csc")
    P, bounds = sparse.csc_matrix(np.triu(F @ F.T)), np.sort([0 * signs, c * signs], axis=0)
    solver.setup(P, -signs, box, *bounds, eps_abs=1e-5, eps_rel=1e-5, verbose=False)
    return solver.solve(raise_error=False).x @ F


def close(ours: np.ndarray, peer: np.ndarray) -> None:
    assert np.linalg.norm(ours - peer) <= 1e-2 * np.linalg.norm(ours)


def box_case(solver: str, n: int, d: int, c: float, target: float | None = None) -> Case:
    problem = (*twsvc_dual(n, d), c)
    peer, call = ("liblinear", through_liblinear)
    if solver != "native":
        peer, call = ("OSQP on the dense dual", through_dense_osqp)
    return Case(
        f"LowRank, {solver}",
        f"{len(problem[0]):,} × {d + 1}, c = {c:g}",
        partial(through_pyclust, solver, *problem),
        {peer: partial(call, *problem)},
        close,
        target,
    )


def dense_case(k: int, p: int) -> Case:
    rng = np.random.default_rng(0)
    Z, q = rng.normal(size=(k, 2 * p, p)), rng.normal(size=(k, p))
    P = Z.mT @ Z

    def by_cholesky() -> np.ndarray:
        factors = [linalg.cho_factor(matrix, check_finite=False) for matrix in P]
        return np.array(list(map(partial(linalg.cho_solve, check_finite=False), factors, -q)))

    return Case(
        "Dense, auto",
        f"{k} × {p} × {p}",
        lambda: TrackedSolver("auto").prepare(Dense(P)).solve(q).x,
        {"NumPy": lambda: np.linalg.solve(P, -q[..., None])[..., 0], "SciPy": by_cholesky},
        close,
    )


def cases() -> Iterator[Case]:
    for n, c in (750, 0.03), (750, 1), (750, 100), (30_000, 1), (300_000, 1):
        yield box_case("native", n, 16, c, target=2)
    yield box_case("osqp", 2000, 10, 1, target=20)
    yield box_case("scipy", 2000, 10, 1)
    yield box_case("cvxpy", 2000, 10, 1)
    yield dense_case(5, 17)
    yield dense_case(3, 400)
