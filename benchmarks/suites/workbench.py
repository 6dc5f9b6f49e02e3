"""A grid through `tune`, beside a loop that fits our own estimator afresh at each point."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import ParameterGrid

from pyclust import LSTWSVC, tune
from pyclust.datasets import make_planes

from ..case import Case

GRID = {"c": [2.0**i for i in range(-10, -5)], "v": [2.0**i for i in range(-10, -5)]}


def through_tune(estimator, X, y):
    return tune(estimator, X, GRID, y).tuning_["ari"].tolist()


def through_a_loop(estimator, X, y):
    fits = (clone(estimator).set_params(**point).fit(X) for point in ParameterGrid(GRID))
    return [adjusted_rand_score(y, fit.labels_) for fit in fits]


def cases() -> Iterator[Case]:
    for n, kernel in [(600, None), (50_000, None), (1000, "rbf")]:
        X, y, _ = make_planes(n, random_state=0)
        job = LSTWSVC(3, kernel=kernel, random_state=0), X, y
        yield Case(
            f"tune, 25 points of {'kernel' if kernel else 'linear'} LSTWSVC",
            f"{n:,} × 3",
            partial(through_tune, *job),
            {"a loop of separate fits": partial(through_a_loop, *job)},
            np.testing.assert_array_equal,
        )
