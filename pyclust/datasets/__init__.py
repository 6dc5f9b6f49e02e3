"""Data to try the methods on."""

from .planes import make_planes

__all__ = ["make_planes"]
