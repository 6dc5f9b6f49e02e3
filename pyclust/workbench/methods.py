"""Finds a clustering method, or a class of the user's own, by its name."""

import importlib
import inspect
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import pyclust

_NOT_METHODS = {"PlaneClusterer"}
_SHORT_NAMES = {"agglomerative": "agglomerativeclustering", "spectral": "spectralclustering"}


def find_method(name: str) -> type:
    """The class that `name` stands for.

    It is one of ours or else of scikit-learn's, in any letter case, or `module:Class`, or
    `file.py:Class`. Modules are also looked for in the working directory.

    >>> find_method("k-means").__module__, find_method("dbscan").__name__
    ('pyclust.kmeans.kmeans', 'DBSCAN')
    """
    if ":" in name:
        if not _is_clusterer(found := import_class(name)):
            raise ValueError(
                f"{name} is no clustering estimator: it needs get_params and fit_predict."
            )
        return found
    key = method_key(name)
    ours = {each.lower(): each for each in _class_names(pyclust) if each not in _NOT_METHODS}
    if key in ours:
        return getattr(pyclust, ours[key])
    theirs = _scikit_learns()
    if key in theirs:
        return theirs[key]
    raise ValueError(
        f"There is no method {name!r}. Choose from {', '.join(ours)}; from scikit-learn's, such as "
        "dbscan or agglomerative; or name your own as module:Class."
    )


def method_key(name: str) -> str:
    """Alike for all the ways to spell a method's name."""
    key = name.lower().replace("-", "").replace("_", "")
    return _SHORT_NAMES.get(key, key)


def with_defaults(kind: type) -> Any:
    """A new estimator, on which arguments can then be set."""
    try:
        inspect.signature(kind).bind()
    except TypeError as error:
        raise ValueError(f"Give each argument of {kind.__name__} a default ({error}).") from None
    return kind()


def _class_names(module: ModuleType) -> list[str]:
    return [name for name in module.__all__ if name[0].isupper()]


def _scikit_learns() -> dict[str, type]:
    from sklearn import cluster, mixture

    classes = [getattr(home, name) for home in (cluster, mixture) for name in _class_names(home)]
    return {each.__name__.lower(): each for each in classes if _is_clusterer(each)}


def _is_clusterer(candidate: object) -> bool:
    return all(callable(getattr(candidate, name, None)) for name in ("get_params", "fit_predict"))


def import_class(name: str) -> type:
    """A user's own, from `module:Class` or `file.py:Class`."""
    source, class_name = name.rsplit(":", 1)
    folder, module_name = os.getcwd(), source
    if source.endswith(".py"):
        if not (path := Path(source)).is_file():
            raise ValueError(f"There is no file {source}.")
        folder, module_name = str(path.resolve().parent), path.stem
    # It stays on the path, so that worker processes find the class too.
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        raise ValueError(
            f"{source!r} cannot be imported: {type(error).__name__}: {error}"
        ) from error
    if source.endswith(".py") and Path(getattr(module, "__file__", "")).resolve() != path.resolve():
        raise ValueError(f"Python has another module called {module_name}. Rename {source}.")
    if not isinstance(found := getattr(module, class_name, None), type):
        raise ValueError(f"{source} has no class {class_name!r}.")
    return found
