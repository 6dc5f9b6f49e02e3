"""An estimator's view of its `solver=` argument."""

import threading
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from .._core.arguments import is_auto
from .._ext.free_qp import diagonal_residual, divide
from .interface import TIGHTEN_ABOVE, Method, Prepared, Solution
from .native import Native
from .problems import Dense, Diagonal, Problem
from .registry import get
from .scipy_backend import SciPy

_AUTO = Native(), SciPy()


@dataclass
class SolverStats:
    """What the solves of one fit cost, `prepare` included, and the worst of their residuals.

    Under "auto", `backend` names those that were used, joined by "+".
    """

    backend: str
    solves: int = 0
    iterations: int = 0
    seconds: float = 0.0
    worst_residual: float = 0.0


class TrackedSolver:
    """A back end that keeps `stats`. "auto" is SciPy for `Dense` problems and native for others."""

    def __init__(self, spec: Any = "auto") -> None:
        self._backend, self._dense_backend = _AUTO if is_auto(spec) else (get(spec),) * 2
        self.name = "auto" if is_auto(spec) else self._backend.name
        self.stats = SolverStats(self.name)
        self._lock = threading.Lock()

    def prepare(self, problem: Problem) -> Prepared:
        started = perf_counter()
        backend = self._dense_backend if isinstance(problem, Dense) else self._backend
        prepared = backend.prepare(problem)
        if type(prepared) is not Prepared:
            prepared = Prepared(backend.name, problem, _as_method(prepared))
        prepared._record = self._record
        with self._lock:
            stats = self.stats
            if backend.name not in stats.backend:
                stats.backend = backend.name if stats.backend == "auto" else "native+scipy"
            stats.seconds += perf_counter() - started
        return prepared

    def solve_diagonal(self, d: np.ndarray, q: np.ndarray, start: np.ndarray) -> np.ndarray:
        """The x of one `Diagonal` problem, given as contiguous float64 arrays of matching shapes.

        On small data, building the problem takes longer than an iteration. So once the native back
        end is in use, its answer is judged and counted without that.
        """
        if self.stats.backend == "native" and type(self._backend) is Native:
            started = perf_counter()
            x = divide(d, q, start)
            if (residual := diagonal_residual(d, x, q, start)) <= TIGHTEN_ABOVE:
                self._count(residual, 1, perf_counter() - started)
                return x
        return np.ascontiguousarray(self.prepare(Diagonal(d)).solve(q, start=start).x, np.float64)

    def _record(self, solution: Solution) -> None:
        self._count(solution.optimality, solution.n_iter, solution.seconds)

    def _count(self, residual: float, n_iter: int, seconds: float) -> None:
        with self._lock:
            stats = self.stats
            stats.solves += 1
            stats.iterations += n_iter
            stats.seconds += seconds
            if residual > stats.worst_residual:
                stats.worst_residual = residual

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())


def _as_method(foreign: Any) -> Method:
    """Puts the answers of a back end that does not derive from `Backend` under our judgement."""

    def method(q: np.ndarray, lower: Any, upper: Any, start: Any, attempt: int) -> Any:
        solution = foreign.solve(q, lower, upper, start=start)
        return solution.x, solution.n_iter

    return method
