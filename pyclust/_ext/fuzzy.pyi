import numpy as np

_Optional = np.ndarray | None

class FuzzyRows:
    def __init__(
        self,
        rows: np.ndarray,
        weights: _Optional,
        view_starts: np.ndarray,
        term_views: np.ndarray,
        rates: np.ndarray,
        columns: _Optional = None,
        origin: _Optional = None,
        scale: float = 1,
        factors: _Optional = None,
        norms: _Optional = None,
    ) -> None: ...
    def sweep(
        self,
        centers: _Optional,
        center_norms: _Optional,
        given: _Optional,
        strengths: np.ndarray,
        m: float,
        beta: float,
        memory: np.ndarray,
        wants_costs: bool,
    ) -> tuple: ...
    def describe(
        self,
        centers: _Optional,
        center_norms: _Optional,
        given: _Optional,
        strengths: np.ndarray,
        m: float,
        beta: float,
        labels: _Optional,
        memberships: _Optional,
        distances: _Optional,
    ) -> tuple[float, float]: ...
