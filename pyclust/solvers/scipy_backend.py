"""The back end on SciPy."""

from typing import Any

import numpy as np
from scipy.linalg import solve_banded

from .._ext.free_qp import LapackCholesky
from .interface import Backend, Method
from .problems import Dense, Diagonal, LowRank
from .refinement import BoxRefinement, Solve


class SciPy(Backend):
    """LAPACK without bounds, and L-BFGS-B with them. Keywords are options of L-BFGS-B."""

    name = "scipy"

    def diagonal(self, problem: Diagonal) -> Method:
        d = problem.d.reshape(-1, 1)

        def solve(q: np.ndarray, lower: Any, upper: Any, start: Any, attempt: int) -> Any:
            x = solve_banded((0, 0), np.where(d > 0, d, 1).T, -q.reshape(len(d), -1))
            fallback = 0 if start is None else start.reshape(x.shape)
            return np.where(d > 0, x, fallback).reshape(q.shape), 1

        return solve

    def dense(self, problem: Dense) -> Method:
        return LapackCholesky(problem.P).solve

    def low_rank(self, problem: LowRank) -> Method:
        return BoxRefinement(self, problem, self._setup_box)

    def _setup_box(self, F: np.ndarray) -> Solve:
        from scipy.optimize import Bounds, minimize

        def objective(x: np.ndarray, q: np.ndarray) -> tuple[float, np.ndarray]:
            y = x @ F
            return y @ y / 2 + q @ x, F @ y + q

        def solve(q: np.ndarray, lower: np.ndarray, upper: np.ndarray, tolerance: float) -> Any:
            result = minimize(
                objective,
                np.zeros(len(q)),
                args=(q,),
                method="L-BFGS-B",
                jac=True,
                bounds=Bounds(lower, upper),
                options={"ftol": 0, "gtol": tolerance, "maxiter": 200} | self.options,
            )
            return result.x, result.nit

        return solve
