"""The methods against their authors' results, and against plain NumPy versions."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs

from benchmarks import plain_planes as plain
from benchmarks.data import FOLDER
from pyclust import ILSTWSVC, KPC, LSTWSVC, TWSVC, RampTWSVC, solvers
from pyclust._core import blocks
from pyclust.datasets import make_planes
from tests.support import table

pytestmark = pytest.mark.filterwarnings("ignore:.*max_iter")

REFERENCE = FOLDER / "reference" / "twsvc_one_pass.json"
BACKENDS = solvers.available()


def assert_same_planes(model, expected, rtol):
    """Planes (w, b) in the model's own units, each up to its sign."""
    found = np.c_[model.coef_, model.intercept_]
    found *= np.sign(np.vecdot(found, expected))[:, None]
    errors = np.linalg.norm(found - expected, axis=1) / np.linalg.norm(expected, axis=1)
    assert_allclose(errors, 0, atol=rtol)


def noisy_problem(n=3000, d=5, k=4):
    X, labels, _ = make_planes(n, d, k, noise=0.1, random_state=1)
    labels[::5] = np.random.default_rng(0).integers(k, size=len(labels[::5]))
    Z = plain.standardize(X)
    return np.ascontiguousarray(Z[:, :-1]), Z, labels


@pytest.mark.skipif(not REFERENCE.exists(), reason="the authors' results are not here")
@pytest.mark.parametrize("backend", BACKENDS)
def test_twsvc_reproduces_its_authors_program(backend):
    for case in json.loads(REFERENCE.read_text()):
        model = TWSVC(
            len(case["planes"]),
            c=case["c"],
            v=1e-7,
            init=case["init"],
            assign="value",
            standardize=False,
            max_iter=1,
            solver=backend,
        ).fit(table(case["data"])[0])
        assert_same_planes(model, np.array(case["planes"]), rtol=1e-3)
        assert np.mean(model.labels_ == case["labels"]) >= 0.99


@pytest.mark.parametrize("cls", [TWSVC, LSTWSVC])
@pytest.mark.parametrize("name", ["iris", "seeds", "planes"])
def test_whole_fits_agree_across_back_ends(cls, name):
    X = make_planes(1200, random_state=0)[0] if name == "planes" else table(name)[0]
    fits = [cls(3, solver=backend, random_state=0).fit(X) for backend in BACKENDS]
    for backend, fit in zip(BACKENDS, fits, strict=True):
        assert np.mean(fit.labels_ == fits[0].labels_) >= 0.99
        assert fit.solver_stats_.backend == backend
        assert fit.solver_stats_.solves > 0


@pytest.mark.parametrize("d", [1, 2, 7, 8, 17])
def test_kpc_matches_numpy(simd_level, d):
    X, Z, start = noisy_problem(1001, d)
    planes, labels = plain.kpc(Z, start, max_iter=4)
    model = KPC(4, init=start, max_iter=4).fit(X)
    assert_same_planes(model, planes, rtol=1e-9)
    assert_array_equal(model.labels_, labels)
    assert_allclose(model.transform(X), np.abs(Z @ planes.T), atol=1e-9)


@pytest.mark.parametrize(("d", "k"), [(2, 2), (5, 4), (17, 9)])
def test_lstwsvc_matches_numpy(simd_level, monkeypatch, d, k):
    monkeypatch.setattr(blocks, "block_size", lambda n_rows, row_cost: 704)
    X, Z, start = noisy_problem(3001, d, k)
    model = LSTWSVC(k, c=0.05, v=0.2, init=start, max_iter=2).fit(X)
    for version in (plain.lstwsvc_by_plane, plain.lstwsvc_at_once):
        planes, labels = version(Z, start, 0.05, 0.2, max_iter=2)
        assert_same_planes(model, planes, rtol=1e-9)
        assert_array_equal(model.labels_, labels)


def test_ilstwsvc_matches_numpy(simd_level):
    X, _, start = noisy_problem()
    weights = np.random.default_rng(0).uniform(0.1, 1, len(X))
    Z = plain.standardize(X, weights)
    planes, labels = plain.lstwsvc_by_plane(Z, start, 0.05, 0.2, 3, weights)
    model = ILSTWSVC(4, c=0.05, v=0.2, init=start, max_iter=3, weights=weights).fit(Z[:, :-1])
    assert_same_planes(model, planes, rtol=1e-9)
    assert_array_equal(model.labels_, labels)


@pytest.mark.parametrize("screening", [True, False])
@pytest.mark.parametrize("c", [0.003, 1.0])
def test_twsvc_matches_liblinear(simd_level, monkeypatch, screening, c):
    monkeypatch.setattr(blocks, "block_size", lambda n_rows, row_cost: 704)
    X, Z, start = noisy_problem()
    planes, labels = plain.twsvc(Z, start, c, 0.01, 1, lambda F, c: plain.liblinear(F, c, 1e-8))
    model = TWSVC(4, c=c, v=0.01, init=start, max_iter=1, screening=screening).fit(X)
    assert_same_planes(model, planes, rtol=1e-4)
    assert np.mean(model.labels_ == labels) > 0.999


def counting(sizes):
    class Counting(solvers.Native):
        def low_rank(self, problem):
            sizes.append(len(problem.F))
            return super().low_rank(problem)

    return Counting()


def test_screening_shows_the_back_end_few_rows():
    sizes = []
    X, start = make_blobs(40_000, 4, cluster_std=3, random_state=0)
    screened = TWSVC(3, init=start, max_iter=1, solver=counting(sizes)).fit(X)
    assert max(sizes) < 4000
    whole = TWSVC(3, init=start, max_iter=1, solver=counting(sizes), screening=False).fit(X)
    assert sizes[-3:] == list(40_000 - np.bincount(start))
    assert_same_planes(screened, np.c_[whole.coef_, whole.intercept_], rtol=1e-4)


def test_screening_shows_the_back_end_few_rows_of_ramps_too():
    sizes = []
    X, start = make_blobs(20_000, 8, centers=4, cluster_std=3, random_state=0)
    settings = {"init": start, "max_iter": 1, "max_cccp_iter": 2}
    screened = RampTWSVC(4, solver=counting(sizes), **settings).fit(X)
    assert np.mean(sizes) < 1500
    whole = RampTWSVC(4, screening=False, **settings).fit(X)
    assert_same_planes(screened, np.c_[whole.coef_, whole.intercept_], rtol=1e-4)
