"""Least-squares twin support vector clustering."""

import numpy as np

from ..solvers import Dense
from .base import PlaneClusterer
from .partition import Partition
from .steps import clusterwise


class LSTWSVC(PlaneClusterer):
    """TWSVC with a squared loss in place of the hinge, for own rows H and other rows G:

        minimise ½‖Hu‖² + ½v‖u‖² + ½c ‖|Gu| − 1‖²,   u = (w, b).

    With the signs of Gu fixed, each CCCP step is the linear system

        (HᵀH + vI + cGᵀG) u = cGᵀ sign(Gu),

    which is factored once per pass. Parameters and attributes are those of `PlaneClusterer`.

    Examples
    --------
    >>> from pyclust.datasets import make_planes
    >>> X, _, _ = make_planes(600, n_planes=3, random_state=0)
    >>> LSTWSVC(3, random_state=0).fit(X).init_
    'planes'

    References
    ----------
    Khemchandani and others' least-squares TWSVC, as Liu and Chen describe it.
    """

    @clusterwise
    def step(self, partition: Partition) -> np.ndarray:
        matrices = partition.ridged(partition.own_gram + self.c_ * partition.other_gram, self.v_)
        systems = partition.solver.prepare(Dense(matrices))

        def update(planes: np.ndarray, moving: list[int]) -> np.ndarray:
            return systems.solve(partition.signed_sums(planes, moving) * -self.c_).x

        return partition.cccp(update, self.max_cccp_iter, self.tol)
