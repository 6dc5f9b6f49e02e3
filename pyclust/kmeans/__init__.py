"""The k-means family."""

from .kmeans import KMeans

__all__ = ["KMeans"]
