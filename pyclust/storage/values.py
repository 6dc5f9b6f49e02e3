"""Python values as JSON and arrays, and back.

Whatever JSON lacks is an object with one key, which names its kind. Reading builds only the kinds
listed here, so a file cannot name code to run.
"""

import math
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from .. import kernels, solvers

_TERMS = {
    "linear": kernels.Linear,
    "rbf": kernels.RBF,
    "laplacian": kernels.Laplacian,
    "polynomial": kernels.Polynomial,
    "sigmoid": kernels.Sigmoid,
}
_BACKENDS = {
    "native": solvers.Native,
    "scipy": solvers.SciPy,
    "osqp": solvers.OSQP,
    "cvxpy": solvers.CVXPY,
}
_BIT_GENERATORS = ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")
_NAMES = {kind: name for name, kind in (_TERMS | _BACKENDS).items()}


class UnstorableError(ValueError):
    """Its message says what the value is."""


def encode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """`value` as JSON. Its arrays are added to `arrays`."""

    def each_of(mapping: dict[str, Any]) -> dict[str, Any]:
        return {name: encode(each, arrays) for name, each in mapping.items()}

    match value:
        case np.generic() if value.dtype.kind in "biufU":
            return encode(value.item(), arrays)
        case float() if not math.isfinite(value):
            return {"float": repr(value)}
        case None | bool() | int() | float() | str():
            return value
        case list() | range():
            return [encode(each, arrays) for each in value]
        case tuple():
            return {"tuple": encode(list(value), arrays)}
        case dict() if all(isinstance(name, str) for name in value):
            return {"dict": each_of(value)}
        case pd.DataFrame():
            cells = value.astype(object).where(value.notna(), None)
            return {"table": encode(cells.to_dict("split") | {"attrs": value.attrs}, arrays)}
        case np.random.Generator() if value.bit_generator.state["bit_generator"] in _BIT_GENERATORS:
            return {"generator": encode(value.bit_generator.state, arrays)}
        case np.random.RandomState():
            return {"random_state": encode(value.get_state(), arrays)}
        case solvers.SolverStats():
            return {"solver_stats": encode(asdict(value), arrays)}
        case kernels.Sum():
            return {"kernel_sum": encode(value.parts, arrays)}
        case kernels.Kernel() if type(value) in _NAMES:
            return {"kernel": encode([_NAMES[type(value)], vars(value)], arrays)}
        case solvers.Backend() if type(value) in _NAMES:
            return {"solver": encode([_NAMES[type(value)], value.options], arrays)}
        case _ if hasattr(value, "__array__"):
            array = np.asarray(value, order="C")
            if array.dtype.kind not in "biuf":
                return {"objects": encode(array.tolist(), arrays)}
            arrays[name := f"{len(arrays)}.npy"] = array
            return {"array": name}
    kind = "function" if callable(value) and hasattr(value, "__name__") else "object"
    raise UnstorableError(f"the {kind} {getattr(value, '__name__', type(value).__name__)}")


def decode(node: Any, arrays: dict[str, np.ndarray]) -> Any:
    """The value that `encode` made `node` of. Its arrays are taken out of `arrays`."""
    if isinstance(node, list):
        return [decode(each, arrays) for each in node]
    if not isinstance(node, dict):
        return node
    [(kind, content)] = node.items()
    if kind == "dict":
        return {name: decode(each, arrays) for name, each in content.items()}
    content = decode(content, arrays)
    match kind:
        case "array":
            return arrays.pop(content)
        case "float":
            return float(content)
        case "tuple":
            return tuple(content)
        case "objects":
            return np.array(content, object)
        case "table":
            table = pd.DataFrame(content["data"], content["index"], content["columns"])
            table.attrs = content["attrs"]
            return table
        case "generator" if content["bit_generator"] in _BIT_GENERATORS:
            bits = getattr(np.random, content["bit_generator"])()
            bits.state = content
            return np.random.Generator(bits)
        case "random_state":
            (legacy := np.random.RandomState()).set_state(content)
            return legacy
        case "solver_stats":
            return solvers.SolverStats(**content)
        case "kernel_sum":
            return kernels.Sum(content)
        case "kernel":
            return _TERMS[content[0]](**content[1])
        case "solver":
            return _BACKENDS[content[0]](**content[1])
    raise ValueError(f"it holds a value of the unknown kind {kind!r}")
