"""The base of back ends on libraries for general, sparse quadratic programs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .interface import Backend, Method
from .problems import Dense, Diagonal, LowRank
from .refinement import BoxRefinement, Solve

_FREE_AIM = 1e-14
_FREE_ROUNDS = 6


@dataclass(frozen=True)
class QP:
    """The matrices of: minimise ½ zᵀPz + qᵀz subject to Az = 0 and lower ≤ z ≤ upper.

    P is symmetric, and A may have no rows. The first `n_bounded` variables have finite bounds, and
    the others have infinite ones.
    """

    P: sparse.csc_matrix
    A: sparse.csc_matrix
    n_bounded: int


class QPBackend(Backend):
    """Poses all three kinds of problem as a well-scaled `QP`, and refines the answers."""

    def setup(self, qp: QP) -> Solve:
        """Hand `qp` to the library; return a function (q, lower, upper, tolerance) → (z, n_iter).

        An inaccurate z is welcome, and one with NaN stands for none.
        """
        raise NotImplementedError

    def diagonal(self, problem: Diagonal) -> Method:
        d = problem.d.reshape(-1, 1)
        by_size: dict[int, Solve] = {}

        def solve(q: np.ndarray, lower: Any, upper: Any, start: Any, attempt: int) -> Any:
            # In units of |q| / d every variable has curvature 1 and a slope of 1, 0 or −1.
            if q.size not in by_size:
                by_size[q.size] = self._setup_free(sparse.identity(q.size, format="csc"))
            rows = q.reshape(len(d), -1)
            z, n_iter = _solve_free(by_size[q.size], np.sign(rows), attempt)
            x = z * np.abs(rows) / np.where(d > 0, d, 1)
            fallback = 0 if start is None else start.reshape(x.shape)
            return np.where(d > 0, x, fallback).reshape(q.shape), n_iter

        return solve

    def dense(self, problem: Dense) -> Method:
        p = problem.P.shape[-1]
        stack = problem.P.reshape(-1, p, p)
        diagonals = stack.diagonal(axis1=1, axis2=2)
        units = 1 / np.sqrt(np.where(diagonals > 0, diagonals, 1))
        scaled = stack * units[:, :, None] * units[:, None, :]
        joined = sparse.block_diag([sparse.coo_array(matrix) for matrix in scaled])
        library = self._setup_free(sparse.csc_matrix(joined))

        def solve(q: np.ndarray, lower: Any, upper: Any, start: Any, attempt: int) -> Any:
            x, least, n_iter = np.zeros(q.shape), np.inf, 0
            for _ in range(_FREE_ROUNDS):
                g = (np.matvec(problem.P, x) + q).reshape(-1, p) * units
                sizes = np.abs(g).max(axis=1, keepdims=True)
                z, n = _solve_free(library, g / np.where(sizes > 0, sizes, 1), attempt)
                better, n_iter = x + (z * sizes * units).reshape(q.shape), n_iter + n
                if not (residual := problem._judge(better, q, None, None, None)) < least:
                    break
                x, least = better, residual
                if least <= _FREE_AIM:
                    break
            return x, n_iter

        return solve

    def low_rank(self, problem: LowRank) -> Method:
        return BoxRefinement(self, problem, self._setup_factored)

    def _setup_free(self, P: sparse.csc_matrix) -> Solve:
        return self.setup(QP(P, sparse.csc_matrix((0, P.shape[0])), 0))

    def _setup_factored(self, F: np.ndarray) -> Solve:
        """The variables are z = (x, y), with objective ½‖y‖² + qᵀx and constraint Fᵀx − y = 0."""
        n, p = F.shape
        in_y = np.arange(p)
        P = sparse.csc_matrix((np.ones(p), n + in_y, np.r_[np.zeros(n + 1, int), in_y + 1]))
        starts = np.r_[np.arange(n + 1) * p, n * p + in_y + 1]
        A = sparse.csc_matrix((np.r_[F.ravel(), -np.ones(p)], np.tile(in_y, n + 1), starts))
        library, unbounded = self.setup(QP(P, A, n)), np.full(p, np.inf)

        def solve(q: np.ndarray, lower: np.ndarray, upper: np.ndarray, tolerance: float) -> Any:
            terms = (q, np.zeros(p)), (lower, -unbounded), (upper, unbounded)
            q, lower, upper = map(np.concatenate, terms)
            z, n_iter = library(q, lower, upper, tolerance)
            return np.asarray(z)[:n], n_iter

        return solve


def _solve_free(library: Solve, q: np.ndarray, attempt: int) -> tuple[np.ndarray, int]:
    unbounded = np.full(q.size, np.inf)
    z, n_iter = library(q.ravel(), -unbounded, unbounded, 1e-10 * 0.1**attempt)
    return np.reshape(z, q.shape), n_iter
