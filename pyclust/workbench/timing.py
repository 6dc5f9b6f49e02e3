"""Times one job at a time, without the costs of a first call."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from statistics import median
from time import perf_counter
from typing import Any

_MOST_RUNS, _ENOUGH_SECONDS = 7, 0.2


@dataclass(frozen=True)
class Timed:
    result: Any
    seconds: float
    warning: str | None


def timed(job: Callable[[], Any], warm_up: Callable[[], Any]) -> Timed:
    """Runs `job` once, or if it is quick several times for the median, and keeps its warnings."""
    # If the warm-up fails for a reason that matters, the job will say so.
    with warnings.catch_warnings(action="ignore"), suppress(Exception):
        warm_up()
    times: list[float] = []
    with warnings.catch_warnings(record=True, action="always") as caught:
        while len(times) < _MOST_RUNS and sum(times) < _ENOUGH_SECONDS:
            started = perf_counter()
            result = job()
            times.append(perf_counter() - started)
    messages = dict.fromkeys(str(warning.message) for warning in caught)
    return Timed(result, median(times), " ".join(messages) or None)
