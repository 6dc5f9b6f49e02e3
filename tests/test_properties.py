"""The promises of docs/estimators.md, on drawn tables of awkward shapes, scales and ties.

`PYCLUST_CASES=500` draws that many for each estimator, and `PYCLUST_CASES=500:1000` others. A
test's name ends in the number of its case.
"""

import os
import warnings
import zlib
from dataclasses import dataclass, field

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

import pyclust
from pyclust._core import blocks
from pyclust._ext import cpu
from tests.estimators import ESTIMATORS, ONE_PASS, assert_same_bits, build, has_fixed_count, takes
from tests.support import groups

CASES = range(*map(int, os.environ.get("PYCLUST_CASES", "5").split(":")))

# Vectors, tiles, panels and words hold these many values, and the tests' blocks 64 or 192 rows.
ROW_EDGES = [2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384]
COLUMN_EDGES = [2, 4, 8, 16, 24, 32]
OPTIONS = {
    "KMeans": [{"init": "random"}, {"init": "density"}, {"algorithm": "lloyd"}, {"refine": False}],
    "BisectingKMeans": [{"assign": "tree"}],
    "MiniBatchKMeans": [{"batch_size": 17}],
    "FuzzyCMeans": [{"m": 2}, {"m": 1.01}, {"init": "random"}],
    "KernelFuzzyCMeans": [{"centers": "feature"}, {"kernel": "per-column", "learn_weights": True}],
    "KernelKMeans": [{"n_landmarks": 33}, {"centers": "input"}, {"kernel": "laplacian"}],
    "KPC": [{"init": "planes"}, {"init": "random"}],
    "LSTWSVC": [{"init": "nng"}, {"kernel": "rbf", "n_landmarks": 17}, {"assign": "value"}],
    "TWSVC": [{"screening": False}, {"init": "planes"}],
    "PCCSGMM": [{"refine": False}, {"max_samples": 33}],
    "PCKA": [{"refine": False}],
    "PROCLUS": [{"n_dims": 1}],
    "ORCLUS": [{"n_dims": 1}],
}


def clusters(rng, n, d):
    return 5 * rng.normal(size=(4, d))[rng.integers(4, size=n)] + rng.normal(size=(n, d))


def shapeless(rng, n, d):
    return rng.random((n, d))


def ties(rng, n, d):
    return rng.integers(rng.integers(2, 5), size=(n, d)).astype(float)


def repeated_rows(rng, n, d):
    return clusters(rng, n, d)[rng.integers(rng.integers(1, min(n, 12) + 1), size=n)]


def mostly_one_row(rng, n, d):
    return clusters(rng, n, d) * (rng.random((n, 1)) < 0.1)


def dependent_columns(rng, n, d):
    return clusters(rng, n, 2) @ rng.integers(-1, 2, (2, d))


def mixed_units(rng, n, d):
    return clusters(rng, n, d) * 10 ** rng.uniform(-5, 5, d)


def far_value(rng, n, d):
    X = clusters(rng, n, d)
    X[rng.integers(n), rng.integers(d)] = rng.choice([-999, 1e9, -1e20])
    return X


def far_from_the_origin(rng, n, d):
    return clusters(rng, n, d) + rng.choice([1e4, -1.7e9])


KINDS = [clusters, shapeless, ties, repeated_rows, mostly_one_row, dependent_columns]
KINDS += [mixed_units, far_value, far_from_the_origin]


