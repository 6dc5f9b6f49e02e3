"""Ball and Hall's ISODATA."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist

from .._core.arguments import check_integer, check_number
from .._core.base import TrainingSet
from .._core.blocks import Block
from .._core.limits import require_memory
from ..distances import pairwise_distances
from ..solvers import TrackedSolver
from .base import IterativeClusterer
from .init import Start
from .lloyd import lloyd
from .points import Frame, Points


class _Limits(NamedTuple):
    min_size: float
    max_std: float
    min_distance: float
    max_merges: int
    fewest: int
    most: int


@dataclass(repr=False, eq=False)
class ISODATA(IterativeClusterer):
    """k-means that drops small clusters, merges close ones and splits wide ones.

    Lloyd's iterations settle the centres. Then the first of those three rules that applies is
    carried out, and so on until none does. The count stays between half and twice `n_clusters`.
    Splitting ends once it only leads back to an earlier count without lowering the inertia.

    Parameters
    ----------
    n_clusters : int, default=8
        The number to start with.
    init : {"k-means++", "random", "density"}, array or callable, default="k-means++"
        As for `KMeans`.
    min_size : float or None, default=None
        A cluster of less weight is dropped. By default, a fiftieth of the first clusters' mean,
        and one stays if it lies so far out that it would make the nearest large one too wide.
    max_std : float or None, default=None
        A cluster is split along its widest feature if that feature's deviation is greater. By
        default 2σ, where σ is the lower quartile of the first clusters' widest deviations.
    min_distance : float or None, default=None
        Centres closer than this are merged. By default 2σ.
    max_merges : int or None, default=None
        The most pairs to merge at a time; None is no limit.
    max_iter : int, default=300
        For each run of Lloyd's iterations.
    tol : float, default=1e-4
        As for `KMeans`.
    solver : str or back end, default="auto"
        Computes the centre updates; see `pyclust.solvers`.
    verbose : int, default=0
        Whether to show progress bars.
    random_state : int, Generator or None, default=None
    n_jobs : int or None, default=None

    Attributes
    ----------
    n_clusters_ : int
    cluster_centers_ : array of shape (n_clusters_, n_features)
    labels_ : array of shape (n_samples,)
    inertia_ : float
    min_size_, max_std_, min_distance_ : float
        The thresholds that were used.
    n_iter_ : int
        Lloyd's iterations in all.
    solver_stats_ : SolverStats

    Examples
    --------
    >>> X = [[0], [1], [10], [11], [30], [31]]
    >>> ISODATA(2, max_std=2, min_distance=2, random_state=0).fit(X).n_clusters_
    3

    References
    ----------
    G. Ball and D. Hall, "ISODATA, a novel method of data analysis and pattern classification",
    Stanford Research Institute, 1965.
    """

    _accepts_sparse = False

    _: KW_ONLY
    min_size: float | None = None
    max_std: float | None = None
    min_distance: float | None = None
    max_merges: int | None = None

    def _fit(self, training: TrainingSet) -> None:
        k, max_iter = self.n_clusters, check_integer("max_iter", self.max_iter)
        solver = TrackedSolver(self.solver)
        points = Points.of(training.rows, training.weights, k, self.n_jobs)
        tolerance = points.tolerance(self.tol)
        centers: np.ndarray | None = Start(self.init, training, max_iter).centers(points, k)
        limits, may_split, self.n_iter_ = None, True, 0
        lowest_costs: dict[int, float] = {}  # by count, of the states from which a split began

        while centers is not None:
            run = lloyd(points, centers, solver, max_iter, tolerance, verbose=self.verbose)
            self.n_iter_ += run.n_iter
            n_found = run.partition.fill_gaps()
            settled, sizes = run.partition.centers[:n_found], run.partition.weights[:n_found]
            squares = points.source.sum(_squares, points.frame, settled)
            deviations = np.sqrt(squares / sizes[:, None]) / points.frame.scale
            limits = limits or self._limits(sizes, deviations)
            centers = _drop(settled, sizes, limits, spares_far=self.min_size is None)
            if centers is None:
                centers = _merge(settled, sizes, limits, points.frame.scale)
            may_split &= centers is not None or squares.sum() < 0.99 * lowest_costs.get(
                n_found, np.inf
            )
            if centers is None and may_split:
                lowest_costs[n_found] = squares.sum()
                centers = _split(settled, sizes, deviations, limits)

        self._keep(points, settled, float(squares.sum()))
        self.n_clusters_, self.solver_stats_ = n_found, solver.stats
        if n_found < len(run.partition.centers):
            self._warn_of_duplicates(n_found)
        if not run.converged:
            self._warn_out_of_iterations(max_iter)

    def _limits(self, sizes: np.ndarray, deviations: np.ndarray) -> _Limits:
        def threshold(name: str, default: float) -> float:
            value = getattr(self, name)
            return float(default) if value is None else check_number(name, value, least=0)

        k, widths = self.n_clusters, deviations.max(axis=1)
        sigma = np.quantile(widths[widths > 0], 0.25) if widths.any() else 0
        self.min_size_ = threshold("min_size", sizes.mean() / 50)
        self.max_std_ = threshold("max_std", 2 * sigma)
        self.min_distance_ = threshold("min_distance", 2 * sigma)
        merges = k if self.max_merges is None else check_integer("max_merges", self.max_merges, 0)
        return _Limits(
            self.min_size_, self.max_std_, self.min_distance_, merges, math.ceil(k / 2), 2 * k
        )


def _squares(block: Block, frame: Frame, centers: np.ndarray) -> np.ndarray:
    """Each cluster's weighted, scaled sum of squares in each feature."""
    return frame.view(block).scatter(centers, block.state["labels"])


