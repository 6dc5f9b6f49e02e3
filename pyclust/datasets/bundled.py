"""Labelled data sets that need no download."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from .._core.arguments import check_choice
from .planes import make_planes

BUNDLED = ("iris", "wine", "breast-cancer", "digits", "planes")


@dataclass(frozen=True, eq=False)
class Dataset:
    """The features `X` and, if known, the classes `y`.

    `left_out` gives the reason for each column of a file that is in neither.
    """

    name: str
    X: pd.DataFrame
    y: pd.Series | None = None
    left_out: dict[str, str] = field(default_factory=dict)


def load_bundled(name: str) -> Dataset:
    """One of `BUNDLED`: four sets of scikit-learn's, and 600 rows on three crossing planes."""
    if check_choice("The data set", name, BUNDLED) == "planes":
        rows, classes, _ = make_planes(random_state=0)
        features = pd.DataFrame(rows, columns=["x", "y", "z"])
        return Dataset(name, features, pd.Series(classes, name="plane"))

    from sklearn import datasets  # slow to import

    bunch = getattr(datasets, f"load_{name.replace('-', '_')}")(as_frame=True)
    classes = np.asarray(bunch.target_names)[bunch.target]
    return Dataset(name, bunch.data, pd.Series(classes, name="class"))
