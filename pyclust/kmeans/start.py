"""Starting centres, for this family and for the others."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core.arrays import is_dask, take
from .._core.base import TrainingSet
from .._core.blocks import Source, sample_indices
from .._core.validation import check_choice, check_integer, check_rows, is_auto
from .._ext.kmeans import Rows
from .density import density_peaks
from .gaps import ClosedGaps
from .points import Points, padded
from .sample import uniform_sample, weighted_sample
from .search import Search

_CELLS_PER_CLUSTER = 5
_MOST_ROUNDS = 20
_MOST_CANDIDATES = 2**20  # rows among which weights choose random centres
_ROWS_FOR_CALLABLE = 2**16  # of a Dask array


@dataclass
class Start:
    """The starting centres that an estimator's `init` argument stands for."""

    init: Any
    training: TrainingSet
    max_iter: int = 300
    refine: bool = True
    sample_size: int | None = None

    def __post_init__(self) -> None:
        if self.init is None or np.isscalar(self.init):
            check_choice("init", self.init, ["k-means++", "random", "density"])

    @property
    def is_given(self) -> bool:
        return not isinstance(self.init, str) and not callable(self.init)

    def count(self, n_init: Any, if_random: int) -> int:
        """The number of starts that `n_init` asks for. Given centres are one start."""
        if is_auto(n_init):
            is_random = not self.is_given and (callable(self.init) or self.init == "random")
            n_init = if_random if is_random else 1
        check_integer("n_init", n_init)
        return 1 if self.is_given else n_init

    def centers(self, points: Points, k: int) -> np.ndarray:
        if self.is_given:
            return check_centers(self.init, points, k)
        rng = self.training.rng
        if callable(self.init):
            # Functions written for scikit-learn expect its kind of generator.
            state = np.random.RandomState(rng.integers(2**32))
            rows = points.source.rows
            if is_dask(rows):
                rows = points.source.sample(max(_ROWS_FOR_CALLABLE, 16 * k), rng)[0]
            return check_centers(self.init(rows, k, random_state=state), points, k)
        if self.init == "random":
            return points.as_centers(_random_rows(points.source, k, rng))
        if self.init == "density":
            return density_peaks(points, k, rng)
        return search_centers(points, k, rng, self.max_iter, self.refine, self.sample_size)


def _random_rows(source: Source, k: int, rng: np.random.Generator) -> np.ndarray:
    """The numbers of k distinct rows, drawn in proportion to their weights."""
    if source.weights is None:
        return rng.choice(source.n_rows, k, replace=False)
    candidates = sample_indices(source.n_rows, max(_MOST_CANDIDATES, k), rng)
    weights = take(source.weights, candidates)
    chosen = rng.choice(len(weights), k, replace=False, p=weights / weights.sum())
    return chosen if isinstance(candidates, slice) else candidates[chosen]


def check_centers(centers: Any, points: Points, k: int) -> np.ndarray:
    """A dense float64 copy of the centres that `init` gives."""
    checked = check_rows(centers, "init", accept_sparse=True)
    if checked.shape != (k, points.source.n_features):
        raise ValueError(
            f"init has shape {checked.shape}, but needs one row for each of the {k} clusters and "
            f"one column for each of the {points.source.n_features} features."
        )
    return points.frame.centers(checked)


def kmeans_centers(
    rows: np.ndarray,
    weights: np.ndarray | None,
    n_clusters: int,
    rng: np.random.Generator,
    *,
    n_jobs: int | None = None,
) -> np.ndarray:
    """The float64 centres of a good k-means of checked rows, without validation or warnings.

    With fewer distinct rows than clusters, the spare centres repeat the first.
    """
    return search_centers(Points.of(rows, weights, n_clusters, n_jobs), n_clusters, rng)


def nearest_center(rows: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """The exact int32 labels of one block of finite rows, on the calling thread."""
    centers = np.ascontiguousarray(centers, np.float64)
    size = np.abs(centers - centers[0]).max()
    labels = np.zeros(rows.shape[0], np.int32)
    if size > 0:
        Rows(rows, None, None, math.ldexp(1.0, -math.frexp(size)[1])).assign(centers, labels)
    return labels


def search_centers(
    points: Points,
    k: int,
    rng: np.random.Generator,
    max_iter: int = 300,
    refine: bool = True,
    sample_size: int | None = None,
) -> np.ndarray:
    """Greedy k-means++ and then swaps, on a sample of many rows or on all of few.

    The effort grows with n × k, as that of the iterations does. A `sample_size` keeps it low.
    """
    n_rows = points.source.n_rows
    size = sample_size or _sample_size(n_rows, k)
    if n_rows > 3 * size:
        is_thorough = refine and not sample_size and not points.is_sparse
        n_cells = _CELLS_PER_CLUSTER * k if is_thorough else k
        pilot = uniform_sample(points, max(size // 4, k), n_cells, rng)
        points = weighted_sample(points, Search(pilot, n_cells, rng, max_iter).seed(), size, k, rng)
    elif is_dask(points.source.rows):
        points = uniform_sample(points, n_rows, k, rng)
    search = Search(points, k, rng, max_iter)
    centers = search.seed()
    if len(centers) < k or k == 1 or not refine:
        return padded(centers, k)
    rounds = (1, 1) if sample_size else (_rounds(n_rows, points, k), _MOST_ROUNDS)
    if not search.has_vast_gaps or points.is_sparse or points.frame.spherical:
        return search.improve(centers, *rounds)
    gaps = ClosedGaps.around(points, centers)
    search = Search(gaps.points, k, rng, max_iter)
    return gaps.reopen(search.improve(gaps.moved.copy(), *rounds))


def _sample_size(n_rows: int, k: int) -> int:
    """From 128 to 1,024 rows a cluster: fewer than 200 only if X is small, more only if large."""
    return max(4096, 128 * k, min(n_rows // 6, 200 * k), min(n_rows // 20, 1024 * k))


def _rounds(n_rows: int, sample: Points, k: int) -> int:
    # Very many centres need few rounds, as their luck averages out. Passes over a sparse sample
    # spend half their time on the dense centres.
    affordable = (
        min(k, 100**2 // k) * n_rows // ((28 if sample.is_sparse else 14) * sample.source.n_rows)
    )
    return max(affordable, 1 + (n_rows > 1000))
