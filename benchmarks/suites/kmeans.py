"""The k-means family beside scikit-learn, scikit-learn-intelex, faiss and SuperKMeans."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn import cluster
from sklearn.datasets import load_iris
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.preprocessing import OneHotEncoder

from pyclust import kmeans

from ..case import Case, can_import
from ..data import has_table, read_table
from ..inputs import documents, overlapping, patches, separated, shapeless

ITERATIONS = 30
Input = tuple[str, Any, int]  # a name, the rows, and the number of clusters


def tables() -> Iterator[Input]:
    for name, shape, k in [("avila", "20,867 × 10", 12), ("room_scan", "56,159 × 3", 50)]:
        if has_table(name):
            yield f"{name}, {shape}, k = {k}", read_table(name)[0], k


def generated(make: Callable, n: int, d: int, k: int, dtype: type) -> Input:
    name = f"{make.__name__}, {n:,} × {d}, k = {k}, {dtype.__name__}"
    return name, make(n, d, k, dtype), k


def inertia(rows: np.ndarray, centers: np.ndarray) -> float:
    return float(np.square(pairwise_distances_argmin_min(rows, centers)[1], dtype=float).sum())


def by_lloyd(estimator: type, rows: np.ndarray, start: np.ndarray) -> np.ndarray:
    model = estimator(len(start), init=start, n_init=1, max_iter=ITERATIONS, tol=0).fit(rows)
    assert model.n_iter_ == ITERATIONS, f"converged after {model.n_iter_} iterations"
    return model.cluster_centers_


def by_intelex(rows: np.ndarray, start: np.ndarray) -> np.ndarray:
    from sklearnex.cluster import KMeans

    return by_lloyd(KMeans, rows, start)


def by_faiss(rows: np.ndarray, start: np.ndarray) -> np.ndarray:
    import faiss

    model = faiss.Kmeans(*start.shape[::-1], niter=ITERATIONS, max_points_per_centroid=len(rows))
    model.train(rows, init_centroids=start)
    return model.centroids


def by_superkmeans(rows: np.ndarray, start: np.ndarray) -> np.ndarray:
    """It takes no starting centres, and draws random rows as these cases do."""
    from superkmeans import SuperKMeans

    whole = {"sampling_fraction": 1.0, "max_points_per_cluster": len(rows)}
    model = SuperKMeans(*start.shape, False, iters=ITERATIONS, early_termination=False, **whole)
    return model.train(rows)


@cache
def lloyd_peers() -> dict[str, Callable]:
    peers: dict[str, Callable] = {"scikit-learn": partial(by_lloyd, cluster.KMeans)}
    for name, module, peer in [
        ("scikit-learn-intelex", "sklearnex", by_intelex),
        ("faiss", "faiss", by_faiss),
        ("SuperKMeans", "superkmeans", by_superkmeans),
    ]:
        if can_import(module):
            peers[name] = peer
    return peers


def lloyd_case(name: str, rows: Any, k: int, target: float = 2) -> Case:
    start = rows[np.random.default_rng(1).choice(len(rows), k, replace=False)]
    our_inertia: list[float] = []  # worked out once for all peers

    def check(ours: np.ndarray, theirs: np.ndarray) -> None:
        # Peers round in float32, and so drift to centres that are other but as good.
        if not our_inertia:
            our_inertia.append(inertia(rows, ours))
        assert our_inertia[0] <= 1.02 * inertia(rows, theirs)

    peers = dict(lloyd_peers())
    if rows.dtype != np.float32:  # These two compute in float32 alone.
        peers.pop("faiss", None), peers.pop("SuperKMeans", None)
    timed = {peer: partial(run, rows, start) for peer, run in peers.items()}
    feature = f"KMeans, {ITERATIONS} iterations"
    return Case(feature, name, partial(by_lloyd, kmeans.KMeans, rows, start), timed, check, target)


def fit_case(
    estimator: str, name: str, rows: Any, k: int, target: float = 2, slack: float = 0.001
) -> Case:
    def fit(package: Any) -> float:
        return getattr(package, estimator)(k, random_state=0).fit(rows).inertia_

    def check(ours: float, theirs: float) -> None:
        assert ours <= (1 + slack) * theirs, (ours, theirs)

    peers = {"scikit-learn": partial(fit, cluster)}
    return Case(f"{estimator}, default fit", name, partial(fit, kmeans), peers, check, target)


def use_case(method: str, name: str, rows: Any, k: int, target: float | None) -> Case:
    training = rows[:10_000] if len(rows) > k else overlapping(10_000, rows.shape[1], k, rows.dtype)
    start = np.asarray(training)[:k]
    ours, theirs = (
        partial(getattr(package.KMeans(k, init=start).fit(training), method), rows)
        for package in (kmeans, cluster)
    )
    check = partial(np.testing.assert_allclose, atol=1e-6)
    return Case(f"KMeans.{method}", name, ours, {"scikit-learn": theirs}, check, target)


def sequential_case(name: str, rows: np.ndarray, k: int) -> Case:
    def row_by_row() -> np.ndarray:
        centers, counts = rows[:k].copy(), [1] * k
        for row in rows[k:]:
            offsets = row - centers
            nearest = np.vecdot(offsets, offsets).argmin()
            counts[nearest] += 1
            centers[nearest] += offsets[nearest] / counts[nearest]
        return centers

    def ours() -> np.ndarray:
        return kmeans.SequentialKMeans(k, init=np.arange(k)).fit(rows).cluster_centers_

    peers = {"NumPy, row by row": row_by_row}
    return Case("SequentialKMeans", name, ours, peers, np.testing.assert_allclose)


def isodata_case(name: str, rows: np.ndarray, k: int) -> Case:
    """No library has it, so it stands beside a k-means that has less to do."""

    def check(ours: Any, theirs: Any) -> None:
        assert ours.n_clusters_ == k
        assert ours.inertia_ <= 1.001 * theirs.inertia_

    peers = {"scikit-learn KMeans": partial(cluster.KMeans(k, random_state=0).fit, rows)}
    ours = partial(kmeans.ISODATA(k, random_state=0).fit, rows)
    return Case("ISODATA, default fit", name, ours, peers, check)


def featurizer_case(name: str, rows: np.ndarray, k: int) -> Case:
    def ours() -> Any:
        return kmeans.KMeansFeaturizer(k, random_state=0).fit_transform(rows)

    def theirs() -> Any:
        labels = cluster.KMeans(k, random_state=0).fit_predict(rows)
        return OneHotEncoder().fit_transform(labels[:, None])

    def check(*codes: Any) -> None:
        explained = [np.sum((code.T @ rows) ** 2 / code.sum(0).A.T) for code in codes]
        assert explained[0] >= 0.999 * explained[1]

    return Case("KMeansFeaturizer", name, ours, {"scikit-learn": theirs}, check)


SHAPES = [
    (1_000_000, 3, 100, np.float64),
    (500_000, 16, 32, np.float64),
    (500_000, 16, 32, np.float32),
    (200_000, 128, 256, np.float32),
    (50_000, 768, 256, np.float32),
]


def cases() -> Iterator[Case]:
    images = "image patches, 100,000 × 192, k = 64, float32", patches(100_000, 8), 64
    for shape in SHAPES:
        yield lloyd_case(*generated(overlapping, *shape))
    for data in [*tables(), images]:
        yield lloyd_case(*data)
    for shape in [(500_000, 16, 32, np.float32), (50_000, 128, 256, np.float32)]:
        yield lloyd_case(*generated(shapeless, *shape), target=1)

    blobs = generated(overlapping, 200_000, 16, 32, np.float32)
    for data in [
        blobs,
        generated(separated, 1_000_000, 3, 8, np.float64),
        generated(separated, 100_000, 64, 100, np.float32),
        images,
    ]:
        yield fit_case("KMeans", *data, target=3)
    for shape in [(5_000, 1_000, 10, np.float64), (20_000, 16, 1_000, np.float32)]:
        yield fit_case("KMeans", *generated(overlapping, *shape), target=1)
    yield fit_case("KMeans", "iris, k = 3", load_iris().data, 3)
    texts = "TF-IDF, 20,000 × 30,000, k = 20", documents(20_000, 30_000, 20), 20
    yield fit_case("KMeans", *texts)
    for estimator in ["MiniBatchKMeans", "BisectingKMeans"]:
        for data in [blobs, images, *tables()]:
            yield fit_case(estimator, *data)
        yield fit_case(estimator, *texts, slack=0.005)

    yield sequential_case(*generated(overlapping, 100_000, 16, 32, np.float64))
    yield isodata_case(*generated(separated, 200_000, 16, 20, np.float64))
    yield featurizer_case(*blobs)

    rows = overlapping(1_000_000, 16, 32, np.float64)
    yield use_case("predict", "1 × 16, k = 32", rows[:1], 32, target=2)
    yield use_case("predict", "1,000,000 × 16, k = 32", rows, 32, target=2)
    yield use_case("transform", "1,000,000 × 16, k = 32", rows, 32, target=None)
