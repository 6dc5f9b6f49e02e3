"""Projected clustering by dense boxes."""

import math
from dataclasses import dataclass

import numpy as np

from .._core.arguments import check_integer, check_number
from .._core.base import TrainingSet
from .base import ProjectedClusterer
from .boxes import FEATURE_COST, Plan, label_rows, take_boxes
from .table import Table
from .views import View
from .widths import choose_widths

_MAX_WORK = 1e13
_MOST_TRIALS = 10**6


@dataclass(repr=False, eq=False, kw_only=True)
class DOC(ProjectedClusterer):
    """Takes out, one at a time, the box with the greatest rows × (1/β)^features.

    A box holds the rows within `width` of its centre in each of its features, and must hold a
    share α of all rows. A trial draws a pivot as the centre and r = ⌊ln 2d / ln(2/β)⌋ rows, and
    takes the features in which those all lie near the pivot. Unlike in the paper, each pivot's best
    box is then moved, and gains or loses features, for as long as that improves it.

    A fit is refused where (2/α²) × (`n_trials` + 16d) × (n + 300d) exceeds 10¹³.

    Parameters
    ----------
    width : float, optional
        Half a box's side, in the units of X. By default it starts at 0.4 of the features' root mean
        variance and moves while the clusters get likelier. Columns that differ much in spread may
        then get widths of their own, and those that are mostly ties may be left out.
    alpha : float
        α. Each box gets 2/α pivots.
    beta : float
        β. One more feature is worth having if the box keeps this share of its rows.
    n_trials : int, optional
        For each pivot; by default the least of (2/α)^r ln 4, d² and 10⁶.
    verbose, random_state, n_jobs
        A progress bar, the seed and the number of threads.

    Attributes
    ----------
    labels_ : (n,) array
        Of the boxes that hold each row, the one of most features and then the nearest, or −1.
    subspaces_ : (k, d) boolean array
    cluster_centers_ : (k, d) array
        A box's centre in its features, and the mean of its rows in the others.
    width_ : (d,) array
        The width in each feature.

    Examples
    --------
    >>> from pyclust.datasets import make_subspaces
    >>> X, _, _ = make_subspaces(600, 20, 3, n_dims=4, random_state=0)
    >>> DOC(width=0.1, random_state=0).fit(X).subspaces_.sum(axis=1)
    array([4, 4, 4])

    References
    ----------
    Procopiuc, Jones, Agarwal and Murali, "A Monte Carlo algorithm for fast projective clustering",
    2002.
    """

    width: float | None = None
    alpha: float = 0.1
    beta: float = 0.4
    n_trials: int | None = None

    _bytes_per_value = 32  # X, its working copy, and the rows that are left, by row and by column

    def _fewest_rows(self) -> int:
        return 1

    def _fit(self, training: TrainingSet) -> None:
        plan = self._plan(*training.rows.shape)
        table = self._enter(training)
        if self.width is None:
            self._widths, boxes = choose_widths(table, plan, training.rng)
        else:
            width = check_number("width", self.width, above=0) * self._frame.scale
            self._widths = np.full(table.n_features, width)
            boxes = take_boxes(table, View.plain(table.n_features), width, plan, training.rng)
        self._boxes, self.labels_ = boxes, label_rows(table, boxes, self._widths)
        if len(used := np.unique(self.labels_[self.labels_ >= 0])) < len(boxes):
            self._boxes = boxes = [boxes[i] for i in used]
            self.labels_ = label_rows(table, boxes, self._widths)
        shape = len(boxes), table.n_features
        self.cluster_centers_ = self._frame.leave(np.reshape([box.center for box in boxes], shape))
        self.subspaces_ = self._frame.widen(np.zeros(shape, bool))
        for subspace, box in zip(self.subspaces_, boxes, strict=True):
            subspace[np.flatnonzero(self._frame.varies)[box.features]] = True
        self.width_ = self._frame.widen(self._widths) / self._frame.scale

    def _plan(self, n: int, d: int) -> Plan:
        alpha = check_number("alpha", self.alpha, above=0, most=1)
        r = math.log(2 * d) / math.log(2 / check_number("beta", self.beta, above=0, below=1))
        if self.n_trials is None:
            wanted = math.exp(min(r * math.log(2 / alpha), 20)) * math.log(4)
            n_trials = int(min(wanted, d * d, _MOST_TRIALS))
        else:
            n_trials = check_integer("n_trials", self.n_trials)
        # Each pivot also costs a pass over the values.
        work = 2 / alpha / alpha * (n_trials + 16 * d) * (n + FEATURE_COST * d)
        if work > _MAX_WORK:
            raise ValueError(
                f"DOC with alpha={alpha:g} and n_trials={n_trials:,} on {n:,} × {d:,} could take "
                f"{work:.1e} steps, and its limit is {_MAX_WORK:.0e}. Raise alpha, lower n_trials, "
                "or fit a sample of X."
            )
        return Plan(alpha, self.beta, n_trials, max(1, int(r)), self.verbose)

    def _label(self, table: Table) -> np.ndarray:
        return label_rows(table, self._boxes, self._widths)
