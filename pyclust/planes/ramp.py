"""Twin support vector clustering with ramp losses."""

from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from .._core.validation import check_number
from .base import PlaneClusterer, is_auto
from .hinges import Hinge, HingeProblem
from .partition import Partition

_LOSS_OVER_PENALTY = 25.0
_THINNEST = 1e-3  # of the data's spread


@dataclass(repr=False, eq=False)
class RampTWSVC(PlaneClusterer):
    """TWSVC with bounded losses, so that no single row can pull a plane far. With f = w·x + b,

        minimise ½‖u‖² + c_own Σ_own clip(|f| − 1 + Δ, 0, 1 − s) − c Σ_others clip(|f|, −s, 1 + Δ).

    Each ramp is a difference of hinges; CCCP replaces the concave ones by their tangents and solves
    the quadratic program that remains. Unlike its authors, we keep b in the penalty ‖u‖², on
    centred data, which spares that program an equality constraint.

    Parameters
    ----------
    c_own : float or "auto"
        The weight of a cluster's own rows (the paper's c₁; `c` is its c₂).
    delta, s : float
        Δ, from 0 up to 1, and s, from 0 down to −1.
    screening : bool
        As in `TWSVC`.

    The others, and the attributes, are those of `PlaneClusterer`, less `v`.

    References
    ----------
    Wang and others, "Ramp-based Twin Support Vector Clustering".
    """

    _: KW_ONLY
    c_own: float | str = "auto"
    delta: float = 0.3
    s: float = -0.2
    screening: bool = True

    v: float | str = field(default=1.0, init=False)  # Not an argument of this method.

    def step(self, partition: Partition) -> np.ndarray:
        own_start, own_end = 1 - self.delta, 2 - self.delta - self.s
        other_start, other_end = -self.s, 1 + self.delta
        hinges = [
            Hinge(self.c_own_, -own_start, signed=False, own=True, threshold=own_end),
            Hinge(self.c_, -other_end, signed=False, threshold=other_start),
        ]
        start = partition.kpc_planes * _steepness(partition)[:, None]
        identity = np.eye(partition.own_gram.shape[-1])
        problems = [
            HingeProblem(partition, cluster, identity, hinges, self.screening, start[cluster])
            for cluster in range(partition.n_clusters)
        ]

        def update(planes: np.ndarray, moving: list[int]) -> np.ndarray:
            pulls = self.c_own_ * partition.signed_sums(planes, moving, own=True, threshold=own_end)
            pulls += self.c_ * partition.signed_sums(planes, moving, threshold=other_start)
            planes = planes.copy()
            planes[moving] = [problems[cluster].solve(pulls[cluster]) for cluster in moving]
            return planes

        return partition.cccp(update, self.max_cccp_iter, self.tol, start)

    def _check_arguments(self) -> None:
        super()._check_arguments()
        check_number("delta", self.delta, least=0, below=1)
        check_number("s", self.s, above=-1, most=0)

    def _settle_penalties(self, start: Partition) -> None:
        """By default the losses outweigh the penalty on a plane as steep as its cluster allows."""
        rows_per_cluster = start.weights.sum() / start.n_clusters
        automatic = _LOSS_OVER_PENALTY * float(np.median(_steepness(start))) ** 2 / rows_per_cluster
        self.c_ = automatic if is_auto(self.c) else float(self.c)
        self.c_own_ = self.c_ if is_auto(self.c_own) else check_number("c_own", self.c_own, above=0)


def _steepness(partition: Partition) -> np.ndarray:
    """The ‖w‖ at which most of a cluster's rows are just short of their ramp."""
    planes = partition.kpc_planes
    squares = np.vecdot(np.matvec(partition.own_gram, planes), planes) / (partition.weights + 1e-300)
    thinnest = _THINNEST * partition.workspace.coordinates.spread
    return 0.4 / np.sqrt(np.maximum(squares, thinnest**2))
