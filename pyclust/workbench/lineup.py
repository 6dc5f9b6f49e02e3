"""Turns the `methods` and `solvers` of a study into the estimators to fit."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any

from sklearn.base import clone

from .. import solvers as backends
from .._core.base import Clusterer
from ..planes import TWSVC, PlaneClusterer, RampTWSVC
from .methods import find_method

DEFAULT_METHODS = ("KPC", "TWSVC", "LSTWSVC", "ILSTWSVC")
_SOLVE_QPS = (TWSVC, RampTWSVC)
_OWN_ARGUMENTS = ("n_clusters", "solver", "init", "kernel", "random_state")


def as_estimators(methods: Any) -> list[Any]:
    """A new estimator for each name, class or object."""
    chosen = _as_list("methods", DEFAULT_METHODS if methods is None else methods)
    return [_as_estimator(method) for method in chosen]


def own_settings(estimator: Any) -> dict[str, Any]:
    """The arguments of an estimator that are not at their defaults."""
    declared = inspect.signature(type(estimator)).parameters
    return {
        name: value
        for name, value in estimator.get_params(deep=False).items()
        if name not in declared or repr(value) != repr(declared[name].default)
    }


def fill_in(estimator: Any, settings: Mapping[str, Any]) -> Any:
    """A copy with those of `settings` that the estimator takes and has left at their defaults."""
    open_names = estimator.get_params(deep=False).keys() - own_settings(estimator).keys()
    if not isinstance(estimator, PlaneClusterer):
        open_names -= {"init"}  # which means something else in other families
    return clone(estimator).set_params(
        **{name: settings[name] for name in open_names & {*settings}}
    )


def check_params(params: Mapping[str, Any], estimators: list[Any]) -> None:
    known = {name for each in estimators for name in each.get_params(deep=False)}
    for name in params:
        if name in _OWN_ARGUMENTS:
            raise ValueError(f"{name} cannot be set among the parameters: use its own option.")
        if name not in known:
            choices = ", ".join(sorted(known.difference(_OWN_ARGUMENTS)))
            raise ValueError(f"None of the methods takes {name!r}. They take {choices}.")


def on_each_solver(estimators: list[Any], solvers: Any) -> list[Any]:
    """One copy per back end. With `solvers=None`, only of methods that solve quadratic programs."""
    named = None if solvers is None else _as_list("solvers", solvers)
    for solver in named or ():
        if solver != "auto":
            backends.get(solver)  # refuses a misspelt name before any fit
    copies = []
    for estimator in estimators:
        choices = named or (backends.available() if isinstance(estimator, _SOLVE_QPS) else ["auto"])
        if isinstance(estimator, Clusterer) and estimator.get_params().get("solver") == "auto":
            copies += [clone(estimator).set_params(solver=solver) for solver in choices]
        else:
            copies.append(estimator)
    return copies


def _as_list(name: str, value: Any) -> list[Any]:
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not items:
        raise ValueError(f"{name} is empty. Name at least one, or leave it out for the default.")
    return items


def _as_estimator(method: Any) -> Any:
    if isinstance(method, str):
        method = find_method(method)
    if not (hasattr(method, "get_params") and hasattr(method, "fit_predict")):
        raise ValueError(f"A method must be a name or a clustering estimator, not {method!r}.")
    return method() if isinstance(method, type) else clone(method)
