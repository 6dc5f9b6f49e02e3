"""The kernels that have compiled formulas."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .._core.arguments import check_integer, check_number
from .._core.pairs import largest_value
from .._core.scaling import scale_to
from .._ext.pairwise import Pairwise
from .base import Term


@dataclass(frozen=True, repr=False)
class _Decay(Term):
    """exp(−Σ|x − y|ᵖ / pσᵖ)."""

    sigma: float = 1.0
    _power: ClassVar[int]

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("sigma", check_number, above=0)

    def formula(self, landmarks: np.ndarray, weight: float) -> Pairwise:
        scale, limits = 1.0, np.finfo(landmarks.dtype)
        if not 1e-9 < self.sigma < 1e9:  # Work in units of sigma, if the landmarks can bear it.
            bearable = largest_value(landmarks, landmarks) * 4 / float(limits.max)
            scale = scale_to(0, max(self.sigma, bearable), landmarks.itemsize)
        width = min(max(self.sigma * scale, 2 * math.sqrt(limits.tiny)), 1e18)
        measure = "squares" if self._power == 2 else "absolute"
        factor = -(width**-self._power) / self._power
        return Pairwise(landmarks, measure, "exp", scale=scale, factor=factor, weight=weight)

    def with_itself(self, rows: np.ndarray) -> np.ndarray:
        return np.ones(len(rows))


class RBF(_Decay):
    """The Gaussian kernel exp(−‖x − y‖² / 2σ²)."""

    _power = 2


class Laplacian(_Decay):
    """exp(−‖x − y‖₁ / σ)."""

    _power = 1


class Linear(Term):
    """x·y."""

    def formula(self, landmarks: np.ndarray, weight: float) -> Pairwise:
        return Pairwise(landmarks, "products", weight=weight)

    def with_itself(self, rows: np.ndarray) -> np.ndarray:
        return squared_norms(rows)


@dataclass(frozen=True, repr=False)
class Polynomial(Term):
    """(γx·y + c₀)^degree, for a whole degree."""

    degree: int = 3
    gamma: float = 1.0
    coef0: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("degree", check_integer)
        self._check("gamma", check_number, above=0)
        self._check("coef0", check_number)

    def formula(self, landmarks: np.ndarray, weight: float) -> Pairwise:
        return _of_products(self, landmarks, "power", weight, self.degree)

    def with_itself(self, rows: np.ndarray) -> np.ndarray:
        return (self.gamma * squared_norms(rows) + self.coef0) ** self.degree


@dataclass(frozen=True, repr=False)
class Sigmoid(Term):
    """tanh(γx·y + c₀). Its matrices need not be positive semi-definite."""

    gamma: float = 1.0
    coef0: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("gamma", check_number, above=0)
        self._check("coef0", check_number)

    def formula(self, landmarks: np.ndarray, weight: float) -> Pairwise:
        return _of_products(self, landmarks, "tanh", weight)

    def with_itself(self, rows: np.ndarray) -> np.ndarray:
        return np.tanh(self.gamma * squared_norms(rows) + self.coef0)


def squared_norms(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows, dtype=np.float64)


def _of_products(
    kernel: Polynomial | Sigmoid, landmarks: np.ndarray, finish: str, weight: float, degree: int = 1
) -> Pairwise:
    # Most of gamma goes into the rows, so that x·y cannot overflow where γx·y would not.
    scale = scale_to(0, kernel.gamma**-0.5, landmarks.itemsize)
    return Pairwise(
        landmarks,
        "products",
        finish,
        scale=scale,
        factor=kernel.gamma / scale / scale,
        offset=kernel.coef0,
        weight=weight,
        degree=degree,
    )