@dataclass
class Case:
    cls: type
    kind: str
    arguments: dict
    level: str
    block_rows: int
    X: np.ndarray = field(repr=False)
    weights: np.ndarray | None = field(repr=False)
    rng: np.random.Generator = field(repr=False)

    @classmethod
    def draw(cls, estimator, number):
        rng = np.random.default_rng([number, zlib.crc32(estimator.__name__.encode())])

        def pick(values):
            return values[rng.integers(len(values))]

        n, d = (pick(edges) + pick([-1, 0, 1]) for edges in (ROW_EDGES, COLUMN_EDGES))
        kind, k = pick(KINDS), min(n, pick([1, 2, 2, 3, 3, 4, 5, 7, 9, 17]))
        if number % 5 == 4 and "projected" not in estimator.__module__:
            # Other kernels take over from 24 centres, and from 64 features.
            n, d, k = n + 64, d + pick([0, 62]), pick([23, 24, 25, 33, 65])
        X = kind(rng, n, d).astype(pick([np.float32, np.float64]))
        weights = pick([None, None, rng.integers(1, 4, n), 10 ** rng.uniform(-3, 3, n)])
        options = pick([{}, pick(OPTIONS.get(estimator.__name__, [{}]))])
        arguments = {"n_clusters": k, "random_state": number, "n_jobs": 1} | options
        if takes(estimator, "density"):  # Each subset of a dense cell's features is dense too.
            X = X[:, :5].copy()
        level, block_rows = pick(cpu.available()), pick([64, 192, 4096])
        return cls(estimator, kind.__name__, arguments, level, block_rows, X, weights, rng)

    def fit(self, X, weights, **arguments):
        """The model, and the text of its warnings."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            model = build(self.cls, **self.arguments | arguments).fit(X, sample_weight=weights)
        return model, " ".join(str(each.message) for each in caught)


def check_labels(case, model, warned):
    X, labels = case.X, model.labels_
    found = np.unique(labels[labels >= 0])
    assert_array_equal(found, np.arange(len(found)), "the labels have a gap")
    n_distinct, k = len(np.unique(X, axis=0)), case.arguments["n_clusters"]
    if has_fixed_count(case.cls):
        assert len(found) == k or warned, "too few clusters, and no warning"
        assert len(found) <= k
    if "distinct rows" in warned:
        assert len(found) == n_distinct, "the warning miscounts the distinct rows"
    predicted = model.predict(X)
    if case.cls.__name__ not in ONE_PASS:
        assert_array_equal(predicted, labels, "labels_ is not what predict gives")
    some = case.rng.integers(len(X), size=case.rng.integers(1, 20))
    assert_array_equal(model.predict(X[some]), predicted[some], "a label depends on other rows")


def check_values(case, model):
    for name, value in vars(model).items():
        if name.endswith("_") and isinstance(value, np.ndarray | float):
            assert not np.isnan(value).any(), f"{name} has NaN"
    if hasattr(model, "predict_proba"):
        assert_allclose(model.predict_proba(case.X).sum(axis=1), 1, err_msg="memberships")
    if hasattr(model, "transform"):
        values = model.transform(case.X)
        assert np.isfinite(getattr(values, "toarray", values.copy)()).all(), "transform"


def check_unit(case, model):
    """A power of two rounds nothing, so even ties must fall as they did."""
    exponents = [-60, -20, 30] if case.X.dtype == np.float32 else [-700, -200, -20, 30, 200, 700]
    scaled = case.X * 2.0 ** int(case.rng.choice(exponents))
    assert_array_equal(case.fit(scaled, case.weights)[0].labels_, model.labels_, "another unit")


def check_origin(case):
    """Where the shift rounds no value, and no tiny clusters leave ties to rounding."""
    X = np.round(case.X.astype(float) * 2**20) / 2**20
    if case.kind in ("clusters", "shapeless") and len(X) > 8 * case.arguments["n_clusters"]:
        labels = [case.fit(X + shift, case.weights)[0].labels_ for shift in (0, 2.0**20)]
        assert groups(labels[0]) == groups(labels[1]), "another origin"


def check_zero_weights(case, model):
    X, rng = case.X, case.rng
    places = rng.integers(len(X) + 1, size=rng.integers(1, 70))
    padded = np.insert(X, places, 1e6 * rng.normal(size=(len(places), X.shape[1])), axis=0)
    weights = np.insert(np.ones(len(X)) if case.weights is None else case.weights, places, 0)
    labels = case.fit(padded, weights)[0].labels_
    assert_array_equal(labels[weights > 0], model.labels_, "rows of weight zero")


@pytest.fixture
def case(cls, number, monkeypatch):
    case, before = Case.draw(cls, number), cpu.current()
    print(case, case.X.shape, case.X.dtype)
    monkeypatch.setattr(blocks, "block_size", lambda n_rows, _: min(n_rows, case.block_rows))
    case.X.flags.writeable = False
    cpu.select(case.level)
    yield case
    cpu.select(before)


@pytest.mark.parametrize("cls", ESTIMATORS, ids=lambda cls: cls.__name__)
@pytest.mark.parametrize("number", CASES)
def test_promises(case, tmp_path):
    model, warned = case.fit(case.X, case.weights)
    check_labels(case, model, warned)
    check_values(case, model)
    check_unit(case, model)
    check_origin(case)
    check_zero_weights(case, model)
    assert_same_bits(case.fit(np.asfortranarray(case.X), case.weights, n_jobs=3)[0], model)
    pyclust.save(model, path := tmp_path / "model.pyclust")
    assert_array_equal(pyclust.load(path).predict(case.X), model.predict(case.X), "once loaded")
