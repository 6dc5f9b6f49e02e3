"""The default start: k-means on a sample, and for the robust methods without its outliers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._core.blocks import Block
from ..kmeans.apart import are_well_apart
from ..kmeans.start import kmeans_centers, nearest_center
from .axes import leading_part
from .input_space import InputSpace
from .loop import least_distances
from .samples import Sample
from .space import Centers, Space
from .start import from_labels

_MOST_TRIES = 4
_SUSPECT = 1.75  # times the radius that holds most rows
# How much lower its mean log distance must be for a start to win with suspect rows in it.
_MARGIN = 0.01
_FEWEST_ROWS = 10  # in a far group that is a cluster, and not a few outliers


@dataclass
class _Partition:
    rows: np.ndarray
    shares: np.ndarray
    centers: np.ndarray
    labels: np.ndarray
    cost: float

    @cached_property
    def is_well_apart(self) -> bool:
        return are_well_apart(self.rows, self.shares, self.centers, self.labels)

    def is_clear(self) -> bool:
        """Whether, besides, no cluster is a few outliers."""
        return self.is_well_apart and np.bincount(self.labels).min() >= _FEWEST_ROWS


def kmeans_start(
    space: Space, sample: Sample, embedded: Any, is_robust: bool, rng: np.random.Generator
) -> tuple[Centers, bool]:
    """The means of k-means' clusters in the `embedded` sample, and whether all are clear."""
    source, k = sample.source(space), sample.k
    has_say = space.weights(Block(sample.rows, None, 0))  # Not so a row without a direction.

    def start_from(kept: np.ndarray | None) -> tuple[Centers, bool]:
        shares, labels = sample.shares(kept), np.zeros(source.n_rows, np.int32)
        used = np.flatnonzero(shares)
        rows = embedded if len(used) == len(shares) else embedded[used]
        weights = None if sample.weights is None else shares[used]
        partition = _best_kmeans(rows, weights, k, rng, sample.n_jobs)
        labels[used] = partition.labels
        return from_labels(space, source, labels, shares, k), partition.is_clear()

    if not is_robust:
        return start_from(has_say if has_say is not None and has_say.sum() >= k else None)

    # k-means spends centres on outliers, so they are left out. But a small, far or loose cluster
    # looks the same. So unless the rest has k clear clusters, starts with more rows compete.
    is_crowded = sample.is_crowded(rng)
    kept = is_crowded & sample.is_within(_SUSPECT)
    if kept.all() or kept.sum() < k:
        return start_from(None)
    best, is_clear = start_from(kept)
    if is_clear:
        return best, True

    # Under Gaussians all far rows are equally far, so plain distances judge where there are any.
    judge = InputSpace(space.frame) if isinstance(space, InputSpace) else space
    rows = source if judge is space else judge.source(sample.rows, None, k, sample.n_jobs)

    def distances(centers: Centers) -> np.ndarray:
        judged = centers._replace(strengths=judge.strengths)
        return np.concatenate(rows.map(least_distances, judge, judged))

    first = distances(best)
    floor = sample.shares(kept) @ first
    ceiling = 100 * judge.gaps(best._replace(strengths=judge.strengths)).max()
    if not floor > 0 < ceiling:
        return start_from(None)

    def losses(squares: np.ndarray) -> np.ndarray:
        return sample.shares() * np.log1p(np.minimum(squares, ceiling) / floor)

    lowest, most_gained = losses(first).sum(), losses(first)[~kept].sum()
    for wider in (is_crowded, np.ones_like(kept)):
        if most_gained > _MARGIN and wider.sum() > kept.sum():
            kept, (trial, is_clear) = wider, start_from(wider)
            if is_clear:
                return trial, True
            loss = losses(distances(trial)).sum()
            if loss < lowest - _MARGIN:
                best, lowest = trial, loss
    return best, False


def _best_kmeans(
    rows: Any, weights: np.ndarray | None, k: int, rng: np.random.Generator, n_jobs: int | None
) -> _Partition:
    """Tries until the best partition is clear or turns up again: c-means cannot mend a poor one."""
    rows = leading_part(rows, weights, k, rng)
    shares = np.ones(len(rows)) if weights is None else weights

    def attempt() -> _Partition:
        centers = kmeans_centers(rows, weights, k, rng, n_jobs=n_jobs)
        labels = nearest_center(rows, centers)
        offsets = rows - centers[labels]
        cost = np.einsum("i,ij,ij->", shares, offsets, offsets)
        return _Partition(rows, shares, centers, labels, cost)

    best = attempt()
    for _ in range(0 if best.is_well_apart else _MOST_TRIES - 1):
        other = attempt()
        if abs(other.cost - best.cost) <= 1e-6 * best.cost:
            break
        best = other if other.cost < best.cost else best
    return best
