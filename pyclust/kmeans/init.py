"""What the `init` and `n_init` arguments stand for."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core.arguments import check_choice, check_integer, is_auto
from .._core.arrays import is_dask, take
from .._core.base import TrainingSet
from .._core.blocks import Source, sample_indices
from .._core.validation import check_rows
from .density import density_peaks
from .points import Points
from .start import search_centers

_MOST_CANDIDATES = 2**20  # rows among which weights choose random centres
_ROWS_FOR_CALLABLE = 2**16  # of a Dask array


@dataclass
class Start:
    """The starting centres that an estimator's `init` argument stands for."""

    init: Any
    training: TrainingSet
    max_iter: int = 300
    refine: bool = True
    sample_size: int | None = None

    def __post_init__(self) -> None:
        if self.init is None or np.isscalar(self.init):
            check_choice("init", self.init, ["k-means++", "random", "density"])

    @property
    def is_given(self) -> bool:
        return not isinstance(self.init, str) and not callable(self.init)

    def count(self, n_init: Any, if_random: int) -> int:
        """The number of starts that `n_init` asks for. Given centres are one start."""
        if is_auto(n_init):
            is_random = not self.is_given and (callable(self.init) or self.init == "random")
            n_init = if_random if is_random else 1
        check_integer("n_init", n_init)
        return 1 if self.is_given else n_init

    def centers(self, points: Points, k: int) -> np.ndarray:
        if self.is_given:
            return check_centers(self.init, points, k)
        rng = self.training.rng
        if callable(self.init):
            # Functions written for scikit-learn expect its kind of generator.
            state = np.random.RandomState(rng.integers(2**32))
            rows = points.source.rows
            if is_dask(rows):
                rows = points.source.sample(max(_ROWS_FOR_CALLABLE, 16 * k), rng)[0]
            return check_centers(self.init(rows, k, random_state=state), points, k)
        if self.init == "random":
            return points.as_centers(_random_rows(points.source, k, rng))
        if self.init == "density":
            return density_peaks(points, k, rng)
        return search_centers(points, k, rng, self.max_iter, self.refine, self.sample_size)


def _random_rows(source: Source, k: int, rng: np.random.Generator) -> np.ndarray:
    """The numbers of k distinct rows, drawn in proportion to their weights."""
    if source.weights is None:
        return rng.choice(source.n_rows, k, replace=False)
    candidates = sample_indices(source.n_rows, max(_MOST_CANDIDATES, k), rng)
    weights = take(source.weights, candidates)
    chosen = rng.choice(len(weights), k, replace=False, p=weights / weights.sum())
    return chosen if isinstance(candidates, slice) else candidates[chosen]


def check_centers(centers: Any, points: Points, k: int) -> np.ndarray:
    """A dense float64 copy of the centres that `init` gives."""
    checked = check_rows(centers, "init", accept_sparse=True)
    if checked.shape != (k, points.source.n_features):
        raise ValueError(
            f"init has shape {checked.shape}, but needs one row for each of the {k} clusters and "
            f"one column for each of the {points.source.n_features} features."
        )
    return points.frame.centers(checked)
