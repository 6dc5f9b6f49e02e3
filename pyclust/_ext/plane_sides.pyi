import numpy as np

from .plane_fit import PlaneRows

class Sides:
    def __init__(
        self,
        rows: PlaneRows,
        labels: np.ndarray,
        k: int,
        weights: np.ndarray | None,
        own: bool = False,
        threshold: float = 0,
    ) -> None: ...
    def update(self, planes: np.ndarray, which: list[int]) -> np.ndarray: ...

class Hinges:
    def __init__(
        self, terms: list[tuple[Sides, float, float, bool]], cluster: int, first_row: int
    ) -> None: ...
    def screen(self, plane: np.ndarray, width: float) -> tuple[int, int]: ...
    def gather(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
