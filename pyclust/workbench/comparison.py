"""Several methods on the same data, from the same start, in one table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from tqdm import tqdm

from .. import kernels
from .._core.validation import Seed, check_integer, check_rows, check_seed
from ..datasets import Dataset, load_bundled
from ..kmeans import KMeans
from ..planes import PlaneClusterer
from . import lineup
from .starts import SharedStarts
from .trials import Record, failure, identity, scores, trial

_COLUMNS = {
    **dict.fromkeys(["method", "solver"], object),
    **dict.fromkeys(["rand", "ari", "nmi", "seconds"], float),
    **dict.fromkeys(["passes", "solves"], "Int64"),
    **dict.fromkeys(["worst_residual", "c", "v"], float),
    "standardize": "boolean",
    **dict.fromkeys(["assign", "keep", "options", "start"], object),
    "start_seconds": float,
    "n_clusters": int,
    "reference": bool,
    **dict.fromkeys(["warning", "error"], object),
}


def compare(
    X: Any,
    y: ArrayLike | None = None,
    *,
    n_clusters: int | None = None,
    methods: Any = None,
    solvers: Any = None,
    init: str | ArrayLike = "auto",
    kernel: Any = None,
    params: Mapping[str, Any] | None = None,
    random_state: Seed = 0,
    verbose: int = 0,
) -> pd.DataFrame:
    """Fit several methods from one start, and tabulate their scores, costs and settings.

    Each fit is timed alone after a warm-up, and the start is timed apart. A method that fails
    leaves its message in the column `error`, and the others still run.

    Parameters
    ----------
    X : (n, d) array or DataFrame, a `datasets.Dataset`, or the name of a bundled set
    y : (n,) array, optional
        The true classes. They score the results, and no method sees them.
    n_clusters : int, optional
        By default that which the estimators in `methods` name, or else the number of classes.
    methods : list of names, classes or estimators
        By default KPC, TWSVC, LSTWSVC and ILSTWSVC. An estimator keeps the arguments that it has
        changed from their defaults, and takes the rest from here.
    solvers : list of names or back ends
        Every method that takes a solver runs on each. By default, those that solve quadratic
        programs run on all that are installed, and the others on "auto".
    init, kernel
        As in `PlaneClusterer`.
    params : dict, optional
        Further arguments, such as `{"c": 0.5}`, for each method that takes them.
    random_state : None, int or Generator
    verbose : int
        Shows a progress bar.

    Returns
    -------
    DataFrame
        A row per method and back end, then the `reference` rows: the start alone, k-means and one
        cluster. docs/compare.md describes the columns.

    Examples
    --------
    >>> compare("iris", methods=["kpc", "lstwsvc"])["method"].tolist()
    ['KPC', 'LSTWSVC', 'start alone', 'k-means', 'one cluster']
    """
    rows, classes = _check_data(X, y)
    estimators, params = lineup.as_estimators(methods), params or {}
    lineup.check_params(params, estimators)
    k = _count_clusters(n_clusters, estimators, classes, len(rows))
    common = {"n_clusters": k, "random_state": _one_seed(random_state)}
    settings = {**params, **common, "init": init}
    if kernel is not None:
        kernels.resolve(kernel, rows)  # refuses a misspelt name before any fit
        settings["kernel"] = kernel
    estimators = [lineup.fill_in(estimator, settings) for estimator in estimators]
    entrants = lineup.on_each_solver(estimators, solvers)

    starts = SharedStarts(rows)
    for estimator in estimators:
        if isinstance(estimator, PlaneClusterer) and estimator.init is init:
            starts.of(estimator)  # A fault in the study's own start is no single method's.

    def run(estimator: Any) -> Record:
        try:
            start = starts.of(estimator) if isinstance(estimator, PlaneClusterer) else None
            outcome = trial(estimator, rows, classes, start)
        except Exception as error:
            outcome = failure(error)
        return identity(estimator) | outcome

    with tqdm(entrants, "Comparing", unit="fit", leave=False, disable=not verbose) as progress:
        records = [run(estimator) | {"reference": False} for estimator in progress]
    references = [
        {"method": "start alone", "start": start.name, "seconds": start.seconds}
        | scores(classes, start.labels)
        for start in starts.made.values()
    ]
    references.append(
        run(KMeans(n_jobs=params.get("n_jobs")).set_params(**common)) | {"method": "k-means"}
    )
    references.append(
        {"method": "one cluster", "n_clusters": 1} | scores(classes, np.zeros(len(rows)))
    )
    records += [record | {"reference": True} for record in references]
    table = pd.DataFrame([{"n_clusters": k} | record for record in records], columns=list(_COLUMNS))
    return table.astype(_COLUMNS)


def _check_data(X: Any, y: ArrayLike | None) -> tuple[np.ndarray, np.ndarray | None]:
    """The rows, and their classes as numbers from 0."""
    if isinstance(X, str):
        X = load_bundled(X)
    if isinstance(X, Dataset):
        X, y = X.X, X.y if y is None else y
    rows = check_rows(X)
    if y is None:
        return rows, None
    if np.shape(y) != (len(rows),):
        raise ValueError(f"y needs one class per row, shape ({len(rows)},), not {np.shape(y)}.")
    classes = pd.factorize(pd.Series(y))[0]
    if classes.min() < 0:
        raise ValueError(f"y has no class in row {classes.argmin()}. Drop that row or fill it in.")
    return rows, classes


def _count_clusters(
    given: int | None, estimators: list[Any], classes: np.ndarray | None, n_rows: int
) -> int:
    wishes = [given, *(lineup.own_settings(each).get("n_clusters") for each in estimators)]
    counts = {check_integer("n_clusters", wish) for wish in wishes if wish is not None}
    if len(counts) > 1:
        raise ValueError(f"All methods need the same n_clusters, not {sorted(counts)}.")
    if counts:
        if (k := counts.pop()) > n_rows:
            raise ValueError(f"{n_rows} rows cannot form {k} clusters. Ask for fewer.")
        return k
    if classes is None:
        raise ValueError("Give n_clusters, or the true classes y to count them from.")
    if 2 * (k := int(classes.max()) + 1) > n_rows:
        raise ValueError(
            f"The true labels have {k} distinct values in {n_rows} rows, which is too many for "
            "classes. Check that they are the right column, or give the number of clusters."
        )
    return k


def _one_seed(random_state: Seed) -> int:
    """An integer, so that every fit and every repeat draws the same samples and landmarks."""
    seed = check_seed(random_state)
    if isinstance(seed, int | np.integer):
        return int(seed)
    return int(np.random.default_rng(seed).integers(2**31))
