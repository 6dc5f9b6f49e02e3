"""First labels for the plane methods, and the scores that choose among labellings."""

from .choice import Starter

__all__ = ["Starter"]
