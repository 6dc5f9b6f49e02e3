"""A source of rows together with the way in which k-means measures them."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse

from .._core.arguments import check_number
from .._core.arrays import is_dask
from .._core.blocks import Block, Source, open_source
from .._core.limits import require_center_memory
from .._core.scaling import measure_extent, scale_to
from .._ext.columns import largest_magnitude
from .._ext.kmeans import Rows

_N_PAIRS, _INFLATED = 16, 100


@dataclass(frozen=True, slots=True)
class Frame:
    """Sums are taken from `origin`, and distances are multiplied by `scale`.

    In a `spherical` frame every row counts as its direction, and centres have unit length.
    """

    origin: np.ndarray
    scale: float
    spherical: bool = False

    @classmethod
    def around(cls, low: np.ndarray, high: np.ndarray) -> Self:
        spread = high - low
        # Either origin is subtracted without rounding, so sums of integers stay exact.
        origin = np.where(np.abs(low) > 2 * spread, low, 0.0)
        return cls(origin, scale_to(0, largest_magnitude(spread) or np.abs(low).max()))

    def view(self, block: Block) -> Rows:
        if not self.spherical:
            return Rows(block.rows, block.weights, None, self.scale)
        return Rows(block.rows, self.weights(block), block.state["factors"], self.scale)

    def centers(self, rows: Any) -> np.ndarray:
        """A dense float64 copy of some rows, fit to be centres."""
        centers = np.array(rows if isinstance(rows, np.ndarray) else rows.toarray(), np.float64)
        if self.spherical:
            centers *= Rows(centers, None, None, 1).inverse_lengths()[:, None]
        return centers

    def weights(self, block: Block) -> np.ndarray | None:
        """A row of zeros has no direction, and so no weight on the sphere."""
        if not self.spherical:
            return block.weights
        if "factors" not in block.state:
            factors, weights = block.make_state("factors", float), block.weights
            factors[:] = Rows(block.rows, None, None, 1).inverse_lengths()
            block.state["weights"] = weights
            if not factors.all():
                block.state["weights"] = block.zeros(len(factors), float)
                np.copyto(
                    block.state["weights"], 1 if weights is None else weights, where=factors > 0
                )
        return block.state["weights"]


def canonical(rows: Any) -> Any:
    """CSR with no column twice in a row."""
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def make_source(rows: Any, weights: np.ndarray | None, k: int, n_jobs: int | None) -> Source:
    """Blocks that suit passes with k centres."""
    if isinstance(rows, np.ndarray) or is_dask(rows):
        cost = 6 + (k + 16) * (rows.shape[1] + 8) // 32  # in vector instructions
        # Each block prepares the centres and returns their totals, so many rows get larger ones.
        size = max(2**20 // cost, min(len(rows) // 16, 2**25 // cost))
        cost = 2**21 // size if size > 4096 else cost
        return open_source(rows, weights, row_cost=cost, n_jobs=n_jobs)
    rows = canonical(rows)
    return Source(rows, weights, row_cost=1 + rows.nnz // rows.shape[0], n_jobs=n_jobs)


@dataclass(slots=True)
class Points:
    source: Source
    frame: Frame

    @classmethod
    def of(
        cls,
        rows: Any,
        weights: np.ndarray | None,
        k: int,
        n_jobs: int | None,
        spherical: bool = False,
    ) -> Self:
        """Finite rows, in a frame of their own."""
        require_center_memory(k, rows.shape[1])
        source = make_source(rows, weights, k, n_jobs)
        if spherical:
            frame = Frame(np.zeros(source.n_features), 1.0, spherical)
            if not any(source.map(_has_weight, frame)):
                raise ValueError('X is all zeros, which have no direction for metric="cosine".')
            return cls(source, frame)
        if sparse.issparse(rows):
            size = largest_magnitude(rows.data.ravel())
            return cls(source, Frame(np.zeros(source.n_features), scale_to(0, size)))
        extent = measure_extent(source)
        return cls(source, Frame.around(extent.low, extent.high))

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.source.rows)

    def like(self, rows: Any, weights: np.ndarray | None, k: int) -> "Points":
        """Other rows in the same frame."""
        return Points(make_source(rows, weights, k, self.source.n_threads), self.frame)

    def as_one_block(self) -> tuple[Rows, np.ndarray | None]:
        """All rows for the passes of a start, and their weights, of which the largest is 1."""
        rows, weights = self.source.take(slice(None))
        whole = Block(rows, None if weights is None else weights / weights.max(), 0)
        return self.frame.view(whole), self.frame.weights(whole)

    def as_centers(self, indices: np.ndarray) -> np.ndarray:
        """Some rows as dense float64 centres."""
        return self.frame.centers(self.source.take(indices)[0])

    def nearest(self, centers: np.ndarray) -> np.ndarray:
        """The label of every row, leaving the blocks' own labels alone."""
        return self.source.per_row(_fill_nearest, self.frame, centers, dtype=np.int32)

    def cost(self, centers: np.ndarray) -> float:
        """The scaled inertia of the blocks' labels."""
        return self.source.sum(_cost, self.frame, centers)

    def inertia(self, cost: float) -> float:
        """A cost in the user's units. On the sphere, 1 − cos is half the squared distance."""
        return cost / 2 if self.frame.spherical else cost / self.frame.scale / self.frame.scale

    def survey(self, centers: np.ndarray) -> tuple[np.ndarray, float]:
        """Label every row with its nearest centre, and return the table of totals and the cost."""
        return self.source.sum(_survey, self.frame, centers, self.frame.origin)

    def least_cost(self, centers: np.ndarray) -> float:
        return self.source.sum(_survey, self.frame, centers, None)[1]

    def variance(self) -> float:
        """The mean of the features' scaled, unweighted variances."""
        source = self.source
        total, squares = source.sum(_moments, self.frame)
        mean = total / source.n_rows * self.frame.scale
        return max(squares / source.n_rows - mean @ mean, 0) / source.n_features

    def tolerance(self, tol: float) -> float:
        """The sum of squared shifts that `tol` stands for."""
        if not check_number("tol", tol, least=0):
            return 0.0
        variance, usual = self.variance(), self._usual_variance()
        # A variance that a few far values have made would stop the iterations after the first.
        return tol * (usual if 0 < _INFLATED * usual < variance else variance)

    def _usual_variance(self) -> float:
        """Roughly, from the median of a few pairs of dense rows; 0 if they cannot tell."""
        step = self.source.n_rows // (2 * _N_PAIRS)
        if not step or self.is_sparse or self.frame.spherical:
            return 0.0
        rows = self.source.take(slice(0, 2 * _N_PAIRS * step, step))[0]
        gaps = np.subtract(rows[:_N_PAIRS], rows[_N_PAIRS:], dtype=float) * self.frame.scale
        return sorted(np.vecdot(gaps, gaps).tolist())[_N_PAIRS // 2] / 2 / rows.shape[1]

    def farthest(self, centers: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
        """The distances, numbers and labels of the rows farthest from their own centres."""
        return self.source.reduce(partial(_merge_top, count), _farthest, self.frame, centers, count)


def padded(centers: np.ndarray, k: int) -> np.ndarray:
    """k centres, of which the spare ones repeat the first and so never win a row."""
    return np.concatenate([centers, centers[:1].repeat(k - len(centers), axis=0)])


def weighted_sum(values: np.ndarray, weights: np.ndarray | None) -> float:
    return float(values.sum() if weights is None else values @ weights)


def _fill_nearest(block: Block, labels: np.ndarray, frame: Frame, centers: np.ndarray) -> None:
    frame.view(block).assign(centers, labels)


def _survey(
    block: Block, frame: Frame, centers: np.ndarray, origin: np.ndarray | None
) -> tuple[np.ndarray, float]:
    labels = block.make_state("labels", np.int32)
    distances = np.empty(len(labels))
    totals = frame.view(block).survey(centers, labels, distances, origin)
    return totals, weighted_sum(distances, frame.weights(block))


def _has_weight(block: Block, frame: Frame) -> bool:
    weights = frame.weights(block)
    return weights is None or bool(weights.any())


def _cost(block: Block, frame: Frame, centers: np.ndarray) -> float:
    distances = frame.view(block).distances(centers, block.state["labels"])
    return weighted_sum(distances, frame.weights(block))


def _moments(block: Block, frame: Frame) -> tuple[np.ndarray, float]:
    return frame.view(block).moments(frame.origin)


def _farthest(block: Block, frame: Frame, centers: np.ndarray, count: int) -> tuple:
    labels = block.state["labels"]
    distances = frame.view(block).distances(centers, labels)
    if (weights := frame.weights(block)) is not None:
        distances[weights == 0] = 0
    return _top(count, distances, np.arange(block.start, block.span.stop), labels)


def _merge_top(count: int, *parts: tuple[np.ndarray, ...]) -> tuple[np.ndarray, ...]:
    return _top(count, *map(np.concatenate, zip(*parts, strict=True)))


def _top(count: int, keys: np.ndarray, *others: np.ndarray) -> tuple[np.ndarray, ...]:
    """The entries with the greatest keys, greatest first; of equal ones, the earliest."""
    last = max(len(keys) - count, 0)
    kept = np.flatnonzero(keys >= np.partition(keys, last)[last])
    kept = kept[np.argsort(-keys[kept], kind="stable")[:count]]
    return tuple(values[kept] for values in (keys, *others))
