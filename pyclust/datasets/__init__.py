"""Data to try the methods on: bundled sets, generators, and a reader of tables."""

from .bundled import BUNDLED, Dataset, load_bundled
from .planes import make_planes
from .subspaces import make_subspaces
from .table import Table, read_table

__all__ = [
    "BUNDLED",
    "Dataset",
    "Table",
    "load_bundled",
    "make_planes",
    "make_subspaces",
    "read_table",
]
