from . import datasets, kernels, metrics, plot, solvers, storage
from .config import show_config
from .distances import pairwise_distances
from .fuzzy import (
    AlternativeCMeans,
    FuzzyCMeans,
    KernelFuzzyCMeans,
    KernelKMeans,
    MultiKernelFuzzyCMeans,
)
from .kmeans import (
    ISODATA,
    BisectingKMeans,
    KMeans,
    KMeansFeaturizer,
    MiniBatchKMeans,
    SequentialKMeans,
)
from .planes import ILSTWSVC, KPC, KPPC, LSTWSVC, TWSVC, PlaneClusterer, RampTWSVC
from .projected import CLIQUE, DOC, HARP, ORCLUS, PCCSGMM, PCKA, PROCLUS
from .storage import load, save
from .workbench import compare, tune
