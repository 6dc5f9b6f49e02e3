"""Inputs on which other k-means programs go wrong."""

import signal
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from pyclust import ISODATA, BisectingKMeans, KMeans, MiniBatchKMeans, SequentialKMeans
from tests.kmeans.reference import blobs
from tests.support import PAIRS, groups

LIKE_SCIKIT_LEARN = [KMeans, MiniBatchKMeans, BisectingKMeans]
each = pytest.mark.parametrize("cls", [*LIKE_SCIKIT_LEARN, SequentialKMeans])
each_sparse = pytest.mark.parametrize("cls", LIKE_SCIKIT_LEARN)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_distances_between_unix_times(layout):
    rows = layout(PAIRS + 1.7e9)
    distances = np.sort(KMeans(2, random_state=0).fit(rows).transform(rows))
    assert_allclose(distances, [[0.05, 1.05], [0.05, 0.95], [0.05, 0.95], [0.05, 1.05]], atol=1e-6)


@each
def test_pairs_on_both_sides_of_the_origin(cls):
    model = cls(4, random_state=0).fit(np.r_[PAIRS - 1e4, PAIRS + 1e4].astype(np.float32))
    assert groups(model.labels_) == [0, 0, 1, 1, 2, 2, 3, 3]
    assert model.inertia_ == pytest.approx(0.01984, rel=0.1 if cls is MiniBatchKMeans else 1e-3)


@each
def test_float32_rows_are_added_in_float64(cls):
    rows = np.repeat(np.float32([[0.1], [1000.1]]), 500_000, axis=0)
    centers = cls(2, random_state=0).fit(rows).cluster_centers_
    assert_array_equal(np.sort(centers[:, 0]), np.float32([0.1, 1000.1]))


def test_a_tiny_inertia_does_not_cancel():
    rows = np.float32([[-1.0001], [-0.9999], [0.9999], [1.0001]])
    model = KMeans(2, random_state=0).fit(rows)
    assert model.inertia_ == pytest.approx(4.0013e-8, rel=1e-4)
    assert model.score(rows) == -model.inertia_


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_labels_are_right_after_an_empty_cluster_is_refilled(layout):
    rows = layout([[1.0], [2], [3]])
    model = KMeans(3, init=[[4], [0], [1]], tol=0).fit(rows)
    assert_array_equal(model.labels_, model.predict(rows))
    assert (len(set(model.labels_)), model.inertia_) == (3, 0)


@each
@pytest.mark.parametrize("k", [11, 16])
@pytest.mark.parametrize("init", ["k-means++", "random", "density"])
def test_nearly_as_many_clusters_as_rows(cls, k, init):
    model = cls(k, init=init, random_state=0).fit(np.c_[0.0:16])
    assert set(model.labels_) == set(range(k))


@each
@pytest.mark.parametrize("init", ["k-means++", "random", "density"])
@pytest.mark.parametrize("repeats", [3, 9000])
def test_fewer_distinct_rows_than_clusters(cls, init, repeats):
    rows = np.repeat([[0.1], [0.7], [2.3]], repeats, axis=0)
    with pytest.warns(ConvergenceWarning, match="only 3 distinct rows"):
        model = cls(5, init=init, random_state=0).fit(rows)
    assert_array_equal(groups(model.labels_), np.repeat([0, 1, 2], repeats))
    assert (set(model.labels_), model.inertia_) == ({0, 1, 2}, 0)
    assert model.cluster_centers_.shape == (5, 1)
    assert_array_equal(model.predict(rows), model.labels_)


@each
def test_one_odd_row_among_many_equal_ones_is_found(cls):
    rows = np.zeros((50_000, 2))
    rows[31_234] = 1
    assert sorted(np.bincount(cls(2, random_state=0).fit(rows).labels_)) == [1, 49_999]


def test_one_iteration_on_the_digits_is_reported():
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        KMeans(8, max_iter=1, random_state=0).fit(load_digits().data)


@each_sparse
def test_any_form_of_a_sparse_matrix_gives_the_dense_fit(cls):
    dense = np.maximum(blobs(400, 30, 4, spread=2)[0] - 1, 0)
    rows, columns = np.nonzero(dense)
    wide = sparse.csr_array((dense[rows, columns], (rows, columns)))
    assert wide.indices.dtype == np.int64
    narrow = sparse.csr_matrix(dense)
    halves = narrow.data.repeat(2) / 2, narrow.indices.repeat(2), 2 * narrow.indptr
    repeated = sparse.csr_matrix(halves, dense.shape)
    expected = cls(4, random_state=0).fit(dense)
    for matrix in (wide, narrow, repeated, narrow.tocsc()):
        model = cls(4, random_state=0).fit(matrix)
        assert_array_equal(model.labels_, expected.labels_)
        assert_allclose(model.transform(matrix), expected.transform(dense))
    assert repeated.nnz == 2 * narrow.nnz


