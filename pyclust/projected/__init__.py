"""Clusters that are tight in some features or directions, and spread out in the rest."""

from .clique import CLIQUE
from .doc import DOC
from .harp import HARP
from .orclus import ORCLUS
from .pccsgmm import PCCSGMM
from .pcka import PCKA
from .proclus import PROCLUS

__all__ = ["CLIQUE", "DOC", "HARP", "ORCLUS", "PCCSGMM", "PCKA", "PROCLUS"]
