"""What all back ends share: checking, judging, tightening and timing."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .problems import Dense, Diagonal, LowRank, Problem, Terms

# Maps (q, lower, upper, start, attempt) to (x, iterations).
Method = Callable[[np.ndarray, Any, Any, Any, int], tuple[np.ndarray, int]]

TIGHTEN_ABOVE = 1e-6
RAISE_ABOVE = 1e-4
_ATTEMPTS = 4


class SolverError(RuntimeError):
    """A back end could not give an accurate answer."""


@dataclass(slots=True, eq=False)
class Solution:
    """An answer `x`, its residual as measured by the problem, and what it cost."""

    x: np.ndarray
    optimality: float
    n_iter: int
    seconds: float


class Prepared:
    """A problem that a back end has set up, ready for any number of solves."""

    __slots__ = ("_method", "_record", "backend", "problem")

    def __init__(self, backend: str, problem: Problem, method: Method) -> None:
        self.backend, self.problem, self._method = backend, problem, method
        self._record: Callable[[Solution], None] | None = None

    def solve(
        self, q: ArrayLike, lower: Any = None, upper: Any = None, start: Any = None
    ) -> Solution:
        """Minimise ½ xᵀPx + qᵀx on lower ≤ x ≤ upper. `start` is a guess, and may be infeasible."""
        started = perf_counter()
        q, lower, upper, start = terms = self.problem._check(q, lower, upper, start)
        x, n_iter = self._method(q, lower, upper, start, 0)
        solution = Solution(x, self.problem._judge(x, q, lower, upper, start), n_iter, 0.0)
        if solution.optimality > TIGHTEN_ABOVE:
            self._tighten(solution, terms)
        solution.seconds = perf_counter() - started
        if self._record is not None:
            self._record(solution)
        return solution

    def _tighten(self, best: Solution, terms: Terms) -> None:
        q, lower, upper, start = terms
        for attempt in range(1, _ATTEMPTS):
            if not isinstance(self.problem, Diagonal):  # There `start` is part of the answer.
                # The last attempt starts afresh, in case the start was the trouble.
                resumes = best.optimality < np.inf and attempt < _ATTEMPTS - 1
                start = np.array(best.x, dtype=np.float64) if resumes else None
            x, n_iter = self._method(q, lower, upper, start, attempt)
            best.n_iter += n_iter
            if (optimality := self.problem._judge(x, *terms)) < best.optimality:
                best.x, best.optimality = x, optimality
            if best.optimality <= TIGHTEN_ABOVE:
                return
        if best.optimality > RAISE_ABOVE:
            is_dense = isinstance(self.problem, Dense)
            needs = "P is symmetric and semidefinite with q in its range, " if is_dense else ""
            raise SolverError(
                f"The {self.backend!r} back end left a residual of {best.optimality:.2g} on a "
                f"{type(self.problem).__name__} problem, where {RAISE_ABOVE:g} is the most "
                f"allowed. Check that {needs}the back end's options allow an accurate answer and "
                "the numbers do not overflow, or choose another solver."
            )


class Backend:
    """The base of back ends: a `name`, keyword `options`, and a method for each kind of problem.

    Each of `diagonal`, `dense` and `low_rank` does the work that depends on P alone, and returns a
    function from (q, lower, upper, start, attempt) to (x, iterations). The arrays are checked.
    `attempt` is 0 at first, and counts up while the answer is poor.

    To adapt a library for general quadratic programs, derive from `QPBackend` instead.
    """

    name: str

    def __init__(self, **options: Any) -> None:
        self.options = options

    def prepare(self, problem: Problem) -> Prepared:
        """Factor or otherwise set up `problem`, once for all its solves."""
        if isinstance(problem, Diagonal):
            return Prepared(self.name, problem, self.diagonal(problem))
        if isinstance(problem, Dense):
            return Prepared(self.name, problem, self.dense(problem))
        if isinstance(problem, LowRank):
            return Prepared(self.name, problem, self.low_rank(problem))
        raise TypeError(f"Expected Diagonal, Dense or LowRank, not {type(problem).__name__}.")

    def diagonal(self, problem: Diagonal) -> Method:
        raise NotImplementedError(f"The {self.name!r} back end does not solve Diagonal problems.")

    def dense(self, problem: Dense) -> Method:
        raise NotImplementedError(f"The {self.name!r} back end does not solve Dense problems.")

    def low_rank(self, problem: LowRank) -> Method:
        raise NotImplementedError(f"The {self.name!r} back end does not solve LowRank problems.")

    def __repr__(self) -> str:
        options = getattr(self, "options", {}).items()
        return f"{type(self).__name__}({', '.join(f'{key}={value!r}' for key, value in options)})"

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(type(self))

    def __sklearn_clone__(self) -> Self:
        return copy.deepcopy(self)
