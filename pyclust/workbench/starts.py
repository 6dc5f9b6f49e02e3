"""The starting labels that the plane methods of a study share."""

from dataclasses import dataclass

import joblib
import numpy as np

from ..planes import KPC, PlaneClusterer
from .timing import timed

_DECIDING = ("n_clusters", "init", "kernel", "n_neighbors", "random_state", "n_jobs")
_WARM_UP_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Start:
    name: str
    labels: np.ndarray
    seconds: float


class SharedStarts:
    """Computes and times each distinct start once, on unweighted rows."""

    def __init__(self, rows: np.ndarray) -> None:
        self._rows = rows
        self.made: dict[str, Start] = {}

    def of(self, estimator: PlaneClusterer) -> Start:
        settings = {name: getattr(estimator, name) for name in _DECIDING}
        if settings["kernel"] is not None:
            settings["kernel"] = "rbf"  # A start asks only whether there is a kernel.
        key = joblib.hash(settings | {"n_jobs": None})
        if key not in self.made:
            self.made[key] = self._make(KPC(**settings))
        return self.made[key]

    def _make(self, starter: KPC) -> Start:
        rows = self._rows
        run = timed(
            lambda: starter.start(rows),
            warm_up=lambda: starter.start(rows[:_WARM_UP_ROWS]),
        )
        return Start(run.result.name, run.result.labels, run.seconds)
