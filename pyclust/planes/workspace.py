"""What stays the same throughout a fit."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .._core.blocks import Source, open_source
from ..solvers import TrackedSolver
from . import passes
from .coordinates import Coordinates, Frame

_LEAST_RIDGE = 1e-13  # of a column's sum of squares, to outweigh rounding in a Gram matrix


@dataclass
class Workspace:
    source: Source
    frame: Frame
    coordinates: Coordinates
    solver: TrackedSolver
    has_other_weights: bool
    first_counts: np.ndarray
    first_moments: np.ndarray
    blur: np.ndarray | None = None  # a deviation that each column of z gains within a cluster
    first_results: dict[str, np.ndarray] = field(default_factory=dict)  # shared by a grid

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
        counts, moments = source.sum(passes.moments, k)
        raw = source if are_raw and standardize else None
        coordinates = Coordinates.of(
            frame, moments.sum(0), raw, standardize=standardize, drop_flat=k > 1
        )
        return cls(source, frame, coordinates, solver, has_other_weights, counts, moments)

    @cached_property
    def least_ridge(self) -> np.ndarray:
        matrix, gram = self.coordinates.matrix, self.first_moments.sum(0)
        squares = (gram.dot(matrix) * matrix).sum(0)
        before_cancelling = np.sqrt(gram.diagonal()).dot(np.abs(matrix)) ** 2
        return _LEAST_RIDGE * np.maximum(len(squares) * squares, before_cancelling) + 1e-300

    def to_model(self, rows: np.ndarray) -> np.ndarray:
        """Rows of the source as [y 1]."""
        return self.frame.augmented(rows) @ self.coordinates.matrix
