"""The back end on pyclust's own compiled kernels."""

from .._ext.free_qp import Cholesky, divide
from .interface import Backend, Method
from .problems import Dense, Diagonal, LowRank


class Native(Backend):
    """Division, Cholesky's method, and for a box a proximal Newton method in F's p columns."""

    name = "native"

    def __init__(self) -> None:
        super().__init__()

    def diagonal(self, problem: Diagonal) -> Method:
        return lambda q, lower, upper, start, attempt: (divide(problem.d, q, start), 1)

    def dense(self, problem: Dense) -> Method:
        return Cholesky(problem.P).solve

    def low_rank(self, problem: LowRank) -> Method:
        return problem._factor.solve
