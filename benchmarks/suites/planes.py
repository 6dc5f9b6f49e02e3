"""Whole plane fits beside NumPy loops from the same start, and default fits beside their peers."""

from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import NearestNeighbors

from pyclust import ILSTWSVC, KPC, KPPC, LSTWSVC, TWSVC, RampTWSVC
from pyclust._core.blocks import sample_indices
from pyclust.datasets import make_planes

from .. import plain_planes as plain
from ..case import Case, can_import
from ..data import has_table, read_table
from ..plane_scenes import ransac, share_within, thin_to_voxels

C = V = 1 / 32


def problem(kind, n, d, k):
    """Rows, and a start: the true planes' labels with a fifth redrawn, or k-means' on blobs."""
    if kind == "planes":
        X, start, _ = make_planes(n, d, k, noise=0.05, random_state=n)
        start[::5] = np.random.default_rng(0).integers(k, size=len(start[::5]))
        return X, start
    X = (
        load_iris().data
        if kind == "iris"
        else make_blobs(n, d, centers=k, cluster_std=4, random_state=n)[0]
    )
    return X, KMeans(k, random_state=0).fit(X).labels_


def same_labels(ours, theirs):
    agreement = np.mean(ours == theirs)
    assert agreement >= 0.99, f"only {agreement:.1%} of the labels agree"


def fit_case(feature, method, shape, passes, baselines, target=None, **arguments):
    """Each baseline maps (X, start, passes) to planes and labels."""
    kind, n, d, k = shape
    X, start = problem(*shape)
    if issubclass(method, TWSVC | LSTWSVC):
        arguments |= {"c": C, "v": V}
    model = method(k, init=start, max_iter=passes, random_state=0, **arguments)
    return Case(
        feature,
        f"{kind} {n:,} × {d}, k = {k}"
        + f", at most {passes} pass{'es' * (passes > 1)}" * (passes < 300),
        lambda: model.fit(X).labels_,
        {name: lambda run=run: run(X, start, passes)[1] for name, run in baselines.items()},
        same_labels,
        target,
    )


def plain_twsvc(prepare):
    return lambda X, start, passes: plain.twsvc(plain.standardize(X), start, C, V, passes, prepare)


def plain_least_squares(weigh=lambda X: None):
    def run(version, X, start, passes):
        weights = weigh(X)
        return version(plain.standardize(X, weights), start, C, V, passes, weights)

    return {
        "NumPy, plane by plane": partial(run, plain.lstwsvc_by_plane),
        "NumPy, all planes at once": partial(run, plain.lstwsvc_at_once),
    }


def plain_weights(X):
    """ILSTWSVC's weights, against the same sample of rows."""
    rng = np.random.default_rng(0)
    search = NearestNeighbors(n_neighbors=10).fit(X[sample_indices(len(X), 1000, rng)])
    gaps, nearest = search.kneighbors(X)
    gaps, (own_gaps, neighbors) = gaps.mean(1), search.kneighbors()
    first, third = np.quantile(gaps[sample_indices(len(X), 20_000, rng)], [0.25, 0.75])
    fence = third + 1.5 * (third - first)
    neighbors = np.c_[np.arange(len(neighbors)), neighbors[:, :-1]]
    levels = np.median(own_gaps.mean(1)[neighbors], axis=1)
    fences = np.maximum(fence, 1.3 * levels * (levels <= fence * 8 ** (1 / (X.shape[1] - 1))))
    return np.minimum(1, fences[nearest[:, 0]] / gaps) ** 4


