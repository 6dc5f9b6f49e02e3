"""Rows in the colours of their clusters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from .._core.blocks import sample_indices
from .._core.validation import check_rows
from ..storage.scaled import unscaled
from . import shapes
from .canvas import NOISE, add_legend, axes, colors, label_axes

_MOST_ROWS = 20_000
_VECTOR_ROWS = 3000  # More dots than this make a PDF slow to open.


def clusters(
    model: Any,
    X: Any,
    labels: ArrayLike | None = None,
    *,
    columns: Sequence[int | str] | None = None,
    names: Sequence[str] | None = None,
    ax: Any = None,
) -> Any:
    """The rows of `X` by cluster, with the model's centres, lines, planes or kernel curves.

    Two or three features are drawn as they are. More are drawn on their first two principal
    components, with centres but without planes. Of over 20,000 rows, a random sample is drawn.

    Parameters
    ----------
    model : a fitted clusterer, ours or scikit-learn's
    labels : (n,) array, optional
        By default `model.predict(X)`, or `labels_` where there is no `predict`. −1 is drawn grey.
    columns : one to three names or positions from 0, optional
        The features to draw.
    names : list of str, optional
        What to call the columns of `X`.
    """
    given = list(getattr(X, "columns", ()))
    all_rows = check_rows(X)
    d = all_rows.shape[1]
    names = list(names or given or (f"feature {j}" for j in range(d)))
    if labels is None:
        labels = model.predict(X) if hasattr(model, "predict") else model.labels_
    if (labels := np.asarray(labels)).shape != (len(all_rows),):
        raise ValueError(f"X has {len(all_rows):,} rows, but the labels' shape is {labels.shape}.")
    some = sample_indices(len(labels), _MOST_ROWS, np.random.default_rng(0))
    rows, labels = all_rows[some].astype(np.float64), labels[some]

    chosen = _positions(columns, given, d) if columns is not None else list(range(d))
    if len(chosen) > 3:
        origin, basis, shown_names = _principal_plane(rows)
    else:
        origin, basis = np.zeros(d), np.equal.outer(np.arange(d), chosen).astype(float)
        shown_names = [names[j] for j in chosen]
    points = (rows - origin) @ basis
    ax = axes(ax, is_3d=points.shape[1] == 3)

    found, codes = np.unique(labels, return_inverse=True)
    is_numbered = labels.dtype.kind in "iu" and found[0] >= -1 and found[-1] < _MOST_ROWS
    numbers = found if is_numbered else np.arange(len(found))
    palette = np.vstack([colors(numbers[-1] + 1), NOISE])
    _scatter(ax, points, codes, palette[numbers])
    title = type(unscaled(model)).__name__
    if len(rows) < len(all_rows):
        title += f", {len(rows):,} of {len(all_rows):,} rows"
    label_axes(ax, *shown_names, *["cluster"] * (points.shape[1] == 1), title=title)
    dots = [Line2D([], [], color=color, marker="o", linestyle="") for color in palette[numbers]]
    add_legend(ax, dots, ["noise" if each == -1 else each for each in found.tolist()], "cluster")

    if is_numbered and points.shape[1] > 1:
        geometry = shapes.Geometry(model)
        if (centers := geometry.centers) is not None and centers.shape[1] == d:
            marks = ((centers - origin) @ basis)[[j for j in found if 0 <= j < len(centers)]]
            ax.scatter(*marks.T, marker="X", s=70, c="black", edgecolors="white", alpha=1, zorder=4)
        if geometry.has_planes and len(chosen) == d <= 3:
            shapes.draw_planes(ax, geometry, basis, points, labels, palette)
    return ax


def _positions(columns: Sequence[int | str], names: list, d: int) -> list[int]:
    found = [
        names.index(each) if isinstance(each, str) and each in names else each for each in columns
    ]
    if not 1 <= len(set(found)) == len(found) <= 3 or not all(each in range(d) for each in found):
        raise ValueError(f"columns must be one to three of X's {d} columns, not {columns!r}.")
    return [int(each) for each in found]


def _principal_plane(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[str]]:
    mean = rows.mean(axis=0)
    centered = rows - mean
    centered /= np.abs(centered).max() or 1
    _, sizes, directions = np.linalg.svd(np.vstack([centered, 0 * mean]), full_matrices=False)
    shares = sizes**2 / (sizes @ sizes or 1)
    names = [f"principal component {j + 1} ({shares[j]:.0%} of the variance)" for j in range(2)]
    return mean, directions[:2].T, names


def _scatter(ax: Any, points: np.ndarray, codes: np.ndarray, palette: np.ndarray) -> None:
    if points.shape[1] == 1:  # One strip for each cluster.
        jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(points))
        points = np.column_stack([points, codes + jitter])
        ax.set_yticks([])
    size = float(np.clip(6000 / len(points), 2, 22))
    style = {"s": size, "linewidths": 0, "alpha": 0.8, "rasterized": len(points) > _VECTOR_ROWS}
    ax.scatter(*points.T, c=palette[codes], **style)
    ax.autoscale_view()
    ax.set_autoscale_on(False)  # Planes must not stretch the view.
    if ax.name == "3d":
        ax.set_box_aspect(None, zoom=0.9)
        ax.locator_params(nbins=5)  # More would run into each other.
        ax.computed_zorder = False  # or centres would hide behind the rows
