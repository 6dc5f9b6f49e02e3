"""Centres in a kernel's feature space, as combinations of landmarks."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.blocks import Block, Source, sample_indices
from .._core.limits import require_memory
from .._ext.fuzzy import FuzzyRows
from ..solvers import TrackedSolver
from .landmarks import GivenLandmarks, KernelLandmarks, inverse_root, overflow_error
from .space import MOMENTS, PULLS, Centers, Space, Sums, divide_rows, start_dimensions

# The kernel values of rows past this many bytes are worked out again in each pass.
_MOST_KEPT_BYTES = 2**30
_START_LANDMARKS, _POWER_STEPS = 192, 2


class FeatureSpace(Space):
    """Q = K(x, x) − 2 Σ aₗK(x, xₗ) + ΣΣ aₗaⱼK(xₗ, xⱼ) over the landmarks, for each view.

    Without `landmark_rows` every training row is a landmark and a is the rows' pulls, which is
    exact. With them, a centre is the exact one projected onto the landmarks' span, by way of
    K(L, L)^(−½). If rows are `projected` too, K(x, x) is not needed and K need not be definite.
    """

    def __init__(
        self,
        landmarks: KernelLandmarks | GivenLandmarks,
        landmark_rows: np.ndarray | None,
        projected: bool,
    ) -> None:
        self._landmarks, self._projected = landmarks, projected
        self._shape = n_views, _ = landmarks.n_views, len(landmarks)
        self._roots: list[np.ndarray] | None = None
        if landmark_rows is not None:
            job = f"Factoring {len(landmarks):,} landmarks"
            require_memory(8 * (2 * n_views + 3) * len(landmarks) ** 2, job, "Lower n_landmarks.")
            self._grams = self._by_view(landmarks.products(landmark_rows))
            self._roots = [inverse_root(gram) for gram in self._grams]
        self._width = n_views * len(landmarks)
        views = np.arange(n_views + 1)
        self._layout: tuple[Any, Any, Any] = views * len(landmarks), views[:-1], np.zeros(n_views)
        self.strengths, self.needs_all_rows = np.ones(n_views), landmark_rows is None

    def source(self, rows: Any, weights: np.ndarray | None, k: int, n_jobs: int | None) -> Source:
        return Source(rows, weights, row_cost=self._width * (2 * k + 64), n_jobs=n_jobs)

    def view(self, block: Block) -> FuzzyRows:
        products = self._products(block)
        return FuzzyRows(products, block.weights, *self._layout, norms=block.state["norms"])

    def sweep(self, block: Block, centers: Centers, m: float, beta: float) -> Sums:
        self._keep(block)
        rule = centers.strengths, m, beta, block.state["memory"], self.units is not None
        if self._roots is not None:
            return self.view(block).sweep(centers.duals, centers.norms, None, *rule)
        # The rows are the landmarks, so the last sweep has summed their products with the centres.
        products = self._by_view(centers.points)[:, :, block.span]
        if m > 1:
            return self.view(block).sweep(None, centers.norms, products, *rule)
        return self._sweep_changes(block, None, centers.norms, products, *rule)

    def _sweep_changes(self, block: Block, *arguments: Any) -> Sums:
        """An exact, hard sweep. After the first, it reads only the rows that change cluster."""
        state, layout = block.state, (0 * self._layout[0], *self._layout[1:])
        if "pulls" in state:
            nothing = np.empty((block.rows.shape[0], 0))
            view = FuzzyRows(nothing, block.weights, *layout, norms=state["norms"])
            sums = view.sweep(*arguments)
            changes = sums[PULLS][0] - state["pulls"]
            moved = np.flatnonzero(changes.any(axis=0))
            moments = state["moments"] - changes[:, moved] @ self._products(block)[moved]
        else:
            sums = self.view(block).sweep(*arguments)
            moments = sums[MOMENTS]
        state["pulls"], state["moments"] = sums[PULLS][0], moments
        return moments.copy(), *sums[1:]

    def describe(self, block: Block, centers: Centers, m: float, beta: float, *out: Any) -> tuple:
        rule = centers.strengths, m, beta
        return self.view(block).describe(centers.duals, centers.norms, None, *rule, *out)

    def update(self, centers: Centers, sums: Sums, solver: TrackedSolver) -> Centers:
        moments, totals, costs, pulls = sums[:4]
        points = solver.solve_diagonal(totals, moments, centers.points)
        if self._roots is None:
            pulls = divide_rows(np.hstack(pulls), totals)
            pulls[totals == 0] = centers.duals[totals == 0, : self._shape[1]]
        return self._centers(points, pulls, self._next_strengths(centers.strengths, costs))

    def beyond(self, centers: Centers, last: Centers, share: float) -> Centers:
        points = centers.points + share * (centers.points - last.points)
        duals = centers.duals + share * (centers.duals - last.duals)
        return self._with_norms(points, duals, centers.strengths)

    def average(self, source: Source, shares: Callable[[Block], np.ndarray]) -> Centers:
        def add_up(block: Block) -> tuple[np.ndarray, np.ndarray]:
            self._keep(block)
            part = shares(block)
            return part @ self._products(block), part.sum(axis=1)

        sums, totals = source.sum(add_up)
        pulls = divide_rows(np.hstack(source.map(shares)), totals) if self._roots is None else None
        return self._centers(divide_rows(sums, totals), pulls, self.strengths)

    def gaps(self, centers: Centers) -> np.ndarray:
        products = (centers.duals * centers.strengths.repeat(self._shape[1])) @ centers.points.T
        norms = products.diagonal()
        gaps = norms[:, None] + norms - 2 * products
        return np.where(gaps > 1e-13 * norms.max(), gaps, 0)

    def scatters(self, source: Source, shares: np.ndarray) -> np.ndarray:
        mean = self.average(source, lambda block: shares[None, block.span])
        sizes = source.sum(lambda block: block.state["norms"] @ shares[block.span])
        return np.where(sizes > mean.norms[0] * (1 + 1e-13), sizes - mean.norms[0], 0)

    def embed(self, source: Source, strengths: np.ndarray, k: int, rng: np.random.Generator) -> Any:
        """The rows' leading coordinates in the span of a few of them."""
        size = start_dimensions(k)
        few = np.arange(self._shape[1])[
            sample_indices(self._shape[1], max(_START_LANDMARKS, 2 * size), rng)
        ]

        def near_few(block: Block) -> np.ndarray:
            self._keep(block)
            return self._by_view(self._products(block))[:, :, few]

        products = np.concatenate(source.map(near_few), axis=1)
        grams = products[:, few] if self._roots is None else self._grams[:, few][:, :, few]
        views = [
            each @ inverse_root(gram, size) for each, gram in zip(products, grams, strict=True)
        ]
        for _ in range(_POWER_STEPS if self._roots is None and len(few) < source.n_rows else 0):
            views = self._power_step(source, views)
        return np.hstack(
            [each * gain for each, gain in zip(views, np.sqrt(strengths), strict=True)]
        )

    def _power_step(self, source: Source, views: list[np.ndarray]) -> list[np.ndarray]:
        """Turns coordinates towards the whole kernel's leading axes, which favour no row."""
        bases = [np.linalg.qr(each)[0] for each in views]

        def multiply(block: Block) -> list[np.ndarray]:
            return list(map(np.matmul, self._by_view(self._products(block)), bases))

        images = map(np.vstack, zip(*source.map(multiply), strict=True))
        return [
            each @ inverse_root(basis.T @ each) for each, basis in zip(images, bases, strict=True)
        ]

    def _centers(self, points: np.ndarray, pulls: Any, strengths: np.ndarray) -> Centers:
        if self._roots is None:
            duals = pulls if self._shape[0] == 1 else np.tile(pulls, self._shape[0])
        else:
            pairs = zip(self._by_view(points), self._roots, strict=True)
            duals = np.hstack([each @ root @ root.T for each, root in pairs])
        return self._with_norms(points, duals, strengths)

    def _with_norms(self, points: np.ndarray, duals: np.ndarray, strengths: np.ndarray) -> Centers:
        norms = np.vecdot(duals.reshape(-1, *self._shape), points.reshape(-1, *self._shape))
        return Centers(points, strengths, duals, norms)

    def _by_view(self, side_by_side: np.ndarray) -> np.ndarray:
        return side_by_side.reshape(-1, *self._shape).swapaxes(0, 1)

    def _keep(self, block: Block) -> None:
        n_bytes = block.span.stop * self._width * 8
        if n_bytes <= _MOST_KEPT_BYTES:
            block.state["products"] = self._products(block)

    def _products(self, block: Block) -> np.ndarray:
        """K(rows, landmarks). The rows' squared lengths are left in the block's state."""
        if "products" in block.state:
            return block.state["products"]
        products = self._landmarks.products(block.rows)
        if "norms" not in block.state:
            with np.errstate(over="ignore", invalid="ignore"):
                norms = self._norms(block.rows, products)
            if not norms.max() < 1e300:
                raise overflow_error()
            block.state["norms"] = norms
        return products

    def _norms(self, rows: np.ndarray, products: np.ndarray) -> np.ndarray:
        if self._roots is None or not self._projected:
            return self._landmarks.norms(rows)
        pairs = zip(self._by_view(products), self._roots, strict=True)
        return np.array([np.square(each @ root).sum(axis=1) for each, root in pairs])
