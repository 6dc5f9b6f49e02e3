"""Kernels by name, with parameters from the data."""

import math
from typing import Any

import numpy as np

from .base import Kernel
from .builtin import RBF, Laplacian, Linear, Polynomial, Sigmoid, squared_norms

_NAMES = ("rbf", "laplacian", "linear", "polynomial", "sigmoid")


def resolve(spec: Any, sample: np.ndarray, weights: np.ndarray | None = None) -> Kernel:
    """The kernel that `spec` is or names. A name takes its parameters from the checked `sample`.

    "rbf" has 2σ² = mean ‖x − mean‖², and "laplacian" σ = mean ‖x − mean‖₁, so neither notices a
    shift or a common scale. "polynomial" and "sigmoid" have γ = 1 / mean ‖x‖².
    """
    if isinstance(spec, Kernel):
        return spec
    if not isinstance(spec, str) or spec not in _NAMES:
        raise ValueError(
            f"kernel must be one of {', '.join(map(repr, _NAMES))} or an object from "
            f"pyclust.kernels, not {spec!r}."
        )
    if spec == "linear":
        return Linear()
    shares = np.full(len(sample), 1 / len(sample)) if weights is None else weights / weights.sum()
    rows = sample.astype(np.float64)
    if spec in ("rbf", "laplacian"):
        rows -= sample[0]  # Exact for rows far from the origin, as taking the mean off is not.
        rows -= shares @ rows
    unit = float(np.abs(rows).max()) or 1.0
    rows /= unit
    if spec == "laplacian":
        return Laplacian(unit * (shares @ np.abs(rows)).sum() or 1.0)
    radius = unit * math.sqrt(shares @ squared_norms(rows)) or 1.0
    if spec == "rbf":
        return RBF(radius * math.sqrt(0.5))
    if not 1e-150 < radius < 1e150:
        raise ValueError(f"kernel={spec!r} cannot take rows of length {radius:.0e}. Rescale X.")
    return Polynomial(gamma=radius**-2) if spec == "polynomial" else Sigmoid(gamma=radius**-2)
