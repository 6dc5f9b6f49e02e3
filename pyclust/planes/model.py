"""Fitted planes, applied to any rows."""

from dataclasses import dataclass

import numpy as np

from .._core.blocks import Block, Source
from .._core.validation import require_memory
from .._ext.plane_fit import PlaneRows
from .coordinates import Frame
from .lifts import Lift


@dataclass
class PlaneModel:
    """`compared` are the planes whose |values| decide labels; those of `measured` are distances."""

    lift: Lift | None
    frame: Frame
    compared: np.ndarray
    measured: np.ndarray
    cutoff: float

    def labels(self, rows: np.ndarray, n_jobs: int | None) -> np.ndarray:
        def label(block: Block, out: np.ndarray) -> None:
            self._view(block).assign(self.compared, out, self.cutoff)

        return self._source(rows, n_jobs).per_row(label, dtype=np.int32)

    def distances(self, rows: np.ndarray, n_jobs: int | None) -> np.ndarray:
        def measure(block: Block, out: np.ndarray) -> None:
            self._view(block).distances(self.measured, out)

        k = len(self.measured)
        require_memory(8 * len(rows) * k, "The table of distances", "Pass fewer rows at a time.")
        dtype = rows.dtype if self.lift is None else np.float64
        distances = self._source(rows, n_jobs).per_row(measure, dtype=dtype, width=k)
        return distances.astype(rows.dtype, copy=False)

    def _source(self, rows: np.ndarray, n_jobs: int | None) -> Source:
        lifting = 0 if self.lift is None else self.lift.landmarks.size
        return Source(rows, row_cost=self.compared.size + lifting, n_jobs=n_jobs)

    def _view(self, block: Block) -> PlaneRows:
        return self.frame.view(block.rows if self.lift is None else self.lift(block.rows))
