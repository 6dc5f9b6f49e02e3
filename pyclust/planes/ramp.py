"""Twin support vector clustering with ramp losses."""

from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from .._core.arguments import check_number, is_auto
from .base import PlaneClusterer
from .hinges import Hinge, minimize_hinges
from .partition import Partition

_LOSS_OVER_PENALTY = 10.0
_OWN_OVER_OTHERS = 16.0  # With less, other clusters push a plane to one side of its own rows.
# Of the data's spread. Among kernel features, any cluster lies on some plane.
_THINNEST, _THINNEST_WITH_KERNEL = 1e-3, 0.5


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
        The weight of a cluster's own rows (the paper's c₁; `c` is its c₂). "auto" is 16 c, and the
        automatic `c` grows as the clusters get thinner.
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
        # Both ramps are, up to a constant, max(0, |f| − kink) − max(0, |f| − threshold). With the
        # second replaced by its tangent, that is a hinge on either side of [−kink, kink]; for a
        # row beyond the threshold, the nearer hinge faces the other way.
        ramps = [
            (self.c_own_, 1 - self.delta, True, 2 - self.delta - self.s),
            (self.c_, 1 + self.delta, False, -self.s),
        ]
        hinges = [
            Hinge(cost, kink if signed else -kink, signed, own, threshold)
            for cost, kink, own, threshold in ramps
            for signed in (True, False)
        ]
        start = partition.kpc_planes * self._steepness(partition)[:, None]
        identities = np.broadcast_to(np.eye(start.shape[1]), partition.own_gram.shape)
        update = minimize_hinges(partition, identities, hinges, self.screening, start)
        return partition.cccp(update, self.max_cccp_iter, self.tol, start)

    def _check_arguments(self) -> None:
        super()._check_arguments()
        check_number("delta", self.delta, least=0, below=1)
        check_number("s", self.s, above=-1, most=0)

    def _settle_penalties(self, start: Partition) -> None:
        """By default the losses outweigh the penalty on a plane as steep as its cluster allows."""
        steepness = float(np.median(self._steepness(start)))
        # The share of other rows that the ramps reach falls as the planes get steeper.
        reached = start.weights.mean() / (steepness * start.workspace.coordinates.spread)
        automatic = _LOSS_OVER_PENALTY * steepness**2 / reached
        self.c_ = automatic if is_auto(self.c) else float(self.c)
        c_own = _OWN_OVER_OTHERS * self.c_ if is_auto(self.c_own) else self.c_own
        self.c_own_ = check_number("c_own", c_own, above=0)

    def _steepness(self, partition: Partition) -> np.ndarray:
        """The ‖w‖ at which most of a cluster's rows are just short of their ramp."""
        planes, sizes = partition.kpc_planes, np.maximum(partition.weights, 1e-300)
        squares = np.vecdot(np.matvec(partition.own_gram, planes), planes) / sizes
        thinnest = _THINNEST if self.kernel is None else _THINNEST_WITH_KERNEL
        if self.kernel is None:  # Where all rows are thin, as in a narrow column, no cluster is.
            thinnest = max(thinnest, 0.1 * partition.relative_residual)
        least = thinnest * partition.workspace.coordinates.spread
        return 0.4 / np.sqrt(np.maximum(squares, least**2))
