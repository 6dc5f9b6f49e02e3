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
        with_moments: bool,
    ) -> tuple[int, np.ndarray, np.ndarray | int]: ...
    def farthest(
        self, planes: np.ndarray, labels: np.ndarray, cluster: int
    ) -> tuple[float, np.ndarray]: ...
    def nearest(self, point: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]: ...
    def distances(self, planes: np.ndarray, out: np.ndarray) -> None: ...
    def moments(
        self, labels: np.ndarray, k: int, weights: np.ndarray | None, first_row: int = 0
    ) -> tuple[np.ndarray, np.ndarray]: ...
