"""Arguments as text for a table's cell."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..kernels import Kernel


def describe(arguments: Mapping[str, Any]) -> str:
    """Such as "c=0.5, kernel='rbf'"."""
    return ", ".join(f"{name}={_shown(value)}" for name, value in arguments.items())


def _shown(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return "array"
    return repr(value) if isinstance(value, Kernel) else reprlib.repr(value)
