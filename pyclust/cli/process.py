"""Settings that suit the command's own process, and that a library must not make."""

import atexit
import gc
import importlib
import signal
import sys
from types import ModuleType
from typing import Any

_TERMINATED = 143  # as shells report that signal
_OBJECTS_PER_COLLECTION = 500_000


def take_over() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(_TERMINATED))  # to remove half-done files
    # Collecting the libraries' objects is a sixth of a short run.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)


def prepare_worker() -> None:
    """joblib's workers may collect garbage every second; this keeps the libraries out of that."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    importlib.import_module("pyclust.workbench.search")
    gc.freeze()


def import_scikit_learn() -> None:
    """Without scipy.stats, a third of a short run, which SciPy imports anyway on first use."""
    placeholder = sys.modules.setdefault("scipy.stats", _Deferred("scipy.stats"))
    try:
        importlib.import_module("sklearn")
    finally:
        if isinstance(placeholder, _Deferred):
            placeholder.give_way()


class _Deferred(ModuleType):
    """Satisfies an `import` statement, which `LazyLoader` would take for a first use."""

    def give_way(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]

    def __getattr__(self, name: str) -> Any:
        self.give_way()
        return getattr(importlib.import_module(self.__name__), name)
