"""Gives each row to its nearest plane."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._ext.plane_algebra import unit_normals
from .sums import Sums
from .trimming import trimming_cutoff
from .workspace import Workspace

ON_PLANE = 1e-9  # of the data's spread
_SOLVER_ERROR = 1e-6


class Rule(NamedTuple):
    """How rows are labelled: by distance or by value, and which are left out."""

    by_distance: bool = True
    max_distance: float | None = None
    trim: float | None = None


class Assignment(NamedTuple):
    """Planes, the cut-off used, and the sums of the clusters that they make.

    Labels follow the values of `compared`, which are in the frame's coordinates.
    """

    planes: np.ndarray
    compared: np.ndarray
    cutoff: float
    sums: Sums
    n_changed: int  # since the step

    @property
    def counts(self) -> np.ndarray:
        return self.sums.tallies[0]


@dataclass
class Assigner:
    workspace: Workspace
    rule: Rule

    def __post_init__(self) -> None:
        # A row on two margins has |f| = 1 twice. The first plane wins, whatever the back end.
        k = self.workspace.first_sums.tallies.shape[1]
        self._handicaps = 1 + _SOLVER_ERROR * np.arange(k)[:, None]

    def __call__(self, planes: np.ndarray, before: Sums, n_changed: int = 0) -> Assignment:
        rule, coordinates = self.rule, self.workspace.coordinates
        scaled = unit_normals(planes) if rule.by_distance else planes * self._handicaps
        compared, cutoff = coordinates.for_passes(scaled), math.inf
        if rule.trim:
            cutoff = trimming_cutoff(self.workspace.source, compared, rule.trim)
            cutoff = max(cutoff, ON_PLANE * coordinates.spread)
        if rule.max_distance is not None:
            cutoff = min(cutoff, rule.max_distance / coordinates.unit)
        n_more, sums = before.relabel(compared, cutoff)
        return Assignment(planes, compared, cutoff, sums, n_changed + n_more)
