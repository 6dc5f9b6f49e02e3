"""The finished jobs of a study, kept in one file so that the study can resume."""

import inspect
import json
import pickle
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Self

import joblib
import sklearn

from ..storage.atomic import FilePath, check_writable

_APPLICATION_ID = int.from_bytes(b"pycl")
_LIBRARIES = ("pyclust", "sklearn", "builtins")


class Checkpoint:
    """An SQLite file of JSON: each result is written whole or not at all, and none holds code."""

    def __init__(self, path: FilePath) -> None:
        check_writable(path)
        self._file = sqlite3.connect(Path(path).absolute(), isolation_level=None)
        try:
            self._claim()
        except sqlite3.DatabaseError as error:
            self._file.close()
            raise ValueError(
                f"{path} cannot be used as a checkpoint ({error}). Name a new file."
            ) from error

    def _claim(self) -> None:
        def pragma(name: str) -> int:
            return self._file.execute(f"PRAGMA {name}").fetchone()[0]

        if pragma("page_count") and pragma("application_id") != _APPLICATION_ID:
            raise sqlite3.DatabaseError("it is another program's database")
        self._file.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        self._file.execute("CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, result TEXT)")

    def get(self, key: str) -> Any:
        found = self._file.execute("SELECT result FROM results WHERE key = ?", [key]).fetchone()
        return found and json.loads(found[0])

    def put(self, key: str, result: Any) -> None:
        """Arrays come back as lists."""
        text = json.dumps(result, default=lambda array: array.tolist())
        self._file.execute("REPLACE INTO results VALUES (?, ?)", [key, text])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()


def fingerprint(work: Callable, job: tuple) -> str:
    """Changes with the data, the arguments, the libraries, and the code of the user's methods."""
    sources = [source for part in job for source in _users_sources(part)]
    try:
        return joblib.hash((work, job, sources, _own_code(), sklearn.__version__))
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise ValueError(
            "A checkpoint needs methods and arguments that pickle. Define classes and functions at "
            f"the top level of a module, not as lambdas or within functions: {error.args[0]}"
        ) from error


@cache
def _own_code() -> str:
    return joblib.hash(
        [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    )


def _users_sources(part: Any) -> Iterator[str]:
    if not hasattr(part, "get_params"):
        return
    for value in [part, *part.get_params().values()]:
        for owner in [value] if inspect.isfunction(value) else type(value).__mro__:
            if owner.__module__.partition(".")[0] not in _LIBRARIES:
                yield from _sources_of(owner)


def _sources_of(owner: Any) -> Iterator[str]:
    """The module's source or, in a notebook, where it has none, that of the functions."""
    for code in [sys.modules.get(owner.__module__), owner, *vars(owner).values()]:
        with suppress(OSError, TypeError):
            yield inspect.getsource(code)  # type: ignore[arg-type]
            if inspect.ismodule(code):
                return
