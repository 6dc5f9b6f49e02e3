"""The part of a fit that depends on neither the penalties nor the step; a grid shares it."""

from dataclasses import replace
from typing import NamedTuple

from .._core.blocks import Block
from ..solvers import TrackedSolver
from .lifts import Lift
from .partition import Partition
from .starts import Start, Starter
from .workspace import Workspace

_LASTING_STATE = ("view", "other_weights", "model rows")


class SetUp(NamedTuple):
    workspace: Workspace
    starter: Starter
    lift: Lift | None
    start: Start  # The loop overwrites its labels, if they are local.

    def afresh(self, solver: TrackedSolver) -> "SetUp":
        """A copy for one more fit of local rows, which leaves this one as it is."""
        workspace = self.workspace
        labels = self.start.labels.copy()
        workspace.source.apply(_forget_last_fit)
        workspace.source.set_state("labels", labels)
        if not workspace.first_results:
            Partition.remember_first(workspace)
        start = self.start._replace(labels=labels)
        return self._replace(workspace=replace(workspace, solver=solver), start=start)


def _forget_last_fit(block: Block) -> None:
    """Its running sums would carry their rounding errors over."""
    block.state = {name: block.state[name] for name in _LASTING_STATE if name in block.state}
