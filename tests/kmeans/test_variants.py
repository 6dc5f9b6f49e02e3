"""The sequential, mini-batch, bisecting, ISODATA and featurizing forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.datasets import make_moons, make_swiss_roll
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

from pyclust import ISODATA, BisectingKMeans, KMeansFeaturizer, MiniBatchKMeans, SequentialKMeans
from tests.kmeans.reference import blobs, inertia, nearest
from tests.support import groups, table


def test_sequential_on_the_watermelons():
    rows = table("watermelon")[0]
    model = SequentialKMeans(3, init=[5, 11, 26]).fit(rows)
    expected = [[0.5634, 0.1719], [0.3101, 0.2113], [0.6235, 0.3879]]
    assert_allclose(model.cluster_centers_, expected, atol=5.1e-5)
    assert_array_equal(model.counts_, [10, 7, 13])
    assert_array_equal(np.bincount(model.labels_), [10, 7, 13])
    first = SequentialKMeans(3, init=rows[[5, 11, 26]]).partial_fit(rows[:1])
    assert_allclose(first.cluster_centers_[2], [0.6145, 0.466])


@pytest.mark.parametrize(("d", "k"), [(1, 2), (7, 9), (30, 45)])
def test_sequential_is_the_plain_loop_however_the_stream_is_cut(simd_level, d, k):
    rows = blobs(2000, d, k)[0]
    weights = np.random.default_rng(0).integers(0, 4, len(rows)).astype(float)
    weights[:k] = 2
    centers, counts, labels = rows[:k].copy(), weights[:k].copy(), [*range(k)]
    for row, weight in zip(rows[k:], weights[k:], strict=True):
        labels.append(j := nearest([row], centers)[0])
        counts[j] += weight
        centers[j] += weight / counts[j] * (row - centers[j])

    whole = SequentialKMeans(k, init=np.arange(k)).fit(rows, sample_weight=weights)
    assert_array_equal(whole.labels_[weights > 0], np.array(labels)[weights > 0])
    assert_allclose(whole.cluster_centers_, centers)
    stream = SequentialKMeans(k, init=np.arange(k))
    for part in np.split(np.arange(2000), [100, 103, 1500]):
        stream.partial_fit(rows[part], sample_weight=weights[part])
    assert_array_equal(stream.cluster_centers_, whole.cluster_centers_)


@pytest.mark.parametrize("numbers", [[0, 0], [0, 9], [0, -1], [0], [0.0, 1.0], [1, 3]])
def test_sequential_refuses_bad_row_numbers(numbers):
    with pytest.raises(ValueError, match="row numbers"):
        SequentialKMeans(2, init=numbers).fit(np.eye(4), sample_weight=[1, 1, 1, 0])


def test_sequential_copes_with_rows_sorted_by_cluster():
    rows, truth = blobs(20_000, 5, 12, spread=15)
    labels = SequentialKMeans(12, random_state=0).fit_predict(rows[truth.argsort()])
    assert adjusted_rand_score(labels, np.sort(truth)) > 0.99


def test_partial_fit_takes_scikit_learns_mini_batch_steps():
    rows = blobs(2000, 4, 5, spread=2)[0]
    weights = np.random.default_rng(0).uniform(0.1, 2, 2000)
    arguments = {"n_clusters": 5, "init": rows[:5], "reassignment_ratio": 0}
    ours, theirs = MiniBatchKMeans(**arguments), cluster.MiniBatchKMeans(**arguments)
    for part in np.split(np.arange(2000), [300, 302, 1000]):
        for model in (ours, theirs):
            model.partial_fit(rows[part], sample_weight=weights[part])
        assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
        assert_array_equal(ours.labels_, theirs.labels_)
        assert ours.inertia_ == pytest.approx(theirs.inertia_)
    assert ours.n_steps_ == ours.solver_stats_.solves == 4


@pytest.mark.parametrize(("ratio", "moves"), [(0.01, True), (0, False)])
def test_a_starved_center_moves(ratio, moves):
    rows = blobs(500, 2, 3, spread=5)[0]
    start = np.r_[rows[:2], [[1e3, 1e3]]]
    model = MiniBatchKMeans(3, init=start, reassignment_ratio=ratio, random_state=0)
    assert (model.partial_fit(rows).cluster_centers_.max() < 100) == moves


def test_mini_batch_without_labels_estimates_the_inertia():
    rows = blobs(20_000, 4, 5, spread=4)[0]
    weights = np.where(rows[:, 0] > 0, 5.0, 1.0)
    model = MiniBatchKMeans(5, compute_labels=False, random_state=0).fit(rows, None, weights)
    assert not hasattr(model, "labels_")
    assert model.inertia_ == pytest.approx(inertia(rows, model.cluster_centers_, weights), rel=0.1)


@pytest.mark.parametrize("cls", [MiniBatchKMeans, BisectingKMeans])
def test_inertia_is_no_worse_than_scikit_learns(cls):
    rows = blobs(20_000, 8, 20, spread=1.5)[0]
    ours, theirs = (
        np.mean([each(20, random_state=seed).fit(rows).inertia_ for seed in range(3)])
        for each in (cls, getattr(cluster, cls.__name__))
    )
    assert ours <= theirs


@pytest.mark.parametrize("n", [600, 30_000])
def test_the_trees_clusters_nest_and_the_costliest_is_split(n):
    rows = blobs(n, 3, 9, spread=3)[0]
    coarse, fine = (BisectingKMeans(k, assign="tree", random_state=0).fit(rows) for k in (5, 6))
    assert_array_equal(fine.predict(rows), fine.labels_)
    means = np.array([rows[coarse.labels_ == j].mean(axis=0) for j in range(5)])
    assert_allclose(coarse.cluster_centers_, means)
    costs = np.bincount(coarse.labels_, np.square(rows - means[coarse.labels_]).sum(axis=1))
    assert coarse.inertia_ == pytest.approx(costs.sum())
    assert_array_equal(np.where(fine.labels_ == 5, costs.argmax(), fine.labels_), coarse.labels_)


@pytest.mark.parametrize(
    ("strategy", "sizes"), [("biggest_inertia", [1, 1, 6]), ("largest_cluster", [2, 3, 3])]
)
def test_the_strategy_chooses_the_cluster_to_split(strategy, sizes):
    rows = np.c_[[0, 0.1, 0.2, 1, 1.1, 1.2, 100, 110]]
    model = BisectingKMeans(3, bisecting_strategy=strategy, random_state=0).fit(rows)
    assert sorted(np.bincount(model.labels_)) == sizes


@pytest.mark.parametrize("k", [4, 6, 9, 12])
@pytest.mark.parametrize("d", [4, 20])
def test_isodata_finds_six_clusters_from_other_counts(k, d):
    rows, truth = blobs(3000, d, 6, spread=10)
    model = ISODATA(k, random_state=0).fit(rows)
    assert model.n_clusters_ == 6
    assert groups(model.labels_) == groups(truth)


@pytest.mark.parametrize(
    ("limits", "count"),
    [
        ({"max_std": 0, "min_distance": 0, "min_size": 0}, 14),
        ({"min_distance": 1e9, "max_merges": 1}, 4),
        ({"min_distance": 1e9, "max_merges": 0, "max_std": 1e9}, 7),
        ({"min_size": 1e9}, 4),
    ],
)
def test_isodata_stays_between_half_and_twice(limits, count):
    assert ISODATA(7, random_state=0, **limits).fit(blobs(600, 2, 5)[0]).n_clusters_ == count


@pytest.mark.parametrize("seed", range(5))
def test_isodata_ends_within_its_limits_when_they_conflict(seed):
    rows = np.random.default_rng(seed).standard_t(3, (2000, 2))
    model = ISODATA(10, min_size=40, max_std=0.5, min_distance=1.5, random_state=0).fit(rows)
    gaps = cdist(model.cluster_centers_, model.cluster_centers_) + 9 * np.eye(model.n_clusters_)
    assert model.n_clusters_ == 5 or (np.bincount(model.labels_).min() >= 40 and gaps.min() >= 1.5)


def test_the_featurizers_outputs_on_a_swiss_roll():
    rows = make_swiss_roll(1500, random_state=0)[0]
    model = KMeansFeaturizer(100, random_state=0).fit(rows)
    distances = cdist(rows, model.cluster_centers_)
    for output, expected in {
        "onehot": np.eye(100)[distances.argmin(axis=1)],
        "distances": distances,
        "centers": model.cluster_centers_[distances.argmin(axis=1)],
    }.items():
        features = model.set_params(output=output).transform(rows)
        assert_allclose(features.toarray() if output == "onehot" else features, expected)
        assert len(model.get_feature_names_out()) == expected.shape[1]


@pytest.mark.parametrize("classes", [np.array([0, 1]), np.array(["no", "yes"])])
def test_a_target_makes_patches_follow_the_classes(classes):
    rows, truth = make_moons(2000, noise=0.1, random_state=0)

    def error(**arguments):
        featurizer = KMeansFeaturizer(6, random_state=0, **arguments)
        pipeline = make_pipeline(featurizer, LogisticRegression())
        pipeline.fit(rows[::2], classes[truth[::2]])
        return 1 - pipeline.score(rows[1::2], classes[truth[1::2]])

    assert max(error(), error(target_scale=5)) < 0.8 * error(target_scale=0)
