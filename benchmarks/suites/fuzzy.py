"""Fuzzy and kernel clustering, from the same start and for the same number of centre updates."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from skfuzzy import cmeans, cmeans_predict
from sklearn.datasets import load_iris, make_blobs
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import euclidean_distances

from pyclust import (
    AlternativeCMeans,
    FuzzyCMeans,
    KernelFuzzyCMeans,
    KernelKMeans,
    MultiKernelFuzzyCMeans,
)
from pyclust._core.blocks import sample_indices
from pyclust.kernels import RBF

from .. import numpy_fuzzy
from ..case import Case

N_ITER, N_LANDMARKS = 20, 512
FIXED = {"max_iter": N_ITER, "random_state": 0}


def blobs(n, d):
    return make_blobs(n, d, centers=10, cluster_std=2, random_state=0)[0]


def first_centers(X, k):
    return X[np.random.default_rng(0).choice(len(X), k, replace=False)]


def same_memberships(model, peer):
    assert_allclose(model.memberships_, peer[0], atol=1e-6)


def same_labels(model, peer):
    assert_array_equal(model.labels_, peer[0].argmax(axis=1))


def cmeans_case(name, X, k, m, target):
    centers = first_centers(X, k)
    start = numpy_fuzzy.share_out(cdist(centers, X, "sqeuclidean"), m)[0]
    return Case(
        f"FuzzyCMeans, m = {m:g}",
        name,
        lambda: FuzzyCMeans(k, m=m, init=centers, tol=0, **FIXED).fit(X),
        {"scikit-fuzzy": lambda: [cmeans(X.T, k, m, 0, N_ITER, init=start)[1].T]},
        same_memberships,
        target,
    )


def whole_fit_case(name, X, k):
    """Each from its own default start, to its own test of convergence."""

    def same_clusters(model, peer):
        assert adjusted_rand_score(model.labels_, peer[1].argmax(axis=0)) > 0.85

    return Case(
        "FuzzyCMeans, own start and stop",
        name,
        lambda: FuzzyCMeans(k, random_state=0).fit(X),
        {"scikit-fuzzy": lambda: cmeans(X.T, k, 2, 1e-5, 1000, seed=0)},
        same_clusters,
    )


def new_row_cases(name, X, k):
    model = FuzzyCMeans(k, m=2, random_state=0).fit(X)
    centers, start = model.cluster_centers_, np.ones((k, len(X)))

    def memberships():
        return cmeans_predict(X.T, centers, 2, 0, 1, init=start)[0].T

    close = partial(assert_allclose, atol=1e-6)
    jobs = {
        "predict_proba": {"scikit-fuzzy": memberships},
        "predict": {"scikit-learn": lambda: euclidean_distances(X, centers).argmin(axis=1)},
        "transform": {
            "scikit-learn": partial(euclidean_distances, X, centers),
            "SciPy": partial(cdist, X, centers),
        },
    }
    for method, peers in jobs.items():
        yield Case(f"FuzzyCMeans.{method}", name, partial(getattr(model, method), X), peers, close)


def sparse_case(n=20_000, d=30_000, k=10):
    """Documents of 80 words, a third of them from their topic's own 500."""
    rng = np.random.default_rng(0)
    topics = rng.integers(0, k, n)
    own = 500 * topics[:, None] + rng.integers(0, 500, (n, 80))
    words = np.where(rng.random((n, 80)) < 1 / 3, own, rng.zipf(1.2, (n, 80)) % d)
    counts = csr_array((np.ones(words.size), (np.arange(n).repeat(80), words.ravel())), (n, d))
    X = TfidfTransformer().fit_transform(counts)
    centers = np.eye(k)[topics[:500]].T @ X[:500] / 50
    model = FuzzyCMeans(k, m=1.01, init=centers, tol=0, **FIXED)
    baseline = partial(numpy_fuzzy.input_centers, X, centers)
    return baseline_case(model, ", CSR", f"{n:,} × {d:,} TF-IDF, k = {k}", X, baseline, None)