def _drop(
    centers: np.ndarray, sizes: np.ndarray, limits: _Limits, spares_far: bool
) -> np.ndarray | None:
    order = np.argsort(sizes, kind="stable")
    small, large = np.split(order, [np.count_nonzero(sizes < limits.min_size)])
    if spares_far and len(small) and len(large):
        gaps = pairwise_distances(centers[small], centers[large], n_jobs=1)
        shares = sizes[small] / sizes[large[gaps.argmin(axis=1)]]
        small = small[gaps.min(axis=1) * np.sqrt(shares) <= limits.max_std]
    dropped = small[: max(0, len(centers) - limits.fewest)]
    return np.delete(centers, dropped, 0) if len(dropped) else None


def _merge(
    centers: np.ndarray, sizes: np.ndarray, limits: _Limits, scale: float
) -> np.ndarray | None:
    """Merges the closest pairs first, and each centre at most once."""
    require_memory(16 * len(centers) ** 2, "Comparing all centres", "Ask for fewer clusters.")
    firsts, seconds = np.triu_indices(len(centers), 1)
    gaps = pdist(centers * scale) / scale
    # The default limit can be exactly the gap of two rows, which rounding must not decide.
    close = np.flatnonzero(gaps < limits.min_distance * (1 - 1e-6))
    merged = centers.copy()
    gone: list[int] = []
    used: set[int] = set()
    for pair in close[np.argsort(gaps[close], kind="stable")]:
        a, b = firsts[pair], seconds[pair]
        if len(gone) < min(limits.max_merges, len(centers) - limits.fewest) and not used & {a, b}:
            merged[a] += sizes[b] / (sizes[a] + sizes[b]) * (centers[b] - centers[a])
            gone.append(b)
            used |= {a, b}
    return np.delete(merged, gone, 0) if gone else None


def _split(
    centers: np.ndarray, sizes: np.ndarray, deviations: np.ndarray, limits: _Limits
) -> np.ndarray | None:
    """Replaces the widest clusters' centres by two, a deviation to either side."""
    widths = np.where(sizes >= 2 * limits.min_size, deviations.max(axis=1), 0)
    count = min((widths > limits.max_std).sum(), limits.most - len(centers))
    if count <= 0:
        return None
    wide = np.argsort(-widths, kind="stable")[:count]
    offsets = np.zeros_like(centers)
    offsets[wide, deviations[wide].argmax(axis=1)] = widths[wide]
    return np.r_[centers - offsets, (centers + offsets)[wide]]
