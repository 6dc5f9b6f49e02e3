"""One interface to every convex step: minimise ½ xᵀPx + qᵀx subject to lower ≤ x ≤ upper.

>>> from pyclust.solvers import LowRank, get
>>> prepared = get("native").prepare(LowRank([[1, 0], [0, 1]]))
>>> prepared.solve([-1, -2], lower=0, upper=1.5).x.round(6)
array([1. , 1.5])
"""

from .interface import Backend, Prepared, Solution, SolverError
from .native import Native
from .problems import Dense, Diagonal, LowRank
from .registry import available, get
from .scipy_backend import SciPy
from .tracking import SolverStats, TrackedSolver

__all__ = [
    "Backend",
    "Dense",
    "Diagonal",
    "LowRank",
    "Native",
    "Prepared",
    "SciPy",
    "Solution",
    "SolverError",
    "SolverStats",
    "TrackedSolver",
    "available",
    "get",
]
