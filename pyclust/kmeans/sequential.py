"""MacQueen's one-pass k-means."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._core.base import TrainingSet
from .._core.blocks import Block, Source
from .._core.validation import check_weights
from .base import CenterClusterer
from .init import Start
from .lloyd import Partition
from .points import Frame, Points, padded

_START_ROWS = 4096  # among which a named start picks


class SequentialKMeans(CenterClusterer):
    """k-means in one pass over the rows.

    The k starting rows each form a cluster of one. Every other row x, in order, joins the nearest
    centre c, which moves at once to its new mean: c ← c + w (x − c) / (the cluster's weight).

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"k-means++", "random", "density"}, array or callable, default="k-means++"
        An array of k row numbers gives the starting rows. An array of k centres counts as k rows
        of weight 1 that come before X. Otherwise the starting rows are those that lie
        nearest to the start that `KMeans` would take.
    random_state : int, Generator or None, default=None
    n_jobs : int or None, default=None
        Threads for the start and for prediction. The pass itself is sequential.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
    counts_ : array of shape (n_clusters,)
        The weight that each cluster has gathered.
    labels_ : array of shape (n_samples,)
        The cluster that each row of the last call joined. Centres move on afterwards, so
        `predict` may give a row another.
    inertia_ : float
        The weighted, squared distances from those rows to the centres of their `labels_`.

    Examples
    --------
    >>> model = SequentialKMeans(2, init=[0, 1]).fit([[0], [10], [1]])
    >>> model.partial_fit([[12]]).cluster_centers_.ravel()
    array([ 0.5, 11. ])

    References
    ----------
    J. MacQueen, "Some methods for classification and analysis of multivariate observations",
    Fifth Berkeley Symposium, 1967.
    """

    _accepts_sparse = False

    def partial_fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Continue the pass with the rows of `X`, or begin it."""
        if not self.__sklearn_is_fitted__():
            return self.fit(X, sample_weight=sample_weight)
        rows = self._check_rows(X)
        points = self._points(rows, check_weights(sample_weight, len(rows), "sample_weight"))
        centers, counts = self._centers().copy(), self.counts_.copy()
        if len(unused := np.flatnonzero(counts == 0)):  # Earlier rows were too alike to fill them.
            points.survey(centers)
            farthest = points.farthest(centers, len(unused))[1]
            centers[unused[: len(farthest)]] = points.as_centers(farthest)
        self._keep_pass(points, centers, counts, self._follow(points, centers, counts, []))
        return self

    def _fit(self, training: TrainingSet) -> None:
        k, weights = self.n_clusters, training.weights
        points = Points.of(training.rows, weights, k, self.n_jobs)
        if np.ndim(self.init) == 2:
            firsts = np.empty(0, np.intp)
            centers, counts = Start(self.init, training).centers(points, k), np.ones(k)
        else:
            firsts = self._first_rows(points, training)
            centers = points.as_centers(firsts)
            counts = np.ones(len(firsts)) if weights is None else weights[firsts]
        labels = self._follow(points, centers, counts, firsts)
        labels[firsts] = np.arange(len(firsts))
        n_found = len(centers)
        self._keep_pass(points, padded(centers, k), np.pad(counts, (0, k - n_found)), labels)
        self._warn_of_duplicates(n_found)
        if training.kept is not None:
            self.labels_ = np.full(training.n_given_rows, -1, np.int32)
            self.labels_[training.kept] = labels

    def _describe_rows(self, rows: np.ndarray) -> None:
        self.labels_ = np.where(self.labels_ < 0, self._predict(rows), self.labels_)

    def _fewest_rows(self) -> int:
        k = super()._fewest_rows()
        return 1 if np.ndim(self.init) == 2 else k

    def _first_rows(self, points: Points, training: TrainingSet) -> np.ndarray:
        k = self.n_clusters
        if np.ndim(self.init) == 1:
            return _check_row_numbers(np.asarray(self.init), k, training)
        centers = Start(self.init, training, sample_size=_START_ROWS).centers(points, k)
        # Each centre takes the nearest row of its own cluster, so that no two take equal rows.
        partition = Partition(points, centers, prune=False)
        least = np.full(partition.fill_gaps(), np.inf)
        labels = points.source.get_state("labels")
        distances = points.as_one_block()[0].distances(partition.centers, labels)
        np.minimum.at(least, labels, distances)
        nearest = np.flatnonzero(distances == least[labels])
        return nearest[np.unique(labels[nearest], return_index=True)[1]]

    def _follow(
        self, points: Points, centers: np.ndarray, counts: np.ndarray, skipped: ArrayLike
    ) -> np.ndarray:
        rows, weights = points.source.take(slice(None))
        in_order = Source(rows, weights, row_cost=centers.size, n_jobs=1)
        return in_order.per_row(_follow, points.frame, centers, counts, skipped, dtype=np.int32)

    def _keep_pass(
        self, points: Points, centers: np.ndarray, counts: np.ndarray, labels: np.ndarray
    ) -> None:
        points.source.set_state("labels", labels)
        self._keep(points, centers, points.cost(centers))
        self.counts_ = counts


def _follow(
    block: Block,
    labels: np.ndarray,
    frame: Frame,
    centers: np.ndarray,
    counts: np.ndarray,
    skipped: ArrayLike,
) -> None:
    inside = np.subtract(skipped, block.start)
    inside = inside[(inside >= 0) & (inside < len(labels))]
    if len(inside):
        weights = np.ones(len(labels)) if block.weights is None else block.weights.copy()
        weights[inside] = 0
        block = Block(block.rows, weights, block.start)
    frame.view(block).follow(centers, counts, labels)


def _check_row_numbers(numbers: np.ndarray, k: int, training: TrainingSet) -> np.ndarray:
    """Row numbers of X, as numbers among its rows of positive weight."""
    known = np.arange(training.n_given_rows)
    known = known if training.kept is None else known[training.kept]
    if (
        numbers.dtype.kind not in "iu"
        or not len(np.intersect1d(numbers, known)) == len(numbers) == k
    ):
        raise ValueError(
            f"init must hold {k} different row numbers from 0 to {training.n_given_rows - 1}, of "
            f"rows with a positive weight, or be a matrix of centres, not {numbers}."
        )
    return np.searchsorted(known, numbers)
