"""k-proximal-plane clustering."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from .._core.arguments import check_number, is_auto
from .._core.linalg import leavable
from .._ext.plane_axes import least_planes
from .base import PlaneClusterer
from .partition import Partition
from .steps import clusterwise

# Kernel features hardly vary along the normals that matter, so a usual c would drown those.
_PENALTY_WITH_KERNEL = 1e-8


@dataclass(repr=False, eq=False)
class KPPC(PlaneClusterer):
    """k proximal planes: each plane lies near its own rows H and far from the others G,

        minimise ‖Hu‖² / n_H − c ‖Gu‖² / n_G   subject to  ‖w‖ = 1,   u = (w, b).

    Dividing by the row counts is our change. With it and c < 1 the minimum always exists; without
    it, b runs off to infinity for a small cluster. Eliminating b leaves an eigenproblem.

    Parameters and attributes are those of `PlaneClusterer`, less `v`, `solver` and those of CCCP.
    """

    _: KW_ONLY
    # Not arguments of this method.
    v: float | str = field(default=0.0, init=False)
    solver: Any = field(default="auto", init=False)
    max_cccp_iter: int = field(default=1, init=False)
    tol: float = field(default=0.0, init=False)

    @clusterwise
    def step(self, partition: Partition) -> np.ndarray:
        own, other = partition.own_gram, partition.other_gram
        c = check_number("c", self.c_, below=1)
        balance = own[:, -1:, -1:] / np.maximum(other[:, -1:, -1:], 1e-300)
        return leavable(least_planes, own - c * balance * other)

    def _settle_penalties(self, start: Partition) -> None:
        super()._settle_penalties(start)
        if self.kernel is not None and is_auto(self.c):
            self.c_ = _PENALTY_WITH_KERNEL
