"""Labels that the user gives as a start."""

from typing import Any

import numpy as np

from .arrays import beside, collect, map_rows
from .base import TrainingSet


def given_labels(labels: Any, k: int, training: TrainingSet) -> Any:
    """A new int32 label for each training row, from an array with one for each row of X.

    Whole numbers from −1 to k − 1 stay as they are; any other k names are numbered in order.
    """
    labels = training.of_kept(labels)
    if labels.dtype.kind == "f" and (labels == np.rint(labels)).all():
        labels = np.clip(labels, -(2.0**62), 2.0**62).astype(np.int64)
    if labels.dtype.kind in "iub" and labels.min() >= -1 and 0 <= labels.max() < k:
        return map_rows(
            lambda _, some: some.astype(np.int32), training.rows, labels, dtype=np.int32
        )
    names, numbers = np.unique(collect(labels, "An init of names"), return_inverse=True)
    if len(names) != k or labels.dtype.kind == "f":
        raise ValueError(
            f"init must hold whole numbers from 0 to {k - 1}, or n_clusters={k} distinct names; "
            f"it has {len(names)} distinct values from {names[0]} to {names[-1]}."
        )
    return beside(training.rows, numbers.astype(np.int32))
