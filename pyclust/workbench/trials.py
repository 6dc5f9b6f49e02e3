"""One row of a study: fits an estimator, and records its result, cost and settings."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone

from ..planes import PlaneClusterer
from .arguments import count_argument, describe, last_step, own_settings, solver_name
from .runner import Record
from .scores import count_clusters
from .splits import Data, Split
from .timing import timed

_PLANE_SETTINGS = ("standardize", "assign", "keep")
_RECORDED_APART = {"random_state", "solver", "c", "v"}
_WARM_UP_ROWS = 500


def identity(estimator: Any) -> Record:
    """What is known of a row before its fit, and so also if that fails."""
    last = last_step(estimator)
    apart = {*_RECORDED_APART, count_argument(last)}
    if isinstance(last, PlaneClusterer):
        apart |= {"init", *_PLANE_SETTINGS}
    options = {name: value for name, value in own_settings(last).items() if name not in apart}
    solver = solver_name(last.get_params(deep=False).get("solver"))
    return {"solver": solver, "options": describe(options) or None}


def trial(split: Split, estimator: Any, repeat: bool) -> Record:
    """Times and scores a fit. A plane method also gives its `labels` and any `normals`."""
    fold, model = split.open(), clone(estimator)
    data, last = fold.training, last_step(model)
    run = timed(lambda: data.fit(model), lambda: _warm_up(model, data), repeat)
    record: Record = {"seconds": run.seconds, "warning": run.warning}
    record |= fold.scores(run.result, model) | {"n_found": count_clusters(run.result)}
    if isinstance(passes := getattr(last, "n_iter_", None), Integral):
        record["passes"] = int(passes)
    if isinstance(last, PlaneClusterer):
        takes = last.get_params(deep=False)
        record |= {name: getattr(last, f"{name}_", None) for name in ("c", "v") if name in takes}
        record |= {name: getattr(last, name) for name in _PLANE_SETTINGS}
        record |= {"keep": last.resolved_keep(), "start": last.init_}
        record["labels"] = run.result.astype(np.min_scalar_type(-last.n_clusters))
        if last is model:  # In a pipeline they lie in another space.
            record["normals"] = getattr(last, "normals_", None)
    stats = getattr(last, "solver_stats_", None)
    if stats is not None and stats.solves:
        record |= {
            "solver": stats.backend,
            "solves": stats.solves,
            "worst_residual": stats.worst_residual,
        }
    elif stats is not None:
        record["solver"] = None  # The method takes one, but had no use for it.
    return record


def _warm_up(model: Any, data: Data) -> None:
    takes = model.get_params(deep=False)
    if one_step := {name: 1 for name in ("max_iter", "max_cccp_iter") if name in takes}:
        data.fit(clone(model).set_params(**one_step))
    else:
        data.take(np.arange(min(len(data), _WARM_UP_ROWS))).fit(clone(model))
