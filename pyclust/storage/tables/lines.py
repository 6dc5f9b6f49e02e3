"""Builds the lines of a text file a column at a time, with Arrow."""

from collections.abc import Callable
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..._core.threads import resolve_jobs, run_in_order

TEXT = pa.large_string()
_CELLS_AT_ONCE = 1 << 19


def write_lines(
    file: BinaryIO, frame: pd.DataFrame, lines_of: Callable[[pd.DataFrame], pa.Array], skip: int = 0
) -> None:
    """Parts of `frame` go to `lines_of` on all cores. The first `skip` bytes are left out."""
    step = max(1024, _CELLS_AT_ONCE // max(1, frame.shape[1]))

    def text_from(start: int) -> pa.Buffer:
        lines = lines_of(frame.iloc[start : start + step])
        # What `joined` has made lies end to end in one buffer.
        return lines.buffers()[2][0 if start else skip : pc.sum(pc.binary_length(lines)).as_py()]

    run_in_order(text_from, range(0, len(frame), step), file.write, resolve_jobs(None))


def as_text(column: pd.Series) -> pa.Array:
    if column.dtype == np.dtype(object):
        column = column.map(str, na_action="ignore").astype(object)
    text = pa.array(column).cast(TEXT)
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def joined(*parts: pa.Array | str, separator: str = "", missing: str = "") -> pa.Array:
    """Row by row. A `str` is the same in each."""
    typed = [pa.scalar(p, TEXT) if isinstance(p, str) else p for p in (*parts, separator)]
    return pc.binary_join_element_wise(*typed, null_handling="replace", null_replacement=missing)
