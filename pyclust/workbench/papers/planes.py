"""Liu and Chen's study of ILSTWSVC against KPC, TWSVC and LSTWSVC."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._core.blocks import Source
from ..._core.threads import single_threaded_blas
from ...kernels import RBF
from ...kmeans import KMeans
from ...planes import ILSTWSVC, KPC, LSTWSVC, TWSVC
from ...planes.coordinates import Coordinates, Frame
from ..grids import grid_points
from ..runner import Record, Runner
from ..scores import count_clusters, rand
from ..search import Search, run_searches
from ..splits import Data, Split
from .findings import Claim, Findings, cross, leads

SETS = ("aggregation", "jain", "iris", "haberman", "ecoli", "zoo", "glass")
_NEIGHBORS, _WIDTHS = (1, 3, 5), [2.0**i for i in range(-5, 6, 2)]
_METHODS = ["KPC", "TWSVC", "LSTWSVC", "ILSTWSVC"]
_CLAIMED = {
    "linear": ("aggregation", "jain", "iris", "haberman", "zoo", "glass"),
    "kernel": ("jain", "iris", "haberman", "ecoli", "zoo", "glass"),
}


class Effort(NamedTuple):
    exponents: range
    max_iter: int


_LINEAR = Effort(range(-5, 6), 30)
SEARCHES = {"coarse": Effort(range(-5, 6, 5), 10), "full": _LINEAR}


def run(sets: dict[str, Data], runner: Runner, kernel: str | None = None) -> Findings:
    effort = _LINEAR if kernel is None else SEARCHES[kernel]
    records, searches = [], []
    for name, data in sets.items():
        starts = _distinct_starts(data)
        records += [{"set": name} | row for row in _references(data, starts)]
        for width in [None] if kernel is None else _WIDTHS:
            for where, search in _searches(data, starts, width, effort):
                searches.append(({"set": name} | where, search))
    # The longest first, so that no worker is left idle at the end.
    by_cost = sorted((search for _, search in searches), key=_cost, reverse=True)
    run_searches(by_cost, "rand", runner)
    fits = [
        where | point | fit
        for where, search in searches
        for point, fit in zip(search.points, search.fits, strict=True)
    ]
    runs = pd.DataFrame(fits + records)

    accuracy = (100 * cross(runs, "rand", "max")).round(1)
    times = (1000 * cross(runs, "seconds", "mean")[_METHODS]).round(1)
    kind = "linear" if kernel is None else "kernel"
    tables = {
        f"Rand index (%) of the {kind} methods, at the point that the classes picked": accuracy,
        "Mean time of a fit (ms)": times,
    }
    return Findings(_protocol(effort, kernel, runs), tables, _claims(kind, accuracy, times), runs)


def kernel_features(rows: np.ndarray, width: float) -> np.ndarray:
    """Rows on which a linear model is the Gaussian one with every row as a landmark.

    They are K(X, X) along the principal axes on which it varies, which leaves a fit nothing to
    drop. A wide kernel has few, so that all fits of the grid are the cheaper for finding them once.
    """
    with single_threaded_blas:
        matrix = RBF(width)(rows)
        frame = Frame.around(Source(matrix, row_cost=1))
        augmented = frame.augmented(matrix)
        coordinates = Coordinates.of(frame, augmented.T @ augmented, None, standardize=False)
        features = (augmented @ coordinates.matrix)[:, :-1]
        return features @ np.linalg.svd(features - features.mean(0), full_matrices=False)[2].T


def _cost(search: Search) -> int:
    return len(search.points) * search.estimator.n_clusters**2 * search.split.whole.rows.size


def _count_classes(data: Data) -> int:
    return count_clusters(np.asarray(data.classes))


def _distinct_starts(data: Data) -> dict[int, np.ndarray]:
    starts: dict[int, np.ndarray] = {}
    for degree in _NEIGHBORS:
        labels = KPC(_count_classes(data), init="nng", n_neighbors=degree).start(data.rows).labels
        if not any(np.array_equal(labels, earlier) for earlier in starts.values()):
            starts[degree] = labels
    return starts


def _searches(
    data: Data, starts: dict[int, np.ndarray], width: float | None, effort: Effort
) -> Iterator[tuple[Record, Search]]:
    features = data.rows if width is None else kernel_features(data.rows, width)
    split, k = Split(Data(features, data.classes)), _count_classes(data)
    weights = ILSTWSVC(1, random_state=0).fit(data.rows).weights_  # of the rows, not the features
    penalties = [2.0**i for i in effort.exponents]
    points = grid_points({"c": penalties, "v": penalties}, TWSVC(), features)
    for degree, labels in starts.items():
        common: dict[str, Any] = {"init": labels, "keep": "last", "max_iter": effort.max_iter}
        common |= {"assign": "value", "standardize": False, "random_state": 0}
        weighted = ILSTWSVC(k, weights=weights, weight_rows="others", **common)
        for model in (KPC(k, **common), TWSVC(k, **common), LSTWSVC(k, **common), weighted):
            where = {"method": type(model).__name__, "n_neighbors": degree}
            where |= {} if width is None else {"sigma": width}
            yield where, Search(split, model, [{}] if isinstance(model, KPC) else points)


def _references(data: Data, starts: dict[int, np.ndarray]) -> list[Record]:
    classes = np.asarray(data.classes)
    kmeans = KMeans(_count_classes(data), random_state=0).fit_predict(data.rows)
    return [
        *(
            {"method": "start alone", "n_neighbors": degree, "rand": rand(classes, labels)}
            for degree, labels in starts.items()
        ),
        {"method": "k-means", "rand": rand(classes, kmeans)},
        {"method": "one cluster", "rand": rand(classes, np.zeros(len(data), int))},
    ]


def _claims(kind: str, accuracy: pd.DataFrame, times: pd.DataFrame) -> list[Claim]:
    improved, sets = accuracy["ILSTWSVC"], _CLAIMED[kind]
    return [
        leads(
            f"ILSTWSVC is the most accurate {kind} method on {', '.join(sets)}.",
            improved,
            accuracy[_METHODS[:-1]],
            sets,
        ),
        leads("Its weights improve on LSTWSVC.", improved, accuracy[["LSTWSVC"]]),
        leads("TWSVC improves on KPC.", accuracy["TWSVC"], accuracy[["KPC"]]),
        leads(
            "Least squares is faster than quadratic programs.", -times["LSTWSVC"], -times[["TWSVC"]]
        ),
        leads(
            "Not the paper's: ILSTWSVC beats the start alone, k-means and one cluster.",
            improved,
            accuracy.drop(columns=_METHODS),
        ),
    ]


def _protocol(effort: Effort, kernel: str | None, runs: pd.DataFrame) -> str:
    exponents = ", ".join(map(str, effort.exponents))
    gaussian = "a Gaussian kernel on every row, with sigma = 2^i for i = -5, -3, -1, 1, 3, 5; "
    thinned = " The paper takes every i from -5 to 5 for c and v." * (kernel == "coarse")
    n_failed = runs["error"].notna().sum() if "error" in runs else 0
    return (
        f"Liu and Chen's study of ILSTWSVC. Raw features; {gaussian * bool(kernel)}c and v = 2^i "
        f"for i = {exponents}; NNG starts with 1, 3 and 5 neighbours; rows go to the plane of "
        f"least |w.x + b|; the last of at most {effort.max_iter} passes counts.{thinned} The true "
        "classes pick each method's best point, which flatters it. ILSTWSVC's weights are ours. "
        f"{runs['method'].isin(_METHODS).sum():,} fits, of which {n_failed:,} failed."
    )
