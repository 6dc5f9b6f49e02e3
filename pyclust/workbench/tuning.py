"""Picks an estimator's arguments, with or without the true classes."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from .._core.arguments import Seed, is_auto
from .._core.base import warn
from ..storage.atomic import FilePath
from .arguments import as_list, check_count, count_argument, one_seed, seeded
from .grids import Point, grid_points
from .lineup import as_estimator
from .runner import Runner
from .scores import SCORES
from .search import Search, check_select, run_searches
from .sets import features_and_classes
from .splits import Data, Split

_MEASURES = (*SCORES, "likelihood", "cut", "variance_ratio")
_USUAL_COUNTS = range(2, 11)


def tune(
    estimator: Any,
    X: Any,
    grid: Any = None,
    y: ArrayLike | None = None,
    *,
    n_clusters: Iterable[int] | str | None = None,
    select: str | None = None,
    sample_weight: ArrayLike | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    checkpoint: FilePath | None = None,
    verbose: int = 0,
) -> Any:
    """Fit `estimator` at each point of `grid`, and return a fitted copy at the best.

    Parameters
    ----------
    estimator : a clustering estimator or pipeline, its class, or its name
    X : (n, d) array or DataFrame, a `datasets.Dataset`, or the name of a bundled set
        The classes that come with the last two are used only if `select` names a score.
    grid : dict or list of dicts, optional
        Each argument's values, such as `{"c": [0.1, 1]}`. By default the estimator as it is, and
        then usual values for the arguments that it has left at their defaults.
    y : (n,) array, optional
        The true classes. A score that they picked flatters the estimator.
    n_clusters : list of int or "auto", optional
        Numbers of clusters to try at each point. "auto" is 2 to 10.
    select : str, optional
        "ari" (the default with `y`), "rand" or "nmi"; or "label-free" (the default without), which
        takes "likelihood", "cut" or "variance-ratio" by the shape of the clusters.
    sample_weight : (n,) array, optional
    random_state : None, int or Generator
        The seed of all points, if the estimator has none.
    n_jobs, checkpoint, verbose
        As in `compare`.

    Returns
    -------
    estimator
        Its `tuning_` is a DataFrame with a row per point: the arguments, their measures, and `best`
        for the one chosen. `tuning_.attrs["rule"]` names what chose it. See docs/tune.md.

    Examples
    --------
    >>> from pyclust import LSTWSVC
    >>> tune(LSTWSVC(), "planes", {}, n_clusters=range(2, 6)).n_clusters
    3
    """
    features, classes = features_and_classes(X, y)
    data = Data.of(features, classes if select in tuple(SCORES) else y, sample_weight)
    select = check_select(select, data.classes is not None)
    estimator = seeded(as_estimator(estimator), one_seed(random_state), overrule=False)
    points = grid_points("auto" if grid is None else grid, estimator, data.rows)
    if n_clusters is not None:
        points = _at_each_count(points, estimator, n_clusters, len(data))
    if points == [{}]:
        raise ValueError(
            f"There is nothing to tune in this {type(estimator).__name__}. Give a grid, or the "
            "numbers of clusters to try."
        )

    split = Split(data, training=data.weighted_rows())
    search = Search(split, split.restrict(estimator), points)
    run_searches([search], select, Runner(n_jobs, checkpoint, verbose))
    position, rule = search.best(select)
    if position is None:
        raise ValueError(search.why_no_best(rule))
    if trouble := search.trouble():
        warn(trouble)
    best = clone(estimator).set_params(**points[position])
    Data(features, weights=data.weights).fit(best)  # as given, for the names of the columns
    best.tuning_ = _table(search, position, rule)
    return best


def _at_each_count(points: list[Point], estimator: Any, counts: Any, n_rows: int) -> list[Point]:
    if (name := count_argument(estimator)) is None:
        raise ValueError(f"{type(estimator).__name__} takes no number of clusters.")
    if any(name in point for point in points):
        raise ValueError(f"{name} is in the grid already. Give it in one place.")
    if is_auto(counts):
        counts = [k for k in _USUAL_COUNTS if k <= max(2, n_rows // 2)]
    checked = sorted({check_count(k, n_rows) for k in as_list("n_clusters", counts)})
    return [{name: k} | point for k in checked for point in points]


def _column(values: list) -> pd.Series:
    """Numbers as such, and all else as it is: pandas would turn None into NaN."""
    return pd.Series(values, dtype=None if {*map(type, values)} in ({int}, {float}) else object)


def _table(search: Search, best: int, rule: str) -> pd.DataFrame:
    given = search.estimator.get_params()
    names = dict.fromkeys(name for point in search.points for name in point)
    arguments = {name: [each.get(name, given[name]) for each in search.points] for name in names}
    fits = pd.DataFrame(search.fits)
    columns = [*(name for name in _MEASURES if name in fits), "n_found", "seconds"]
    table = pd.DataFrame({name: _column(values) for name, values in arguments.items()})
    table = table.assign(**fits.reindex(columns=[*columns, "warning", "error"]))
    table = table.astype({"n_found": "Int64", "warning": object, "error": object})
    table["best"] = table.index == best
    table.attrs = {"rule": rule, "arguments": list(names)}
    return table
