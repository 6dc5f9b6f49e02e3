"""An estimator behind a step that standardises each column."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._core.validation import check_rows


def _inner_has(method: str) -> Any:
    return available_if(lambda scaled: hasattr(scaled.estimator, method))


class Scaled(ClusterMixin, BaseEstimator):
    """Gives each column a mean of 0 and a deviation of 1, and then runs `estimator`.

    It is what `pyclust fit --scale` saves, and unlike a `Pipeline` it can go to `pyclust.save`.

    Attributes
    ----------
    mean_, scale_ : (d,) arrays
    estimator_
        The fitted estimator. Its attributes are in the units of (X − mean_) / scale_.
    labels_ : (n,) array

    Examples
    --------
    >>> from pyclust import KMeans
    >>> model = Scaled(KMeans(2, init=[[0, -1], [0, 1]])).fit([[0, 0], [9, 0], [0, 1], [9, 1]])
    >>> model.predict([[5, 0.1], [5, 0.9]]).tolist()
    [0, 1]
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @classmethod
    def around(cls, fitted: Any, mean: np.ndarray, scale: np.ndarray) -> Self:
        """For an estimator that has been fitted to (X − mean) / scale."""
        scaled = cls(clone(fitted))
        scaled.estimator_, scaled.mean_, scaled.scale_ = fitted, mean, scale
        return scaled

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        from sklearn.preprocessing import StandardScaler  # slow to import

        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        scaler = StandardScaler().fit(check_rows(X), **weights)
        mean, scale = scaler.mean_, scaler.scale_
        self.estimator_ = clone(self.estimator).fit(_standardized(X, mean, scale), y, **weights)
        self.mean_, self.scale_ = mean, scale
        return self

    def standardize(self, X: Any) -> Any:
        """The rows as `estimator_` sees them."""
        check_is_fitted(self)
        return _standardized(X, self.mean_, self.scale_)

    @_inner_has("predict")
    def predict(self, X: Any) -> np.ndarray:
        rows = self.standardize(X)
        return self.estimator_.predict(rows)

    @_inner_has("predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray:
        rows = self.standardize(X)
        return self.estimator_.predict_proba(rows)

    @_inner_has("transform")
    def transform(self, X: Any) -> Any:
        rows = self.standardize(X)
        return self.estimator_.transform(rows)

    @property
    def labels_(self) -> np.ndarray:
        return self.estimator_.labels_

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self.estimator_.feature_names_in_


def unscaled(model: Any) -> Any:
    """The estimator inside a `Scaled`, or else the model itself."""
    return getattr(model, "estimator_", model.estimator) if isinstance(model, Scaled) else model


def _standardized(X: Any, mean: np.ndarray, scale: np.ndarray) -> Any:
    rows = check_rows(X)
    if rows.shape[1] != len(mean):
        raise ValueError(f"X has {rows.shape[1]} features, but the model expects {len(mean)}.")
    rows = rows - mean
    rows /= scale
    return (
        pd.DataFrame(rows, X.index, X.columns, copy=False) if isinstance(X, pd.DataFrame) else rows
    )
