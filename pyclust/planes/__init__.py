"""Clustering by planes: each cluster is the rows nearest to one plane."""

from .base import PlaneClusterer
from .hinges import Hinge, minimize_hinges
from .ilstwsvc import ILSTWSVC
from .kpc import KPC
from .kppc import KPPC
from .lstwsvc import LSTWSVC
from .partition import Partition
from .ramp import RampTWSVC
from .steps import clusterwise
from .twsvc import TWSVC

__all__ = [
    "ILSTWSVC",
    "KPC",
    "KPPC",
    "LSTWSVC",
    "TWSVC",
    "Hinge",
    "Partition",
    "PlaneClusterer",
    "RampTWSVC",
    "clusterwise",
    "minimize_hinges",
]
