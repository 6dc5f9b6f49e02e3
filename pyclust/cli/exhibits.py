"""The tables of a study, for the terminal and for files."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from tabulate import SEPARATING_LINE, tabulate

from ..storage.atomic import replacing
from ..storage.tables import write_to
from ..storage.tables.markup import write_latex, write_markdown
from .terminal import printable


class Column(NamedTuple):
    heading: str
    write: Callable[[Any], str] = str
    is_figure: bool = False


def figure(heading: str, style: str) -> Column:
    return Column(heading, f"{{:{style}}}".format, is_figure=True)


class Exhibit(NamedTuple):
    """A table of text. `figures` names the columns to align right; a rule precedes row `split`."""

    caption: str
    cells: pd.DataFrame
    figures: Sequence[str]
    split: int | None = None

    @classmethod
    def of(
        cls,
        caption: str,
        table: pd.DataFrame,
        columns: Mapping[Any, Column],
        split: int | None = None,
    ) -> "Exhibit":
        texts = [
            [
                "-" if is_missing else column.write(cell)
                for cell, is_missing in zip(table[name], table[name].isna(), strict=True)
            ]
            for name, column in columns.items()
        ]
        headings = [column.heading for column in columns.values()]
        figures = [column.heading for column in columns.values() if column.is_figure]
        return cls(
            caption, pd.DataFrame(zip(*texts, strict=True), columns=headings), figures, split
        )

    def __str__(self) -> str:
        headings, *rows = (
            [*map(printable, row)] for row in [self.cells.columns, *self.cells.to_numpy()]
        )
        lines = [headings, SEPARATING_LINE, *rows]
        if self.split is not None:
            lines.insert(self.split + 2, SEPARATING_LINE)
        alignment = ["right" if name in self.figures else "left" for name in self.cells.columns]
        grid = tabulate(lines, colalign=alignment, disable_numparse=True)
        return f"{self.caption}\n{grid}" if self.caption else grid


def write_study(
    drafts: ExitStack, paths: list[str], runs: pd.DataFrame, exhibits: list[Exhibit]
) -> None:
    """Markdown and LaTeX get the tables as printed; the other formats get every run in full.

    The files take their places when `drafts` closes without an error.
    """
    for path in paths:
        file, suffix = drafts.enter_context(replacing(path)), Path(path).suffix.lower()
        if suffix not in (".md", ".tex"):
            write_to(file, runs.map(_plain), suffix)
            continue
        for position, (caption, cells, figures, split) in enumerate(exhibits):
            file.write(b"\n" * bool(position))
            if suffix == ".md":
                write_markdown(file, cells, figures, caption)
            else:
                write_latex(file, cells, figures, caption, split)


def _plain(cell: Any) -> Any:
    return cell if pd.api.types.is_scalar(cell) else str(cell)
