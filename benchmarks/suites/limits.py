"""Our passes beside what bounds them: BLAS's rate of arithmetic, and the memory's bandwidth."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from pyclust import LSTWSVC, FuzzyCMeans, KMeans, pairwise_distances
from pyclust._core.threads import resolve_jobs
from pyclust.kernels import RBF

from ..case import Case
from ..inputs import shapeless

SIDE = 8000
WITHIN_15_PERCENT = 0.87


def same_length(ours, peer):
    """A limit computes other numbers, so only the count of rows is compared."""
    assert len(ours) == len(peer)


def matrix_cases() -> Iterator[Case]:
    X, Y = np.split(shapeless(2 * SIDE, 256, 1, np.float64), 2)
    name, work = "8,000 × 8,000, 256 features", (2e-9 * X.size * SIDE, "GFLOP")
    product = {"a bare float64 gemm": partial(np.matmul, X, Y.T)}
    for feature, call in {"RBF matrix": RBF(16), "Euclidean distances": pairwise_distances}.items():
        ours = partial(call, X, Y)
        yield Case(feature, name, ours, product, same_length, WITHIN_15_PERCENT, work)

    out, n_threads = np.ones((SIDE, SIDE)), resolve_jobs(None)

    def fill():
        with ThreadPoolExecutor(n_threads) as pool:
            pool.map(lambda part: part.fill(1), np.array_split(out, n_threads))
        return out

    ours = partial(pairwise_distances, X[:, :3].copy(), Y[:, :3].copy())
    name, peers = "8,000 × 8,000, 3 features", {"overwriting a matrix": fill}
    yield Case("Euclidean distances", name, ours, peers, same_length, work=(8e-9 * SIDE**2, "GB"))


def search_case(d: int) -> Case:
    """It can pass the limit, as it multiplies 16-bit integers."""
    X = shapeless(40_000, d, 1)
    model = KMeans(1024, init=X[:1024], max_iter=1).fit(X[:1024])
    product = partial(np.matmul, X, X[:1024].T, np.ones((len(X), 1024), np.float32))
    name, work = f"40,000 × {d}, k = 1024, float32", (2e-9 * X.size * 1024, "GFLOP")
    ours, peers = partial(model.predict, X), {"a bare float32 gemm": product}
    return Case("KMeans.predict", name, ours, peers, same_length, work=work)


def reading_cases() -> Iterator[Case]:
    X = shapeless(2_000_000, 16, 1, np.float64)

    def read():
        np.vdot(X, X)
        return X

    name, peers = "2,000,000 × 16, k = 2", {"one reading of X": read}
    for cls in (KMeans, FuzzyCMeans, LSTWSVC):
        ours = partial(cls(2, random_state=0).fit(X[:1000]).predict, X)
        feature = f"{cls.__name__}.predict"
        yield Case(feature, name, ours, peers, same_length, work=(1e-9 * X.nbytes, "GB"))


def cases() -> Iterator[Case]:
    yield from matrix_cases()
    yield search_case(256)
    yield from reading_cases()
