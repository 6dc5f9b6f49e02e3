"""Clusters that are Gaussian in their own features, and follow the data's background elsewhere.

A row's cost is its negative log-likelihood. The last cluster of a model is the background itself.
"""

from dataclasses import replace

import numpy as np

from .._core.progress import steps
from .loop import Fit, settle
from .models import TIGHT, Axes
from .table import Table

_TOLERANCE = 1e-4  # in nats a row
_LEAST_VARIANCE = 1e-8
_SEARCH_ITER, _PRUNING_ITER = 30, 4
# Each round looks for dense runs that hold this share of a cluster's rows.
_RUN_SHARES = (1 / 4, 1 / 12, 1 / 30)
_MAX_ROUNDS = 20


class Gaussians:
    """The step of the model, with the background and the least variances taken from `sample`."""

    def __init__(self, sample: Table, max_iter: int) -> None:
        self._sample, self._max_iter = sample, max_iter
        self._mean, self._variance = sample.overall
        # Tied values must not pass for an infinitely tight cluster.
        self._floor = self._variance * (sample.tie_chances + _LEAST_VARIANCE)

    def __call__(self, table: Table, labels: np.ndarray, last: Axes) -> tuple[Axes, float]:
        sizes, means, variances = table.describe(labels, last.centers)
        counts = sizes[:, None]
        # One row of background keeps small clusters from looking tighter than they are.
        fitted = np.maximum((counts * variances + self._variance) / (counts + 1), self._floor)
        own_cost = np.log(fitted) + variances / fitted
        background_cost = (
            np.log(self._variance) + (variances + (means - self._mean) ** 2) / self._variance
        )
        price = np.log(table.n_rows)  # BIC, for a mean and a variance
        is_own = counts * (background_cost - own_cost) / 2 > price
        is_own[-1] = False
        fitted = np.where(is_own, fitted, self._variance)
        shares = (sizes + 1e-3) / sizes.sum()
        offsets = np.log(fitted / self._variance).sum(1) / 2 - np.log(shares)
        centers = np.where(is_own, means, self._mean)
        model = Axes(centers, 0.5 / fitted, offsets, fitted < TIGHT * self._variance)
        return model, price * is_own.sum()

    def settle(
        self, table: Table, model: Axes, most: int | None = None, labels: np.ndarray | None = None
    ) -> Fit:
        max_iter = min(most or self._max_iter, self._max_iter)
        return settle(table, model, self, max_iter, labels, atol=_TOLERANCE)

    def start_from(self, labels: np.ndarray, k: int, max_iter: int = _SEARCH_ITER) -> Fit:
        """Settle on the sample from these labels, in which k stands for the background."""
        return self.settle(self._sample, self._blank(k), max_iter, labels)

    def cost_of(self, labels: np.ndarray, k: int) -> tuple[Axes, float]:
        """The model of these clusters of the sample, and its cost with no row allowed to move."""
        model, penalty = self(self._sample, labels, self._blank(k))
        weights, _, squares = self._sample.moments(labels, model.centers)
        return model, np.vdot(squares, model.factors) + weights[:, 0] @ model.offsets + penalty

    def search(
        self, starts: list[np.ndarray], k: int, rng: np.random.Generator, verbose: int
    ) -> Fit:
        """The best start, improved by splitting every cluster and dropping the least useful."""
        fits = [self.start_from(labels, k) for labels in starts]
        fits += [self._grow(k, share) for share in _RUN_SHARES[:2]]
        best, failures = min(fits, key=lambda fit: fit.cost), 0
        for turn in steps(_MAX_ROUNDS, "subspaces", verbose):
            labels = np.where(best.labels == k, np.int32(2 * k + 1), best.labels)
            share = _RUN_SHARES[turn % len(_RUN_SHARES)]
            for cluster in range(k + 1):
                # Once the densest runs have all failed, try the next densest.
                place = 0 if failures < len(_RUN_SHARES) else int(rng.integers(3))
                labels[self._dense_run(best, cluster, share, place)] = k + cluster
            trial = self.prune(self.start_from(labels, 2 * k + 1, _SEARCH_ITER // 3), k)
            gain = (best.cost - trial.cost) / self._sample.n_rows
            best = trial if gain > _TOLERANCE else best
            failures = 0 if gain > 100 * _TOLERANCE else failures + 1
            if failures == 2 * len(_RUN_SHARES):
                break
        return best

    def _blank(self, k: int) -> Axes:
        return Axes.euclidean(np.tile(self._mean, (k + 1, 1)))

    def _grow(self, k: int, share: float) -> Fit:
        """A start that takes its clusters out of the background, one by one."""
        fit = self.start_from(np.zeros(self._sample.n_rows, np.int32), 0)
        for size in range(k):
            labels = fit.labels + (fit.labels == size)
            labels[self._dense_run(fit, size, share * 2 / max(2, k - size), 0)] = size
            fit = self.start_from(labels, size + 1, _SEARCH_ITER // 3)
        return self.settle(self._sample, fit.model, _SEARCH_ITER)

    def _dense_run(self, fit: Fit, cluster: int, share: float, place: int) -> np.ndarray:
        """That share of a cluster's rows which lies closest, for the cluster, in one feature."""
        members = np.flatnonzero(fit.labels == cluster)
        count = max(int(share * len(members)), 8)
        if len(members) < 2 * count:
            return members[:0]
        columns = self._sample.rows[members].T
        ordered = np.sort(np.ascontiguousarray(columns))
        widths = ordered[:, count:] - ordered[:, :-count]
        tightness = (widths.min(1) ** 2 + self._floor) * fit.model.factors[cluster]
        feature = tightness.argsort(kind="stable")[place % len(tightness)]
        first = widths[feature].argmin()
        low, high = ordered[feature, [first, first + count]]
        return members[(low <= columns[feature]) & (columns[feature] <= high)]

    def prune(self, fit: Fit, k: int) -> Fit:
        """Drop the least useful cluster of the sample, and settle, until k are left."""
        while (size := len(fit.model.centers) - 1) > k:
            costs = self._sample.nearest(fit.model)[1]
            options = (self._without(fit, costs, cluster) for cluster in range(size))
            rest = min(options, key=lambda option: option[0])[1]
            fit = self.settle(self._sample, rest, _SEARCH_ITER if size == k + 1 else _PRUNING_ITER)
        return fit

    def _without(self, fit: Fit, costs: np.ndarray, cluster: int) -> tuple[float, Axes]:
        """What a cluster's rows would lose without it, and the model that is left."""
        rest = fit.model.take(np.delete(np.arange(len(fit.model.centers)), cluster))
        if not len(own := np.flatnonzero(fit.labels == cluster)):
            return 0.0, rest
        # The background may have been empty only because this cluster held the outliers.
        rest.offsets[-1] = min(rest.offsets[-1], np.log(self._sample.n_rows / len(own)))
        members = self._sample.take(own)
        return members.total(members.nearest(rest)[1] - costs[own]), rest


def without_background(table: Table, fit: Fit) -> Fit:
    """The fit with every row in a proper cluster."""
    model = fit.model.take(np.arange(len(fit.model.centers) - 1))
    return replace(fit, model=model, labels=table.nearest(model)[0])
