import io

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_circles

import pyclust
from pyclust import plot
from pyclust.datasets import make_planes, make_subspaces
from pyclust.plot.canvas import NOISE, new_figure
from pyclust.storage import Scaled

LINES = make_planes(300, n_features=2, random_state=0)[0]


@pytest.fixture
def ax():
    return new_figure().add_subplot()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("wrap", [lambda model: model, Scaled])
@pytest.mark.parametrize("columns", [None, [1, 0]])
def test_each_line_lies_on_its_plane_and_spans_its_rows(ax, wrap, columns):
    X = LINES * [30, 10] + [1e6, 5]
    model = wrap(pyclust.KPC(3, random_state=0)).fit(X)
    _, *lines = plot.clusters(model, X, columns=columns, ax=ax).collections
    assert len(lines) == 3
    for j, line in enumerate(lines):
        ends, own = line.get_segments()[0][:, columns or [0, 1]], X[model.labels_ == j]
        np.testing.assert_allclose(model.transform(ends)[:, j], 0, atol=1e-6)
        np.testing.assert_allclose(np.ptp(ends, axis=0).max(), np.ptp(own, axis=0).max(), rtol=0.1)


def test_kernel_curves_follow_the_rings(ax):
    X, rings = make_circles(200, noise=0.01, factor=0.5, random_state=0)
    model = pyclust.LSTWSVC(kernel="rbf", init=rings).fit(X)
    _, *curves = plot.clusters(model, X, ax=ax).collections
    for curve, radius in zip(curves, (1, 0.5), strict=True):
        radii = np.hypot(*np.vstack(curve.get_segments()).T)
        np.testing.assert_allclose(radii, radius, atol=0.06)


@pytest.mark.parametrize("kernel", [None, "rbf"])
def test_three_features_get_a_surface_for_each_cluster(ax, kernel):
    X = make_planes(150, random_state=0)[0]
    model = pyclust.KPC(3, kernel=kernel, n_landmarks=20, random_state=0).fit(X)
    solid = plot.clusters(model, X, ax=new_figure().add_subplot(projection="3d"))
    assert len(solid.collections) == 4
    solid.figure.savefig(io.BytesIO())
    with pytest.raises(ValueError, match="projection='3d'"):
        plot.clusters(model, X, ax=ax)


def test_many_features_are_projected_with_their_centres(ax):
    X = np.random.default_rng(0).normal(size=(200, 6)) * [1, 9, 1, 5, 1, 1]
    model = pyclust.KMeans(3, tol=0, random_state=0).fit(X)
    dots, marks = (each.get_offsets() for each in plot.clusters(model, X, ax=ax).collections)
    np.testing.assert_allclose(dots.var(axis=0), np.linalg.eigvalsh(np.cov(X.T, ddof=0))[:-3:-1])
    np.testing.assert_allclose(marks, [dots[model.labels_ == j].mean(axis=0) for j in range(3)])


def test_noise_is_grey_and_names_stay_text(ax):
    X = pd.DataFrame([[0, 0], [0, 0.1], [9, 9]], columns=[r"$\broken$", "a\x1b\nb"])
    plot.clusters(DBSCAN(min_samples=2).fit(X), X, ax=ax).figure.savefig(io.BytesIO())
    np.testing.assert_allclose(ax.collections[0].get_facecolors()[2, :3], NOISE[:3])
    assert (legend(ax), ax.get_ylabel()) == (["noise", "0"], "a  b")


@pytest.mark.parametrize("X", [np.ones((1, 1)), np.ones((3, 2)), np.ones((1, 5)), LINES * 1e160])
def test_degenerate_rows_can_be_drawn(ax, X):
    plot.clusters(pyclust.KPC(1).fit(X), X, ax=ax).figure.savefig(io.BytesIO())
    assert len(ax.collections[0].get_offsets()) == len(X)


def test_each_band_of_memberships_has_its_clusters_share_of_the_area(ax):
    model = pyclust.FuzzyCMeans(3, random_state=0).fit(LINES)
    outlines = [
        band.get_paths()[0].vertices.T for band in plot.memberships(model, ax=ax).collections
    ]
    areas = [abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 for x, y in outlines]
    np.testing.assert_allclose(areas, model.memberships_.sum(axis=0))


