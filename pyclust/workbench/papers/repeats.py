"""Repeats fits over seeds, for the studies that search no grid."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..arguments import seeded
from ..runner import Record, Runner
from ..splits import Data
from ..timing import timed

Measure = Callable[[Data, np.ndarray], Record]


def repeat_fits(
    cases: Iterable[tuple[Record, Data, Any]], n_seeds: int, measure: Measure, runner: Runner
) -> pd.DataFrame:
    """A row for each case and seed: the case's record, the time, and `measure` of the labels."""
    rows, jobs = [], []
    for where, data, estimator in cases:
        for seed in range(n_seeds):
            rows.append(where | {"seed": seed})
            jobs.append((data, seeded(estimator, seed, overrule=True), measure, seed == 0))
    for row, result in zip(rows, runner.map(_fit, jobs, "Fitting"), strict=True):
        if "error" in result:  # A mean of the others would hide it.
            raise ValueError(f"{row['method']} failed on {row['set']}: {result['error']}")
        row |= result
    return pd.DataFrame(rows)


def _fit(data: Data, estimator: Any, measure: Measure, is_first: bool) -> Record:
    def fit() -> np.ndarray:
        return data.fit(estimator)

    run = timed(fit, warm_up=fit if is_first else None, repeat=False)
    return measure(data, run.result) | {"seconds": run.seconds, "warning": run.warning}
