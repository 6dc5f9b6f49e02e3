import numpy as np

def first_crossing(lower: np.ndarray, upper: np.ndarray) -> int: ...

class Factor:
    def __init__(self, rows: np.ndarray) -> None: ...
    def relative_gap(
        self, answer: np.ndarray, q: np.ndarray, lower: np.ndarray, upper: np.ndarray
    ) -> float: ...
    def solve(
        self,
        q: np.ndarray,
        lower: np.ndarray,
        upper: np.ndarray,
        start: np.ndarray | None,
        attempt: int,
        /,
    ) -> tuple[np.ndarray, int]: ...