def test_subspaces_are_shown_by_feature(ax):
    X = make_subspaces(300, random_state=0)[0]
    boxed, tilted = (kind(3, n_dims=2).fit(X) for kind in (pyclust.PROCLUS, pyclust.ORCLUS))
    np.testing.assert_array_equal(
        plot.subspaces(boxed, ax=ax).images[0].get_array(), boxed.subspaces_
    )
    np.testing.assert_allclose(plot.subspaces(tilted, ax=ax).images[1].get_array().sum(axis=1), 2)


def test_a_grid_is_sorted_and_averaged(ax):
    table = pd.DataFrame({"c": [4.0, 0.5, 4, 0.5], "v": list("aaab"), "ari": [0.2, 0.5, 0.4, 0.9]})
    scores = plot.grid(table, "c", "v", "ari", ax=ax).images[0].get_array()
    np.testing.assert_allclose(scores.filled(-1), [[0.5, 0.3], [0.9, -1]])
    assert [each.get_text() for each in ax.get_xticklabels()] == ["2⁻¹", "2²"]


def test_a_saved_tuning_shows_its_own_measure_and_its_choice(ax, tmp_path):
    tuned = pyclust.tune(pyclust.LSTWSVC(3, random_state=0), LINES, {"c": [1e-3, 1e-4, 8.0]})
    pyclust.save(tuned, tmp_path / "model")
    plot.grid(pyclust.load(tmp_path / "model"), "c", ax=ax)
    np.testing.assert_allclose(ax.images[0].get_array()[0], tuned.tuning_["likelihood"][[1, 0, 2]])
    assert np.ptp(frame := ax.lines[0].get_xdata()) == 1
    assert frame.min() + 0.5 == [1e-4, 1e-3, 8.0].index(tuned.c)


def test_other_tuned_arguments_are_not_averaged(ax):
    table = pd.DataFrame({"c": [1, 2] * 2, "kernel": [None, None, "rbf", "rbf"], "ari": range(4)})
    table["best"], table.attrs = table["ari"] == 1, {"arguments": ["c", "kernel"]}
    assert plot.grid(table, "c", ax=ax).images[0].get_array().tolist() == [[0, 1]]


def test_convergence_follows_the_histories(ax):
    planes, fuzzy = pyclust.KPC(3, init="random").fit(LINES), pyclust.FuzzyCMeans(3).fit(LINES)
    first, second = plot.convergence([planes, fuzzy], ax=ax).lines
    assert first.get_ydata().tolist() == [each["objective"] for each in planes.history_]
    np.testing.assert_array_equal(second.get_ydata(), fuzzy.objective_history_)


def test_timing_has_a_line_of_medians_for_each_back_end(ax):
    table = pd.DataFrame(
        [
            ("A", "x", 100, 9),
            ("A", "x", 10, 1),
            ("A", "x", 10, 2),
            ("A", "x", 10, 8),
            ("B", None, 10, 3),
        ],
        columns=["method", "solver", "n_rows", "seconds"],
    )
    lines = plot.timing(table, ax=ax).lines
    assert [line.get_xydata().tolist() for line in lines] == [[[10, 2], [100, 9]], [[10, 3]]]
    assert legend(ax) == ["A, x", "B"]


@pytest.mark.parametrize("draw", [plot.memberships, plot.subspaces, plot.convergence])
def test_a_model_without_the_thing_to_draw_is_refused(ax, draw):
    with pytest.raises(ValueError, match="KMeans has no"):
        draw(pyclust.KMeans(2).fit(LINES), ax=ax)


def test_variants_of_one_method_are_timed_apart(ax):
    table = pd.DataFrame({"name": ["TWSVC", "TWSVC (c=1)"], "seconds": [1.0, 9.0]})
    plot.timing(table.assign(method="TWSVC", solver="native", n_rows=100), ax=ax)
    assert [line.get_ydata().tolist() for line in ax.lines] == [[1], [9]]
