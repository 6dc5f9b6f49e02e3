"""What all estimators with one centre per cluster share: prediction, distances and score."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.arguments import Seed
from .._core.arrays import is_dask
from .._core.base import TransformingClusterer, row_wise
from .._core.blocks import Block
from .._core.limits import require_memory
from .._core.validation import check_weights, require_finite
from .._ext.kmeans import NoFiniteDistance
from ..distances import pairwise_distances
from .lloyd import Partition
from .points import Frame, Points, make_source


@dataclass(repr=False, eq=False)
class CenterClusterer(TransformingClusterer):
    """Each row belongs to the nearest of `cluster_centers_`."""

    n_clusters: int = 8
    _: KW_ONLY
    init: Any = "k-means++"
    random_state: Seed = None
    n_jobs: int | None = None

    _accepts_sparse = True

    @row_wise(np.int32)
    def predict(self, X: Any) -> np.ndarray:
        """The nearest centre to each row of `X`."""
        rows = self._check_rows(X, finite=False)
        with _naming_bad_values(rows, X):
            return self._predict(rows)

    @row_wise(None, per_cluster=True)
    def transform(self, X: Any) -> np.ndarray:
        """The distance from each row of `X` to each centre."""
        return self._distances(self._check_rows(X))

    def fit_transform(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Any:
        """`transform(X)` after a fit to `X`."""
        return self.fit(X, y, sample_weight).transform(X)

    def score(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the inertia of `X`."""
        rows = self._load_rows(X)[1] if is_dask(X) else self._check_rows(X, finite=False)
        weights = check_weights(sample_weight, rows.shape[0], "sample_weight", rows)
        points = self._points(rows, weights)
        with _naming_bad_values(rows, X):
            return -points.inertia(points.least_cost(self._centers()))

    def _predict(self, rows: Any) -> np.ndarray:
        return self._points(rows).nearest(self._centers())

    def _distances(self, rows: Any) -> np.ndarray:
        centers = self._centers()
        if isinstance(rows, np.ndarray):
            metric = "cosine" if self._frame.spherical else "euclidean"
            centers = centers.astype(np.result_type(rows, self.cluster_centers_))
            distances = pairwise_distances(rows, centers, metric=metric, n_jobs=self.n_jobs)
            return distances.astype(rows.dtype, copy=False)
        n_bytes = rows.shape[0] * len(centers) * rows.dtype.itemsize
        require_memory(n_bytes, "The matrix of distances", "Pass X a part at a time.")
        return self._points(rows).source.per_row(
            _fill_distances, self._frame, centers, dtype=rows.dtype, width=len(centers)
        )

    def _points(self, rows: Any, weights: np.ndarray | None = None) -> Points:
        source = make_source(rows, weights, len(self.cluster_centers_), self.n_jobs)
        return Points(source, self._frame)

    def _centers(self) -> np.ndarray:
        """The centres before they were rounded to float32, unless the user has set others."""
        shown, precise = self.cluster_centers_, self._precise_centers
        if shown is precise or np.array_equal(shown, precise.astype(np.float32)):
            return precise
        return np.ascontiguousarray(shown, np.float64)

    def _keep_centers(self, points: Points, centers: np.ndarray) -> None:
        self._frame: Frame = points.frame
        self._precise_centers: np.ndarray = centers
        self.cluster_centers_: np.ndarray = centers.astype(points.source.dtype, copy=False)

    def _keep(self, points: Points, centers: np.ndarray, cost: float) -> None:
        """Take these centres, and the labels in the blocks, as the fitted model."""
        self._keep_centers(points, centers)
        self.labels_, self.inertia_ = points.source.get_state("labels"), points.inertia(cost)

    def _keep_nearest(self, points: Points, centers: np.ndarray) -> None:
        """Give each row to its nearest centre, leaving no cluster empty, and keep the result."""
        totals, cost = points.survey(centers)
        n_found = len(centers)
        if not totals[:, -1].all():
            partition = Partition(points, centers)
            n_found, centers = partition.fill_gaps(), partition.centers
            cost = points.cost(centers)
        self._keep(points, centers, cost)
        self._warn_of_duplicates(n_found)

    def _warn_of_duplicates(self, n_found: int) -> None:
        if n_found < self.n_clusters:
            things = "directions" if self._frame.spherical else "rows"
            self._warn_too_few_clusters(n_found, f"X has only {n_found} distinct {things}")

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "cluster_centers_")


@dataclass(repr=False, eq=False)
class IterativeClusterer(CenterClusterer):
    """One whose centres are updated again and again, through the solver layer."""

    _: KW_ONLY
    max_iter: int = 300
    tol: float = 1e-4
    solver: Any = "auto"
    verbose: int = 0


@contextmanager
def _naming_bad_values(rows: Any, X: Any) -> Iterator[None]:
    """A search notices NaN and infinity by itself, which saves a pass to look for them."""
    try:
        yield
    except NoFiniteDistance:
        require_finite(rows, "X", getattr(X, "columns", None))
        raise


def _fill_distances(block: Block, out: np.ndarray, frame: Frame, centers: np.ndarray) -> None:
    squares = frame.view(block).distances(centers)
    if frame.spherical:
        out[:] = np.where(block.state["factors"][:, None] > 0, squares / 2, 1)
    else:
        out[:] = np.sqrt(squares) / frame.scale
