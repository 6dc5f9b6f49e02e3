"""The k-means family."""

from .bisecting import BisectingKMeans
from .featurizer import KMeansFeaturizer
from .isodata import ISODATA
from .kmeans import KMeans
from .minibatch import MiniBatchKMeans
from .sequential import SequentialKMeans

__all__ = [
    "ISODATA",
    "BisectingKMeans",
    "KMeans",
    "KMeansFeaturizer",
    "MiniBatchKMeans",
    "SequentialKMeans",
]
