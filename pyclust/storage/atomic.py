"""Files that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

FilePath = str | os.PathLike[str]


def check_writable(path: FilePath) -> None:
    """Refuse a place that cannot be written, before the work whose result would go there."""
    target = Path(path).resolve()
    if target.is_dir():
        raise ValueError(f"{path} is a folder. Name a file in it.")
    if not target.parent.is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
    if target.exists() and not target.is_file():
        raise ValueError(f"Cannot write {path}: it is not an ordinary file.")
    if not all(os.access(each, os.W_OK) for each in (target.parent, target) if each.exists()):
        raise ValueError(f"Cannot write {path}: permission is denied.")


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A new binary file, which takes the place of `path` only if the block ends without error."""
    check_writable(path)
    target = Path(path).resolve()  # A link keeps pointing at the file.
    draft = target.with_name(f".pyclust-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)
