"""Twin support vector clustering."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from .base import PlaneClusterer
from .hinges import Hinge, minimize_hinges
from .partition import Partition
from .steps import clusterwise


@dataclass(repr=False, eq=False)
class TWSVC(PlaneClusterer):
    """Twin support vector clustering: a plane lies near its own rows H and clear of the rest G,

        minimise ½‖Hu‖² + ½v‖u‖² + c Σ max(0, 1 − |Gu|),   u = (w, b).

    The concave-convex procedure (CCCP) fixes the signs of Gu, solves the quadratic program that
    remains on the back end named by `solver`, and repeats.

    Parameters
    ----------
    screening : bool
        Whether the back end sees only the rows near the margin. The answer is the same either way.

    The others, and the attributes, are those of `PlaneClusterer`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> TWSVC(3, solver="osqp", random_state=0).fit(load_iris().data).solver_stats_.backend
    'osqp'

    References
    ----------
    Wang, Shao, Bai and Deng, "Twin Support Vector Machine for Clustering", 2015. For the results
    of their program, pass `v=1e-7, assign="value", standardize=False`.
    """

    _: KW_ONLY
    screening: bool = True

    @clusterwise
    def step(self, partition: Partition) -> np.ndarray:
        quadratics = partition.ridged(partition.own_gram, self.v_)
        update = minimize_hinges(partition, quadratics, [Hinge(self.c_, margin=1)], self.screening)
        return partition.cccp(update, self.max_cccp_iter, self.tol)
