import numpy as np

class PlaneRows:
    def __init__(self, rows: np.ndarray, shift: np.ndarray, scale: np.ndarray) -> None: ...
    def assign(
        self,
        planes: np.ndarray,
        labels: np.ndarray,
        cutoff: float = ...,
        first_row: int = 0,
        least: np.ndarray | None = None,
    ) -> tuple[int, int]: ...
    def distances(self, planes: np.ndarray, out: np.ndarray) -> None: ...
    def moments(
        self, labels: np.ndarray, k: int, weights: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]: ...
