"""Least-squares twin support vector clustering with weights against outliers."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.arguments import check_choice
from .._core.arrays import beside, hold, is_dask, map_rows, per_row_argument, spread
from .._core.base import TrainingSet
from .._core.validation import check_weights
from .isolation import isolation_weights
from .lstwsvc import LSTWSVC


@dataclass(repr=False, eq=False)
class ILSTWSVC(LSTWSVC):
    """LSTWSVC in which each row has a weight, so that outliers pull little on the planes:

        (HᵀDH + vI + cGᵀDG) u = cGᵀD sign(Gu).

    The default weights are ours, not the paper's: dⱼ = min(1, T / rⱼ)⁴, where rⱼ is row j's mean
    distance to its 10 nearest neighbours, and T = Q3 + 1.5 IQR of all the rⱼ. T is raised among
    rows that are all somewhat sparse, as those of a small cluster are.

    Parameters
    ----------
    weights : "auto", one weight per row, or a function from the rows to those
        They multiply `sample_weight`.
    weight_rows : "all" or "others"
        "all" weights a cluster's own rows, the scaling and the start too. "others" weights only G,
        as the paper does, which leaves a plane open to the outliers in its own cluster.

    The others are those of `PlaneClusterer`.

    Attributes
    ----------
    weights_ : (n,) array
        The weights D.

    References
    ----------
    Liu and Chen's improved least-squares twin support vector clustering.
    """

    _: KW_ONLY
    weights: str | ArrayLike | Callable[[np.ndarray], ArrayLike] = "auto"
    weight_rows: str = "all"

    SET_UP_ARGUMENTS = LSTWSVC.SET_UP_ARGUMENTS | {"weights", "weight_rows"}

    def _row_weights(self, training: TrainingSet) -> tuple[Any, Any]:
        weighs_all = check_choice("weight_rows", self.weight_rows, ("all", "others")) == "all"
        rows, kept = training.rows, training.kept
        if isinstance(self.weights, str):
            check_choice("weights", self.weights, ["auto"])
            weights = isolation_weights(training, self.n_jobs)
            self.weights_ = spread(weights, kept, 0)
        elif callable(self.weights):
            weights = _checked(self.weights(rows), rows)
            self.weights_ = spread(weights, kept, 0)
        else:
            self.weights_ = _checked(self.weights, rows if kept is None else kept)
            weights = training.of_kept(self.weights_)
        if training.weights is not None:
            weights = map_rows(
                lambda _, *two: np.multiply(*two), rows, weights, training.weights, dtype=float
            )
        weights = hold(weights)
        return weights if weighs_all else training.weights, weights

    def _describe_rows(self, rows: Any) -> None:
        super()._describe_rows(rows)
        if not is_dask(self.weights_):
            self.weights_ = beside(rows, self.weights_)


def _checked(weights: Any, rows: Any) -> Any:
    """A checked copy of the user's weights."""
    checked = check_weights(per_row_argument(weights, rows), len(rows), "weights", rows)
    return map_rows(lambda _, some: some.copy(), rows, checked, dtype=float)
