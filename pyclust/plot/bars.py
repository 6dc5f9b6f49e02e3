"""The scores of a study, side by side."""

from typing import Any

import numpy as np

from .canvas import add_legend, axes, colors, label_axes, label_ticks


def scores(summary: Any, *, ax: Any = None) -> Any:
    """Bars of each method's mean and deviation on each data set, from `summarize`.

    The reference rows are grey.
    """
    mean, deviation = summary.mean.dropna(axis=1, how="all"), summary.deviation.fillna(0)
    is_method = mean.columns.isin(summary.ranks.index)
    greys = [str(shade) for shade in np.linspace(0.35, 0.85, (~is_method).sum())]
    width, ax = 0.85 / mean.shape[1], axes(ax)
    bars = [
        ax.bar(
            np.arange(len(mean)) + (position - (mean.shape[1] - 1) / 2) * width,
            mean[name],
            width,
            yerr=deviation[name] if deviation[name].any() else None,
            color=color,
            error_kw={"linewidth": 0.8},
        )
        for position, (name, color) in enumerate(
            zip(mean, [*colors(is_method.sum()), *greys], strict=True)
        )
    ]
    sets = [key if isinstance(key, str) else "{}, noise {:g}".format(*key) for key in mean.index]
    label_ticks(ax.xaxis, sets)
    label_axes(
        ax, "", {"rand": "Rand", "ari": "ARI", "nmi": "NMI"}.get(summary.score, summary.score)
    )
    if summary.score == "seconds":
        ax.set_yscale("log")
    ax.set_axisbelow(True)
    ax.grid(axis="y", alpha=0.3)
    add_legend(ax, bars, list(mean.columns))
    return ax
