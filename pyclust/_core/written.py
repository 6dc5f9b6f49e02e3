"""Tells a number of clusters that the user wrote from a default of the same value."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, Self

from sklearn.base import BaseEstimator


class RemembersCount(BaseEstimator):
    """By this, `compare` keeps the 2 of `LSTWSVC(2)` and fills in that of `LSTWSVC()`."""

    _has_written_count = False

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        positional = _argument_names(cls.__init__)[1 : 1 + len(args)]
        self._has_written_count = "n_clusters" in (*positional, *kwargs)
        return self

    def set_params(self, **params: Any) -> Self:
        self._has_written_count |= "n_clusters" in params
        return super().set_params(**params)

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()  # which writes out every argument
        twin._has_written_count = self._has_written_count
        return twin


@cache
def _argument_names(function: Callable) -> list[str]:
    return list(inspect.signature(function).parameters)