def same_start_cases():
    dense = {"dense dual on OSQP": plain_twsvc(plain.dense_dual_osqp)}
    yield fit_case("TWSVC", TWSVC, ("planes", 1000, 10, 3), 300, dense, 100)
    yield fit_case("TWSVC on OSQP", TWSVC, ("planes", 2000, 10, 3), 1, dense, 20, solver="osqp")
    liblinear = {"liblinear": plain_twsvc(plain.liblinear)}
    for shape, passes in [
        (("planes", 20_000, 16, 3), 300),
        (("blobs", 20_000, 16, 8), 3),
        (("planes", 200_000, 16, 5), 3),
    ]:
        yield fit_case("TWSVC", TWSVC, shape, passes, liblinear, 10)

    yield fit_case("LSTWSVC", LSTWSVC, ("iris", 150, 4, 3), 300, plain_least_squares(), 2)
    shapes = [
        (("planes", 20_000, 16, 3), 300),
        (("blobs", 20_000, 16, 8), 10),
        (("planes", 500_000, 16, 8), 5),
        (("blobs", 500_000, 16, 3), 5),
    ]
    for shape, passes in shapes:
        yield fit_case("LSTWSVC", LSTWSVC, shape, passes, plain_least_squares(), 10)
    for shape, passes in shapes[:3]:
        yield fit_case("ILSTWSVC", ILSTWSVC, shape, passes, plain_least_squares(plain_weights), 10)
    kpc = {"NumPy": lambda X, start, passes: plain.kpc(plain.standardize(X), start, passes)}
    yield fit_case("KPC", KPC, ("planes", 200_000, 16, 5), 300, kpc)
    kppc = {"NumPy": lambda X, start, passes: plain.kppc(plain.standardize(X), start, C, passes)}
    yield fit_case("KPPC", KPPC, ("planes", 200_000, 16, 5), 300, kppc, c=C)
    whole = {"itself, giving OSQP the whole program": unscreened_ramp}
    yield fit_case("RampTWSVC", RampTWSVC, ("planes", 1000, 10, 3), 1, whole)


def unscreened_ramp(X, start, passes):
    arguments = {"init": start, "max_iter": passes, "solver": "osqp", "screening": False}
    return None, RampTWSVC(start.max() + 1, **arguments).fit(X).labels_


def open3d_planes(X):
    import open3d

    open3d.utility.random.seed(0)
    cloud, planes = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(X)), []
    for _ in range(6):
        plane, inliers = cloud.segment_plane(0.03, ransac_n=3, num_iterations=1000)
        planes.append(plane)
        cloud = cloud.select_by_index(inliers, invert=True)
    return np.array(planes)


def scan_case(name, X):
    def holds_as_many(model, planes):
        assert np.mean(model.labels_ >= 0) >= share_within(X, planes, 0.03)

    peers = {"RANSAC in NumPy": partial(ransac, X, 6, 0.03)}
    if can_import("open3d"):
        peers["Open3D"] = partial(open3d_planes, X)
    ours = partial(KPC(6, max_distance=0.03, random_state=0).fit, X)
    return Case("KPC, defaults", f"{name} {len(X):,} × 3, k = 6", ours, peers, holds_as_many, 3)


def default_cases():
    X, truth, _ = make_planes(1_000_000, 3, 6, noise=0.01, random_state=0)

    def finds_the_planes(model, _):
        assert adjusted_rand_score(truth, model.labels_) > 0.9

    kmeans = {"scikit-learn KMeans": partial(KMeans(6, random_state=0).fit, X)}
    for method, target in [(LSTWSVC, 1), (ILSTWSVC, 0.333), (TWSVC, None)]:
        feature, ours = f"{method.__name__}, defaults", partial(method(6, random_state=0).fit, X)
        yield Case(feature, "planes 1,000,000 × 3, k = 6", ours, kmeans, finds_the_planes, target)
    if has_table("room_scan"):
        scan = read_table("room_scan")[0]
        yield scan_case("room scan", scan)
        yield scan_case("its 10 cm voxels", thin_to_voxels(scan, 0.1))


def applied_cases():
    X = make_planes(1_000_000, 16, 5, random_state=0)[0]
    model = LSTWSVC(5, random_state=0).fit(X[:20_000])

    def distances(rows):
        values = rows @ model.normals_.T
        values += model.offsets_
        return np.abs(values, out=values)

    close, shape = partial(np.testing.assert_allclose, atol=1e-9), "1,000,000 × 16, k = 5"
    nearest = {"NumPy": lambda: distances(X).argmin(1)}
    yield Case("predict", shape, partial(model.predict, X), nearest, same_labels)
    yield Case(
        "transform", shape, partial(model.transform, X), {"NumPy": partial(distances, X)}, close
    )

    rows = X[:100_000]
    curved = LSTWSVC(5, kernel="rbf", random_state=0).fit(rows[:5000])

    def kernel_labels():
        features = rbf_kernel(rows, curved.landmarks_, gamma=0.5 / curved.kernel_.sigma**2)
        values = features @ curved.dual_coef_.T + curved.intercept_
        return (np.abs(values) / np.linalg.norm(curved.dual_coef_, axis=1)).argmin(1)

    peers = {"scikit-learn and NumPy": kernel_labels}
    yield Case(
        "predict, RBF", "100,000 × 16, k = 5", partial(curved.predict, rows), peers, same_labels
    )


def cases():
    yield from same_start_cases()
    yield from default_cases()
    yield from applied_cases()