def kernel_methods(X):
    """Each estimator with its arguments, and the baseline's (weight, width) pairs."""
    sigma = np.sqrt(X.var(axis=0).sum() / 2)
    one, two = [(1, sigma)], [(0.6, sigma), (0.3, 2 * sigma)]
    for cls, gaussians, arguments in [
        (KernelFuzzyCMeans, one, {"m": 2, "tol": 0}),
        (MultiKernelFuzzyCMeans, two, {"m": 2, "tol": 0}),
        (KernelKMeans, one, {}),
    ]:
        yield cls, gaussians, {"kernel": sum(w * RBF(s) for w, s in gaussians), **arguments}


def baseline_case(model, feature, name, X, baseline, target):
    """The baseline is handed the fitted β and the number of updates."""
    model.fit(X)
    m, beta = getattr(model, "m_", 1), getattr(model, "beta_", None)
    return Case(
        type(model).__name__ + feature,
        name,
        partial(model.fit, X),
        {"NumPy": partial(baseline, m=m, n_iter=model.n_iter_, beta=beta)},
        same_labels if m == 1 else same_memberships,
        target,
    )


def input_space_cases(name, X, k, target):
    centers = first_centers(X, k)
    baseline = partial(numpy_fuzzy.input_centers, X, centers)
    model = AlternativeCMeans(k, m=2, init=centers, tol=0, **FIXED)
    yield baseline_case(model, "", name, X, baseline, target)
    for cls, gaussians, arguments in kernel_methods(X):
        model = cls(k, centers="input", init=centers, **arguments, **FIXED)
        peer = partial(baseline, gaussians=gaussians)
        yield baseline_case(model, ", input space", name, X, peer, target)


def feature_space_cases(name, X, k, n_landmarks):
    labels = cdist(X, first_centers(X, k)).argmin(axis=1)
    pulls = 1.0 * (labels == np.arange(k)[:, None])
    chosen = sample_indices(len(X), n_landmarks, np.random.default_rng(0))

    def baseline(gaussians, **arguments):
        squares, K = euclidean_distances(X, X[chosen], squared=True), None
        for position, (weight, sigma) in enumerate(gaussians, 1):
            term = squares if position == len(gaussians) else np.empty_like(squares)
            np.exp(np.multiply(squares, -0.5 / sigma**2, out=term), out=term)
            term = term if weight == 1 else np.multiply(term, weight, out=term)
            K = term if K is None else np.add(K, term, out=K)
        if n_landmarks == len(X):
            return numpy_fuzzy.feature_centers(K, pulls, **arguments)
        diagonal = sum(weight for weight, _ in gaussians)
        return numpy_fuzzy.landmark_centers(K, chosen, diagonal, pulls, **arguments)

    for cls, gaussians, arguments in kernel_methods(X):
        model = cls(
            k, centers="feature", n_landmarks=n_landmarks, init=labels, **arguments, **FIXED
        )
        yield baseline_case(model, ", feature space", name, X, partial(baseline, gaussians), 2)


def cases() -> Iterator[Case]:
    iris = "iris, k = 3", load_iris().data, 3
    long = "200,000 × 16, k = 10", blobs(200_000, 16), 10
    wide = "20,000 × 256, k = 10", blobs(20_000, 256), 10
    yield cmeans_case(*long, 2, 20)
    yield cmeans_case(*long, 1.5, 10)
    shapeless = np.random.default_rng(0).normal(size=(200_000, 16))
    yield cmeans_case("200,000 × 16 shapeless, k = 10", shapeless, 10, 2, 20)
    yield cmeans_case(*iris, 2, 5)
    yield cmeans_case(*wide, 2, 5)
    yield whole_fit_case(*iris)
    few = make_blobs(300, 10_000, centers=4, cluster_std=2, random_state=0)[0]
    yield whole_fit_case("300 × 10,000, k = 4", few, 4)
    yield sparse_case()
    for data in (iris, long):
        yield from new_row_cases(*data)
    for data in (long, wide, iris):
        yield from input_space_cases(*data, 5)
    yield from feature_space_cases("2,000 × 16, k = 10, exact", blobs(2000, 16), 10, 2000)
    name = f"100,000 × 16, k = 10, {N_LANDMARKS} landmarks"
    yield from feature_space_cases(name, blobs(100_000, 16), 10, N_LANDMARKS)
