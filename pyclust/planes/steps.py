"""Runs a method's step: on which clusters, and what stands in for a plane that is of no use."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from .._ext.plane_algebra import without_slope
from .partition import Partition
from .sums import FreshSums

_LEAST_SLOPE = 1e-12  # of |b|
_CACHED_ENTRIES = 2**15  # A step on wide features takes only so many matrix entries at a time.

Step = Callable[[Partition], np.ndarray]
Method = TypeVar("Method", bound=Callable)


def clusterwise(step: Method) -> Method:
    """Marks a `step` whose plane for a cluster depends only on which rows are in it and outside.

    It is then given some of the clusters at a time, and none that it has met before in the fit.
    """
    step.is_clusterwise = True  # type: ignore[attr-defined]
    return step


@dataclass
class Stepper:
    """One fit's step, with the planes that it has found, and a count of its CCCP steps."""

    step: Step
    cccp_steps: int = 0
    _found: dict[tuple[int, int], tuple[np.ndarray, int]] = field(default_factory=dict)

    def __call__(self, partition: Partition) -> np.ndarray:
        """The step's planes, or KPC's where it has no other rows to use or gives w = 0."""
        counts = partition.counts.tolist()
        if counts.count(0) >= len(counts) - 1:
            return partition.kpc_planes
        if not hasattr(self.step, "is_clusterwise"):
            self.cccp_steps = 0  # A trial's planes are not used again, so its steps do not count.
            return self._usable_planes(partition)
        keys, found = partition.sums.keys(), self._found
        new, size = [i for i, key in enumerate(keys) if key not in found], len(keys)
        if isinstance(partition.sums, FreshSums):
            size = max(1, _CACHED_ENTRIES // partition.workspace.n_unknowns**2)
        if size >= len(new) == len(keys):
            planes = self._usable_planes(partition)
            found.update({key: (planes, i) for i, key in enumerate(keys)})
            return planes
        for first in range(0, len(new), size):
            some = new[first : first + size]
            planes = self._usable_planes(partition.part(some))
            found.update({keys[cluster]: (planes, i) for i, cluster in enumerate(some)})
        return np.array([planes[i] for planes, i in map(found.__getitem__, keys)])

    def _usable_planes(self, partition: Partition) -> np.ndarray:
        planes, workspace = np.asarray(self.step(partition), float, "C"), partition.workspace
        self.cccp_steps, partition.cccp_steps = self.cccp_steps + partition.cccp_steps, 0
        expected = partition.n_clusters, workspace.n_unknowns
        if planes.shape != expected:
            raise ValueError(f"step() must return planes of shape {expected}, not {planes.shape}.")
        if flat := without_slope(planes, _LEAST_SLOPE / workspace.coordinates.spread):
            if not np.isfinite(planes).all():
                raise ValueError("step() returned planes that are not finite.")
            planes = planes.copy()
            planes[flat] = partition.kpc_planes[flat]
        return planes
