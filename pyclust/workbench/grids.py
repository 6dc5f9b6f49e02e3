"""Turns a `grid` into its points, and knows a default grid for most methods."""

import math
import reprlib
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import Pipeline

from .._core.arguments import is_auto
from .._core.blocks import sample_indices
from ..kernels import RBF, resolve
from ..planes import KPC, KPPC, PlaneClusterer, RampTWSVC
from ..projected import CLIQUE, DOC, ORCLUS, PCCSGMM, PCKA, PROCLUS
from .arguments import as_list, full_name, own_settings

Point = dict[str, Any]
Axes = dict[str, list]

_MOST_POINTS = 100_000
_MOST_ROWS_FOR_KERNEL, _SAMPLED_ROWS = 50_000, 2000


def grid_points(grid: Any, estimator: Any, rows: Any) -> list[Point]:
    """Every combination of a dict's values, in order; for a list of dicts, those of each."""
    if is_auto(grid):
        return _default_points(estimator, rows)
    parts = [grid] if isinstance(grid, Mapping) else grid
    if not isinstance(parts, list | tuple) or not all(isinstance(each, Mapping) for each in parts):
        raise ValueError(
            f"A grid is 'auto', a dict of each argument's values, or a list of such dicts, not "
            f"{reprlib.repr(grid)}."
        )
    known = estimator.get_params()
    axes = [{name: _values(name, values) for name, values in part.items()} for part in parts]
    if unknown := [name for part in axes for name in part if name not in known]:
        raise ValueError(
            f"{type(estimator).__name__} takes no {unknown[0]!r}. It takes {', '.join(known)}."
        )
    if (count := sum(math.prod(map(len, part.values())) for part in axes)) > _MOST_POINTS:
        raise ValueError(f"The grid has {count:,} points, and {_MOST_POINTS:,} is the limit.")
    return _combinations(axes or [{}])


def _values(name: str, values: Any) -> list:
    if isinstance(values, range) and len(values) > _MOST_POINTS:
        raise ValueError(f"{name} has {len(values):,} values, and {_MOST_POINTS:,} is the limit.")
    listed = as_list(f"The grid's {name}", values)
    return [value.item() if isinstance(value, np.generic) else value for value in listed]


def _combinations(parts: list[Axes]) -> list[Point]:
    return [
        dict(zip(axes, values, strict=True)) for axes in parts for values in product(*axes.values())
    ]


def _default_points(estimator: Any, rows: Any) -> list[Point]:
    """The estimator as it is, and then other values of the arguments left at their defaults."""
    if isinstance(estimator, Pipeline):
        if len(estimator) > 1:
            rows = clone(estimator[:-1]).fit_transform(rows)
        inner = _default_points(estimator[-1], rows)
        return [{full_name(estimator, name): each[name] for name in each} for each in inner]
    current, fixed = estimator.get_params(deep=False), own_settings(estimator)
    if _is_named_rbf(estimator):
        fixed.pop("kernel", None)  # The name leaves the width open.
    parts = [
        {name: values for name, values in axes.items() if name in current and name not in fixed}
        for axes in _default_axes(estimator, rows)
    ]
    points: list[Point] = [{}]
    for point in _combinations(parts):
        if point not in points and any(current[name] != value for name, value in point.items()):
            points.append(point)
    return points


def _default_axes(estimator: Any, rows: Any) -> list[Axes]:
    n, d = rows.shape
    sample = rows[sample_indices(n, _SAMPLED_ROWS, np.random.default_rng(0))]
    kernels: Axes = {}
    if _is_named_rbf(estimator):
        kernels["kernel"] = ["rbf", *map(RBF, _widths(sample, [0.25, 0.5, 2]))]
    if isinstance(estimator, PlaneClusterer):
        return _plane_axes(estimator, kernels, n)
    if isinstance(estimator, PCCSGMM | PCKA):
        usual = math.sqrt(len(sample))
        return [{"n_neighbors": sorted({max(2, round(usual * by)) for by in (0.25, 0.5, 2)})}]
    if isinstance(estimator, PROCLUS | ORCLUS):
        return [{"n_dims": sorted({round(each) for each in np.geomspace(min(2, d), d, 6)})}]
    if isinstance(estimator, DOC):
        return [{"width": _widths(sample, np.array([0.1, 0.2, 0.8]) * math.sqrt(2 / d))}]
    if isinstance(estimator, CLIQUE):
        return [{"n_bins": [5, 10, 20], "density": [0.02, 0.04, 0.1]}]
    if isinstance(estimator, DBSCAN):
        return [{"eps": _radii(estimator, rows, sample)}]
    if isinstance(estimator, AgglomerativeClustering):
        return [{"linkage": ["complete", "average", "single"]}]
    return [kernels | {"m": ["auto", 1.1, 1.25, 1.5, 2.0]}]


def _plane_axes(estimator: PlaneClusterer, kernels: Axes, n_rows: int) -> list[Axes]:
    exponents = (-14, -11, -8, -5, -2, 1)
    if isinstance(estimator, RampTWSVC):
        exponents = (-5, -2, 1, 4, 7, 10)
    penalties = [2.0**i for i in exponents if i < 0 or not isinstance(estimator, KPPC)]
    with_kernel: Axes = {"c": ["auto", *penalties[-3:-1]]}
    if estimator.kernel is not None:
        return [kernels | with_kernel]
    if isinstance(estimator, KPC):
        return [{"init": ["k-means", "planes", "nng"]}]
    linear: Axes = {"c": ["auto", *penalties], "v": ["auto", 2.0**-5, 1.0, 2.0**5]}
    if n_rows > _MOST_ROWS_FOR_KERNEL:
        return [linear]
    return [linear, {"kernel": ["rbf"]} | with_kernel]


def _is_named_rbf(estimator: Any) -> bool:
    kernel = getattr(estimator, "kernel", None)
    return isinstance(kernel, str) and kernel == "rbf"


def _widths(sample: np.ndarray, factors: Iterable[float]) -> list[float]:
    """Multiples of the width of "rbf"."""
    usual: Any = resolve("rbf", sample)
    return [_rounded(usual.sigma * factor) for factor in factors]


def _radii(estimator: DBSCAN, rows: Any, sample: Any) -> list[float]:
    """From the radius that makes half the rows core rows to twice that for nearly all."""
    search = NearestNeighbors(n_neighbors=estimator.min_samples, metric=estimator.metric).fit(rows)
    reach = search.kneighbors(sample)[0][:, -1]
    if not reach.any():
        return []
    least, most = np.quantile(reach[reach > 0], [0.5, 0.99])
    return [_rounded(radius) for radius in np.geomspace(least, 2 * most, 10)]


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
