"""The headed lines with which a command says what it did."""

import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING

from .terminal import printable

if TYPE_CHECKING:
    from ..datasets import Dataset

Fact = tuple[str, str]

_WIDTH, _MOST_LISTED = 100, 40


def data_facts(dataset: "Dataset") -> list[Fact]:
    n_rows, n_features = dataset.X.shape
    size = f"{counted(n_rows, 'row')} x {counted(n_features, 'feature')}"
    scaled = ", standardised" if getattr(dataset, "scaling", None) else ""
    facts = [("Data", f"{dataset.name}, {size}{scaled}"), ("Features", listed(dataset.X.columns))]
    if dataset.left_out:
        facts.append(("Left out", listed(f"{n} ({why})" for n, why in dataset.left_out.items())))
    if dataset.y is not None:
        sizes = dataset.y.value_counts(sort=False)
        facts.append(("Classes", listed(f"{name} ({size:,})" for name, size in sizes.items())))
    return facts + [("Note", note) for note in getattr(dataset, "notes", ())]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Iterable[str]) -> str:
    every = list(items)
    if len(every) > _MOST_LISTED:
        every[5:-5] = [f"... {len(every) - 10:,} more ..."]
    return ", ".join(every)


def paragraphs(facts: list[Fact]) -> str:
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
