"""What a step is given: the clusters as they stand, and the tools to fit planes to them."""

import itertools
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from .._core.arrays import require_collectable
from .._core.blocks import Block
from .._core.linalg import leavable
from .._ext.plane_algebra import advance, face_like, ridged, sums_of_squares, translate_planes
from .._ext.plane_axes import proximal_planes
from . import passes
from .coordinates import Frame
from .sums import FreshSums, Sums
from .workspace import Workspace

_SERIALS = itertools.count()


class _Shared:
    """An array of a partition, worked out at first use, or copied from a grid's `first_results`."""

    def __init__(self, compute: Callable[[Any], np.ndarray]) -> None:
        self._compute, self._name = compute, compute.__name__

    def __get__(self, partition: Any, owner: type) -> np.ndarray:
        known = partition._known.get(self._name)
        value = self._compute(partition) if known is None else known.take(partition.clusters, 0)
        vars(partition)[self._name] = value
        return value


class Partition:
    """The current clusters, in the model's coordinates.

    For cluster i, H holds its rows and G those of the other clusters, each followed by a 1. A plane
    is u = (w, b), of length p, and its values at the rows are Hu and Gu. Every sum over rows is
    weighted.

    Attributes
    ----------
    n_clusters : int
    counts : (k,) array
        The number of rows in each cluster.
    own_gram, other_gram : (k, p, p) arrays
        HᵀH and GᵀG.
    kpc_planes : (k, p) array
        Each cluster's least-squares plane, with ‖w‖ = 1.
    last_planes : (k, p) array or None
        The planes that made these clusters; None at the start.
    solver : TrackedSolver
        The user's back end; what it solves counts towards `solver_stats_`.
    clusters : list of int
        Their labels. A `clusterwise` step may be given only some; G has all other rows even so.
    """

    def __init__(self, workspace: Workspace, sums: Sums, last_planes: np.ndarray | None) -> None:
        self.workspace, self.solver, self.sums = workspace, workspace.solver, sums
        self.counts, self.last_planes = sums.tallies[0], last_planes
        self.n_clusters = len(self.counts)
        self.clusters = list(range(self.n_clusters))
        self.cccp_steps, self._serial = 0, next(_SERIALS)
        self._known: dict[str, np.ndarray] = {}

    @classmethod
    def first(cls, workspace: Workspace) -> "Partition":
        first = cls(workspace, workspace.first_sums, None)
        if workspace.blur is None:
            first._known = workspace.first_results
        return first

    @classmethod
    def remember_first(cls, workspace: Workspace) -> None:
        """Work out, for all fits on this workspace, what their first steps will ask for."""
        first, names = cls.first(workspace), ("own_gram", "other_gram", "kpc_planes")
        workspace.first_results.update({name: getattr(first, name) for name in names})

    def anew(self) -> "Partition":
        """The same clusters for another step, since a user's may write to its arrays."""
        twin = self.part(list(range(self.n_clusters)))
        twin._known = {"kpc_planes": self.kpc_planes} | self._known
        return twin

    def part(self, positions: list[int]) -> "Partition":
        """Some of the clusters."""
        part = Partition(self.workspace, self.sums, self.last_planes)
        part.clusters, part.n_clusters = [self.clusters[i] for i in positions], len(positions)
        part.counts, part._serial, part._known = (
            self.counts.take(positions),
            self._serial,
            self._known,
        )
        if self.last_planes is not None:
            part.last_planes = self.last_planes.take(positions, 0)
        return part

    @_Shared
    def _grams(self) -> np.ndarray:
        """HᵀH without the origin, which may be far away."""
        return self.workspace.blurred(self.sums.grams(self.clusters))

    @_Shared
    def _total(self) -> np.ndarray:
        return self.workspace.blurred(self.sums.total())

    @_Shared
    def own_gram(self) -> np.ndarray:
        grams = self.workspace.coordinates.with_origin(self._grams)
        return grams.copy() if grams is self._grams else grams  # A step may write to it.

    @_Shared
    def other_gram(self) -> np.ndarray:
        workspace, sums = self.workspace, self.sums
        if workspace.has_other_weights:
            grams = workspace.blurred(sums.total(True) - sums.grams(self.clusters, True))
        else:
            grams = self._total - self._grams
        return workspace.coordinates.with_origin(grams)

    @_Shared
    def kpc_planes(self) -> np.ndarray:
        if isinstance(self.sums, FreshSums) and self.n_clusters == 1:
            key = self.sums.keys()[self.clusters[0]], self.workspace.blur is None
            planes = self.workspace.recall(key, self._proximal_planes)
        else:
            planes = self._proximal_planes()
        if (origin := self.workspace.coordinates.origin) is not None:
            translate_planes(planes, origin)
        if self.last_planes is not None:  # Facing as before, so that few rows change sides.
            face_like(planes, self.last_planes)
        return planes

    def _proximal_planes(self) -> np.ndarray:
        return leavable(proximal_planes, self._grams, self._total)

    def ridged(self, grams: np.ndarray, v: float) -> np.ndarray:
        """`grams` + vI, with v raised where it is too small to keep them positive definite."""
        return ridged(grams, self.workspace.least_ridge, v)

    @cached_property
    def kpc_squares(self) -> tuple[np.ndarray, np.ndarray]:
        """The sums of squares at each KPC plane: of its own rows, and of the others."""
        planes, grams = self.kpc_planes, self.own_gram
        own, other = (sums_of_squares(planes, each) for each in (grams, grams.sum(0) - grams))
        return np.array(own), np.array(other)

    @cached_property
    def relative_residual(self) -> float:
        """The typical RMS distance to a KPC plane of its own rows, over that of the other rows."""
        shares = self.weights
        shares /= shares.sum()  # A product of two weights could leave the range of floats.
        own, other = self.kpc_squares
        own, other = own * (1 - shares), other * shares
        # A plane through so few rows that it must fit them all is no sign of thinness.
        is_telling = (self.counts >= self.workspace.n_unknowns) & (other > own)
        ratios = np.sort(np.divide(own, other, out=np.ones(len(own)), where=is_telling))
        return float(ratios[len(ratios) // 2]) ** 0.5

    @property
    def weights(self) -> np.ndarray:
        """Each cluster's total weight."""
        return self.sums.weights().take(self.clusters)

    def rows(self, cluster: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """H, G, and the weights of their rows. This copies the data, unlike all else here."""
        source, frame = self.workspace.source, self.workspace.frame
        require_collectable(source.rows, "Partition.rows")
        parts = source.map(_split, frame, self.workspace.coordinates.matrix, self.clusters[cluster])
        H, G, h, g = map(np.concatenate, zip(*parts, strict=True))
        return H, G, h, g

    def signed_sums(
        self, planes: np.ndarray, moved: list[int], *, own: bool = False, threshold: float = 0.0
    ) -> np.ndarray:
        """Gᵀ sign(Gu) for each plane, or Hᵀ sign(Hu) if `own`.

        A value within `threshold` of zero has sign 0. Only the planes numbered in `moved` are
        looked at; the others keep their last sums.
        """
        coordinates, sides = self.workspace.coordinates, self.sides(own, threshold)
        sums = self.workspace.source.sum(
            passes.signed_sums, sides, coordinates.for_passes(planes), self.clusters, moved
        )
        return coordinates.for_steps(sums)

    def cccp(
        self,
        update: Callable[[np.ndarray, list[int]], np.ndarray],
        max_steps: int,
        tol: float,
        start: np.ndarray | None = None,
    ) -> np.ndarray:
        """Repeat `planes = update(planes, moving)`, from the KPC planes unless `start` is given.

        Each plane stops for good once it has moved by at most `tol`. `moving` numbers the others;
        only their rows of the result are used.
        """
        planes = (self.kpc_planes if start is None else start).copy()
        moving = list(range(self.n_clusters))
        for _ in range(max_steps):
            self.cccp_steps += len(moving)
            moving = advance(planes, update(planes, moving), moving, tol)
            if not moving:
                break
        return planes

    def sides(self, own: bool, threshold: float) -> tuple[int, int, bool, float]:
        """The arguments by which `passes.sides` finds a block's record of sides."""
        return self._serial, self.sums.tallies.shape[1], own, threshold


def _split(block: Block, frame: Frame, matrix: np.ndarray, cluster: int) -> tuple[np.ndarray, ...]:
    rows = frame.augmented(block.rows) @ matrix
    own = block.state["labels"] == cluster
    other = ~own & (block.state["labels"] >= 0)
    own_weights, other_weights = (
        np.ones(len(rows)) if weights is None else weights
        for weights in (block.weights, passes.other_weights(block))
    )
    return rows[own], rows[other], own_weights[own], other_weights[other]
