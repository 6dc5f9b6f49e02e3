"""Answers on random problems and on TWSVC's duals, against plain NumPy and the authors' results."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist

from benchmarks.data import FOLDER
from pyclust.solvers import Dense, LowRank, Native, TrackedSolver, get

from .support import table

each_back_end = pytest.mark.parametrize("name", ["native", "scipy", "osqp", "cvxpy"])


def assert_optimal(x, F, q, lower, upper):
    assert np.all((lower <= x) & (x <= upper))
    g = F @ (x @ F) + q
    gap = np.maximum(g * (x - lower), g * (x - upper)).sum()
    rounding = 1e-15 * (upper - lower) * (abs(F) @ (abs(x) @ abs(F)) + abs(q))
    assert gap <= 1e-6 * abs(x @ (g + q) / 2) + rounding.sum()


def awkward_box(seed, n, p):
    """Repeated and zero rows, unequal columns, boxes of any width, and a start of any quality."""
    rng = np.random.default_rng(seed)
    F = rng.normal(size=(n, p)) + rng.normal(size=p) * rng.integers(3)
    F *= 10 ** rng.uniform(-2, rng.choice([-1, 0, 3]), p)
    if rng.random() < 0.3:
        F = F[rng.integers(1 + n // 5, size=n)]
    F[rng.random(n) < 0.02] = 0
    signs = np.where(F @ rng.normal(size=p) + rng.integers(2) * rng.normal(size=n) > 0, 1, -1)
    widths = 10 ** rng.uniform(-6, 3) * rng.choice([0, 1, 3000], n, p=[0.05, 0.85, 0.1])
    lower, upper = np.minimum(0, signs * widths), np.maximum(0, signs * widths)
    q = rng.integers(2) * F @ rng.normal(size=p) - signs
    return F, q, lower, upper, [None, rng.normal(size=n), upper][rng.integers(3)]


@given(st.integers(0, 10**6), st.integers(1, 600), st.integers(1, 40))
@each_back_end
def test_awkward_boxes(name, seed, n, p):
    F, *terms, start = awkward_box(seed, n if name == "native" else 1 + n // 6, p)
    assert_optimal(get(name).prepare(LowRank(F)).solve(*terms, start=start).x, F, *terms)


@pytest.mark.parametrize(
    ("n", "p"), [(1, 1), (33, 7), (500, 17), (150, 210), (400, 130), (50000, 9)]
)
def test_native_boxes_of_every_shape(n, p, simd_level):
    for seed in range(4):
        F, *terms, start = awkward_box(seed, n, p)
        prepared = Native().prepare(LowRank(F))
        x = prepared.solve(*terms, start=start).x
        assert_optimal(x, F, *terms)
        assert prepared.solve(*terms, start=x).n_iter <= 5


@pytest.mark.parametrize("name", ["native", "scipy"])
@pytest.mark.parametrize("p", [1, 7, 8, 17, 24, 25, 64, 203])
def test_dense_stacks_of_every_size(name, p, simd_level):
    rng = np.random.default_rng(p)
    Z, x = rng.normal(size=(3, 2 * p + 5, p)), rng.normal(size=(3, p))
    solution = get(name).prepare(Dense(Z.mT @ Z)).solve(-np.matvec(Z.mT @ Z, x))
    assert_allclose(solution.x, x, atol=1e-11)


@each_back_end
@pytest.mark.parametrize("slope", [0, 1e-9, 1])
def test_an_optimum_of_zero_is_no_error(name, slope):
    rng = np.random.default_rng(0)
    F, q = rng.normal(size=(30, 4)), slope * (np.arange(30) % 2)
    x = get(name).prepare(LowRank(F)).solve(q, 0, 1, start=rng.random(30)).x
    assert np.sum((x @ F) ** 2) / 2 + q @ x < 1e-14


def fit_planes(X, labels, c, solver):
    """One pass of TWSVC: a row (w, b) for each cluster."""
    rows, planes = np.c_[X, np.ones(len(X))], []
    for cluster in np.unique(labels):
        H, G = rows[labels == cluster], rows[labels != cluster]
        L = np.linalg.cholesky(H.T @ H + 1e-7 * np.eye(rows.shape[1]))
        F = solve_triangular(L, G.T, lower=True).T
        mean = H[:, :-1].mean(axis=0)
        normal = np.linalg.svd(H[:, :-1] - mean)[2][-1]
        plane, prepared, x = np.r_[normal, -normal @ mean], solver.prepare(LowRank(F)), None
        for _ in range(30):
            signs = np.sign(G @ plane)
            x = prepared.solve(-signs, np.minimum(0, c * signs), np.maximum(0, c * signs), x).x
            plane, before = solve_triangular(L.T, x @ F), plane
            if np.linalg.norm(plane - before) <= 1e-3:
                break
        planes.append(plane)
    # A row on the margins of two planes has |f| = 1 for both, and rounding must not decide.
    return np.array(planes), np.abs(rows @ np.transpose(planes)).round(5).argmin(axis=1)


@each_back_end
def test_the_twsvc_authors_results_are_reproduced(name):
    path = FOLDER / "reference" / "twsvc_one_pass.json"
    if not path.exists():
        pytest.skip("the reference results are not here (see CONTRIBUTING.md)")
    for case in json.loads(path.read_text()):
        X, solver = table(case["data"])[0], TrackedSolver(name)
        planes, labels = fit_planes(X, np.array(case["init"]), case["c"], solver)
        for ours, theirs in zip(planes, np.array(case["planes"]), strict=True):
            assert np.linalg.norm(ours * np.sign(ours @ theirs) - theirs) < 1e-4 * np.linalg.norm(
                theirs
            )
        assert labels.tolist() == case["labels"]
        assert solver.stats.worst_residual <= 1e-6


@pytest.mark.parametrize(("data", "c"), [("iris", 1), ("seeds", 1e-3), ("wine", 100)])
def test_whole_fits_agree_across_back_ends(data, c):
    X, classes = table(data)
    fits = dict.fromkeys(["native", "scipy", "osqp", "cvxpy"], classes)
    for _ in range(5):
        fits = {name: fit_planes(X, fit, c, get(name))[1] for name, fit in fits.items()}
    for labels in fits.values():
        assert np.mean(labels == fits["native"]) >= 0.99


@each_back_end
@pytest.mark.parametrize("kernel", [False, True])
def test_repeated_rows_and_singular_clusters(name, kernel):
    X, classes = table("zoo")
    rows = np.exp(-cdist(X, X, "sqeuclidean") / 20) if kernel else X
    solver = TrackedSolver(name)
    fit_planes(rows, classes % 3, 1.0, solver)
    assert solver.stats.worst_residual <= 1e-6
