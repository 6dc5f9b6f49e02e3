import numpy as np

def polish(
    rows: np.ndarray,
    planes: np.ndarray,
    anchors: np.ndarray,
    neighbors: np.ndarray,
    widths: np.ndarray,
) -> None: ...
