"""Turns the `methods` and `solvers` of a study into the estimators to fit."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from sklearn.base import clone

from .. import solvers as backends
from .._core.arguments import is_auto
from .._core.base import Clusterer
from ..planes import TWSVC, PlaneClusterer, RampTWSVC
from .arguments import (
    as_list,
    count_argument,
    count_of,
    describe,
    full_name,
    last_step,
    own_count,
    own_settings,
    solver_name,
)
from .methods import find_method, method_key, with_defaults

DEFAULT_METHODS = ("KPC", "TWSVC", "LSTWSVC", "ILSTWSVC")
SOLVE_QPS = (TWSVC, RampTWSVC)
REFERENCES = ("start alone", "k-means", "one cluster")
_OWN_ARGUMENTS = ("n_clusters", "solver", "init", "kernel", "random_state")


@dataclass(frozen=True, eq=False)
class Entrant:
    """A method on one back end. No other entrant of the study has its `name`.

    `doubtful_count` is a number of clusters that the user may have written, or left at its default.
    """

    name: str
    method: str
    estimator: Any
    doubtful_count: int | None = None
    grid: Any = None


def as_entrants(methods: Any) -> list[Entrant]:
    """A new estimator for each name, class or object. A dict gives them names."""
    is_named = isinstance(methods, Mapping)
    methods = DEFAULT_METHODS if methods is None else methods
    chosen = as_list("methods", methods.values() if is_named else methods)
    estimators = [as_estimator(each) for each in chosen]
    lasts = [last_step(each) for each in estimators]
    names = [*map(str, methods)] if is_named else [type(each).__name__ for each in lasts]
    distinct = told_apart(names, [describe(own_settings(each)) for each in lasts], REFERENCES)
    doubts = map(_doubtful_count, chosen)
    return [Entrant(*parts) for parts in zip(distinct, names, estimators, doubts, strict=True)]


def _doubtful_count(method: Any) -> int | None:
    """Another library's objects keep no trace of which arguments were written."""
    if isinstance(method, str | type) or isinstance(last_step(method), Clusterer):
        return None
    return count_of(method) if own_count(method) is None else None


def as_estimator(method: Any) -> Any:
    if isinstance(method, str):
        method = find_method(method)
    if not (hasattr(method, "get_params") and hasattr(method, "fit_predict")):
        raise ValueError(f"A method must be a name or a clustering estimator, not {method!r}.")
    if isinstance(method, type):
        return with_defaults(method)
    copy = clone(method)
    if isinstance(method, PlaneClusterer):
        hidden = {field.name for field in fields(method)} - method.get_params().keys()
        if lost := [n for n in hidden if repr(getattr(method, n)) != repr(getattr(copy, n))]:
            raise ValueError(
                f"A copy of {type(method).__name__} would lose its {min(lost)}. Name each argument "
                "in __init__, or declare yours as dataclass fields."
            )
    return copy


def told_apart(names: list[str], details: list[str], taken: Iterable[str] = ()) -> list[str]:
    """The names, with their details where they repeat, and a number where those do too."""
    counts, seen, distinct = Counter(names), Counter(taken), []
    for name, detail in zip(names, details, strict=True):
        full = f"{name} ({detail})" if detail and counts[name] > 1 else name
        seen[full] += 1
        distinct.append(full if seen[full] == 1 else f"{full} #{seen[full]}")
    return distinct


def fill_in(estimator: Any, settings: Mapping[str, Any]) -> Any:
    """A copy with those of `settings` that the estimator takes and has left at their defaults."""
    filled = clone(estimator)
    last = last_step(filled)
    if "n_clusters" in settings and (count := count_argument(last)):
        settings = {**settings, count: settings["n_clusters"]}
    open_names = last.get_params(deep=False).keys() - own_settings(last).keys()
    if not isinstance(last, PlaneClusterer):
        open_names -= {"init"}  # which means something else in other families
    last.set_params(**{name: settings[name] for name in open_names & {*settings}})
    return filled


def check_params(params: Iterable[str], entrants: list[Entrant], in_grid: bool = False) -> None:
    known = {name for each in entrants for name in last_step(each.estimator).get_params(deep=False)}
    apart = () if in_grid else _OWN_ARGUMENTS
    for name in params:
        if name in apart:
            raise ValueError(f"{name} cannot be set among the parameters: use its own option.")
        if name not in known:
            choices = ", ".join(sorted(known.difference(apart)))
            raise ValueError(f"None of the methods takes {name!r}. They take {choices}.")


def check_start_and_kernel_apply(init: Any, kernel: Any, entrants: list[Entrant]) -> None:
    methods = [last_step(each.estimator) for each in entrants]
    if kernel is not None and not any("kernel" in each.get_params(deep=False) for each in methods):
        raise ValueError("None of the methods takes a kernel.")
    if not is_auto(init) and not any(isinstance(each, PlaneClusterer) for each in methods):
        raise ValueError(
            "init starts the plane methods, and there is none. Give another method its start "
            "through a grid, as with --grid init=random."
        )


def with_grids(entrants: list[Entrant], grid: Any) -> list[Entrant]:
    """Gives each entrant the grid under its name, or its share of a grid of arguments."""
    if grid is None or is_auto(grid):
        return [replace(each, grid=grid) for each in entrants]
    if not isinstance(grid, Mapping):
        raise ValueError("grid must be 'auto', or a dict by argument or by method's name.")
    named = {getattr(name, "__name__", str(name)): own for name, own in grid.items()}
    methods = {method_key(name) for each in entrants for name in (each.name, each.method)}
    common = {name: values for name, values in named.items() if method_key(name) not in methods}
    by_method = {method_key(name): own for name, own in named.items() if name not in common}
    check_params(common, entrants, in_grid=True)

    def grid_of(entrant: Entrant) -> Any:
        estimator = entrant.estimator
        takes = last_step(estimator).get_params(deep=False)
        shared = {full_name(estimator, name): common[name] for name in common if name in takes}
        own = by_method.get(method_key(entrant.name), by_method.get(method_key(entrant.method), {}))
        return ({**shared, **own} or None) if isinstance(own, Mapping) else own

    return [replace(each, grid=grid_of(each)) for each in entrants]


def on_each_solver(entrants: list[Entrant], solvers: Any) -> list[Entrant]:
    """One copy per back end. With `solvers=None`, only of methods that solve quadratic programs."""
    named = None if solvers is None else as_list("solvers", solvers)
    for solver in named or ():
        if solver != "auto":
            backends.get(solver)  # refuses a misspelt name before any fit
    copies = []
    for entrant in entrants:
        estimator = entrant.estimator
        if not isinstance(estimator, Clusterer) or estimator.get_params().get("solver") != "auto":
            copies.append(entrant)
            continue
        choices = named or (backends.available() if isinstance(estimator, SOLVE_QPS) else ["auto"])
        names = told_apart([entrant.name] * len(choices), [*map(solver_name, choices)])
        copies += [
            replace(entrant, name=name, estimator=clone(estimator).set_params(solver=solver))
            for name, solver in zip(names, choices, strict=True)
        ]
    return copies
