import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_circles
from sklearn.metrics import pairwise

from pyclust import LSTWSVC, KernelKMeans
from pyclust.kernels import RBF, Laplacian, Linear, Polynomial, Sigmoid, Term, resolve
from tests.support import PAIRS

MIXED = 0.6 * RBF(1) + np.float64(0.3) * Laplacian(2, columns=[2, 0])
PEERS = {
    RBF(3): lambda X, Y: pairwise.rbf_kernel(X, Y, 1 / 18),
    Laplacian(9): lambda X, Y: pairwise.laplacian_kernel(X, Y, 1 / 9),
    Linear(columns=1): lambda X, Y: np.outer(X[:, 1], Y[:, 1]),
    Polynomial(5, 0.02, 0.7): lambda X, Y: pairwise.polynomial_kernel(X, Y, 5, 0.02, 0.7),
    Sigmoid(0.1, -0.2): lambda X, Y: pairwise.sigmoid_kernel(X, Y, 0.1, -0.2),
    MIXED: lambda X, Y: (
        0.6 * pairwise.rbf_kernel(X, Y, 0.5)
        + 0.3 * pairwise.laplacian_kernel(X[:, [0, 2]], Y[:, [0, 2]], 0.5)
    ),
}


@pytest.mark.parametrize("kernel", PEERS, ids=repr)
@pytest.mark.parametrize(("dtype", "tol"), [(np.float64, 1e-13), (np.float32, 1e-5)])
@pytest.mark.parametrize("d", [3, 70])
def test_agrees_with_sklearn_whichever_rows_come_along(simd_level, kernel, dtype, tol, d):
    X, Y = np.split(np.random.default_rng(0).normal(size=(330, d)).astype(dtype), [45])
    found = kernel(X, Y)
    assert found.dtype == dtype
    assert_allclose(found, PEERS[kernel](X.astype(float), Y.astype(float)), tol, tol)
    assert_allclose(kernel.diagonal(X), kernel(X).diagonal(), tol, tol)
    for part in (slice(0, 1), slice(7, 20), slice(44, 45)):
        assert_array_equal(kernel.matrix(X[part], Y), found[part])


@pytest.mark.parametrize(("dtype", "most"), [(np.float64, 700), (np.float32, 85)])
def test_exp_and_tanh_are_accurate_over_their_range(simd_level, dtype, most):
    x = np.geomspace(1e-30, most, 5000, dtype=dtype)[:, None]
    zero, one, eps = np.zeros((1, 1), dtype), np.ones((1, 1), dtype), np.finfo(dtype).eps
    error = Laplacian(1)(x, zero) / np.exp(-x.astype(float)) - 1
    assert (abs(error) < 2 * eps * (1 + x)).all()
    assert_allclose(Sigmoid()(x, -one), np.tanh(-x.astype(float)), 6 * eps)
    assert Laplacian(1)(one * 1e30, zero) == 0


@pytest.mark.parametrize("name", ["rbf", "laplacian"])
@pytest.mark.parametrize("d", [2, 64])
@pytest.mark.parametrize(
    ("dtype", "scale", "shift"),
    [("f8", 1e-170, 0), ("f8", 1e160, 0), ("f8", 1, 1.7e9), ("f4", 1e30, 0), ("f4", 1e-30, 0)],
)
def test_named_widths_ignore_shift_and_scale(name, d, dtype, scale, shift):
    X = np.random.default_rng(0).normal(size=(20, d))
    moved = (X * scale + shift).astype(dtype)
    assert_allclose(resolve(name, moved)(moved), resolve(name, X)(X), atol=1e-5)


@pytest.mark.parametrize("name", ["rbf", "laplacian", "linear", "polynomial", "sigmoid"])
def test_weights_count_as_repeats_and_constant_rows_are_no_error(name):
    counts = np.array([3, 1, 2, 1])
    repeated = resolve(name, PAIRS.repeat(counts, axis=0))
    assert_allclose(resolve(name, PAIRS, counts * 1.0)(PAIRS), repeated(PAIRS))
    assert np.isfinite(resolve(name, PAIRS * 0)(PAIRS)).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_widths_out_of_all_proportion(dtype):
    X = (PAIRS * 1e20).astype(dtype)
    assert_array_equal(RBF(1e-300)(X), np.eye(4))
    assert_array_equal(RBF(1e300)(X), np.ones((4, 4)))


@pytest.mark.parametrize("kernel", PEERS, ids=repr)
def test_kernels_are_values(kernel):
    assert clone(kernel, safe=False) == pickle.loads(pickle.dumps(kernel)) == eval(repr(kernel))
    assert [other for other in PEERS if other == kernel] == [kernel]
    assert resolve(kernel, PAIRS) is kernel


def test_sums():
    assert RBF(1) != Laplacian(1)
    assert sum([RBF(1), Linear()]) * 2 == 2 * RBF(1) + 2 * Linear()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: RBF(0), "sigma"),
        (lambda: Polynomial(2.5), "degree"),
        (lambda: Sigmoid(gamma=np.nan), "gamma"),
        (lambda: RBF(columns=["age"]), "columns"),
        (lambda: RBF(columns=[1])(PAIRS), "columns"),
        (lambda: -1 * RBF(), "weight"),
        (lambda: resolve("gauss", PAIRS), "kernel must be"),
        (lambda: resolve("polynomial", PAIRS * 1e160), "Rescale"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@dataclass(frozen=True)
class PlainGaussian(Term):
    width: float = 1.0

    def values(self, rows, landmarks):
        return np.exp(-np.square(rows[:, None] - landmarks).sum(2) / (2 * self.width**2))


def test_a_kernel_in_plain_numpy_adds_to_the_compiled_ones():
    rows = np.random.default_rng(0).normal(size=(150, 3))
    own, built_in = (Linear() + 0.5 * cls(2, columns=[0, 2]) for cls in (PlainGaussian, RBF))
    assert_allclose(own(rows), built_in(rows), atol=1e-12)
    assert_allclose(own.diagonal(rows), built_in.diagonal(rows))


@pytest.mark.parametrize("cls", [LSTWSVC, KernelKMeans])
def test_a_kernel_in_plain_numpy_serves_the_estimators(cls):
    rows = make_circles(200, noise=0.03, factor=0.4, random_state=0)[0]
    own, built_in = (
        cls(2, kernel=kind(0.35), random_state=0).fit_predict(rows) for kind in (PlainGaussian, RBF)
    )
    assert (own == built_in).all()


def test_a_kernel_that_is_no_dataclass_still_compares_by_value():
    class Plain(Term):
        def __init__(self, width):
            self.width = width

    assert Plain(1) == Plain(1) != Plain(2)
    assert repr(Plain(2)) == "Plain(width=2)"


def test_a_kernel_of_ones_own_may_use_the_names_of_our_fields():
    @dataclass(frozen=True)
    class Own(Term):
        degree: float
        gamma: float

    assert vars(Own(0.5, 0)) == {"columns": None, "degree": 0.5, "gamma": 0}
