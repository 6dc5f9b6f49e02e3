"""The back end on OSQP."""

import os
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from .general import QP, QPBackend
from .interface import SolverError
from .refinement import Solve

_SETTINGS = {
    "verbose": False,
    "polishing": False,  # It prints, whatever `verbose` says.
    "warm_starting": False,  # Each problem is a correction, whose best guess is zero.
    "scaling": 0,
    "rho": 1.0,
    "max_iter": 1000,
    "eps_rel": 0.0,
    # Our problems are feasible and bounded, and must never be declared otherwise.
    "eps_prim_inf": 1e-30,
    "eps_dual_inf": 1e-30,
    "check_dualgap": False,
}
# Without constraints a step is a linear solve, which is exact but for the ridge `sigma`.
_FREE_SETTINGS = {"sigma": 1e-12, "alpha": 1.0, "max_iter": 10, "check_termination": 1}
_INTERRUPTED = 10

_running = threading.Lock()


def _forget_other_threads() -> None:
    global _running
    _running = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)


def run_osqp(solve: Callable[[], Any]) -> Any:
    """The result of `solve`, which runs OSQP.

    OSQP swaps the process's Ctrl-C handler for its own. So solves must not overlap, or Python's
    handler is lost, and an interrupt comes back as a status.
    """
    with _running:
        result = solve()
    if result.info.status_val == _INTERRUPTED:
        raise KeyboardInterrupt
    return result


class OSQP(QPBackend):
    """The operator-splitting solver OSQP. Keywords are its settings, and override ours."""

    name = "osqp"

    def setup(self, qp: QP) -> Solve:
        import osqp

        n, n_bounded, zeros = qp.P.shape[0], qp.n_bounded, np.zeros(qp.A.shape[0])
        A = sparse.vstack([qp.A, sparse.eye(n_bounded, n, format="csc")], format="csc")
        # OSQP tells equalities from inequalities by the bounds that it is set up with.
        limits = np.concatenate([zeros, np.ones(n_bounded)])
        settings = _SETTINGS | ({} if n_bounded else _FREE_SETTINGS) | self.options
        solver = osqp.OSQP(algebra="builtin")
        try:
            solver.setup(
                sparse.triu(qp.P, format="csc"), np.zeros(n), A, -limits, limits, **settings
            )
        except osqp.OSQPException as error:
            raise SolverError(
                f"{self!r} could not set the problem up (error {error}). Check its settings, and "
                "that P is positive semidefinite."
            ) from error
        has_adapted = False

        def solve(q: np.ndarray, lower: np.ndarray, upper: np.ndarray, tolerance: float) -> Any:
            def update_and_solve() -> Any:
                nonlocal has_adapted
                solver.update_settings(eps_abs=self.options.get("eps_abs", tolerance))
                solver.update(
                    q=np.ascontiguousarray(q),  # `update` ignores strides.
                    l=np.concatenate([zeros, lower[:n_bounded]]),
                    u=np.concatenate([zeros, upper[:n_bounded]]),
                )
                # OSQP adapts rho, and the last solve's value must not colour this one.
                if has_adapted:
                    solver.update_settings(rho=settings["rho"])
                result = solver.solve(raise_error=False)
                result.x, has_adapted = result.x.copy(), result.info.rho_updates > 0
                return result

            result = run_osqp(update_and_solve)
            return result.x, result.info.iter

        return solve
