"""Fuzzy and kernel clustering: one loop, in the space that each method chooses."""

from .alternative import AlternativeCMeans
from .cmeans import FuzzyCMeans
from .kernel_cmeans import KernelFuzzyCMeans, MultiKernelFuzzyCMeans
from .kernel_kmeans import KernelKMeans

__all__ = [
    "AlternativeCMeans",
    "FuzzyCMeans",
    "KernelFuzzyCMeans",
    "KernelKMeans",
    "MultiKernelFuzzyCMeans",
]
