"""The picture that `--plot` writes."""

from typing import Any, BinaryIO

from .. import plot
from ..datasets import Table
from ..plot.canvas import new_figure, write_figure


def write_picture(file: BinaryIO, suffix: str, table: Table, fitted: Any, labels: Any) -> None:
    """The clusters and, where the method has them, its subspaces."""
    subspaces = getattr(fitted, "subspaces_", ())
    n_panels = 2 if len(subspaces) else 1
    figure = new_figure(n_panels)
    projection = "3d" if table.X.shape[1] == 3 else None
    names = [f"{name}{' (standardised)' * bool(table.scaling)}" for name in table.X.columns]
    ax = figure.add_subplot(1, n_panels, 1, projection=projection)
    plot.clusters(fitted, table.X, labels, names=names, ax=ax)
    if len(subspaces):
        plot.subspaces(fitted, ax=figure.add_subplot(1, 2, 2))
    write_figure(file, figure, suffix)
