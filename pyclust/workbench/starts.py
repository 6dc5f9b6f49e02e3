"""The starting labels that the plane methods of a study share."""

import warnings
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
            self.made[key] = self._make(KPC(**settings, n_landmarks=2, max_iter=1))
        return self.made[key]

    def _make(self, starter: KPC) -> Start:
        rows = self._rows
        run = timed(
            lambda: starter.initial_labels(rows),
            warm_up=lambda: starter.initial_labels(rows[:_WARM_UP_ROWS]),
        )
        name = starter.init if isinstance(starter.init, str) else "labels"
        if name == "auto":  # Only a fit reports what "auto" chose, so make a token one.
            with warnings.catch_warnings(action="ignore"):
                name = starter.fit(rows).init_
        return Start(name, run.result, run.seconds)
