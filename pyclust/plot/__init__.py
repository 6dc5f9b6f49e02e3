"""Pictures of clusters and of studies, drawn with Matplotlib.

Each function draws on `ax`, or else on a new figure of pyplot's, and returns the axes.
"""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ImportError("Pictures need Matplotlib. Install it with: pip install matplotlib")

from .bars import scores
from .curves import convergence, timing
from .heat import grid, memberships, subspaces
from .scatter import clusters

__all__ = ["clusters", "convergence", "grid", "memberships", "scores", "subspaces", "timing"]
