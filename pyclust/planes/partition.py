"""What a step is given: the clusters as they stand, and the tools to fit planes to them."""

import itertools
from collections.abc import Callable
from functools import cached_property

import numpy as np

from .._core.arrays import require_collectable
from .._core.blocks import Block
from .._ext.plane_algebra import advance
from . import passes
from .coordinates import Frame
from .proximal import proximal_planes
from .workspace import Workspace

_MOST_REMOVED = 4.0  # times what remains, before moments are summed afresh
_SERIALS = itertools.count()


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
    """

    def __init__(self, workspace: Workspace, counts: np.ndarray, moments: np.ndarray) -> None:
        self._removed: np.ndarray | float = 0.0  # what has been taken off the moments' diagonals
        self.last_planes: np.ndarray | None = None
        self.workspace, self.solver = workspace, workspace.solver
        self.n_clusters, self.counts, self._moments = len(counts), counts, moments
        self.cccp_steps, self._serial = 0, next(_SERIALS)

    @classmethod
    def first(cls, workspace: Workspace) -> "Partition":
        first = cls(workspace, workspace.first_counts, workspace.first_moments)
        if workspace.blur is None:
            # Copies, because a user's step may write to them.
            vars(first).update({n: each.copy() for n, each in workspace.first_results.items()})
        return first

    @classmethod
    def remember_first(cls, workspace: Workspace) -> None:
        """Work out, for all fits on this workspace, what their first steps will ask for."""
        first, names = cls.first(workspace), ("own_gram", "other_gram", "kpc_planes")
        workspace.first_results.update({name: getattr(first, name) for name in names})

    def after_moves(self, planes: np.ndarray, counts: np.ndarray, grams: np.ndarray) -> "Partition":
        """The partition once `planes` have made these rows join ([0]) and leave ([1]) clusters."""
        counts, moments = self.counts + counts[0] - counts[1], self._moments + grams[0] - grams[1]
        removed = self._removed + grams[1].diagonal(0, 1, 2)
        if np.count_nonzero(removed > _MOST_REMOVED * moments.diagonal(0, 1, 2)):
            # What is left would drown in the rounding error of what has gone.
            (counts, moments), removed = self.workspace.source.sum(passes.moments, len(counts)), 0.0
        moved = Partition(self.workspace, counts, moments)
        moved._removed, moved.last_planes = removed, planes
        return moved

    @cached_property
    def own_gram(self) -> np.ndarray:
        matrix = self.workspace.coordinates.matrix
        return matrix.T @ self._blurred(self._moments) @ matrix

    @cached_property
    def other_gram(self) -> np.ndarray:
        grams = self.own_gram
        if self.workspace.has_other_weights:
            matrix = self.workspace.coordinates.matrix
            _, moments = self.workspace.source.sum(passes.moments, self.n_clusters, True)
            grams = matrix.T @ self._blurred(moments) @ matrix
        return grams.sum(0) - grams

    @cached_property
    def kpc_planes(self) -> np.ndarray:
        coordinates = self.workspace.coordinates
        if coordinates.is_centered:
            planes = proximal_planes(self.own_gram)
        else:  # The origin may be far away, so fit about the frame's shift.
            matrix = coordinates.matrix.copy()
            matrix[-1, :-1] = 0
            planes = proximal_planes(matrix.T @ self._blurred(self._moments) @ matrix)
            planes[:, -1] -= planes[:, :-1] @ coordinates.matrix[-1, :-1]
        if self.last_planes is not None:  # Facing as before, so that few rows change sides.
            planes *= np.copysign(1.0, np.vecdot(planes, self.last_planes))[:, None]
        return planes

    def _blurred(self, moments: np.ndarray) -> np.ndarray:
        blur = self.workspace.blur
        return moments if blur is None else moments + moments[:, -1:, -1:] * np.diag([*blur**2, 0])

    def ridged(self, grams: np.ndarray, v: float) -> np.ndarray:
        """`grams` + vI, with v raised where it is too small to keep them positive definite."""
        return grams + np.diag(np.maximum(self.workspace.least_ridge, v))

    def squares(self, planes: np.ndarray) -> np.ndarray:
        """Each cluster's sum of squared values at its plane, given in the frame's coordinates."""
        return np.abs(np.vecdot(np.matvec(self._moments, planes), planes))

    def relative_residual(self) -> float:
        """The typical RMS distance to a KPC plane of its own rows, over that of the other rows."""
        planes, total = self.kpc_planes, self.weights.sum()
        squares = (planes @ self.own_gram * planes).sum(2)  # of each cluster, at each plane
        own = np.maximum(squares.diagonal(), 0)
        own, other = own * (total - self.weights), (squares.sum(0) - own) * self.weights
        # A plane through so few rows that it must fit them all is no sign of thinness.
        is_telling = (self.counts >= planes.shape[1]) & (other > own)
        ratios = np.sort(np.divide(own, other, out=np.ones(len(own)), where=is_telling))
        return float(ratios[len(ratios) // 2]) ** 0.5

    @property
    def weights(self) -> np.ndarray:
        """Each cluster's total weight."""
        return self._moments[:, -1, -1]

    def rows(self, cluster: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """H, G, and the weights of their rows. This copies the data, unlike all else here."""
        source, frame = self.workspace.source, self.workspace.frame
        require_collectable(source.rows, "Partition.rows")
        parts = source.map(_split, frame, self.workspace.coordinates.matrix, cluster)
        H, G, h, g = map(np.concatenate, zip(*parts, strict=True))
        return H, G, h, g

    def signed_sums(
        self, planes: np.ndarray, moved: list[int], *, own: bool = False, threshold: float = 0.0
    ) -> np.ndarray:
        """Gᵀ sign(Gu) for each plane, or Hᵀ sign(Hu) if `own`.

        A value within `threshold` of zero has sign 0. Only the planes numbered in `moved` are
        looked at; the others keep their last sums.
        """
        coordinates = self.workspace.coordinates
        sums = self.workspace.source.sum(
            passes.update_sides, self.sides(own, threshold), coordinates.for_passes(planes), moved
        )
        return sums.dot(coordinates.matrix)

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
        return self._serial, self.n_clusters, own, threshold


def _split(block: Block, frame: Frame, matrix: np.ndarray, cluster: int) -> tuple[np.ndarray, ...]:
    rows = frame.augmented(block.rows) @ matrix
    own = block.state["labels"] == cluster
    other = ~own & (block.state["labels"] >= 0)
    own_weights, other_weights = (
        np.ones(len(rows)) if weights is None else weights
        for weights in (block.weights, passes.other_weights(block))
    )
    return rows[own], rows[other], own_weights[own], other_weights[other]
