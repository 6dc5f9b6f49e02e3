"""The family's fitting loop: fit each cluster to its rows, then move each row to its cheapest."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .table import Table

# (table, labels, the last model) → the next model, and a penalty that adds to the rows' costs
Step = Callable[[Table, np.ndarray, Any], tuple[Any, float]]

_ROUNDING = (
    1e-24  # A squared distance this small beside its row may be only the rounding of a mean.
)


@dataclass
class Fit:
    model: Any
    labels: np.ndarray
    cost: float
    n_iter: int = 0
    converged: bool = True


def settle(
    table: Table,
    model: Any,
    step: Step,
    max_iter: int,
    labels: np.ndarray | None = None,
    *,
    atol: float = 0.0,
    rtol: float = 0.0,
) -> Fit:
    """Alternate until no label changes, or the cost a row falls by no more than the tolerances."""
    labels = table.nearest(model)[0] if labels is None else labels
    cost = np.inf
    for done in range(1, max_iter + 1):
        last_labels, last_cost = labels, cost
        model, penalty = step(table, labels, model)
        labels, costs = table.nearest(model)
        cost = table.total(costs) + penalty
        slack = atol * table.n_rows + rtol * abs(cost)
        if cost >= last_cost - slack or (labels == last_labels).all():
            return Fit(model, labels, cost, done)
    return Fit(model, labels, cost, max_iter, converged=False)


def fill_gaps(table: Table, model: Any, labels: np.ndarray, k: int) -> tuple[Any, np.ndarray]:
    """A model with k clusters in use, or as many as there are distinct rows.

    A new cluster copies an old one, but is centred on that one's worst row, which it thus wins.
    """
    model, labels = _add_clusters(table, model, labels, k)
    if len(model.centers) == k:
        return model, labels
    # Tied values can make rows equal within the subspaces that still differ outside them.
    model = model.breaking_ties()
    return _add_clusters(table, model, table.nearest(model)[0], k)


def _add_clusters(table: Table, model: Any, labels: np.ndarray, k: int) -> tuple[Any, np.ndarray]:
    for _ in range(4 * k):
        model, labels = _without_empty(model, labels)
        n_used = len(model.centers)
        if n_used == k:
            break
        excess = table.nearest(model)[1] - _own_costs(model)[labels]
        excess[excess <= _ROUNDING * np.fmin(np.vecdot(table.rows, table.rows), 1)] = 0
        worst = excess.argmax()
        if not excess[worst]:
            break
        model = model.take(np.r_[:n_used, labels[worst]])
        model.centers[-1] = np.where(np.isnan(row := table.rows[worst]), model.centers[-1], row)
        labels = table.nearest(model)[0]
    return _without_empty(model, labels)


def _own_costs(model: Any) -> np.ndarray:
    return getattr(model, "offsets", np.zeros(len(model.centers)))


def _without_empty(model: Any, labels: np.ndarray) -> tuple[Any, np.ndarray]:
    is_used = np.bincount(labels, minlength=len(model.centers)) > 0
    if is_used.all():
        return model, labels
    return model.take(np.flatnonzero(is_used)), (is_used.cumsum(dtype=np.int32) - 1)[labels]
