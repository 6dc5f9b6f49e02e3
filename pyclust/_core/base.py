"""The base of every estimator."""

import os
import sys
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from .threads import single_threaded_blas
from .validation import (
    Seed,
    check_integer,
    check_rows,
    check_seed,
    check_weights,
    is_ready,
    require_finite,
)

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


@dataclass
class TrainingSet:
    """The checked rows of positive weight. If any was dropped, `kept` marks the rest in X."""

    rows: Any
    weights: np.ndarray | None
    kept: np.ndarray | None
    seed: Seed

    @property
    def n_given_rows(self) -> int:
        return self.rows.shape[0] if self.kept is None else len(self.kept)

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


class Clusterer(ClusterMixin, BaseEstimator):
    """Checks the input, and leaves the model to `_fit` and `_predict`."""

    n_clusters: int
    labels_: np.ndarray
    _accepts_sparse = False

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored; a row of weight zero changes nothing."""
        before = self.__dict__.copy()
        try:
            rows = self._check_rows(X, reset=True)
            training = self._training_set(rows, sample_weight)
            with single_threaded_blas:
                self._fit(training)
                if training.kept is not None:
                    self._describe_rows(rows)
        except BaseException:
            self.__dict__ = before  # A failed or interrupted fit leaves the last model whole.
            raise
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The cluster of each row of `X`."""
        return self._predict(self._check_rows(X))

    def _fit(self, training: TrainingSet) -> None:
        """Set the fitted attributes, `labels_` among them."""
        raise NotImplementedError

    def _predict(self, rows: Any) -> np.ndarray:
        raise NotImplementedError

    def _describe_rows(self, rows: Any) -> None:
        """Set the per-row attributes for all rows, after a fit that left some out."""
        self.labels_ = self._predict(rows)

    def _check_rows(self, X: Any, *, reset: bool = False, finite: bool = True) -> Any:
        """Checked rows whose columns become the model's (`reset`) or must match them."""
        if not reset and not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        # scikit-learn's check of names and width takes longer than a small fit or prediction.
        is_plain = is_ready(X) and not hasattr(self, "feature_names_in_")
        if is_plain and reset:
            self.n_features_in_ = X.shape[1]
        rows, columns = X, getattr(X, "columns", None)
        if not is_plain or X.shape[1] != self.n_features_in_:
            if columns is not None:
                validate_data(self, X, reset=reset, skip_check_array=True)
            rows = check_rows(X, accept_sparse=self._accepts_sparse, finite=False)
            if columns is None:
                validate_data(self, rows, reset=reset, skip_check_array=True)
        if finite:
            require_finite(rows, "X", columns, getattr(self, "n_jobs", 1))
        return rows

    def _training_set(self, rows: Any, sample_weight: ArrayLike | None) -> TrainingSet:
        weights = check_weights(sample_weight, rows.shape[0], "sample_weight")
        kept = None
        if weights is not None and not weights.all():
            kept = weights > 0
            rows, weights = rows[kept], weights[kept]
        if weights is not None and (weights == 1).all():
            weights = None
        if rows.shape[0] < self._fewest_rows():
            raise ValueError(
                f"n_samples={rows.shape[0]}{'' if kept is None else ' with a positive weight'} "
                f"should be >= n_clusters={self._fewest_rows()}. Ask for fewer clusters."
            )
        return TrainingSet(rows, weights, kept, check_seed(getattr(self, "random_state", None)))

    def _fewest_rows(self) -> int:
        return check_integer("n_clusters", self.n_clusters)

    def _warn_out_of_iterations(self, max_iter: int) -> None:
        warn(f"{type(self).__name__} had not converged after max_iter={max_iter}. Raise max_iter.")

    def _warn_too_few_clusters(self, n_found: int, cause: str) -> None:
        warn(
            f"{type(self).__name__} found {n_found} of n_clusters={self.n_clusters} clusters: "
            f"{cause}. Ask for fewer."
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "labels_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._accepts_sparse
        return tags


def warn(message: str) -> None:
    """A `ConvergenceWarning` that points at the user's own line."""
    frame, depth = sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, ConvergenceWarning, stacklevel=depth)
