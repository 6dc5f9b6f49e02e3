"""Distance and kernel matrices, and nearest neighbours."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, load_iris, make_blobs
from sklearn.metrics import pairwise
from sklearn.neighbors import NearestNeighbors

from pyclust.distances import pairwise_distances
from pyclust.kernels import RBF
from pyclust.neighbors import mean_neighbor_distance, nearest_neighbors

from ..case import Case

SIDE, N_NEIGHBORS = 8000, 10


def normal(n, d, seed=0):
    return np.random.default_rng(seed).normal(size=(n, d))


def blobs(n, d):
    return make_blobs(n, d, centers=8, random_state=0)[0]


def same(ours, peer):
    tolerance = 1e-4 if ours.dtype == np.float32 else 1e-6
    assert_allclose(ours[::37], peer[::37], tolerance, tolerance)


def distance_case(metric, name, X, Y, target=None):
    peers = {
        "scikit-learn": partial(pairwise.pairwise_distances, X, Y, metric),
        "scikit-learn, threads": partial(pairwise.pairwise_distances, X, Y, metric, n_jobs=-1),
    }
    if metric == "manhattan" and X.shape[1] > 16:
        del peers["scikit-learn"]  # It calls SciPy, which is slower than the same call on threads.
    if X.shape[1] <= 16:  # Elsewhere it is many times slower than BLAS.
        peers["SciPy"] = partial(cdist, X, Y, metric.replace("manhattan", "cityblock"))
    ours = partial(pairwise_distances, X, Y, metric)
    return Case(f"{metric.title()} distances", name, ours, peers, same, target)


def rbf_case(name, X, Y, target=None):
    variance = X.var(axis=0).sum().item()
    peer = partial(pairwise.pairwise_kernels, X, Y, "rbf", gamma=0.5 / variance)
    peers = {"scikit-learn": peer, "scikit-learn, threads": partial(peer, n_jobs=-1)}
    return Case("RBF matrix", name, partial(RBF(variance**0.5), X, Y), peers, same, target)


def matrix_cases() -> Iterator[Case]:
    for d, target in ((3, 2), (16, 4), (256, 2)):
        X, Y, name = normal(SIDE, d), normal(SIDE, d, 1), f"8,000 × 8,000, {d} features"
        yield rbf_case(name, X, Y, target if d < 256 else None)
        yield distance_case("manhattan", name, X, Y, target)
        yield distance_case("euclidean", name, X, Y, 2 if d < 256 else None)

    X, Y = np.split(blobs(2 * SIDE, 256).astype(np.float32), 2)
    yield distance_case("euclidean", "8,000 × 8,000 blobs, 256 features, float32", X, Y)
    X = blobs(500_000, 16)
    yield distance_case("euclidean", "500,000 × 10 blobs, 16 features", X, X[:10] + 1)
    X = load_iris().data
    yield rbf_case("iris", X, X)
    for metric in ("euclidean", "chebyshev", "cosine"):
        yield distance_case(metric, "iris", X, X)


def neighbor_peers(points, queries):
    def tree():
        if queries is None:
            return KDTree(points).query(points, N_NEIGHBORS + 1, workers=-1)[0][:, 1:]
        return KDTree(points).query(queries, N_NEIGHBORS, workers=-1)[0]

    def brute_force():
        search = NearestNeighbors(n_neighbors=N_NEIGHBORS, algorithm="brute")
        return search.fit(points).kneighbors(queries)[0]

    peers = {"SciPy's tree": tree, "scikit-learn, brute force": brute_force}
    if points.shape[1] > 64:
        del peers["SciPy's tree"]
    if len(points) > 50_000:
        del peers["scikit-learn, brute force"]
    return peers


def neighbor_cases() -> Iterator[Case]:
    sets = {"iris": load_iris().data, "digits": load_digits().data}
    for n, d in ((5000, 3), (200_000, 3), (20_000, 16), (10_000, 256)):
        sets[f"{n:,} × {d} blobs"] = blobs(n, d)
    for name, X in sets.items():
        yield Case(
            "10 nearest neighbours",
            name,
            lambda X=X: nearest_neighbors(X, N_NEIGHBORS)[0],
            neighbor_peers(X, None),
            same,
        )
    for d in (3, 16):
        points, queries = normal(1000, d), normal(200_000, d, 1)
        yield Case(
            "Mean distance to 10 neighbours",
            f"200,000 × {d} against 1,000",
            partial(mean_neighbor_distance, points, N_NEIGHBORS, queries),
            {
                name: lambda search=search: search().mean(axis=1)
                for name, search in neighbor_peers(points, queries).items()
            },
            partial(assert_allclose, rtol=1e-5),
        )


def cases() -> Iterator[Case]:
    yield from matrix_cases()
    yield from neighbor_cases()
