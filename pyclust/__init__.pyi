from . import datasets, kernels, solvers
from .distances import pairwise_distances
from .kmeans import (
    ISODATA,
    BisectingKMeans,
    KMeans,
    KMeansFeaturizer,
    MiniBatchKMeans,
    SequentialKMeans,
)
from .planes import ILSTWSVC, KPC, KPPC, LSTWSVC, TWSVC, PlaneClusterer, RampTWSVC
from .workbench import compare
