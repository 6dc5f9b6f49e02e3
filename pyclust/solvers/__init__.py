"""One interface to every convex step: minimise ½ xᵀPx + qᵀx subject to lower ≤ x ≤ upper.

>>> from pyclust.solvers import LowRank, get
>>> prepared = get("native").prepare(LowRank([[1, 0], [0, 1]]))
>>> prepared.solve([-1, -2], lower=0, upper=1.5).x.round(6)
array([1. , 1.5])
"""

from .contract import check_backend
from .cvxpy_backend import CVXPY
from .general import QP, QPBackend
from .interface import Backend, Prepared, Solution, SolverError
from .native import Native
from .osqp_backend import OSQP
from .problems import Dense, Diagonal, LowRank
from .refinement import Solve
from .registry import available, diagnose, get
from .scipy_backend import SciPy
from .tracking import SolverStats, TrackedSolver

__all__ = [
    "CVXPY",
    "OSQP",
    "QP",
    "Backend",
    "Dense",
    "Diagonal",
    "LowRank",
    "Native",
    "Prepared",
    "QPBackend",
    "SciPy",
    "Solution",
    "Solve",
    "SolverError",
    "SolverStats",
    "TrackedSolver",
    "available",
    "check_backend",
    "diagnose",
    "get",
]
