"""Back ends by name: the built-in ones, and plug-ins of the entry-point group pyclust.solvers."""

from importlib import metadata
from typing import Any

from .cvxpy_backend import CVXPY
from .interface import Backend
from .native import Native
from .osqp_backend import OSQP
from .problems import LowRank
from .scipy_backend import SciPy

_GROUP = "pyclust.solvers"
_BUILT_IN = {backend.name: backend for backend in (Native, SciPy, OSQP, CVXPY)}


def available() -> list[str]:
    """The names that `get` takes. Plug-ins are listed without being imported."""
    return [*_BUILT_IN, *sorted(metadata.entry_points(group=_GROUP).names - set(_BUILT_IN))]


def get(solver: Any) -> Backend:
    """The back end of that name. An object with a `name` and a `prepare` is returned as it is."""
    if isinstance(solver, str):
        if solver in _BUILT_IN:
            return _BUILT_IN[solver]()
        for entry in metadata.entry_points(group=_GROUP, name=solver):
            return _load(entry)
    elif _is_backend(solver):
        return solver
    elif isinstance(solver, Backend):
        raise ValueError(f"Give the back end {type(solver).__name__} a class attribute `name`.")
    raise ValueError(
        f"solver must be one of {', '.join(map(repr, available()))}, a back-end object such as "
        f"OSQP(), or in an estimator 'auto'; not {solver!r}."
    )


def diagnose(name: str) -> str | None:
    """What goes wrong when this back end is loaded and given a small problem, if anything."""
    try:
        get(name).prepare(LowRank([[1, 0], [1, 1]])).solve([-1, -2], lower=0, upper=1)
    except Exception as error:
        return str(error) or repr(error)
    return None


def _is_backend(candidate: Any) -> bool:
    has_name = isinstance(getattr(candidate, "name", None), str)
    return has_name and hasattr(candidate, "prepare") and not isinstance(candidate, type)


def _load(entry: metadata.EntryPoint) -> Backend:
    try:
        backend = entry.load()()
        if not _is_backend(backend):
            raise TypeError(f"{backend!r} lacks a name or a prepare method")
    except (Exception, SystemExit) as error:  # Some modules exit where a library is missing.
        raise ValueError(
            f"The solver plug-in {entry.name!r} ({entry.value}) could not be loaded: {error!r}. "
            "Reinstall it or choose another solver."
        ) from error
    return backend