def test_the_input_is_never_written_to():
    rows = np.c_[[1e-9, 0.1, 1e8, 1e8 + 1]]
    model = KMeans(2, copy_x=False, random_state=0).fit(rows)
    assert_array_equal(rows[:, 0], [1e-9, 0.1, 1e8, 1e8 + 1])
    assert model.cluster_centers_.min() == pytest.approx(0.0500000005, rel=1e-14)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
@pytest.mark.parametrize(("d", "k"), [(2, 1), (2, 3), (40, 30)])
def test_predict_notices_bad_values(simd_level, layout, metric, value, word, d, k):
    rows = blobs(200, d, k, spread=5)[0]
    model = KMeans(k, metric=metric, random_state=0).fit(rows)
    rows[150, 1] = value
    with pytest.raises(ValueError, match=f"{word} in row 150, column 1"):
        model.predict(layout(rows))


def test_a_row_whose_distance_overflows_is_refused():
    with pytest.raises(ValueError, match="Rescale"):
        KMeans(2, random_state=0).fit(PAIRS).predict([[1e200]])


def test_ctrl_c_is_noticed_within_one_long_pass(monkeypatch):
    from pyclust.kmeans import lloyd

    rows = blobs(20_000, 128, 5)[0]
    assign, blocks_seen = lloyd._assign, []

    def interrupted(block, *parameters):
        blocks_seen.append(block.rows.shape[0])
        signal.raise_signal(signal.SIGINT)
        return assign(block, *parameters)

    monkeypatch.setattr(lloyd, "_assign", interrupted)
    with warnings.catch_warnings(), pytest.raises(KeyboardInterrupt):
        KMeans(len(rows), init=rows, n_jobs=1).fit(rows)
    assert sum(blocks_seen) * rows.size < 5e9  # multiply-adds between looks at Ctrl-C


@each
@pytest.mark.parametrize("far", [1e7, 1e15])
def test_a_fill_value_takes_one_centre_and_spoils_no_other(cls, far):
    rows, truth = blobs(30_000, 6, 12, spread=20)
    labels = cls(13, random_state=0).fit(np.r_[rows, [[far] * 6]]).labels_
    assert groups(labels) == groups([*truth, 12])


@each
@pytest.mark.parametrize("seed", range(3))
def test_a_rare_far_cluster_is_found(cls, seed):
    truth = np.repeat([0, 1, 2], [20_000, 20_000, 3])
    rows = np.random.default_rng(seed).normal([[0, 0], [20, 0], [1e4, 1e4]], 1, (len(truth), 3, 2))
    labels = cls(3, random_state=seed).fit(rows[np.arange(len(truth)), truth]).labels_
    assert groups(labels) == groups(truth)


def test_a_stream_that_begins_with_equal_rows_still_uses_every_cluster():
    with pytest.warns(ConvergenceWarning, match="distinct"):
        model = SequentialKMeans(6, random_state=0).partial_fit(np.zeros((6, 2)))
    assert model.partial_fit(blobs(500, 2, 6, spread=20)[0] + 100).counts_.all()


@pytest.mark.parametrize("seed", range(10))
def test_equal_weighted_rows_are_not_bisected_for_ever(seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(6, 3))[np.arange(33) % 6]
    with pytest.warns(ConvergenceWarning, match="only 6 distinct"):
        model = BisectingKMeans(8, random_state=seed).fit(rows, sample_weight=rng.random(33))
    assert model.n_iter_ < 10


@pytest.mark.parametrize("cls", [KMeans, MiniBatchKMeans, ISODATA])
@pytest.mark.parametrize(("far", "dtype"), [(1e9, float), (9.97e36, np.float32), (-1e100, float)])
def test_swaps_find_every_cluster_beside_a_fill_value(cls, far, dtype):
    rng = np.random.default_rng(0)
    truth = rng.choice(40, 6000, p=np.arange(5, 45) / 980)
    rows = rng.normal(12 * np.c_[truth % 7, truth // 7]).astype(dtype)
    rows[0, 1], truth[0] = far, 40
    for seed in range(3):
        assert groups(cls(41, random_state=seed).fit(rows).labels_) == groups(truth)


def test_a_missing_value_code_does_not_end_the_iterations_early():
    rows = np.random.default_rng(0).normal(size=(5000, 3))
    expected = KMeans(6, init=rows[:6], tol=0).fit(rows).labels_
    spoilt = np.r_[rows, np.full((20, 3), -9999)]
    model = KMeans(7, init=spoilt[[*range(6), -1]]).fit(spoilt)
    assert adjusted_rand_score(model.labels_[:5000], expected) > 0.9
