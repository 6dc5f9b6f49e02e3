"""The starting labels that the plane methods of a study share."""

from collections.abc import Iterable
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone

from .._core.arguments import is_auto
from ..planes import KPC, PlaneClusterer
from .runner import Record, Runner
from .splits import Split
from .timing import timed

_DECIDING = ("n_clusters", "init", "kernel", "n_neighbors", "random_state", "n_jobs")
_WARM_UP_ROWS = 2000


class SharedStarts:
    """Computes, times and scores each distinct start of each split once."""

    def __init__(self, runner: Runner, is_on: bool = True, repeat: bool = False) -> None:
        self._runner, self._is_on, self._repeat = runner, is_on, repeat
        self._made: dict[Split, dict[str, tuple[KPC, Record]]] = {}

    def make(self, wanted: Iterable[tuple[Split, Any]]) -> None:
        """Makes the starts of these estimators, all at once so that workers can share the work."""
        starters = {
            (split, _key(starter)): starter
            for split, estimator in wanted
            if (starter := self._starter(estimator)) is not None
        }
        jobs = [(split, starter) for (split, _), starter in starters.items()]
        records = self._runner.map(_make, jobs, "Starting", repeat=self._repeat)
        for ((split, key), starter), record in zip(starters.items(), records, strict=True):
            self._made.setdefault(split, {})[key] = starter, record

    def apply(self, split: Split, estimator: Any) -> tuple[Any, Record]:
        """The estimator with its start as labels; and that start's name and time, or `error`."""
        if (starter := self._starter(estimator)) is None:
            return estimator, {}
        _, start = self._made[split][_key(starter)]
        if "error" in start:
            return estimator, start
        try:
            # keep="auto" looks at init, so it is settled before labels take init's place.
            settled = {"keep": estimator.resolved_keep()}
        except ValueError:  # The fit will say so, in its own row.
            settled = {}
        start["labels"] = np.asarray(start["labels"], np.int32)
        started = clone(estimator).set_params(**settled, init=start["labels"])
        return started, {"start": start["start"], "start_seconds": start["seconds"]}

    def alone(self, split: Split) -> list[tuple[dict[str, Any], Record]]:
        """For each start of a split, the settings that set it apart from the rest, and its row."""
        made = [pair for pair in self._made.get(split, {}).values() if "error" not in pair[1]]
        differing = [
            name for name in _DECIDING if len({repr(getattr(each, name)) for each, _ in made}) > 1
        ]
        return [({name: getattr(each, name) for name in differing}, row) for each, row in made]

    def _starter(self, estimator: Any) -> KPC | None:
        if not (self._is_on and isinstance(estimator, PlaneClusterer)):
            return None
        if not {"init", "keep"} <= estimator.get_params(deep=False).keys():
            return None  # A subclass's own __init__ may leave them out.
        settings = {name: getattr(estimator, name) for name in _DECIDING}
        # Only the automatic start asks whether there is a kernel, and none asks which.
        asks = is_auto(estimator.init) and estimator.kernel is not None
        settings["kernel"] = "rbf" if asks else None
        return KPC(**settings)


def _key(starter: KPC) -> str:
    return joblib.hash([getattr(starter, name) for name in _DECIDING if name != "n_jobs"])


def _make(split: Split, starter: KPC, repeat: bool) -> Record:
    fold = split.open()
    rows, weights = fold.training.rows, fold.training.weights
    run = timed(
        lambda: starter.start(rows, weights),
        warm_up=lambda: starter.start(rows[:_WARM_UP_ROWS]),
        repeat=repeat,
    )
    labels, name = run.result
    return {"start": name, "labels": labels, "seconds": run.seconds} | fold.scores(labels)
