from collections.abc import Callable

import numpy as np

class PlaneRows:
    def __init__(
        self, rows: np.ndarray, shift: np.ndarray, scale: np.ndarray, zeros: Callable | None = None
    ) -> None: ...
    def assign(
        self,
        planes: np.ndarray,
        labels: np.ndarray,
        cutoff: float = ...,
        least: np.ndarray | None = None,
    ) -> int: ...
    def move(
        self,
        planes: np.ndarray,
        labels: np.ndarray,
        cutoff: float,
        weights: np.ndarray | None,
        first_row: int,
    ) -> tuple[int, int, np.ndarray, np.ndarray]: ...
    def distances(self, planes: np.ndarray, out: np.ndarray) -> None: ...
    def moments(
        self, labels: np.ndarray, k: int, weights: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]: ...
