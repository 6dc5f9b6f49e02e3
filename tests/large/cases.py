"""Estimators that take their rows in blocks, and what it means for two fits to be equal."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs

import pyclust
from pyclust.datasets import make_planes

N_ROWS = 15_000  # enough for every start to draw a sample
BLOBS = make_blobs(N_ROWS, 4, centers=3, cluster_std=2.5, random_state=0)[0]
PLANES = make_planes(N_ROWS, n_planes=3, random_state=0)[0]

_FITTED = (
    "cluster_centers_ inertia_ coef_ dual_coef_ intercept_ threshold_ objective_ memberships_ "
    "weights_ cluster_sizes_ kernel_weights_ n_iter_"
)


def case(name, **arguments):
    cls = getattr(pyclust, name)
    X = PLANES if issubclass(cls, pyclust.PlaneClusterer) else BLOBS
    label = "-".join([name, *map(str, list(arguments.values())[:1])])
    return pytest.param(cls(3, random_state=0, **arguments), X, id=label)


_FEW_STEPS = {"max_cccp_iter": 2}
FAMILIES = [case("KMeans"), case("ILSTWSVC", **_FEW_STEPS), case("FuzzyCMeans", tol=0.01)]
STREAMING = [
    *FAMILIES,
    case("KMeans", metric="cosine"),
    case("MiniBatchKMeans", batch_size=333),
    case("KPC", trim=0.1),
    case("KPC", max_distance=0.05),
    case("LSTWSVC", kernel="rbf", n_landmarks=12, **_FEW_STEPS),
    case("TWSVC", **_FEW_STEPS),
    case("AlternativeCMeans", tol=0.01),
    case("KernelFuzzyCMeans", kernel="per-column", learn_weights=True, tol=0.01),
    case("MultiKernelFuzzyCMeans", tol=0.01),
]


def assert_same_fit(model, expected, rtol=1e-7):
    assert_array_equal(model.labels_, expected.labels_)
    for name in _FITTED.split():
        if hasattr(expected, name):
            wanted = np.asarray(getattr(expected, name))
            scale = np.abs(np.nan_to_num(wanted, posinf=0)).max()
            assert_allclose(getattr(model, name), wanted, rtol, rtol * scale, err_msg=name)


def some_zero_weights(n_rows):
    weights = np.random.default_rng(0).integers(4, size=n_rows).astype(float)
    weights[: n_rows // 10] = 0  # a whole chunk of them
    return weights
