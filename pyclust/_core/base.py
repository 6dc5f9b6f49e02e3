"""The base of every estimator."""

import copy
import os
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from .arguments import Seed, check_integer, check_seed
from .arrays import beside, chunked, collect, hold, is_dask, is_out_of_core, map_rows, select
from .limits import require_memory
from .scratch import is_mapped
from .threads import single_threaded_blas
from .validation import check_rows, check_weights, float_type, is_ready, require_finite
from .written import RemembersCount

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
# Arguments and attributes that may have an entry for each row, and that predictions do not read.
_PER_ROW = ("init", "weights", "labels_", "memberships_", "weights_")


@dataclass
class TrainingSet:
    """The checked rows of positive weight. If any was dropped, `kept` marks the rest in X.

    On a Dask cluster, all three are Dask arrays that the workers hold.
    """

    rows: Any
    weights: Any
    kept: Any
    seed: Seed

    @property
    def n_given_rows(self) -> int:
        return self.rows.shape[0] if self.kept is None else len(self.kept)

    def of_kept(self, values: Any) -> Any:
        """Of values for all the rows that were given, those of `rows`, and kept where they are."""
        if self.kept is None:
            return beside(self.rows, values)
        return select(beside(self.kept, values), self.kept)

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


def row_wise(dtype: DTypeLike | None, *, per_cluster: bool = False) -> Callable[[Any], Any]:
    """Lets a fitted model's method take a Dask array or a large memory map, a part at a time.

    It must give one value for each row, or one `per_cluster`, of `dtype` or else of the rows' type.
    """

    def decorate(method: Callable) -> Callable:
        @wraps(method)
        def call(self: Any, X: Any) -> Any:
            if not is_out_of_core(X) or X.ndim != 2:
                return method(self, X)
            rows, width = self._check_columns(X), self._n_features_out if per_cluster else None
            return self._in_parts(method.__name__, rows, dtype or float_type(rows), width)

        return call

    return decorate


def _call_on_part(model: "Clusterer", method: str, part: np.ndarray) -> np.ndarray:
    return getattr(model, method)(part)


class Clusterer(ClusterMixin, RemembersCount):
    """Checks the input, and leaves the model to `_fit` and `_predict`."""

    n_clusters: int
    labels_: np.ndarray
    _accepts_sparse = False
    _streams = False  # whether the fit reaches all rows only through a source

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored; a row of weight zero changes nothing."""
        before = self.__dict__.copy()
        try:
            given, rows = self._load_rows(X, reset=True)
            training = self._training_set(rows, sample_weight)
            with single_threaded_blas:
                self._fit(training)
                if training.kept is not None or given is not rows:
                    self._describe_rows(given)
        except BaseException:
            self.__dict__ = before  # A failed or interrupted fit leaves the last model whole.
            raise
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Any:
        """`labels_` after a fit to `X`."""
        return self.fit(X, y, sample_weight).labels_

    @row_wise(np.int32)
    def predict(self, X: Any) -> np.ndarray:
        """The cluster of each row of `X`."""
        return self._predict(self._check_rows(X))

    def _fit(self, training: TrainingSet) -> None:
        """Set the fitted attributes, `labels_` among them."""
        raise NotImplementedError

    def _predict(self, rows: Any) -> np.ndarray:
        raise NotImplementedError

    def _describe_rows(self, rows: Any) -> None:
        """Set the per-row attributes for all rows, after a fit that left some out or used Dask."""
        is_lazy = is_dask(rows)
        self.labels_ = self._in_parts("predict", rows, np.int32) if is_lazy else self._predict(rows)

    def _in_parts(self, method: str, rows: Any, dtype: DTypeLike, width: int | None = None) -> Any:
        """What a method gives for each part of the rows, as the model stands now."""
        model = copy.copy(self)
        model.__dict__.pop("feature_names_in_", None)
        if self._streams:
            model.__dict__.update(dict.fromkeys(self.__dict__.keys() & _PER_ROW))
        return map_rows(partial(_call_on_part, model, method), rows, dtype=dtype, width=width)

    def _load_rows(self, X: Any, *, reset: bool = False) -> tuple[Any, Any]:
        """The checked rows as they were given, and ready for passes. They differ only for Dask."""
        if not (self._streams and is_dask(X)):
            if not self._streams and is_mapped(X) and X.ndim == 2:
                job = f"{type(self).__name__} needs all rows at once, so it"
                require_memory(X.size * float_type(X).itemsize, job, "Fit a sample.")
            rows = self._check_rows(X, reset=reset)
            return rows, rows
        given = chunked().with_sizes(self._check_columns(X, reset=reset))
        if not len(given):
            raise ValueError("X has no rows.")
        rows = chunked().load(given.astype(float_type(given)))
        require_finite(rows, "X", getattr(X, "columns", None), getattr(self, "n_jobs", 1))
        return given, rows

    def _check_columns(self, X: Any, *, reset: bool = False) -> Any:
        """A Dask collection or memory map as a matrix, of which no row is read."""
        if not reset:
            check_is_fitted(self)
        rows = chunked().as_matrix(X) if is_dask(X) else X
        head = X._meta if hasattr(X, "columns") else np.empty((1, rows.shape[1]))
        validate_data(self, head, reset=reset, skip_check_array=True)
        return rows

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
            X = collect(X, type(self).__name__)
            if columns is not None:
                self._check_names(X, reset)
            rows = check_rows(X, accept_sparse=self._accepts_sparse, finite=False)
            if columns is None:
                validate_data(self, rows, reset=reset, skip_check_array=True)
        if finite:
            require_finite(rows, "X", columns, getattr(self, "n_jobs", 1))
        return rows

    def _check_names(self, X: Any, reset: bool) -> None:
        """Leaves all but the usual case to scikit-learn, which is slow to look at a table."""
        names = list(X.columns)
        if reset and all(type(name) is str for name in names) and 0 < len(set(names)) == len(names):
            self.feature_names_in_, self.n_features_in_ = np.array(names, object), len(names)
        elif reset or names != list(getattr(self, "feature_names_in_", [None])):
            validate_data(self, X, reset=reset, skip_check_array=True)

    def _training_set(self, rows: Any, sample_weight: ArrayLike | None) -> TrainingSet:
        weights, kept = check_weights(sample_weight, rows.shape[0], "sample_weight", rows), None
        if weights is not None and weights.min() == 0:
            kept = hold(weights > 0)
            rows, weights = select(rows, kept), select(weights, kept)
        if weights is not None and weights.min() == 1 == weights.max():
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


class TransformingClusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Clusterer):
    """One with a `transform`, which keeps the type of the rows."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def warn(message: str) -> None:
    """A `ConvergenceWarning` that points at the user's own line."""
    frame, depth = sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, ConvergenceWarning, stacklevel=depth)
