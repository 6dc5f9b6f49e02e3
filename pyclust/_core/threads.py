"""Threads whose number never shows in a result."""

import atexit
import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import cache, partial
from numbers import Integral
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_DETACHED = "pyclust detached"


def resolve_jobs(n_jobs: int | None) -> int:
    """The number of threads that `n_jobs` asks for. Negative values count back from all cores."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a non-zero integer, not {n_jobs!r}.")
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    if n_jobs is not None:
        return max(1, cores + 1 + n_jobs)
    requested = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    return max(1, int(requested)) if requested.isdecimal() else cores


@cache
def _pool(n_helpers: int) -> ThreadPoolExecutor:
    """A pool adds a thread whenever its others are slow to wake, so it needs a tight bound."""
    if n_helpers < (cores := os.cpu_count() or 1):
        return _pool(cores)
    return ThreadPoolExecutor(n_helpers, thread_name_prefix="pyclust")


def run_in_order(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    accept: Callable[[Result], object],
    n_threads: int,
    *,
    are_long: bool = False,
) -> None:
    """Call `accept(work(item))` for every item: `work` on any thread, `accept` in item order.

    The calling thread takes items too, so it meets Ctrl-C after each one. If they `are_long`, it
    only waits, and Ctrl-C abandons those that have begun.
    """
    if (n_threads == 1 or len(items) <= 1) and not are_long:
        for item in items:
            accept(work(item))
        return

    waiting = list(enumerate(items))[::-1]
    finished: dict[int, Result] = {}
    n_accepted = 0
    lock = threading.Lock()

    def take_items() -> None:
        nonlocal n_accepted
        try:
            while True:
                with lock:
                    if not waiting:
                        return
                    position, item = waiting.pop()
                result = work(item)
                with lock:
                    finished[position] = result
                    while n_accepted in finished:
                        accept(finished.pop(n_accepted))
                        n_accepted += 1
        finally:
            with lock:
                waiting.clear()  # After an error, the other threads stop too.

    if are_long:
        try:
            for helper in [_detached(take_items) for _ in range(min(n_threads, len(items)))]:
                helper.result()
        finally:
            with lock:
                waiting.clear()
        return

    helpers = [
        _pool(n_threads - 1).submit(take_items) for _ in range(min(n_threads, len(items)) - 1)
    ]
    try:
        take_items()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()


def interruptibly(function: Callable[..., Result], *arguments: Any, **keywords: Any) -> Result:
    """Make a long library call on another thread, so that this one meets Ctrl-C."""
    if threading.current_thread() is not threading.main_thread():
        return function(*arguments, **keywords)
    return _detached(partial(function, *arguments, **keywords)).result()


def _detached(call: Callable[[], Result]) -> Future[Result]:
    """Start a call on a thread that, unlike the pool's, need not keep the process alive."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    # The context holds NumPy's error state.
    threading.Thread(target=copy_context().run, args=[run], name=_DETACHED, daemon=True).start()
    return future


@atexit.register
def _wait_for_detached() -> None:
    """An ordinary exit frees BLAS's buffers under a running call. One by Ctrl-C does not."""
    if getattr(sys, "last_type", None) is not KeyboardInterrupt or hasattr(sys, "ps1"):
        for thread in threading.enumerate():
            if thread.name == _DETACHED:
                thread.join()


@cache
def _blas_libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that it is found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


class _SingleThreadedBlas:
    """Holds BLAS at one thread while any fit runs, as its rounding depends on its thread count."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._depth = 0
        self._saved: list[tuple[Any, int]] = []

    def __enter__(self) -> None:
        with self._lock:
            if self._depth == 0:
                self._saved = [(blas, blas.num_threads) for blas in _blas_libraries()]
                for blas, _ in self._saved:
                    blas.set_num_threads(1)
            self._depth += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._depth = max(0, self._depth - 1)
            if self._depth == 0:
                self._restore()

    def _restore(self) -> None:
        for blas, n_threads in self._saved:
            blas.set_num_threads(n_threads)
        self._saved = []

    def forget_other_threads(self) -> None:
        self._lock, self._depth = threading.Lock(), 0
        self._restore()


single_threaded_blas = _SingleThreadedBlas()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
    os.register_at_fork(after_in_child=single_threaded_blas.forget_other_threads)
