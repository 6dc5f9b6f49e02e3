"""Clusters as weights, means and covariances: all that ORCLUS needs to merge them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._core import linalg
from .._core.threads import resolve_jobs, run_in_order
from .models import Bases
from .table import Table

_PARTNERS = 8  # Each cluster's unions are measured exactly with this many others.
_TASK_WORK = 2**19
_LONG_WORK = 2**32  # multiply-adds, which Ctrl-C should not wait for


@dataclass
class Scatters:
    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    n_jobs: int | None

    @classmethod
    def of(cls, table: Table, labels: np.ndarray) -> Self:
        """The clusters that have rows."""
        order = labels.astype(np.min_scalar_type(labels.max())).argsort(kind="stable")
        groups = np.split(order, np.bincount(labels).cumsum()[:-1])

        def describe(members: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            rows = table.rows.take(members, axis=0)
            weights = np.ones(len(rows)) if table.weights is None else table.weights[members]
            total = weights.sum()
            rows -= (mean := weights @ rows / total)
            if table.weights is not None:
                rows *= np.sqrt(weights)[:, None]
            return total, mean, rows.T @ rows / total

        found: list[tuple] = []
        are_long = table.rows.size * table.n_features > _LONG_WORK
        n_threads = resolve_jobs(table.n_jobs) if table.rows.size > _TASK_WORK else 1
        groups = [each for each in groups if len(each)]
        run_in_order(describe, groups, found.append, n_threads, are_long=are_long)
        weights, means, covariances = map(np.array, zip(*found, strict=True))
        return cls(weights, means, covariances, table.n_jobs)

    def bases(self, rank: int) -> Bases:
        """Each cluster's `rank` directions of least variance."""
        directions = self._in_parts(
            lambda part: _tightest(self.covariances[part], rank), len(self.means)
        )
        return Bases(self.means, directions)

    def merged(self, count: int, rank: int) -> Self:
        """Keep merging the pair whose union has the least variance in `rank` directions."""
        size = len(self.weights)
        alive, energies = np.ones(size, bool), np.full((size, size), np.inf)
        changed = np.arange(size)
        while alive.sum() > count:
            first, second = self._promising_pairs(changed, alive, rank)
            energies[first, second] = self._energies(first, second, rank)
            a, b = divmod(int(energies.argmin()), size)
            self.weights[a], self.means[a], self.covariances[a] = self._union(a, b)
            alive[b], energies[[a, b]], energies[:, [a, b]] = False, np.inf, np.inf
            changed = np.array([a])
        return type(self)(
            self.weights[alive], self.means[alive], self.covariances[alive], self.n_jobs
        )

    def _promising_pairs(self, clusters: np.ndarray, alive: np.ndarray, rank: int) -> np.ndarray:
        """For each of `clusters`, the others that lie tightest in its own subspace."""
        pairs, flat = set(), self.covariances.reshape(len(alive), -1)
        for cluster in clusters:
            basis = _tightest(self.covariances[cluster], rank)
            gaps = (self.means - self.means[cluster]) @ basis.T
            spreads = flat @ (basis.T @ basis).ravel() + np.vecdot(gaps, gaps)
            ranked = spreads.argsort(kind="stable")
            others = ranked[alive[ranked] & (ranked != cluster)][:_PARTNERS]
            pairs |= {(min(cluster, other), max(cluster, other)) for other in others}
        return np.array(sorted(pairs)).T

    def _energies(self, first: np.ndarray, second: np.ndarray, rank: int) -> np.ndarray:
        def measure(part: slice) -> np.ndarray:
            return linalg.eigvalsh(self._union(first[part], second[part])[2])[:, :rank].sum(1)

        return self._in_parts(measure, len(first))

    def _union(self, a: Any, b: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        total = self.weights[a] + self.weights[b]
        share, gap = np.asarray(self.weights[b] / total)[..., None], self.means[b] - self.means[a]
        between = (share * (1 - share) * gap)[..., None] * gap[..., None, :]
        within = self.covariances[a] + share[..., None] * (
            self.covariances[b] - self.covariances[a]
        )
        return total, self.means[a] + share * gap, within + between

    def _in_parts(self, solve: Any, count: int) -> np.ndarray:
        """Share a stack of eigenproblems out among threads."""
        size = 1 + _TASK_WORK // self.means.shape[1] ** 3
        parts = [slice(start, start + size) for start in range(0, count, size)]
        results: list[np.ndarray] = []
        are_long = linalg.is_long(self.covariances[0])
        run_in_order(solve, parts, results.append, resolve_jobs(self.n_jobs), are_long=are_long)
        return np.concatenate(results)


def _tightest(covariances: np.ndarray, rank: int) -> np.ndarray:
    return np.ascontiguousarray(linalg.eigh(covariances)[1][..., :rank].mT)
