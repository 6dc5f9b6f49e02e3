"""The data of a study: the rows, and the noisy copies and folds that single fits see."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import pairwise_distances_argmin
from sklearn.model_selection import KFold

from .._core.arguments import check_integer
from .._core.validation import check_rows, check_weights
from ..neighbors import nearest_neighbors
from ..planes import PlaneClusterer
from .arguments import is_ours
from .scores import all_scores

_PER_ROW_ARGUMENTS = ("init", "weights")


@dataclass(frozen=True, eq=False)
class Data:
    """Checked rows, their classes as numbers from 0, and their weights."""

    rows: Any
    classes: np.ndarray | None = None
    weights: np.ndarray | None = None

    @classmethod
    def of(cls, X: Any, y: ArrayLike | None = None, weights: ArrayLike | None = None) -> "Data":
        rows = check_rows(X, accept_sparse=True)
        n = rows.shape[0]
        return cls(rows, _numbered(y, n), check_weights(weights, n, "sample_weight"))

    def __len__(self) -> int:
        return self.rows.shape[0]

    def take(self, indices: np.ndarray | None) -> "Data":
        if indices is None:
            return self
        parts = (self.classes, self.weights)
        return Data(
            self.rows[indices], *(None if part is None else part[indices] for part in parts)
        )

    def weighted_rows(self) -> np.ndarray | None:
        """The numbers of the rows that count, or None if all do."""
        return None if self.weights is None or self.weights.all() else self.weights.nonzero()[0]

    def fit(self, estimator: Any) -> np.ndarray:
        """Fits the estimator, and returns its labels."""
        weights = {} if self.weights is None else {"sample_weight": self.weights}
        given = self.rows, weights
        # Another's method may write to its input, which is the caller's and every later fit's.
        is_safe = is_ours(estimator) or isinstance(estimator, PlaneClusterer)
        rows, weights = given if is_safe else deepcopy(given)
        return _checked_labels(estimator.fit_predict(rows, **weights), np.shape(rows)[0])


@dataclass(frozen=True, eq=False)
class Split:
    """A recipe for what one fit sees, so that a study holds each data set only once."""

    whole: Data
    seed: int = 0
    noise: float = 0.0
    training: np.ndarray | None = None
    held_out: np.ndarray | None = None

    def open(self) -> "Fold":
        data = self.whole
        if self.noise:
            # A stream of its own: the methods, and perhaps the data, draw from that of the seed.
            draws = np.random.default_rng([self.seed, 1]).standard_normal(data.rows.shape)
            deviations = data.take(data.weighted_rows()).rows.std(0, dtype=np.float64)
            noisy = (data.rows + self.noise * deviations * draws).astype(data.rows.dtype)
            data = Data(noisy, data.classes, data.weights)
        held_out = None if self.held_out is None else data.take(self.held_out)
        return Fold(data.take(self.training), held_out)

    def __sizeof__(self) -> int:
        """By this, joblib sends a large split to a Dask cluster once, not with every job."""
        rows = self.whole.rows
        return (rows.data if sparse.issparse(rows) else rows).nbytes

    def restrict(self, estimator: Any) -> Any:
        """The estimator, with any argument of one value per row cut down to the training rows."""
        if self.training is None:
            return estimator
        per_row = {
            name: np.asarray(value)[self.training]
            for name, value in estimator.get_params(deep=False).items()
            if name in _PER_ROW_ARGUMENTS and np.shape(value) == (len(self.whole),)
        }
        return clone(estimator).set_params(**per_row)


@dataclass(frozen=True, eq=False)
class Fold:
    training: Data
    held_out: Data | None

    def scores(self, labels: np.ndarray, model: Any = None) -> dict[str, float]:
        """Of the held-out rows if there are any, and else of `labels`, the training rows'.

        Without `model.predict`, a held-out row takes the label of its nearest training row.
        """
        if self.held_out is None:
            return all_scores(self.training.classes, labels)
        known, new = self.training.rows, self.held_out.rows
        if hasattr(model, "predict"):
            labels = _checked_labels(model.predict(new), new.shape[0])
        elif sparse.issparse(new):
            labels = labels[pairwise_distances_argmin(new, known)]
        else:
            labels = labels[nearest_neighbors(known, 1, new)[1][:, 0]]
        return all_scores(self.held_out.classes, labels)


def splits_of(data: Data, seed: int, noise: float, cv: Any) -> Iterator[Split]:
    """One split, or one for each fold. Rows of weight zero are in none."""
    if noise and sparse.issparse(data.rows):
        raise ValueError("noise would fill in a sparse X. Pass a dense one.")
    kept = data.weighted_rows()
    if cv is None:
        yield Split(data, seed, noise, kept)
        return
    if data.classes is None:
        raise ValueError("cv scores held-out rows against their classes, so it needs those.")
    kept = np.arange(len(data)) if kept is None else kept
    if isinstance(cv, str) or not hasattr(cv, "split"):
        if check_integer("cv", cv, least=2) > len(kept) / 2:
            raise ValueError(f"cv={cv} leaves folds with no pair of rows to score. Ask for fewer.")
        cv = KFold(cv, shuffle=True, random_state=seed)
    for training, held_out in cv.split(kept, data.classes[kept]):
        yield Split(data, seed, noise, kept[training], kept[held_out])


def _checked_labels(found: ArrayLike, n_rows: int) -> np.ndarray:
    """Names of clusters become numbers."""
    if (labels := np.asarray(found)).shape != (n_rows,):
        raise ValueError(f"The method gave labels of shape {labels.shape} for {n_rows} rows.")
    return labels if labels.dtype.kind in "iuf" else pd.factorize(labels)[0]


def _numbered(y: ArrayLike | None, n_rows: int) -> np.ndarray | None:
    if y is None:
        return None
    if np.shape(y) != (n_rows,):
        raise ValueError(f"y needs one class per row, shape ({n_rows},), not {np.shape(y)}.")
    classes = pd.factorize(pd.Series(y))[0]
    if classes.min() < 0:
        raise ValueError(f"y has no class in row {classes.argmin()}. Drop that row or fill it in.")
    return classes
