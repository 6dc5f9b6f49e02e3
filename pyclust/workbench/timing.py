"""Times one job at a time, without the costs of a first call, and keeps its warnings."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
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


def timed(
    job: Callable[[], Any], warm_up: Callable[[], Any] | None = None, repeat: bool = True
) -> Timed:
    """Runs `job` once, or if it is quick and `repeat` is set, several times for the median."""
    if warm_up is not None:
        # If the warm-up fails for a reason that matters, the job will say so.
        with _catcher.catching(), suppress(Exception):
            warm_up()
    times: list[float] = []
    with _catcher.catching() as messages:
        while len(times) < (_MOST_RUNS if repeat else 1) and sum(times) < _ENOUGH_SECONDS:
            started = perf_counter()
            result = job()
            times.append(perf_counter() - started)
    return Timed(result, median(times), " ".join(dict.fromkeys(messages)) or None)


class _WarningCatcher:
    """Gives each thread its own warnings, as `catch_warnings` cannot on a threaded worker."""

    def __init__(self) -> None:
        self._lock, self._undo = threading.Lock(), ExitStack()
        self._messages: dict[int, list[str]] = {}

    @contextmanager
    def catching(self) -> Iterator[list[str]]:
        thread = threading.get_ident()
        with self._lock:
            if not self._messages:
                self._undo.enter_context(warnings.catch_warnings(action="always"))
                self._show_as_usual, warnings.showwarning = warnings.showwarning, self._show
            outer = self._messages.get(thread)
            messages = self._messages[thread] = []
        try:
            yield messages
        finally:
            with self._lock:
                del self._messages[thread]
                if outer is not None:
                    self._messages[thread] = outer
                if not self._messages:
                    self._undo.close()

    def _show(self, message: Any, *details: Any, **more: Any) -> None:
        if (messages := self._messages.get(threading.get_ident())) is None:
            self._show_as_usual(message, *details, **more)
        else:
            messages.append(str(message))


_catcher = _WarningCatcher()
