"""Checks of arguments, each with an error that names the cause."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

Seed = int | np.random.Generator | np.random.RandomState | None

_INTEGERS = (int, np.integer)
NUMBERS = (float, int, np.floating, np.integer)


def check_integer(name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, _INTEGERS) or isinstance(value, bool) or value < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}.")
    return int(value)


def check_number(
    name: str,
    value: Any,
    *,
    above: float = -math.inf,
    least: float = -math.inf,
    below: float = math.inf,
    most: float = math.inf,
) -> float:
    """A finite number within the open (`above`, `below`) and closed (`least`, `most`) limits."""
    if isinstance(value, NUMBERS) and above < value < below and least <= value <= most:
        return float(value)
    limits = {"above": above, "at least": least, "below": below, "at most": most}
    wanted = " and ".join(f"{word} {at:g}" for word, at in limits.items() if math.isfinite(at))
    raise ValueError(f"{name} must be a finite number {wanted}".rstrip() + f", not {value!r}.")


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, (np.bool_, *NUMBERS)) or value not in (0, 1):
        raise ValueError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def check_seed(seed: Any) -> Seed:
    """A seed for `numpy.random.default_rng`, which never touches NumPy's global state."""
    is_count = isinstance(seed, _INTEGERS) and seed >= 0
    if is_count or seed is None or isinstance(seed, np.random.Generator | np.random.RandomState):
        return seed
    raise ValueError(
        f"random_state must be None, a non-negative integer or a NumPy Generator, not {seed!r}."
    )
