"""HARP's merges."""

import heapq
from collections.abc import Iterator

import numpy as np

from .._core.pairs import for_each_span
from .._core.progress import steps
from .._ext.projected import best_partners
from .table import Table

_N_LEVELS = 20
_GROUP = 16
# At this many clusters for each one wanted, those below this share of the mean size are outliers.
_SIFT_AT, _LIGHT = 8, 0.1


def agglomerate(table: Table, k: int, verbose: int = 0) -> Iterator[tuple[np.ndarray, int]]:
    """The labels and the count when 2k clusters are left, then k. Outliers' label is the count."""
    clusters, d = Clusters(table), table.n_features
    strictness = np.linspace(1, 0, _N_LEVELS)
    # The last level allows any merge.
    levels = [*zip(np.round(1 + (d - 1) * strictness), strictness, strict=True), (1, -1e300)]
    goals = [k, 2 * k, _SIFT_AT * k]
    for level in steps(len(levels), "thresholds", verbose):
        while goals:
            clusters.merge_down(goals[-1], *levels[level])
            if (count := len(clusters.weights)) > goals[-1]:
                break
            if goals.pop() == _SIFT_AT * k:
                clusters.drop_light(k)
            else:
                yield np.where(clusters.labels < 0, count, clusters.labels).astype(np.int32), count


class Clusters:
    """Weights, and standardised means and half variances."""

    def __init__(self, table: Table) -> None:
        mean, variance = table.overall
        means = (table.rows - mean) / np.sqrt(variance)
        self.labels, self._n_jobs = np.arange(table.n_rows), table.n_jobs
        self.weights = np.ones(table.n_rows) if table.weights is None else table.weights.copy()
        self._moments = np.stack([means, np.zeros_like(means)], axis=-1)

    def merge_down(self, k: int, least_features: float, least_relevance: float) -> None:
        """Make the best allowed merge until there is none, or k clusters are left."""
        n, d, _ = self._moments.shape
        if n <= k:
            return
        padded = np.concatenate([self._moments, np.tile([0, np.inf], (-n % _GROUP, d, 1))])
        groups = np.ascontiguousarray(padded.reshape(-1, _GROUP, d, 2).transpose(0, 2, 3, 1))
        everyone, scores, partners = np.arange(n), np.empty(n), np.empty(n, np.intp)
        parents, changed_at, n_merges = np.arange(n), [0] * n, 0

        def search(span: slice) -> None:
            best_partners(
                groups,
                everyone[span],
                least_features,
                least_relevance,
                scores[span],
                partners[span],
            )

        # Each cluster has one entry: its best merge when it was last looked at. An entry whose
        # partner has changed since is only a bound, and is renewed when it comes to the top.
        for_each_span(search, n, 8 * n * d, self._n_jobs)
        heap = [(-scores[a], a, int(partners[a]), 0) for a in range(n) if partners[a] >= 0]
        heapq.heapify(heap)
        while heap and n - n_merges > k:
            _, a, b, seen_at = heapq.heappop(heap)
            if parents[a] != a:
                continue
            if changed_at[b] <= seen_at:
                n_merges += 1
                parents[b], changed_at[a], changed_at[b] = a, n_merges, n_merges
                self._absorb(groups, a, b)
            search(slice(a, a + 1))
            if partners[a] >= 0:
                heapq.heappush(heap, (-scores[a], a, int(partners[a]), n_merges))

        is_root = parents == everyone
        while not is_root[parents].all():
            parents = parents[parents]
        self.labels = np.r_[(is_root.cumsum() - 1)[parents], -1][self.labels]
        self.weights = self.weights[is_root]
        self._moments = groups.transpose(0, 3, 1, 2).reshape(-1, d, 2)[:n][is_root]

    def drop_light(self, k: int) -> None:
        """Set the outliers aside, with the label −1, but keep k clusters at least."""
        least = min(_LIGHT * self.weights.sum() / k, np.sort(self.weights)[-k])
        stays = self.weights >= least
        self.labels = np.where(stays, stays.cumsum() - 1, -1)[self.labels]
        self.weights, self._moments = self.weights[stays], self._moments[stays]

    def _absorb(self, groups: np.ndarray, a: int, b: int) -> None:
        own, other = groups[a // _GROUP, ..., a % _GROUP], groups[b // _GROUP, ..., b % _GROUP]
        self.weights[a] += self.weights[b]
        share, gaps = self.weights[b] / self.weights[a], other - own
        own += share * gaps
        own[:, 1] += share * (1 - share) / 2 * gaps[:, 0] ** 2
        other[:, 1] = np.inf
