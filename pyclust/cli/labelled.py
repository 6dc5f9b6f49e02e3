"""The input's rows, with the clusters beside them."""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from ..datasets import Table


def labelled_rows(
    table: Table, labels: ArrayLike, memberships: np.ndarray | None
) -> tuple[pd.DataFrame, set[str], list[str]]:
    """The rows, the names of the columns whose text spells numbers, and notes for the user."""
    uses = Counter(column.name for column in table.columns)
    cells, numerals, notes = {}, set(), []
    for column in table.columns:
        name = column.name if column.name is not None and uses[column.name] == 1 else column.title
        cells[name] = column.cells
        if column.is_numerals and pa.types.is_large_string(column.cells.type):
            numerals.add(name)

    added = {"cluster": np.asarray(labels)}
    if memberships is not None:
        added |= {f"membership_{j}": shares for j, shares in enumerate(memberships.T)}
    number, suffix = 1, ""
    while any(name + suffix in cells for name in added):
        suffix = f"_{(number := number + 1)}"
    if suffix:
        notes.append(f"The new column is cluster{suffix}, as the file has that of an earlier fit.")

    rows, sources = table.columns[0].rows, None
    if len(table.X) < len(rows):
        found = table.X.index.get_indexer(rows)
        sources = pa.array(found, mask=found < 0)
    for name, values in added.items():
        cells[name + suffix] = (
            pa.array(values) if sources is None else pa.array(values).take(sources)
        )
    columns = {name: pd.arrays.ArrowExtensionArray(each) for name, each in cells.items()}
    return pd.DataFrame(columns, copy=False), numerals, notes
