"""Reads, changes and describes the arguments of any estimator or pipeline."""

import inspect
import reprlib
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.base import DensityMixin, clone

from .._core.arguments import Seed, check_integer, check_seed
from .._core.written import RemembersCount
from ..kernels import Kernel


def is_ours(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("pyclust.")


def _is_pipeline(estimator: Any) -> bool:
    module = sys.modules.get("sklearn.pipeline")  # slow to import, and loaded if there is one
    return module is not None and isinstance(estimator, module.Pipeline)


def last_step(estimator: Any) -> Any:
    return estimator[-1] if _is_pipeline(estimator) else estimator


def full_name(estimator: Any, name: str) -> str:
    """What `set_params` calls an argument of the last step."""
    return f"{estimator.steps[-1][0]}__{name}" if _is_pipeline(estimator) else name


def own_settings(estimator: Any) -> dict[str, Any]:
    """The arguments of an estimator that are not at their defaults."""
    declared = inspect.signature(type(estimator).__init__).parameters
    return {
        name: value
        for name, value in estimator.get_params(deep=False).items()
        if name not in declared or repr(value) != repr(declared[name].default)
    }


def count_argument(estimator: Any) -> str | None:
    """The name of the argument that sets the number of clusters, if there is one."""
    last = last_step(estimator)
    name = "n_components" if isinstance(last, DensityMixin) else "n_clusters"  # as in mixtures
    return full_name(estimator, name) if name in last.get_params(deep=False) else None


def count_of(estimator: Any) -> Any:
    """The number of clusters that the estimator would look for, or None."""
    return estimator.get_params().get(count_argument(estimator))


def own_count(estimator: Any) -> Any:
    """That number, if the user is known to have written it."""
    last = last_step(estimator)
    is_written = isinstance(last, RemembersCount) and last._has_written_count
    return count_of(last) if is_written or count_argument(last) in own_settings(last) else None


def check_count(k: Any, n_rows: int) -> int:
    if check_integer("n_clusters", k) > n_rows:
        raise ValueError(f"{n_rows} rows cannot form {k} clusters. Ask for fewer.")
    return int(k)


def one_seed(random_state: Seed) -> int:
    """An integer, so that every fit and every repeat draws the same samples and landmarks."""
    seed = check_seed(random_state)
    if isinstance(seed, int | np.integer):
        return int(seed)
    return int(np.random.default_rng(seed).integers(2**31))


def seeded(estimator: Any, seed: int, overrule: bool) -> Any:
    """A copy in which every part has a seed: its own, unless `overrule` is set."""
    seeds = {
        name: seed
        for name, own in estimator.get_params().items()
        if name.endswith("random_state") and (overrule or own is None)
    }
    return clone(estimator).set_params(**seeds)


def as_list(name: str, value: Any) -> list[Any]:
    """Of an argument that takes one value or several."""
    is_many = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    if not (items := list(value) if is_many else [value]):
        raise ValueError(f"{name} is empty: there are no values to try. Name one, or leave it out.")
    return items


def solver_name(solver: Any) -> Any:
    return getattr(solver, "name", solver)


def describe(arguments: Mapping[str, Any]) -> str:
    """Such as "c=0.5, kernel='rbf'"."""
    return ", ".join(f"{name}={_shown(value)}" for name, value in arguments.items())


def _shown(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return "array"
    return repr(value) if isinstance(value, Kernel) else reprlib.repr(value)
