"""Data to try the methods on: bundled sets, generators, and a reader of tables."""

from .bundled import BUNDLED, Dataset, load_bundled
from .planes import make_planes
from .table import read_table

__all__ = ["BUNDLED", "Dataset", "load_bundled", "make_planes", "read_table"]
