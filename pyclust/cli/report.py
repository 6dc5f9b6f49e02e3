"""Lays out the result of `compare` for reading."""

import textwrap
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd
from tabulate import SEPARATING_LINE, tabulate

from ..datasets import Dataset
from .terminal import printable

_WIDTH, _MOST_LISTED = 100, 40

# For each column of the result, its heading and how to write a value.
_FIGURES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "rand": ("Rand", "{:.3f}".format),
    "ari": ("ARI", "{:z.3f}".format),
    "nmi": ("NMI", "{:.3f}".format),
    "seconds": ("Time ms", lambda seconds: f"{1000 * seconds:,.2f}"),
    "passes": ("Passes", "{:,}".format),
    "solves": ("Solves", "{:,}".format),
    "worst_residual": ("Residual", lambda residual: f"{residual:.0e}" if residual else "0"),
    "c": ("c", "{:.3g}".format),
    "v": ("v", "{:.3g}".format),
}
# These get a column only where the methods differ in them.
_SETTINGS = ("standardize", "assign", "keep", "options")


def report(dataset: Dataset, table: pd.DataFrame, seed: int) -> str:
    methods = table[~table["reference"] & table["error"].isna()]
    filled = methods.fillna({"options": ""})
    differing = [name for name in _SETTINGS if filled[name].nunique() > 1]
    common = [
        str(value) if name == "options" else f"{name}={value}"
        for name in _SETTINGS
        if name not in differing
        for value in methods[name].dropna().unique()
    ]
    settings = [f"k={table['n_clusters'].iloc[0]}", f"seed={seed}", *common]
    facts = [*_data_facts(dataset), ("Settings", ", ".join(settings))]
    if starts := methods["start"].dropna().unique().tolist():
        facts.append(("Start", f"{', '.join(starts)}; shared by the plane methods, timed apart"))
    notes = [("Warning", message) for message in grouped_messages(table, "warning")]
    return "\n\n".join(
        [_paragraphs(facts), _grid(table, differing), _paragraphs(_key(table) + notes)]
    )


def grouped_messages(table: pd.DataFrame, column: str) -> list[str]:
    """Each distinct warning or error once, after the rows that gave it."""
    messages = []
    for message, rows in table.groupby(column, sort=False):
        names = [
            f"{method} ({', '.join(solvers)})" if (solvers := [*own.dropna()]) else method
            for method, own in rows.groupby("method", sort=False)["solver"]
        ]
        messages.append(f"{', '.join(names)}: {message}")
    return messages


def _data_facts(dataset: Dataset) -> list[tuple[str, str]]:
    n_rows, n_features = dataset.X.shape
    facts = [
        (
            "Data",
            f"{dataset.name}, {n_rows:,} rows x {n_features:,} feature{'s' * (n_features > 1)}",
        ),
        ("Features", _listed(dataset.X.columns)),
    ]
    if dataset.left_out:
        facts.append(("Left out", _listed(f"{n} ({why})" for n, why in dataset.left_out.items())))
    if dataset.y is not None:
        sizes = dataset.y.value_counts(sort=False)
        facts.append(("Classes", _listed(f"{name} ({size:,})" for name, size in sizes.items())))
    return facts


def _key(table: pd.DataFrame) -> list[tuple[str, str]]:
    scores = "agreement with the classes; 1 is perfect, and an ARI of 0 is chance"
    if table["ari"].isna().all():
        scores = "none without true classes; name their column with --label"
    return [
        ("Scores", scores),
        ("Time", "one fit, alone and after a warm-up; the median of several if it is quick"),
        ("Residual", "the worst of all solves: a relative duality gap, or a linear system's error"),
    ]


def _grid(table: pd.DataFrame, settings: list[str]) -> str:
    figures = {name: style for name, style in _FIGURES.items() if table[name].notna().any()}
    texts = {name: (name.capitalize(), printable) for name in settings}
    columns = {"method": ("Method", printable), "solver": ("Solver", printable)} | figures | texts

    def lines(rows: pd.DataFrame) -> Iterable[list[str]]:
        for row in rows.to_dict("records"):
            cells = ["-" if pd.isna(row[n]) else write(row[n]) for n, (_, write) in columns.items()]
            if pd.notna(row["error"]) and figures:
                cells[2] = "failed"
            yield cells

    headings = [heading for heading, _ in columns.values()]
    methods, references = table[~table["reference"]], table[table["reference"]]
    return tabulate(
        [headings, SEPARATING_LINE, *lines(methods), SEPARATING_LINE, *lines(references)],
        colalign=["right" if name in figures else "left" for name in columns],
        disable_numparse=True,
    )


def _listed(items: Iterable[str]) -> str:
    every = list(items)
    if len(every) > _MOST_LISTED:
        every[5:-5] = [f"... {len(every) - 10:,} more ..."]
    return ", ".join(every)


def _paragraphs(facts: list[tuple[str, str]]) -> str:
    return "\n".join(
        textwrap.fill(
            printable(text),
            _WIDTH,
            initial_indent=f"{heading:<10}",
            subsequent_indent=" " * 10,
            break_on_hyphens=False,
        )
        for heading, text in facts
    )
