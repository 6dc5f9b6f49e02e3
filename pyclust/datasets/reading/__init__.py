"""From a file to its cells. Each format has a module, and each module leans on a library."""

from collections.abc import Collection
from pathlib import Path

from .arff import read_arff
from .arrays import read_matlab, read_numpy
from .cells import Cells, Hints
from .sheet import read_sheet
from .text import read_text

__all__ = ["Cells", "Hints", "read_cells"]

# For each suffix, its reader and the hints that it takes. Any other file is text.
_TEXT = read_text, {"header", "decimal", "encoding"}
_FORMATS = {
    **dict.fromkeys(
        [".xlsx", ".xlsm", ".xls", ".ods"], (read_sheet, {"header", "decimal", "sheet"})
    ),
    ".mat": (read_matlab, {"sheet"}),
    ".npz": (read_numpy, {"sheet"}),
    ".npy": (read_numpy, set()),
    ".arff": (read_arff, {"encoding"}),
}


def read_cells(path: Path, hints: Hints) -> Cells:
    reader, taken = _FORMATS.get(path.suffix.lower(), _TEXT)
    _refuse_idle(hints, taken)
    with path.open("rb") as file:
        cells = reader(file, hints)
    if not cells.columns or not len(cells.columns[0]):
        raise ValueError("the table is empty.")
    return cells


def _refuse_idle(hints: Hints, taken: Collection[str]) -> None:
    for name in ("header", "decimal", "encoding", "sheet"):
        if getattr(hints, name) is not None and name not in taken:
            raise ValueError(f"--{name} does not apply to this kind of file.")
