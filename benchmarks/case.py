"""One comparison, and how it is measured."""

import importlib
import os
import statistics
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple
from unittest.mock import patch

from threadpoolctl import threadpool_limits

_ROUNDS, _BATCH_SECONDS = 3, 0.02
# A peer that takes longer than the first is called twice, and one past the second once.
_SLOW_SECONDS, _VERY_SLOW_SECONDS = 0.4, 3.0
_WARM_UP_SECONDS = 0.3  # what a first call may spend on imports and on starting threads
_SETTLE_SECONDS = 0.15  # BLAS and OpenMP threads spin for about this long after their work.


class SelfTimed(NamedTuple):
    """What a peer in another process returns, so that its start-up is not held against it."""

    result: Any
    seconds: float


@dataclass
class Case:
    """`ours` and each of `peers` do the same job; `check(ours, peer)` asserts on their results.

    `work` is the job's size, such as (2.5, "GFLOP"), for a peer whose rate is to be shown.
    """

    feature: str
    input: str
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]
    check: Callable[[Any, Any], object]
    target: float | None = None
    work: tuple[float, str] | None = None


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


def on_one_thread(case: Case) -> Case:
    def limited(call: Callable[[], Any]) -> SelfTimed:
        with patch.dict(os.environ, OMP_NUM_THREADS="1"), threadpool_limits(1):
            return run_timed(call)

    peers = {name: partial(limited, call) for name, call in case.peers.items()}
    name = f"{case.input}, one thread"
    return replace(case, input=name, ours=partial(limited, case.ours), peers=peers)


def verify(case: Case) -> tuple[int, dict[str, float]]:
    """Call everything once and check the results. Gives our peak memory and the peers' times."""
    tracemalloc.start()
    expected = run_timed(case.ours).result
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    seconds = {}
    for name, peer in case.peers.items():
        result, seconds[name] = run_timed(peer)
        case.check(expected, result)
        del result
    return peak_bytes, seconds


def measure(case: Case) -> Measurement:
    """Time us and the peers that may be fastest, in alternating rounds."""
    peak_bytes, firsts = verify(case)
    cutoff = min(1.5 * min(firsts.values()) + _WARM_UP_SECONDS, _VERY_SLOW_SECONDS)
    timings: dict[str, list[float]] = {name: [] for name in firsts if firsts[name] <= cutoff}
    ours: list[float] = []
    for _ in range(_ROUNDS):
        if sum(ours) < _VERY_SLOW_SECONDS / 2:
            _settle(case.ours, ours)
            ours.append(_time(case.ours))
        for position, (name, seconds) in enumerate(timings.items()):
            quickest = min(map(min, filter(None, timings.values())), default=0)
            if not seconds or seconds[0] < min(_SLOW_SECONDS, 1.5 * quickest):
                if position:  # The first follows our call, which leaves no thread spinning.
                    _settle(case.peers[name], seconds)
                seconds.append(_time(case.peers[name]))

    # A peer's first call counts only in its favour, unless it is the only one.
    best = {
        name: min(first, statistics.median(timings.get(name, [first])))
        for name, first in firsts.items()
    }
    fastest = min(best, key=best.__getitem__)
    return Measurement(case, statistics.median(ours), fastest, best[fastest], peak_bytes)


def _settle(call: Callable[[], Any], seconds: list[float]) -> None:
    """Wait for the last peer's threads to stop spinning.

    Threads start slowly on idle cores, so a `call` known to be quick fills the wait.
    """
    end = time.perf_counter() + _SETTLE_SECONDS
    while seconds and seconds[-1] < _SETTLE_SECONDS / 2 and time.perf_counter() < end:
        call()
    time.sleep(max(0, end - time.perf_counter()))


def _time(call: Callable[[], Any]) -> float:
    """The median of as many calls as fill a batch."""
    seconds: list[float] = []
    while sum(seconds) < _BATCH_SECONDS:
        seconds.append(run_timed(call).seconds)
    return statistics.median(seconds)


def run_timed(call: Callable[[], Any]) -> SelfTimed:
    started = time.perf_counter()
    result = call()
    seconds = time.perf_counter() - started
    return result if isinstance(result, SelfTimed) else SelfTimed(result, seconds)
