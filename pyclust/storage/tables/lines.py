"""Builds the lines of a text file a column at a time, with Arrow."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()
_CELLS_AT_ONCE = 1 << 19


def parts_of(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    step = max(1024, _CELLS_AT_ONCE // max(1, frame.shape[1]))
    return (frame.iloc[start : start + step] for start in range(0, len(frame), step))


def as_text(column: pd.Series) -> pa.Array:
    if column.dtype == np.dtype(object):
        column = column.map(str, na_action="ignore").astype(object)
    text = pa.array(column).cast(TEXT)
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def joined(*parts: pa.Array | str, separator: str = "", missing: str = "") -> pa.Array:
    """Row by row. A `str` is the same in each."""
    typed = [pa.scalar(p, TEXT) if isinstance(p, str) else p for p in (*parts, separator)]
    return pc.binary_join_element_wise(*typed, null_handling="replace", null_replacement=missing)


def write_joined(file: BinaryIO, lines: pa.Array, skipped_bytes: int = 0) -> None:
    """The lines that `joined` made lie end to end in one buffer."""
    file.write(lines.buffers()[2][skipped_bytes : pc.sum(pc.binary_length(lines)).as_py()])
