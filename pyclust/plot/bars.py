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
    is_one_set, n_bars, ax = len(mean) == 1, mean.shape[1], axes(ax)
    width = 0.85 if is_one_set else 0.85 / n_bars
    shifts = np.arange(n_bars) if is_one_set else (np.arange(n_bars) - (n_bars - 1) / 2) * width
    bars = [
        ax.bar(
            np.arange(len(mean)) + shift,
            mean[name],
            width,
            yerr=deviation[name] if deviation[name].any() else None,
            color=color,
            error_kw={"linewidth": 0.8},
        )
        for name, shift, color in zip(mean, shifts, [*colors(is_method.sum()), *greys], strict=True)
    ]
    sets = summary.titles
    label_ticks(ax.xaxis, list(mean.columns) if is_one_set else sets)
    measure = summary.score.upper() if summary.score in ("ari", "nmi") else summary.score
    label_axes(ax, "", measure.replace("rand", "Rand"), title=sets[0] if is_one_set else "")
    # A bar on a logarithmic axis has no foot, and so magnifies small differences.
    if summary.score == "seconds" and mean.max(axis=None) > 30 * (least := mean.min(axis=None)):
        ax.set_yscale("log")
        ax.set_ylim(bottom=least / 10)
    ax.set_axisbelow(True)
    ax.grid(axis="y", alpha=0.3)
    if not is_one_set:
        add_legend(ax, bars, list(mean.columns))
    return ax
