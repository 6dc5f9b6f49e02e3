"""Lines against passes, and against the size of the data."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from ..storage.scaled import unscaled
from .canvas import add_legend, axes, colors, label_axes, whole_ticks
from .heat import require_columns

_MARKERS, _MOST_MARKED = "osD^v<>p", 40


def convergence(models: Any, *, ax: Any = None) -> Any:
    """The objective after each pass, for a plane or fuzzy model, or a list or dict of them."""
    if isinstance(models, Mapping):
        names, models = list(models), list(models.values())
    else:
        models = list(models) if isinstance(models, list | tuple) else [models]
        names = [type(unscaled(each)).__name__ for each in models]
    courses = [_course(unscaled(each)) for each in models]
    ax = axes(ax)
    lines = [
        ax.plot(
            passes,
            values,
            color=color,
            marker=marker if len(values) <= _MOST_MARKED else "",
            markersize=4,
        )[0]
        for (passes, values), color, marker in zip(courses, colors(len(courses)), cycle(_MARKERS))
    ]
    values = np.concatenate([values for _, values in courses])
    if 0 < 100 * values.min() < values.max():
        ax.set_yscale("log")
    whole_ticks(ax.xaxis)
    label_axes(ax, "pass", "objective")
    add_legend(ax, lines, names)
    return ax


def timing(
    table: pd.DataFrame, size: str = "n_rows", seconds: str = "seconds", *, ax: Any = None
) -> Any:
    """The median of `seconds` against `size`, with a line for each method and back end.

    `table` is from `compare` on data sets of several sizes, or has columns like its own.
    """
    require_columns(table, size, seconds)
    if "reference" in table:
        table = table[~table["reference"]]
    table = table.dropna(subset=[size, seconds])
    if table.empty:
        raise ValueError("The table has no time to draw.")
    keys = table[[name for name in ("method", "solver") if name in table]]
    names = [", ".join(str(part) for part in key if pd.notna(part)) for key in keys.to_numpy()]
    if "name" in table and table["name"].nunique() > len(set(names)):  # variants of one method
        names = table["name"].tolist()
    groups = table.groupby(np.array(names), sort=False)
    ax = axes(ax)
    lines = [
        ax.loglog(rows.groupby(size)[seconds].median(), color=color, marker=marker)[0]
        for (_, rows), color, marker in zip(groups, colors(groups.ngroups), cycle(_MARKERS))
    ]
    ax.grid(alpha=0.3)
    label_axes(ax, "rows" if size == "n_rows" else size, seconds)
    add_legend(ax, lines, [name for name, _ in groups])
    return ax


def _course(model: Any) -> tuple[np.ndarray, np.ndarray]:
    if hasattr(model, "objective_history_"):  # which begins with the start
        return np.arange(len(model.objective_history_)), model.objective_history_
    if hasattr(model, "history_"):
        values = np.array([each["objective"] for each in model.history_])
        return np.arange(1, len(values) + 1), values
    raise ValueError(f"{type(model).__name__} has no history. Pass a fitted plane or fuzzy model.")
