"""Weka's ARFF.

SciPy reads the header. The rows are read as CSV, since its own reader takes neither strings nor
letters beyond ASCII, and does not say where a bad cell is.
"""

import io
import re
from typing import BinaryIO

import pyarrow as pa

from .cells import Cells, Hints, parsing
from .encoding import as_utf8
from .text import read_ragged

_STRING_TYPE = re.compile(r"^(\s*@attribute\s.*\s)string\s*$", re.I | re.M)


def read_arff(file: BinaryIO, hints: Hints) -> Cells:
    from scipy.io.arff import loadarff

    data, notes = as_utf8(file.read(), hints.encoding)
    data = re.sub(rb"(?m)^[ \t]*%.*", b"", data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
    start = re.search(rb"(?im)^[ \t]*@data\b.*\n?", data)
    head, body = (data[: start.end()], data[start.end() :]) if start else (b"", b"")
    with parsing("ARFF"):
        if not start:
            raise ValueError("it has no line @data")
        _, header = loadarff(io.StringIO(_STRING_TYPE.sub(r"\1{a,b}", head.decode())))
    if re.match(rb"\s*\{", body):
        raise ValueError("this is sparse ARFF. Save it again with Weka's filter SparseToNonSparse.")

    names = [name.strip('"') for name in header.names()]
    first_row, first_quote = head.count(b"\n") + 1, re.search(rb"['\"]", body)
    quoting = {"quotechar": first_quote[0].decode() if first_quote else "'", "escapechar": "\\"}
    columns = read_ragged(pa.py_buffer(body), ",", len(names), first_row, **quoting)
    set_aside = {at: kind for at, kind in enumerate(header.types()) if kind != "numeric"}
    return Cells(names, columns, first_row, set_aside=set_aside, notes=notes)
