"""The two ways in which a cluster measures a row: along the features, or in a basis of its own."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._ext.projected import nearest_in_bases, nearest_on_axes

TIGHT = 0.5  # A feature is in a cluster's subspace below this share of its overall variance.
_FAINT = 1e-6


@dataclass
class Axes:
    """A row costs offset + Σⱼ factorⱼ |xⱼ − centerⱼ|^power. `subspaces` marks tight features."""

    centers: np.ndarray
    factors: np.ndarray
    offsets: np.ndarray
    subspaces: np.ndarray
    power: int = 2

    @classmethod
    def euclidean(cls, centers: np.ndarray) -> Self:
        shape = centers.shape
        return cls(centers, np.ones(shape), np.zeros(len(centers)), np.ones(shape, bool))

    def label(self, rows: np.ndarray, labels: np.ndarray, costs: np.ndarray) -> None:
        nearest_on_axes(rows, self.centers, self.factors, self.offsets, self.power, labels, costs)

    def take(self, clusters: np.ndarray) -> Self:
        parts = self.centers, self.factors, self.offsets, self.subspaces
        centers, factors, offsets, subspaces = (part[clusters] for part in parts)
        return type(self)(centers, factors, offsets, subspaces, self.power)

    def breaking_ties(self) -> Self:
        """A copy in which every feature counts a little."""
        return replace(self, factors=self.factors + _FAINT)


@dataclass
class Bases:
    """A row costs ‖B(x − center)‖², where B is the cluster's entry in `subspaces`."""

    centers: np.ndarray
    subspaces: np.ndarray
    breaks_ties: bool = False

    def label(self, rows: np.ndarray, labels: np.ndarray, costs: np.ndarray) -> None:
        bases, (k, d) = self.subspaces, self.centers.shape
        if self.breaks_ties:
            bases = np.hstack([bases, np.tile(_FAINT**0.5 * np.eye(d), (k, 1, 1))])
        nearest_in_bases(rows, bases, np.matvec(bases, self.centers), labels, costs)

    def take(self, clusters: np.ndarray) -> Self:
        return type(self)(self.centers[clusters], self.subspaces[clusters], self.breaks_ties)

    def breaking_ties(self) -> Self:
        """A copy in which every direction counts a little."""
        return replace(self, breaks_ties=True)
