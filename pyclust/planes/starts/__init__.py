"""First labels for the plane methods, and the scores that choose among labellings."""

from .choice import Start, Starter

__all__ = ["Start", "Starter"]
