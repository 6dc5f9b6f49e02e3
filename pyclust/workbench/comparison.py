"""Several methods on the same data, from the same start, in one table."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from .. import kernels
from .._core.arguments import Seed, check_integer, check_number
from ..kmeans import KMeans
from ..planes import KPC
from ..storage.atomic import FilePath
from . import lineup
from .arguments import as_list, check_count, one_seed, own_count, seeded
from .grids import Point, grid_points
from .lineup import Entrant
from .rounds import Cell, Round, run_rounds
from .runner import Runner
from .scores import count_classes
from .search import check_select
from .sets import named_sets
from .splits import Data, splits_of

_COLUMNS = {
    "dataset": object,
    "n_rows": int,
    "noise": float,
    "seed": int,
    "fold": "Int64",
    **dict.fromkeys(["name", "method", "solver"], object),
    **dict.fromkeys(["rand", "ari", "nmi", "seconds"], float),
    **dict.fromkeys(["passes", "solves"], "Int64"),
    **dict.fromkeys(["worst_residual", "agreement", "angle"], float),
    "baseline": object,
    **dict.fromkeys(["c", "v"], float),
    "standardize": "boolean",
    **dict.fromkeys(["assign", "keep", "options", "parameters", "chosen_by"], object),
    "grid_seconds": float,
    "start": object,
    "start_seconds": float,
    **dict.fromkeys(["n_clusters", "n_found"], "Int64"),
    "reference": bool,
    **dict.fromkeys(["warning", "error"], object),
}
_MOST_SEEDS = 10_000


def compare(
    X: Any,
    y: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    n_clusters: int | None = None,
    methods: Any = None,
    solvers: Any = None,
    init: str | ArrayLike = "auto",
    share_start: bool = True,
    kernel: Any = None,
    params: Mapping[str, Any] | None = None,
    grid: Any = None,
    select: str | None = None,
    seeds: int | Iterable[int] | None = None,
    cv: Any = None,
    noise: float | Iterable[float] = 0.0,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    checkpoint: FilePath | None = None,
    verbose: int = 0,
) -> pd.DataFrame:
    """Fit several methods from one start, and tabulate their scores, costs and settings.

    Each fit is timed after a warm-up, and the start is timed apart. A fit that fails leaves its
    message in the column `error`, and the others still run. `summarize` condenses the table.

    Parameters
    ----------
    X : (n, d) array or DataFrame, a `datasets.Dataset`, or the name of a bundled set
        For several sets, a list of the last two kinds, or a dict from names to those or to (X, y).
    y : (n,) array, optional
        The true classes. They score the results, and no method sees them.
    sample_weight : (n,) array, optional
        Weights for the starts and fits. Scores count each row of positive weight once.
    n_clusters : int, optional
        By default that which the estimators in `methods` name, or else the number of classes.
    methods : list of names, classes or estimators, or a dict that names them
        By default KPC, TWSVC, LSTWSVC and ILSTWSVC. An estimator keeps its number of clusters and
        the arguments that it has changed from their defaults, and takes the rest from here.
    solvers : list of names or back ends
        Every method that takes a solver runs on each. By default, those that solve quadratic
        programs run on all that are installed, and the others on "auto".
    init, kernel
        As in `PlaneClusterer`.
    share_start : bool
        False lets each plane method make its own start, within its time.
    params : dict, optional
        Further arguments, such as `{"c": 0.5}`, for each method that takes them.
    grid : "auto" or dict, optional
        Values to search, such as `{"c": [0.1, 1]}`, for each method that takes them; under a
        method's name, a grid for it alone, as in `tune`. A row then describes the best point.
    select : str, optional
        What picks that point, as in `tune`: by default the ARI, if there are classes.
    seeds : int or list of int, optional
        Repeats the study for that many seeds from `random_state` on, or for these. They overrule
        the estimators' own.
    cv : int or a scikit-learn splitter, optional
        Fits and tunes on all folds but one, and scores the rows of that one.
    noise : float or list of float
        Adds Gaussian noise of this many of each column's standard deviations.
    random_state : None, int or Generator
    n_jobs : int, optional
        Worker processes. By default fits run one at a time, which gives the truest times, unless
        `joblib.parallel_config` names a back end such as Dask.
    checkpoint : path, optional
        A file that keeps each finished job, so that a study that was stopped or extended resumes.
    verbose : int
        Shows a progress bar.

    Returns
    -------
    DataFrame
        For each set, noise level, seed and fold: a row per method and back end, then the
        `reference` rows: the start alone, k-means and one cluster. See docs/compare.md.

    Examples
    --------
    >>> compare("iris", methods=["kpc", "lstwsvc"])["method"].tolist()
    ['KPC', 'LSTWSVC', 'start alone', 'k-means', 'one cluster']
    """
    sets, runner = named_sets(X, y, sample_weight), Runner(n_jobs, checkpoint, verbose)
    entrants, params = lineup.as_entrants(methods), params or {}
    if n_clusters is not None:
        entrants = [replace(each, doubtful_count=None) for each in entrants]
    lineup.check_params(params, entrants)
    lineup.check_start_and_kernel_apply(init, kernel, entrants)
    entrants = lineup.on_each_solver(lineup.with_grids(entrants, grid), solvers)
    if select is not None and grid is None:
        raise ValueError("select picks a point of a grid, and there is no grid.")
    select = check_select(select, all(data.classes is not None for data in sets.values()))
    levels = [check_number("noise", each, least=0) for each in as_list("noise", noise)]
    repeats = list(product(dict.fromkeys(levels), _seeds(seeds, random_state)))
    settings = {**params, "init": init} | ({} if kernel is None else {"kernel": kernel})
    kmeans = Entrant("k-means", "k-means", KMeans(n_jobs=params.get("n_jobs")))

    rounds = []
    for name, data in sets.items():
        try:
            k = _count_clusters(n_clusters, entrants, data)
            _check_start_and_kernel(data, k, init, kernel)
        except ValueError as error:
            raise (ValueError(f"{name}: {error}") if len(sets) > 1 else error) from None
        settled = [_settled(each, settings | {"n_clusters": k}, data) for each in entrants]
        settled.append(_settled(kmeans, {"n_clusters": k}, data))
        for level, seed in repeats:
            where = {"dataset": name, "n_rows": len(data), "noise": level, "seed": seed}
            for fold, split in enumerate(splits_of(data, seed, level, cv)):
                *cells, reference = (
                    Cell.of(entrant, seeded(estimator, seed, seeds is not None), split, points)
                    for entrant, estimator, points in settled
                )
                place = where | {"n_clusters": k, "fold": None if cv is None else fold}
                rounds.append(Round(place, split, cells, reference))

    run_rounds(rounds, select, runner, share_start, repeat=len(rounds) == len(sets))
    rows = [row for each in rounds for row in each.rows()]
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def _settled(
    entrant: Entrant, settings: Mapping[str, Any], data: Data
) -> tuple[Entrant, Any, list[Point] | None]:
    """An entrant, its estimator for one data set, and the points of its grid if it has any."""
    estimator = lineup.fill_in(entrant.estimator, settings)
    points = None if entrant.grid is None else grid_points(entrant.grid, estimator, data.rows)
    return entrant, estimator, None if points == [{}] else points


def _check_start_and_kernel(data: Data, k: int, init: Any, kernel: Any) -> None:
    """A fault in these is the study's, not any one method's."""
    few = data.rows[:2].toarray() if sparse.issparse(data.rows) else data.rows[:2]
    if kernel is not None:
        kernels.resolve(kernel, few)
    if isinstance(init, str):
        KPC(1, init=init).start(few)
    else:
        KPC(k, init=init).start(data.rows)


def _count_clusters(given: int | None, entrants: list[Entrant], data: Data) -> int:
    wishes = [given, *(own_count(each.estimator) for each in entrants)]
    counts = {check_count(wish, len(data)) for wish in wishes if wish is not None}
    if len(counts) > 1:
        raise ValueError(f"All methods need the same n_clusters, not {sorted(counts)}.")
    if counts:
        return counts.pop()
    if (classes := data.take(data.weighted_rows()).classes) is None:
        raise ValueError(
            "Give n_clusters, or the true classes y to count them from. The count of another "
            "library's estimator is used only if it differs from its default."
        )
    return count_classes(classes)


def _seeds(seeds: int | Iterable[int] | None, random_state: Seed) -> list[int]:
    if isinstance(seeds, Iterable):
        listed = as_list("seeds", seeds)
        return list(dict.fromkeys(check_integer("A seed", each, least=0) for each in listed))
    if (count := 1 if seeds is None else check_integer("seeds", seeds)) > _MOST_SEEDS:
        raise ValueError(f"seeds is a count of at most {_MOST_SEEDS:,}, or a list, not {seeds}.")
    first = one_seed(random_state)
    return list(range(first, first + count))
