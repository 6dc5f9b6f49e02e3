"""Default fits at ten times the usual size. A ratio of 1 is linear growth, and more is better."""

from collections.abc import Callable, Iterator
from functools import partial

from sklearn.base import clone

import pyclust
from pyclust.datasets import make_planes, make_subspaces

from ..case import Case, SelfTimed, run_timed
from ..inputs import separated

K = 4


def planes(n, d):
    return make_planes(n, d, K, random_state=0)[0]


def blobs(n, d):
    return separated(n, d, K, float)


def subspaces(n, d):
    return make_subspaces(n, d, K, n_dims=5, random_state=0)[0]


def case(name: str, make: Callable, X, **arguments) -> Case:
    model = getattr(pyclust, name)(**arguments)
    shared = {"n_clusters": K, "random_state": 0}
    model.set_params(**{key: shared[key] for key in shared.keys() & model.get_params().keys()})
    tenth = make(len(X) // 10, X.shape[1])

    def ten_times() -> SelfTimed:
        result, seconds = run_timed(partial(clone(model).fit, tenth))
        return SelfTimed(result, 10 * seconds)

    def label_every_row(large, small):
        assert (len(large.labels_), len(small.labels_)) == (len(X), len(tenth))

    feature = name + ", RBF" * bool(arguments)
    size, peers = f"{make.__name__} {len(X):,} × {X.shape[1]}", {"10 × a tenth": ten_times}
    return Case(feature, size, partial(model.fit, X), peers, label_every_row)


def cases() -> Iterator[Case]:
    for make, n, d, names, arguments in [
        (planes, 2_000_000, 3, "KPC TWSVC LSTWSVC ILSTWSVC", {}),
        (planes, 100_000, 16, "LSTWSVC", {"kernel": "rbf"}),
        (blobs, 2_000_000, 16, "KMeans MiniBatchKMeans BisectingKMeans FuzzyCMeans", {}),
        (blobs, 200_000, 16, "KernelKMeans", {}),
        (subspaces, 200_000, 20, "PCCSGMM PROCLUS", {}),
    ]:
        X = make(n, d)
        for name in names.split():
            yield case(name, make, X, **arguments)
