"""k-plane clustering."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from .._core.arguments import check_number
from .._core.base import TrainingSet
from .assignment import Rule
from .base import PlaneClusterer
from .partition import Partition
from .steps import clusterwise


@dataclass(repr=False, eq=False)
class KPC(PlaneClusterer):
    """k-plane clustering: each plane is the least-squares fit to its own cluster's rows A,

        minimise ‖Aw + b‖²  subject to  ‖w‖ = 1.

    It ignores the other clusters, so it suits data that really lies on planes, such as laser scans.

    Parameters
    ----------
    max_distance : float, optional
        Rows farther than this from every plane are left out of the fit and labelled −1.
    trim : float, optional
        The same for the farthest share of the rows, from 0 up to 1.

    The others are those of `PlaneClusterer` that concern neither penalties nor solvers.

    Attributes
    ----------
    threshold_ : float
        The distance beyond which `predict` gives −1; infinite if no row is ever left out.

    Examples
    --------
    >>> from pyclust.datasets import make_planes
    >>> X, _, _ = make_planes(600, n_planes=3, random_state=0)
    >>> KPC(3, trim=0.1, random_state=0).fit(X).cluster_sizes_.sum().item()
    540

    References
    ----------
    Bradley and Mangasarian, "k-Plane Clustering", 2000. Leaving rows out is our addition.
    """

    _: KW_ONLY
    max_distance: float | None = None
    trim: float | None = None

    # Not arguments of this method.
    c: float | str = field(default=1.0, init=False)
    v: float | str = field(default=0.0, init=False)
    solver: Any = field(default="auto", init=False)
    max_cccp_iter: int = field(default=1, init=False)
    tol: float = field(default=0.0, init=False)

    SET_UP_ARGUMENTS = PlaneClusterer.SET_UP_ARGUMENTS | {"max_distance", "trim"}

    @clusterwise
    def step(self, partition: Partition) -> np.ndarray:
        return partition.kpc_planes

    def _rule(self) -> Rule:
        rule = super()._rule()._replace(by_distance=True)  # With ‖w‖ = 1, a value is a distance.
        if self.max_distance is not None:
            rule = rule._replace(
                max_distance=check_number("max_distance", self.max_distance, above=0)
            )
        if self.trim is not None:
            rule = rule._replace(trim=check_number("trim", self.trim, least=0, below=1))
        return rule

    def _fit(self, training: TrainingSet) -> None:
        super()._fit(training)
        self.threshold_ = self._model.cutoff * self._unit
        del self.c_, self.v_
