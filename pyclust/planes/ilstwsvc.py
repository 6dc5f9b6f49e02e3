"""Least-squares twin support vector clustering with weights against outliers."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.base import TrainingSet
from .._core.blocks import sample_indices
from .._core.validation import check_choice, check_weights
from ..neighbors import mean_neighbor_distance
from .lstwsvc import LSTWSVC

_NEIGHBORS = 10
_MOST_ROWS, _REFERENCE_ROWS = 2000, 1000  # Past the first, neighbours come from a sample.
_ROWS_FOR_QUARTILES = 20_000


@dataclass(repr=False, eq=False)
class ILSTWSVC(LSTWSVC):
    """LSTWSVC in which each row has a weight, so that outliers pull little on the planes:

        (HᵀDH + vI + cGᵀDG) u = cGᵀD sign(Gu).

    The default weights are ours, not the paper's: dⱼ = min(1, T / rⱼ)⁴, where rⱼ is row j's mean
    distance to its 10 nearest neighbours, and T = Q3 + 1.5 IQR of all the rⱼ. They take any sparse
    region for outliers, such as the far walls of a laser scan.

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

    def _row_weights(self, training: TrainingSet) -> tuple[Any, Any]:
        weighs_all = check_choice("weight_rows", self.weight_rows, ("all", "others")) == "all"
        kept = slice(None) if training.kept is None else training.kept
        self.weights_ = np.zeros(training.n_given_rows)
        if isinstance(self.weights, str):
            check_choice("weights", self.weights, ["auto"])
            self.weights_[kept] = isolation_weights(training.rows, training.rng, self.n_jobs)
        elif callable(self.weights):
            given = self.weights(training.rows)
            self.weights_[kept] = check_weights(np.asarray(given), len(training.rows), "weights")
        else:
            self.weights_[:] = check_weights(
                np.asarray(self.weights), len(self.weights_), "weights"
            )
        combined = self.weights_[kept] * (1 if training.weights is None else training.weights)
        return combined if weighs_all else training.weights, combined


def isolation_weights(rows: np.ndarray, rng: np.random.Generator, n_jobs: int | None) -> np.ndarray:
    """1 for most rows, and less the farther a row is from its neighbours."""
    if len(rows) == 1:
        return np.ones(1)
    if len(rows) <= _MOST_ROWS:
        gaps = mean_neighbor_distance(rows, min(_NEIGHBORS, len(rows) - 1), n_jobs=n_jobs)
    else:
        reference = rows[sample_indices(len(rows), _REFERENCE_ROWS, rng)]
        gaps = mean_neighbor_distance(reference, _NEIGHBORS, rows, n_jobs=n_jobs)
    fence = _upper_fence(gaps, rng) or _upper_fence(gaps[gaps > 0], rng)
    if not fence:
        return np.ones(len(rows))
    return np.square(np.square(fence / np.maximum(gaps, fence)))


def _upper_fence(values: np.ndarray, rng: np.random.Generator) -> float:
    if not len(values):
        return 0.0
    some = values[sample_indices(len(values), _ROWS_FOR_QUARTILES, rng)]
    first, third = np.quantile(some, [0.25, 0.75])
    return third + 1.5 * (third - first)
