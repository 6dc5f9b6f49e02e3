"""What every reader is given, and what it gives."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import pyarrow as pa


@dataclass(frozen=True)
class Hints:
    """What the user has said of the file. `names` are those by which columns will be asked for."""

    header: int | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    names: tuple[str, ...] = ()


@dataclass
class Cells:
    """The columns below the header, each of text or of numbers, with "" for a missing name.

    `first_row` counts from the top of the file, as a spreadsheet does. `set_aside` gives the reason
    for each position that the format itself marks as no feature. `notes` tell what was assumed.
    """

    names: list[str]
    columns: list[pa.Array | pa.ChunkedArray]
    first_row: int = 1
    decimal: str = "."
    set_aside: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Around a library's reader, which may raise anything when a file is damaged."""
    try:
        yield
    except Exception as error:
        cause = str(error).strip().rstrip(".") or type(error).__name__
        raise ValueError(f"this cannot be read as {kind} ({cause}).") from None
