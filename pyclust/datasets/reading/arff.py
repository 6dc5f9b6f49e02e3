"""Weka's ARFF."""

import io
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from .cells import Cells, Hints, parsing
from .encoding import as_utf8


def read_arff(file: BinaryIO, hints: Hints) -> Cells:
    from scipy.io.arff import loadarff

    data, notes = as_utf8(file.read(), hints.encoding)
    # SciPy keeps nominal values as ASCII, so other letters travel as escapes.
    text = data.decode().replace("\\", "\\x5c").encode("ascii", "backslashreplace").decode()
    with parsing("dense ARFF with numeric, nominal and date attributes"):
        rows, header = loadarff(io.StringIO(text, newline=None))

    cells = Cells([], [], notes=notes)
    for position, (name, kind) in enumerate(zip(header.names(), header.types(), strict=True)):
        cells.names.append(name.encode().decode("unicode_escape"))
        if kind == "numeric":
            cells.columns.append(pa.array(np.ascontiguousarray(rows[name]), from_pandas=True))
        else:
            words = np.char.decode(rows[name].astype("S"), "unicode_escape")
            cells.columns.append(
                pa.array(words.tolist(), pa.large_string(), np.isin(words, ["?", "NaT"]))
            )
            cells.set_aside[position] = kind
    return cells
