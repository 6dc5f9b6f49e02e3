"""Arrays of more than 2³¹ values, where a 32-bit offset would wrap. Run with `PYCLUST_HUGE=1`."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist

import pyclust
from pyclust._core import validation
from tests.estimators import build

huge = pytest.mark.skipif(not os.environ.get("PYCLUST_HUGE"), reason="needs 20 GB: PYCLUST_HUGE=1")
pytestmark = pytest.mark.filterwarnings("ignore:.*max_iter")

WIDTH, TILE = 32, 2**12
N_HEAD, N_TAIL = 2**31 // WIDTH, 2**21


def tile(classes):
    """Blobs apart from each other, each of them flat in a feature of its own."""
    rows = np.random.default_rng(0).normal(size=(len(classes), WIDTH)).astype(np.float32)
    rows[np.arange(len(classes)), classes] *= 0.01
    return rows + np.float32(20) * classes[:, None].astype(np.float32)


def assert_finds_the_classes(labels):
    head, tail = labels[:N_HEAD].reshape(-1, 2), labels[N_HEAD:]
    assert sorted([*head[0], tail[0]]) == [0, 1, 2]
    assert (head == head[0]).all()
    assert (tail == tail[0]).all()


@pytest.fixture(scope="class")
def X():
    """Two classes in turn, and a third that lies wholly past value number 2³¹."""
    X = np.empty((N_HEAD + N_TAIL, WIDTH), np.float32)
    X[:N_HEAD].reshape(-1, TILE, WIDTH)[:] = tile(np.arange(TILE) % 2)
    X[N_HEAD:].reshape(-1, TILE, WIDTH)[:] = tile(np.full(TILE, 2))
    return X


@huge
def test_a_huge_matrix_of_distances():
    X = np.random.default_rng(0).normal(size=(46_500, 3)).astype(np.float32)
    assert_allclose(pyclust.pairwise_distances(X)[::-500], cdist(X[::-500], X), rtol=1e-4)


@huge
class TestHugeRows:
    # This one comes first, as the allocator may keep what the fits free.
    def test_the_last_rows_are_targets(self, X):
        distances = pyclust.pairwise_distances(X[-1:], X)
        assert_allclose(distances[:, -TILE:], cdist(X[-1:], X[-TILE:]), rtol=1e-4)

    @pytest.mark.parametrize(
        "name",
        ["KMeans", "SequentialKMeans", "BisectingKMeans", "FuzzyCMeans", "KPC", "LSTWSVC", "TWSVC"],
    )
    def test_a_fit_reaches_the_last_rows(self, X, name):
        model = build(getattr(pyclust, name), max_iter=1, max_cccp_iter=1).fit(X)
        assert_finds_the_classes(model.labels_)
        if hasattr(model, "cluster_centers_"):
            center = model.cluster_centers_[model.labels_[-1]]
            assert_allclose(center, X[-TILE:].mean(0, dtype=float), atol=0.05)

    @pytest.mark.parametrize("name", ["KMeans", "FuzzyCMeans", "KPC", "PROCLUS"])
    def test_a_prediction_reaches_the_last_rows(self, X, name):
        model = build(getattr(pyclust, name)).fit(np.r_[X[:TILE], X[-TILE:]])
        assert_finds_the_classes(model.predict(X))

    def test_the_last_value_is_checked(self, X):
        last, X[-1, -1] = X[-1, -1], np.nan
        with pytest.raises(ValueError, match=f"NaN in row {len(X) - 1}, column {WIDTH - 1}"):
            pyclust.KMeans(3).fit(X)
        X[-1, -1] = last


def test_more_sparse_columns_than_32_bits_can_number_are_refused():
    with pytest.raises(ValueError, match="2,147,483,648 columns"):
        validation.check_rows(sparse.eye_array(2, 2**31, format="csr"), accept_sparse=True)
