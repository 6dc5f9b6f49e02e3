"""What each family's predictions need, beyond its arguments and public attributes.

A family's module has `pack(model)`, which gives plain values under the names of the file format,
and `unpack(model, state)`, which builds the private objects anew. Only these modules know both
sides: when a private class changes, they change with it, and the format stays as it is.
"""

from typing import Any

import numpy as np


class State:
    """A file's values, checked as they are taken, so that no compiled pass meets a wrong shape.

    A shape is spelt like "k d+1". The first use of a letter fixes its size for the others.
    """

    def __init__(self, values: dict[str, Any], **sizes: int) -> None:
        self._values, self.sizes = values, sizes

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def value(self, name: str, kind: type) -> Any:
        if not isinstance(self._values[name], kind):
            raise ValueError(f"{name} is not of type {kind.__name__}")
        return self._values[name]

    def number(self, name: str) -> float:
        return float(_without_nan(name, np.array(float(self._values[name]))))

    def integer(self, name: str, most: int) -> int:
        if not 1 <= (value := self.value(name, int)) <= most:
            raise ValueError(f"{name} is {value}, and not from 1 to {most}")
        return value

    def floats(self, name: str, shape: str) -> np.ndarray:
        return _without_nan(name, self.array(name, shape, np.float64))

    def indices(self, name: str, shape: str, valid: range, dtype: type = np.intp) -> np.ndarray:
        return within(name, self.array(name, shape, dtype), valid)

    def array(self, name: str, shape: str, dtype: type) -> np.ndarray:
        array, axes = self.value(name, np.ndarray), shape.split()
        if array.ndim != len(axes) or not all(map(self._fits, axes, array.shape)):
            raise ValueError(f"{name} has shape {array.shape}, which does not fit the rest")
        return array.astype(dtype, "C", "same_kind", copy=False)

    def _fits(self, axis: str, size: int) -> bool:
        if axis.isdigit():
            return size == int(axis)
        letter, _, more = axis.partition("+")
        size -= int(more or 0)
        # Only a capital letter may stand for nothing.
        return self.sizes.setdefault(letter, size) == size >= letter.islower()


def within(name: str, indices: np.ndarray, valid: range) -> np.ndarray:
    if ((indices < valid.start) | (indices >= valid.stop)).any():
        raise ValueError(f"{name} has a number that is not from {valid.start} to {valid.stop - 1}")
    return indices


def _without_nan(name: str, values: np.ndarray) -> np.ndarray:
    if np.isnan(values).any():
        raise ValueError(f"{name} has NaN")
    return values
