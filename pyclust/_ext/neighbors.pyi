import numpy as np

class KDTree:
    order: np.ndarray
    def __init__(self, points: np.ndarray, scale: float) -> None: ...
    def search(
        self,
        queries: np.ndarray,
        chosen: np.ndarray,
        are_points: bool,
        distances: np.ndarray,
        indices: np.ndarray,
    ) -> None: ...

def pack_points(points: np.ndarray, center: np.ndarray, scale: float) -> np.ndarray: ...
def find_neighbors(
    queries: np.ndarray,
    points: np.ndarray,
    center: np.ndarray,
    scale: float,
    packed: np.ndarray,
    own: int,
    distances: np.ndarray,
    indices: np.ndarray,
) -> None: ...
def mean_distances(
    queries: np.ndarray,
    groups: np.ndarray,
    center: np.ndarray,
    scale: float,
    skip: int,
    n_neighbors: int,
    means: np.ndarray,
) -> None: ...
