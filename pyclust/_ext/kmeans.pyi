from typing import Any

import numpy as np

class Rows:
    def __init__(
        self, rows: Any, weights: np.ndarray | None, factors: np.ndarray | None, scale: float
    ) -> None: ...
    def assign(
        self,
        centers: np.ndarray,
        labels: np.ndarray,
        margins: np.ndarray | None = None,
        losses: np.ndarray | None = None,
        origin: np.ndarray | None = None,
        totals: np.ndarray | None = None,
    ) -> int: ...
    def settle(
        self, centers: np.ndarray, origin: np.ndarray, max_iter: int, tolerance: float
    ) -> None: ...
    def survey(self, centers: np.ndarray, distances: np.ndarray) -> np.ndarray: ...
    def distances(self, centers: np.ndarray, labels: np.ndarray | None = None) -> np.ndarray: ...
    def add_centers(self, distances: np.ndarray, uniforms: np.ndarray) -> np.ndarray: ...
    def inverse_lengths(self) -> np.ndarray: ...

def measure_shifts(
    before: np.ndarray, after: np.ndarray, scale: float
) -> tuple[float, np.ndarray]: ...
