"""The back end on PIQP."""

from typing import Any

import numpy as np
import piqp

from pyclust.solvers import QP, QPBackend, Solve


class PIQP(QPBackend):
    """The proximal interior-point solver PIQP. Keywords are its settings, and override ours."""

    name = "piqp"

    def setup(self, qp: QP) -> Solve:
        def solve(q: np.ndarray, lower: np.ndarray, upper: np.ndarray, tolerance: float) -> Any:
            # Each solve has a solver of its own, so that threads share nothing.
            solver = piqp.SparseSolver()
            for setting, value in ({"eps_abs": tolerance} | self.options).items():
                if not hasattr(solver.settings, setting):
                    raise ValueError(f"PIQP has no setting {setting!r}.")
                setattr(solver.settings, setting, value)
            solver.setup(qp.P, q, qp.A, np.zeros(qp.A.shape[0]), x_l=lower, x_u=upper)
            solver.solve()  # pyclust judges the answer itself, so the status is of no use.
            return solver.result.x.copy(), solver.result.info.iter

        return solve
