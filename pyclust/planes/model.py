"""Fitted planes, applied to any rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core.blocks import Block, Source
from .._core.limits import require_memory
from .._core.validation import require_finite
from .._ext.columns import all_finite
from .._ext.plane_fit import PlaneRows
from . import passes
from .assignment import Assignment
from .coordinates import Frame
from .lifts import Lift
from .workspace import Workspace

_ROUNDING = 1e-12  # of the data's spread


@dataclass
class PlaneModel:
    """`compared` are the planes whose |values| decide labels; those of `measured` are distances.

    The rows given need not have been checked for NaN; `columns` names theirs in the error.
    """

    lift: Lift | None
    frame: Frame
    compared: np.ndarray
    measured: np.ndarray
    cutoff: float

    def labels(
        self, rows: np.ndarray, n_jobs: int | None, columns: Sequence | None = None
    ) -> np.ndarray:
        def label(view: PlaneRows, out: np.ndarray) -> None:
            view.assign(self.compared, out, self.cutoff)

        return self._per_row(label, rows, n_jobs, columns, dtype=np.int32)

    def distances(
        self, rows: np.ndarray, n_jobs: int | None, columns: Sequence | None = None
    ) -> np.ndarray:
        def measure(view: PlaneRows, out: np.ndarray) -> None:
            view.distances(self.measured, out)

        k = len(self.measured)
        require_memory(8 * len(rows) * k, "The table of distances", "Pass fewer rows at a time.")
        dtype = rows.dtype if self.lift is None else np.float64
        distances = self._per_row(measure, rows, n_jobs, columns, dtype=dtype, width=k)
        return distances.astype(rows.dtype, copy=False)

    def geometry(self, planes: np.ndarray) -> dict[str, Any]:
        """The estimator's attributes that describe `planes`, in the user's units."""
        (w, b), (normals, offsets) = map(self.frame.in_user_units, (planes, self.measured))
        if self.lift is not None:
            kernel = {"kernel_": self.lift.kernel, "landmarks_": self.lift.landmarks}
            return kernel | {"dual_coef_": w, "intercept_": b}
        signs = np.sign(normals[np.arange(len(w)), np.abs(normals).argmax(1)])
        return {
            "coef_": w * signs[:, None],
            "intercept_": b * signs,
            "normals_": normals * signs[:, None],
            "offsets_": offsets * signs,
        }

    def _per_row(
        self,
        fill: Callable[[PlaneRows, np.ndarray], None],
        rows: np.ndarray,
        n_jobs: int | None,
        columns: Sequence | None,
        **output: Any,
    ) -> np.ndarray:
        def fill_block(block: Block, out: np.ndarray) -> None:
            fill(self.frame.view(block.rows if self.lift is None else self.lift(block.rows)), out)
            if not all_finite(block.rows.ravel()):  # Cheap here, with the block still in the cache.
                require_finite(rows, "X", columns)

        lifting = 0 if self.lift is None else self.lift.landmarks.size
        source = Source(rows, row_cost=self.compared.size + lifting, n_jobs=n_jobs)
        return source.per_row(fill_block, **output)


def finish(
    workspace: Workspace, result: Assignment, lift: Lift | None, has_kernel: bool
) -> tuple[PlaneModel, np.ndarray, np.ndarray, np.ndarray]:
    """The model, its planes as fitted, and each cluster's size and RMS distance."""
    coordinates, sums, sizes = workspace.coordinates, result.sums, result.counts.copy()
    planes, compared = coordinates.for_passes(result.planes), result.compared
    units = workspace.measuring(result.planes)
    rms = np.sqrt(np.divide(sums.squares(units), sums.weights() + 1e-300)) * coordinates.unit
    if not sizes.all():
        # Unused planes go last, as copies of the first: no label is skipped, and none is given.
        order = np.argsort(sizes == 0, kind="stable")
        workspace.source.apply(passes.renumber, np.append(order.argsort(), -1))
        sizes, rms = sizes[order], rms[order]
        copied = np.where(sizes > 0, order, order[0])
        planes, units, compared = planes[copied], units[copied], compared[copied]
    frame, cutoff = workspace.frame, result.cutoff
    if lift is not None and not has_kernel:
        frame, planes, units, compared = _unlifted(lift, frame, planes, units, compared)
        # A trimmed fit has a row right on the cut-off, and its value now rounds differently.
        lift, cutoff = None, cutoff + _ROUNDING * coordinates.spread
    model = PlaneModel(lift, frame, compared, units * coordinates.unit, cutoff)
    return model, planes, sizes, rms


def _unlifted(lift: Lift, frame: Frame, *stacks: np.ndarray) -> tuple:
    """A frame of the user's columns, and planes with the same values there as on a linear lift."""
    n_columns, scale = lift.landmarks.shape[1], frame.scale.min()
    own = Frame(lift.origin + np.zeros(n_columns), np.full(n_columns, scale), np.zeros(n_columns))
    lifted = map(frame.in_user_units, stacks)
    return own, *(np.column_stack([w @ lift.landmarks / scale, b]) for w, b in lifted)
