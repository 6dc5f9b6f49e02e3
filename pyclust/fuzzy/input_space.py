"""Centres among the rows themselves, under the Euclidean distance or the cosine."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy import sparse

from .._core.arrays import is_dask
from .._core.blocks import Block, Source, open_source
from .._core.scaling import measure_extent
from .._ext import fuzzy_sparse
from .._ext.columns import unit_rows
from .._ext.fuzzy import FuzzyRows
from .._ext.pairwise import Pairwise
from ..kmeans.points import Frame, Points, canonical
from ..solvers import TrackedSolver
from .space import MOMENTS, TOTALS, Centers, Space, Sums, divide_rows

_ONE_VIEW, _NO_RATE = np.zeros(1, np.intp), np.zeros(1)
_NO_COLUMNS = np.zeros(2, np.intp)
_CLOSE_CALL, _ROUNDING = 1e-6, 1e-26  # as shares of ‖x‖² + ‖v‖²
_DENSE_AT_ONCE = 2**20
_BLOCK_COST_PER_COLUMN = 2**17


def frame_of(rows: Any, n_jobs: int | None, spherical: bool = False) -> Frame:
    """An origin and a scale, but none that would only cost each pass a copy of its rows."""
    if spherical or sparse.issparse(rows):
        return Points.of(rows, None, 1, n_jobs, spherical).frame
    extent = measure_extent(open_source(rows, row_cost=rows.shape[1], n_jobs=n_jobs))
    frame = Frame.around(extent.low, extent.high)
    return Frame(frame.origin, 1.0) if 1e-9 < frame.scale < 1e9 else frame


class InputSpace(Space):
    """Q = ‖x − v‖², or on the sphere half of that, which is 1 − cos. Rows are dense or CSR.

    Centres are kept in the frame's coordinates.
    """

    def __init__(self, frame: Frame) -> None:
        self.frame, self.scale = frame, frame.scale
        self.strengths = np.array([0.5 if frame.spherical else 1.0])
        self._origin = frame.origin if np.count_nonzero(frame.origin) else None
        self._layout: tuple = np.array([0, len(frame.origin)], np.intp), _ONE_VIEW, _NO_RATE, None

    @classmethod
    def around(cls, rows: Any, n_jobs: int | None, spherical: bool = False) -> Self:
        return cls(frame_of(rows, n_jobs, spherical))

    def source(self, rows: Any, weights: np.ndarray | None, k: int, n_jobs: int | None) -> Source:
        view_starts, _, rates, _ = self._layout
        if isinstance(rows, np.ndarray) or is_dask(rows):  # One multiply-add is one vector's.
            cost = (k + 2) * (int(view_starts[-1]) + 8 * len(rates)) // 4
        else:  # Each block pays for k × d dense sums, so it needs many values for each column.
            per_row = 1 + rows.nnz / rows.shape[0]
            cost = int(per_row * min(k + 8, _BLOCK_COST_PER_COLUMN / rows.shape[1]))
            rows = canonical(rows)
        return open_source(rows, weights, row_cost=cost, n_jobs=n_jobs)

    def shows_bad_values(self, rows: Any) -> bool:
        # A subclass may leave columns out, or bound Q.
        return (
            type(self) is InputSpace and isinstance(rows, np.ndarray) and not self.frame.spherical
        )

    def weights(self, block: Block) -> np.ndarray | None:
        return self.frame.weights(block)

    def view(self, block: Block) -> FuzzyRows:
        if "view" not in block.state:
            rows, weights = block.rows, self.frame.weights(block)
            if isinstance(rows, np.ndarray):
                factors = block.state.get("factors")
                moves: Any = self._origin, self.frame.scale, factors
                block.state["view"] = FuzzyRows(rows, weights, *self._layout, *moves)
            else:
                nothing = np.empty((rows.shape[0], 0))
                block.state["view"] = FuzzyRows(nothing, weights, _NO_COLUMNS, _ONE_VIEW, _NO_RATE)
        return block.state["view"]

    def sweep(self, block: Block, centers: Centers, m: float, beta: float) -> Sums:
        view, memory, points = self.view(block), block.state["memory"], centers.points
        if type(block.rows) is np.ndarray:
            return view.sweep(points, None, None, centers.strengths, m, beta, memory, False)
        given = self._sparse_squares(block, points)
        sums = view.sweep(None, None, given, centers.strengths, m, beta, memory, False)
        _, totals, _, pulls, objective, change = sums
        return (
            fuzzy_sparse.moments(self.moved(block), pulls[0]),
            totals,
            None,
            [],
            objective,
            change,
        )

    def describe(self, block: Block, centers: Centers, m: float, beta: float, *out: Any) -> tuple:
        points = self._as_seen(centers.points)
        given = None if isinstance(block.rows, np.ndarray) else self._sparse_squares(block, points)
        rule = centers.strengths, m, beta
        totals = self.view(block).describe(
            points if given is None else None, None, given, *rule, *out
        )
        if self.frame.spherical:  # A row of zeros is at a right angle to every centre.
            for values, level in zip(out, (0, 1 / len(points), 1), strict=True):
                if values is not None:
                    values[block.state["factors"] == 0] = level
        return totals

    def update(self, centers: Centers, sums: Sums, solver: TrackedSolver) -> Centers:
        points = solver.solve_diagonal(sums[TOTALS], sums[MOMENTS], centers.points)
        if self.frame.spherical:
            points, has_cancelled = unit_rows(points)
            points[has_cancelled] = centers.points[has_cancelled]
        return Centers(points, centers.strengths)

    def beyond(self, centers: Centers, last: Centers, share: float) -> Centers:
        points = centers.points + share * (centers.points - last.points)
        return Centers(unit_rows(points)[0] if self.frame.spherical else points, centers.strengths)

    def average(self, source: Source, shares: Callable[[Block], np.ndarray]) -> Centers:
        def add_up(block: Block) -> tuple[np.ndarray, np.ndarray]:
            part = shares(block)
            return part @ self.moved(block), part.sum(axis=1)

        return self._placed(divide_rows(*source.sum(add_up)))

    def at(self, rows: np.ndarray) -> Centers:
        """Centres at these dense rows."""
        return self._placed((rows - self.frame.origin) * self.frame.scale)

    def rows_at(self, centers: Centers) -> np.ndarray:
        """The centres in the user's units."""
        return centers.points / self.frame.scale + self.frame.origin

    def gaps(self, centers: Centers) -> np.ndarray:
        points = self._as_seen(centers.points)
        gaps = np.empty((len(points), len(points)))
        rows = FuzzyRows(points, None, *self._layout[:3])
        rows.describe(points, None, None, centers.strengths, 1, 0, None, None, gaps)
        return gaps

    def scatters(self, source: Source, shares: np.ndarray) -> np.ndarray:
        return self._variances(source, shares).sum(keepdims=True)

    def embed(self, source: Source, strengths: np.ndarray, k: int, rng: np.random.Generator) -> Any:
        return self.moved(Block(source.take(slice(None))[0], None, 0))

    def moved(self, block: Block) -> Any:
        """The rows in the frame's coordinates, in float64. They may be the user's own."""
        if "moved" in block.state:
            return block.state["moved"]
        self.frame.weights(block)
        rows, factors = block.rows, block.state.get("factors", np.array([self.frame.scale]))
        if isinstance(rows, np.ndarray):
            if self._origin is None and "factors" not in block.state and factors[0] == 1:
                return rows.astype(np.float64, copy=False)
            moved = rows - self.frame.origin
            return np.multiply(moved, factors[:, None], out=moved)
        moved = block.state["moved"] = sparse.csr_array(rows, dtype=np.float64, copy=True)
        moved.data *= np.repeat(np.broadcast_to(factors, rows.shape[0]), np.diff(rows.indptr))
        return moved

    def _placed(self, points: np.ndarray) -> Centers:
        points = np.ascontiguousarray(unit_rows(points)[0] if self.frame.spherical else points)
        return Centers(points, self.strengths)

    def _as_seen(self, points: np.ndarray) -> np.ndarray:
        """The centres' values in the columns that the passes read."""
        return points

    def _variances(self, source: Source, shares: np.ndarray) -> np.ndarray:
        rows = self.moved(Block(*source.take(slice(None)), 0))
        rows = rows - shares @ rows
        return shares @ np.square(rows, out=rows)

    def _sparse_squares(self, block: Block, points: np.ndarray) -> np.ndarray:
        """‖x‖² − 2x·v + ‖v‖² as 1 × k × rows, and from the differences where that cancels."""
        rows = self.moved(block)
        if "norms" not in block.state:
            block.state["norms"] = rows.multiply(rows).sum(axis=1)
        if self._origin is not None:  # Sparse rows, for a model of dense ones.
            points = points + self.frame.origin * self.frame.scale
        sizes = np.einsum("ij,ij->i", points, points)[:, None] + block.state["norms"]
        squares = sizes - 2 * fuzzy_sparse.products(rows, points)
        close = np.flatnonzero((~(squares > _CLOSE_CALL * sizes)).any(axis=0))
        step = max(1, _DENSE_AT_ONCE // rows.shape[1])
        for first in range(0, len(close), step):
            some = close[first : first + step]
            exact = np.empty((len(points), len(some)))
            Pairwise(rows[some].toarray(), "squares").fill(points, exact)
            squares[:, some] = exact * (exact > _ROUNDING * sizes[:, some])
        return squares[None]
