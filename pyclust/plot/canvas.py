"""Figures, colours and text, alike in every picture."""

import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..storage.atomic import FilePath, check_writable

NOISE = (0.72, 0.72, 0.72, 1.0)

_SIZE, _DPI = (6.4, 4.8), 150
_SUFFIXES = (".png", ".pdf", ".svg", ".jpg", ".jpeg")
_LONGEST_LABEL, _MOST_TICKS, _MOST_IN_LEGEND = 60, 30, 20
_NO_FONT = "Some letters are drawn as boxes. Install a font with them, such as Noto Sans CJK SC."
_CHINESE_FONTS = ("Noto Sans CJK SC", "Microsoft YaHei", "PingFang SC", "WenQuanYi Zen Hei")


def new_figure(n_panels: int = 1) -> Figure:
    """A figure that needs no screen, and that pyplot knows nothing of."""
    return Figure((_SIZE[0] * n_panels, _SIZE[1]), layout="constrained")


def axes(ax: Any, *, is_3d: bool = False) -> Any:
    if ax is None:
        from matplotlib import pyplot

        return pyplot.figure(layout="constrained").add_subplot(projection="3d" if is_3d else None)
    if is_3d != (ax.name == "3d"):
        raise ValueError(
            f"This picture needs axes {'with' if is_3d else 'without'} projection='3d'."
        )
    return ax


def check_picture_path(path: FilePath) -> None:
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise ValueError(f"Cannot tell the format of {path}. End it in {', '.join(_SUFFIXES)}.")
    check_writable(path)


def write_figure(file: BinaryIO, figure: Figure, suffix: str) -> None:
    style: dict[str, Any] = {"dpi": _DPI, "bbox_inches": "tight", "pad_inches": 0.25}
    with warnings.catch_warnings(record=True, action="always") as caught:
        figure.savefig(file, format=suffix.lower().lstrip("."), **style)
    # Matplotlib warns once for each letter.
    messages = (str(each.message) for each in caught)
    for message in {_NO_FONT if each.startswith("Glyph") else each for each in messages}:
        warnings.warn(message, stacklevel=2)


def colors(count: int) -> np.ndarray:
    """One RGBA row for each cluster. Grey is kept for noise."""
    usual = np.delete(mpl.colormaps["tab10"](np.arange(10)), 7, axis=0)
    more = mpl.colormaps["turbo"](np.arange(max(0, count - len(usual))) * 0.618 % 1 * 0.9 + 0.05)
    return np.vstack([usual, more])[:count]


def as_text(value: object) -> str:
    """One short line, in which no $ starts mathematics."""
    text = f"{value:.4g}" if isinstance(value, float) else str(value)
    text = "".join(char if char.isprintable() else " " for char in text)
    text = text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
    return text.replace("$", r"\$")


def label_axes(ax: Any, *names: object, title: object = "") -> None:
    for axis, name in zip("xyz", names, strict=False):
        getattr(ax, f"set_{axis}label")(as_text(name), family=_fonts())
    ax.set_title(as_text(title), family=_fonts())


def label_ticks(axis: Any, names: Sequence[object]) -> None:
    """Names at 0, 1, 2 and so on, thinned out if they are many."""
    shown = range(0, len(names), -(-len(names) // _MOST_TICKS))
    texts = [as_text(names[each]) for each in shown]
    is_crowded = axis.axis_name == "x" and len(texts) * max(map(len, texts)) > 50
    turned = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axis.set_ticks(shown, texts, family=_fonts(), **turned)


def whole_ticks(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def add_legend(
    ax: Any, handles: list, names: Sequence[object], title: str | None = None, **style: Any
) -> None:
    """Beside the axes, where it hides nothing."""
    if len(handles) <= _MOST_IN_LEGEND:
        place = {"loc": "upper left", "bbox_to_anchor": (1.12 if ax.name == "3d" else 1, 1)}
        texts = [as_text(name) for name in names]
        ax.legend(
            handles, texts, title=title, frameon=False, prop={"family": _fonts()}, **place, **style
        )


def _fonts() -> list[str]:
    return [*mpl.rcParams["font.family"], *_chinese_fonts()]


@cache
def _chinese_fonts() -> list[str]:
    """Matplotlib's own font has no Chinese, and naming one that is absent makes it complain."""
    return [name for name in _CHINESE_FONTS if name in font_manager.get_font_names()]
