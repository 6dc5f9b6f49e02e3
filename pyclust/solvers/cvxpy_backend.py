"""The back end on CVXPY."""

import threading
from typing import Any

import numpy as np

from .._core.threads import interruptibly
from .general import QP, QPBackend
from .osqp_backend import run_osqp
from .refinement import Solve

# CVXPY numbers its variables with a counter, and marks its scopes with flags, that threads share.
_modelling = threading.Lock()
_QUICK_VARIABLES = 500


class CVXPY(QPBackend):
    """Any solver of quadratic programs that CVXPY can call. Keywords are that solver's options."""

    name = "cvxpy"

    def __init__(self, solver: str = "CLARABEL", **options: Any) -> None:
        super().__init__(solver=solver, **options)

    def setup(self, qp: QP) -> Solve:
        import cvxpy

        options = dict(self.options)
        solver = str(options.pop("solver")).upper()
        if solver == "OSQP":
            options.setdefault("polishing", False)  # It prints.
        with _modelling:
            model, z, parameters = build_model(qp)
        n_solves, lock = 0, threading.Lock()
        is_long = solver == "CLARABEL" and z.size > _QUICK_VARIABLES  # It does not hear Ctrl-C.

        # These are the steps of `model.solve`, less its warning about an inaccurate answer.
        def solve(q: np.ndarray, lower: np.ndarray, upper: np.ndarray, tolerance: float) -> Any:
            nonlocal n_solves
            with lock:
                with _modelling:
                    for parameter, values in zip(parameters, (q, lower, upper), strict=False):
                        parameter.value = values[: parameter.size]
                    try:
                        # Compiling for any parameters costs more, and pays only on reuse.
                        data, chain, inverse = model.get_problem_data(
                            solver, ignore_dpp=n_solves == 0, solver_opts=dict(options)
                        )
                    except cvxpy.SolverError as error:
                        raise ValueError(f"{self!r} cannot be used: {error}") from error
                n_solves += 1

                def run() -> Any:
                    return chain.solve_via_data(model, data, False, False, dict(options))

                if solver == "OSQP":
                    answer = chain.invert(run_osqp(run), inverse)
                else:
                    answer = chain.invert(interruptibly(run) if is_long else run(), inverse)
            values = answer.primal_vars.get(z.id, np.full(z.size, np.nan))
            return np.reshape(values, z.size), answer.attr.get("num_iters") or 0

        return solve


def build_model(qp: QP) -> tuple[Any, Any, list[Any]]:
    """CVXPY's problem, its variable, and its parameters: q, then the finite bounds if any."""
    import cvxpy

    z, q = cvxpy.Variable(qp.P.shape[0]), cvxpy.Parameter(qp.P.shape[0])
    objective = cvxpy.Minimize(cvxpy.quad_form(z, qp.P, assume_PSD=True) / 2 + q @ z)
    if not qp.n_bounded:
        # SCS refuses a problem without constraints, so there is an idle one.
        return cvxpy.Problem(objective, [cvxpy.Variable() == 0]), z, [q]
    x, lower, upper = z[: qp.n_bounded], *(cvxpy.Parameter(qp.n_bounded) for _ in range(2))
    return cvxpy.Problem(objective, [qp.A @ z == 0, lower <= x, x <= upper]), z, [q, lower, upper]
