"""Tools for studying the methods side by side."""

from .comparison import compare

__all__ = ["compare"]
