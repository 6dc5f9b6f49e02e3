"""What stays the same throughout a fit."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

import numpy as np

from .._core.blocks import Source, open_source
from .._ext.plane_algebra import unit_normals
from ..solvers import TrackedSolver
from . import passes
from .coordinates import Coordinates, Frame
from .sums import Sums

_MOST_PLANES = 1024
_LEAST_RIDGE = 1e-13  # of a column's sum of squares, to outweigh rounding in a Gram matrix


@dataclass
class Workspace:
    source: Source
    frame: Frame
    coordinates: Coordinates
    solver: TrackedSolver
    has_other_weights: bool
    first_sums: Sums
    gram: np.ndarray  # of [y 1], over the start's clusters
    least_ridge: np.ndarray
    blur: np.ndarray | None = None  # what a cluster's Gram matrix gains for each unit of weight
    open_hinges: object = None  # those whose sums the blocks hold
    first_results: dict[str, np.ndarray] = field(default_factory=dict)  # shared by a grid
    _planes: dict[Hashable, np.ndarray] = field(default_factory=dict)

    @classmethod
    def open(
        cls,
        features: np.ndarray,
        labels: np.ndarray,
        k: int,
        weights: tuple[np.ndarray | None, np.ndarray | None],
        solver: TrackedSolver,
        standardize: bool,
        are_raw: bool,
        n_jobs: int | None,
    ) -> "Workspace":
        """The passes update local `labels` in place. `weights` are towards own and other planes.

        Features that `are_raw` are the user's own values, which may have been rounded.
        """
        own_weights, other_weights = weights
        # Most passes read a float32 copy laid out for vectors, so their multiply-adds are cheap.
        row_cost = 8 + features.shape[1] * (k + 4) // 6
        source = open_source(features, own_weights, row_cost=row_cost, n_jobs=n_jobs)
        frame = Frame.around(source)
        source.apply(passes.open_block, frame)
        source.set_state("labels", labels)
        has_other_weights = other_weights is not None and other_weights is not own_weights
        if other_weights is not None and has_other_weights:
            source.set_state("other_weights", other_weights)
        tallies, moments = source.sum(passes.moments, k)
        raw, gram = source if are_raw and standardize else None, moments.sum(0)
        coordinates = Coordinates.of(frame, gram, raw, standardize=standardize, drop_flat=k > 1)
        sums = Sums.open(source, frame, coordinates, tallies, moments)
        ridge = _least_ridge(gram, coordinates)
        gram = coordinates.for_steps(np.ascontiguousarray(coordinates.for_steps(gram).T))
        return cls(source, frame, coordinates, solver, has_other_weights, sums, gram, ridge)

    @property
    def n_unknowns(self) -> int:
        """The length of a plane."""
        return len(self.least_ridge)

    def recall(self, key: Hashable, find_plane: Callable[[], np.ndarray]) -> np.ndarray:
        """A copy of a plane that only `key` decides. A grid's fits meet the same ones often."""
        if key not in self._planes:
            if len(self._planes) == _MOST_PLANES:
                self._planes.clear()
            self._planes[key] = find_plane()
        return self._planes[key].copy()

    def blur_by(self, deviations: np.ndarray) -> None:
        """Take the user's columns to be uncertain by this much within every cluster."""
        errors = (deviations * self.frame.scale)[:, None] * self.coordinates.matrix[:-1]
        self.blur = errors.T @ errors

    def blurred(self, grams: np.ndarray) -> np.ndarray:
        return grams if self.blur is None else grams + grams[..., -1:, -1:] * self.blur

    def to_model(self, rows: np.ndarray) -> np.ndarray:
        """Rows of the source as [y 1]."""
        return self.coordinates.for_steps(self.frame.augmented(rows))

    def measuring(self, planes: np.ndarray) -> np.ndarray:
        """The same planes for the passes, scaled so that a value is a distance."""
        return self.coordinates.for_passes(unit_normals(planes))


def _least_ridge(gram: np.ndarray, coordinates: Coordinates) -> np.ndarray:
    squares = (coordinates.for_steps(gram) * coordinates.matrix).sum(0)
    before_cancelling = np.sqrt(gram.diagonal()).dot(np.abs(coordinates.matrix)) ** 2
    return _LEAST_RIDGE * np.maximum(len(squares) * squares, before_cancelling) + 1e-300
