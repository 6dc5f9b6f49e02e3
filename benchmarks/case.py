"""One comparison, and how it is measured."""

import importlib
import statistics
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

_SECONDS_PER_CONTENDER = 1.0
_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 15
_BATCH_SECONDS = 0.02
_SLOW_SECONDS = 8.0  # A call this long is timed once: noise is small beside it.
_SETTLE_SECONDS = 0.15  # BLAS and OpenMP threads spin for about this long after their work.


class SelfTimed(NamedTuple):
    """What a peer in another process returns, so that its start-up is not held against it."""

    result: Any
    seconds: float


@dataclass
class Case:
    """`ours` and each of `peers` do the same job; `check(ours, peer)` asserts on their results."""

    feature: str
    input: str
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]
    check: Callable[[Any, Any], object]
    target: float | None = None


@dataclass
class Measurement:
    case: Case
    seconds: float
    peer: str
    peer_seconds: float
    peak_bytes: int


def can_import(peer: str) -> bool:
    try:
        importlib.import_module(peer)
    except ImportError as error:
        print(f"{peer} is left out: {error}", file=sys.stderr)
        return False
    return True


def measure(case: Case) -> Measurement:
    """Check the results, then time us and the peers that may be fastest, in alternating rounds."""
    tracemalloc.start()
    expected = case.ours()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    first_seconds = {}
    for name, peer in case.peers.items():
        result, first_seconds[name] = _run(peer)
        case.check(expected, result)
        del result
    del expected

    # A first call may include imports, so only a slow one can rule a peer out.
    cutoff = max(2 * min(first_seconds.values()), 1.0)
    calls = {name: case.peers[name] for name, first in first_seconds.items() if first <= cutoff}
    timings: dict[str | None, list[float]] = {name: [] for name in (None, *calls)}
    for name in [name for name in calls if first_seconds[name] > _SLOW_SECONDS]:
        timings[name].append(first_seconds[name])
        del calls[name]

    deadline = time.perf_counter() + _SECONDS_PER_CONTENDER * (len(calls) + 1)
    for done in range(_MOST_ROUNDS):
        if done >= _FEWEST_ROUNDS and time.perf_counter() > deadline:
            break
        for contender, call in {None: case.ours, **calls}.items():
            timings[contender].append(_time(call))

    medians = {name: statistics.median(seconds) for name, seconds in timings.items()}
    ours = medians.pop(None)
    fastest = min(medians, key=medians.__getitem__)
    return Measurement(case, ours, str(fastest), medians[fastest], peak_bytes)


def _time(call: Callable[[], Any]) -> float:
    """The median of as many calls as fill a batch."""
    time.sleep(_SETTLE_SECONDS)
    seconds: list[float] = []
    while sum(seconds) < _BATCH_SECONDS:
        seconds.append(_run(call).seconds)
    return statistics.median(seconds)


def _run(call: Callable[[], Any]) -> SelfTimed:
    started = time.perf_counter()
    result = call()
    seconds = time.perf_counter() - started
    return result if isinstance(result, SelfTimed) else SelfTimed(result, seconds)
