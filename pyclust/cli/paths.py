"""Checks the names of a command's outputs, before the work that would fill them."""

from collections.abc import Sequence
from pathlib import Path

Named = tuple[str, str | None]  # a role, and its path if it has one


def check_files(files: Sequence[Named], inputs: Sequence[Named]) -> None:
    """Refuse files, each with its option, that cannot be written or would replace one another."""
    from ..storage.atomic import check_writable
    from ..storage.tables import check_table_path

    earlier = [(role, Path(path)) for role, path in inputs if path]
    for option, name in files:
        if name is None:
            continue
        for role, path in earlier:
            if _is_one_file(path, Path(name)):
                raise ValueError(f"{option} would overwrite {role}, {path}. Name another file.")
        earlier.append((option, Path(name)))
        if option == "--plot":
            from ..plot.canvas import check_picture_path

            check_picture_path(name)
        else:
            (check_table_path if option in ("--output", "--table") else check_writable)(name)


def _is_one_file(path: Path, other: Path) -> bool:
    return path.resolve() == other.resolve() or (
        path.exists() and other.exists() and path.samefile(other)
    )
