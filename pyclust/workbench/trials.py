"""One row of a study: fits an estimator, and records its result, cost and settings."""

import reprlib
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score, rand_score

from ..planes import PlaneClusterer
from .lineup import own_settings
from .starts import Start
from .timing import timed

Record = dict[str, Any]

_SCORES = {"rand": rand_score, "ari": adjusted_rand_score, "nmi": normalized_mutual_info_score}
_PLANE_SETTINGS = ("standardize", "assign", "keep")
_RECORDED_APART = {"n_clusters", "random_state", "solver", "c", "v", *_PLANE_SETTINGS}


def scores(classes: np.ndarray | None, labels: np.ndarray) -> Record:
    if classes is None:
        return {}
    return {name: score(classes, labels) for name, score in _SCORES.items()}


def identity(estimator: Any) -> Record:
    """What is known of a row before its fit, and so also if that fails."""
    solver = estimator.get_params(deep=False).get("solver")
    apart = _RECORDED_APART | ({"init"} if isinstance(estimator, PlaneClusterer) else set())
    options = [
        f"{name}={reprlib.repr(value)}"
        for name, value in own_settings(estimator).items()
        if name not in apart
    ]
    return {
        "method": type(estimator).__name__,
        "solver": getattr(solver, "name", solver),
        "options": ", ".join(options) or None,
    }


def trial(
    estimator: Any, rows: np.ndarray, classes: np.ndarray | None, start: Start | None = None
) -> Record:
    """Times and scores a fit; that of a plane method begins at `start`."""
    model, record = clone(estimator), {}
    if start is not None:
        # keep="auto" looks at init, so it is settled before labels take init's place.
        model.set_params(keep=model.resolved_keep(), init=start.labels)
        record = {name: getattr(model, name) for name in _PLANE_SETTINGS}
        record |= {"start": start.name, "start_seconds": start.seconds}
    takes = model.get_params(deep=False)
    one_step = {name: 1 for name in ("max_iter", "max_cccp_iter") if name in takes}
    run = timed(
        lambda: model.fit_predict(rows),
        warm_up=lambda: clone(model).set_params(**one_step).fit(rows),
    )
    record |= scores(classes, run.result)
    record |= {"seconds": run.seconds, "warning": run.warning}
    record["passes"] = getattr(model, "n_iter_", None)
    record |= {name: getattr(model, f"{name}_", None) for name in ("c", "v") if name in takes}
    stats = getattr(model, "solver_stats_", None)
    if stats is not None and stats.solves:
        record |= {
            "solver": stats.backend,
            "solves": stats.solves,
            "worst_residual": stats.worst_residual,
        }
    elif stats is not None:
        record["solver"] = None  # The method takes one, but had no use for it.
    return record


def failure(error: Exception) -> Record:
    return {"error": f"{type(error).__name__}: {error}"}
