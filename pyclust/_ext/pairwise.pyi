import numpy as np

class Pairwise:
    def __init__(
        self,
        targets: np.ndarray,
        measure: str,
        finish: str = "plain",
        *,
        scale: float = 1,
        factor: float = 1,
        offset: float = 0,
        weight: float = 1,
        degree: int = 1,
    ) -> None: ...
    def fill(self, rows: np.ndarray, out: np.ndarray, add: bool = False) -> None: ...
