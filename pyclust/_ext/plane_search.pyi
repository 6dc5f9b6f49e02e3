import numpy as np

def polish(
    rows: np.ndarray,
    planes: np.ndarray,
    anchors: np.ndarray,
    neighbors: np.ndarray,
    widths: np.ndarray,
    stretch: np.ndarray,
    row_scales: np.ndarray,
    n_squarings: int,
) -> np.ndarray: ...
