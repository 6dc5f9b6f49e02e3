"""The data sets that the arguments of `compare` and `tune` stand for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from ..datasets import BUNDLED, Dataset, load_bundled
from .splits import Data


def named_sets(X: Any, y: ArrayLike | None, weights: ArrayLike | None) -> dict[str, Data]:
    if isinstance(X, Mapping):
        items = {str(name): item for name, item in X.items()}
    elif isinstance(X, list | tuple) and all(isinstance(item, str | Dataset) for item in X):
        items = {_name_of(item): item for item in X}
        if len(items) < len(X):
            raise ValueError("Two data sets have the same name. Pass a dict that names them apart.")
    elif isinstance(X, list | tuple) and any(map(_is_whole_set, X)):
        raise ValueError("Several data sets need names. Pass a dict such as {'mine': (X, y)}.")
    else:
        return {_name_of(X): Data.of(*features_and_classes(X, y), weights)}
    if not items:
        raise ValueError("X is empty. Name at least one data set.")
    if y is not None or weights is not None:
        raise ValueError(
            "y and sample_weight go with one data set. For several, pass {name: (X, y)}."
        )
    sets = {}
    for name, item in items.items():
        try:
            sets[name] = Data.of(*(item if isinstance(item, tuple) else features_and_classes(item)))
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
    return sets


def features_and_classes(X: Any, y: ArrayLike | None = None) -> tuple[Any, Any]:
    if isinstance(X, str):
        if X not in BUNDLED and Path(X).is_file():
            raise ValueError(f"Pass a file as pyclust.datasets.read_table({X!r}, label=...).")
        X = load_bundled(X)
    return (X.X, X.y if y is None else y) if isinstance(X, Dataset) else (X, y)


def _is_whole_set(item: Any) -> bool:
    rows = item[0] if isinstance(item, tuple) and item else item
    return getattr(rows, "ndim", 0) == 2


def _name_of(X: Any) -> str:
    return X if isinstance(X, str) else X.name if isinstance(X, Dataset) else "data"
