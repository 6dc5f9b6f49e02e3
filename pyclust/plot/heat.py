"""Tables as pictures: memberships, subspaces, and the scores of a grid."""

from typing import Any

import numpy as np
import pandas as pd

from ..storage.scaled import unscaled
from .canvas import add_legend, as_text, axes, colors, label_axes, label_ticks

_MOST_BARS, _MOST_WRITTEN_CELLS = 2000, 100
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def memberships(model: Any, X: Any = None, *, ax: Any = None) -> Any:
    """Each row's memberships as a stack, with the rows in order of cluster and certainty.

    The rows are those of the fit, or else `X`.
    """
    inner = unscaled(model)
    if not hasattr(inner, "memberships_" if X is None else "predict_proba"):
        raise ValueError(f"{type(inner).__name__} has no memberships. Pass a fitted fuzzy model.")
    shares = np.asarray(inner.memberships_ if X is None else model.predict_proba(X))
    n, k = shares.shape
    order = np.lexsort([-shares.max(axis=1), shares.argmax(axis=1)])
    edges = np.linspace(0, n, min(n, _MOST_BARS) + 1).astype(int)
    stacks = shares[order[np.minimum(edges, n - 1)]].T
    ax = axes(ax)
    bands = ax.stackplot(edges, stacks, colors=colors(k), step="post", linewidth=0)
    ax.set(xlim=(0, n), ylim=(0, 1))
    label_axes(ax, "rows, by cluster and certainty", "membership", title=type(inner).__name__)
    add_legend(ax, bands, range(k), "cluster")
    return ax


def subspaces(model: Any, *, ax: Any = None) -> Any:
    """The features in which each cluster of a projected model is tight.

    For ORCLUS, whose subspaces are tilted, a cell is the share of a feature's axis inside one.
    """
    inner = unscaled(model)
    if not len(found := np.asarray(getattr(inner, "subspaces_", ()))):
        raise ValueError(f"{type(inner).__name__} has no subspaces. Pass a fitted projected model.")
    shares = found.astype(float) if found.ndim == 2 else np.square(found).sum(axis=1)
    ax = axes(ax)
    image = _heat(ax, shares, cmap="Blues", vmin=0, vmax=1)
    label_ticks(ax.xaxis, getattr(inner, "feature_names_in_", range(shares.shape[1])))
    label_ticks(ax.yaxis, range(len(shares)))
    label_axes(ax, "feature", "cluster", title=f"{type(inner).__name__}: tight features")
    if found.ndim == 3:
        ax.figure.colorbar(image, ax=ax, label="share in the subspace")
    return ax


def grid(
    table: Any, x: str, y: str | None = None, score: str | None = None, *, ax: Any = None
) -> Any:
    """The column `score` against the parameters `x` and `y`, with the chosen cell framed.

    `table` is a DataFrame, or an estimator from `tune`. Rows that share a cell, as for several
    seeds, are averaged. `score` is by default the measure by which `tune` chose, or else "ari".
    The chosen cell is that of the row marked `best`, or else the highest.
    """
    table = getattr(table, "tuning_", table)
    score = score or table.attrs.get("rule", "ari").replace("-", "_")
    keys = [x] if y is None else [y, x]
    require_columns(table, *keys, score)
    table, fixed = _through_best(table, keys)
    (across, x_values), (up, y_values) = (
        _levels(table[x]),
        _levels(table[y] if y else pd.Series([""] * len(table))),
    )
    means = pd.Series(table[score].to_numpy(float, na_value=np.nan)).groupby([up, across]).mean()
    scores = np.ma.masked_invalid(means.unstack().to_numpy())
    if not scores.count():
        raise ValueError(f"The column {score!r} has no finite value.")

    ax = axes(ax)
    image = _heat(ax, scores, cmap="viridis", origin="lower")
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    if "best" in table and table["best"].sum() == 1:
        row, column = up[table["best"].argmax()], across[table["best"].argmax()]
    corners = np.array([[-1, 1, 1, -1, -1], [-1, -1, 1, 1, -1]]) / 2 + [[column], [row]]
    ax.plot(*corners, color="red", linewidth=2, clip_on=False, scalex=False, scaley=False)
    if scores.size <= _MOST_WRITTEN_CELLS and scores.shape[1] <= 10:
        for (row, column), value in np.ma.ndenumerate(scores):
            color = "black" if image.norm(value) > 0.6 else "white"
            text = f"{value:z.2f}" if 0.1 < abs(scores).max() < 100 else f"{value:.4g}"
            ax.text(column, row, text, color=color, ha="center", va="center", size=8)
    label_ticks(ax.xaxis, x_values)
    label_ticks(ax.yaxis, y_values)
    label_axes(ax, x, y or "", title=fixed)
    ax.figure.colorbar(image, ax=ax, label=as_text(score))
    return ax


def require_columns(table: pd.DataFrame, *names: str) -> None:
    for name in names:
        if name not in table.columns:
            choices = ", ".join(map(str, table.columns))
            raise ValueError(f"The table has no column {name!r}. It has {choices}.")


def _through_best(table: pd.DataFrame, keys: list[str]) -> tuple[pd.DataFrame, str]:
    """The rows of a tuning whose other arguments are the chosen ones, and those in words."""
    others = [name for name in table.attrs.get("arguments", ()) if name not in keys]
    if not others or "best" not in table or table["best"].sum() != 1:
        return table, ""
    texts = table[others].astype(object).fillna("default").map(str)
    chosen = texts[table["best"]].iloc[0]
    return table[(texts == chosen).all(axis=1)], ", ".join(f"{n}={v}" for n, v in chosen.items())


def _levels(column: pd.Series) -> tuple[np.ndarray, list]:
    """Each row's number among the distinct values. Only numbers are put in order."""
    is_numbers = column.dtype.kind in "iuf"
    codes, values = pd.factorize(column if is_numbers else column.map(as_text), is_numbers, False)
    if column.dtype.kind == "f" and (np.frexp(values)[0] == 0.5).all():
        return codes, ["2" + f"{np.log2(each):.0f}".translate(_RAISED) for each in values]
    return codes, values.tolist()


def _heat(ax: Any, values: np.ndarray, **style: Any) -> Any:
    image = ax.imshow(values, aspect="auto", interpolation="nearest", **style)
    for axis, count in ((ax.yaxis, values.shape[0]), (ax.xaxis, values.shape[1])):
        if count <= 60:
            axis.set_ticks(np.arange(count - 1) + 0.5, minor=True)
    ax.grid(which="minor", color="white", linewidth=1)
    ax.tick_params(which="minor", length=0)
    return image
