from itertools import product
from urllib.error import URLError

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.metrics import normalized_mutual_info_score, rand_score

from benchmarks.data import FOLDER
from pyclust import LSTWSVC, PCCSGMM
from pyclust.kernels import RBF
from pyclust.workbench import reproduce
from pyclust.workbench.papers import fuzzy, planes, projected
from pyclust.workbench.papers.findings import leads
from pyclust.workbench.papers.sources import Shelf
from tests.support import table

X, y = datasets.load_iris(return_X_y=True)
AUTHORS = {"init": "nng", "assign": "value", "standardize": False}


@pytest.fixture(autouse=True)
def openml(monkeypatch):
    """Stands in for OpenML, which serves only a zoo, with its flags as categories."""
    rng, asked = np.random.default_rng(0), []
    zoo = pd.DataFrame(rng.choice(["true", "false"], (101, 15))).astype("category")
    zoo["legs"] = rng.choice([0, 2, 4], 101)

    def fetch_openml(name, **options):
        asked.append(name)
        if name != "zoo":
            raise URLError("no route")
        return zoo, pd.Series(np.arange(101) % 7, dtype="category")

    monkeypatch.setattr(datasets, "fetch_openml", fetch_openml)
    return zoo, asked


def test_sets_come_from_the_folder_then_scikit_learn_then_openml(tmp_path, openml):
    zoo, asked = openml
    glass = pd.DataFrame(np.random.default_rng(0).random((214, 9))).add_prefix("x")
    glass.assign(kind=np.arange(214) % 6).to_csv(tmp_path / "Glass.CSV", index=False)
    shelf = Shelf(tmp_path, download=True)
    found = shelf.fetch(["glass", "iris", "zoo", "ecoli", "jain"])
    assert shelf.origins == {"glass": "Glass.CSV", "iris": "scikit-learn", "zoo": "OpenML"}
    assert asked == ["zoo", "ecoli"]
    assert np.allclose(found["glass"].rows, glass)
    assert np.array_equal(found["zoo"].rows[:, 0], zoo[0] == "true")
    assert "no route" in shelf.missing["ecoli"]
    assert "jain.csv" in shelf.missing["jain"]


def test_another_table_under_a_sets_name_is_refused(tmp_path):
    pd.DataFrame(np.c_[X[:100], y[:100]]).add_prefix("x").to_csv(tmp_path / "iris.csv", index=False)
    with pytest.raises(ValueError, match=r"150 rows of 4 features, but .* has 100"):
        reproduce("fuzzy", tmp_path)


def test_a_table_with_its_classes_first_is_refused(tmp_path):
    rows, classes = datasets.load_wine(return_X_y=True)
    np.savetxt(tmp_path / "wine.data", np.c_[classes + 1, rows], "%g", ",")
    with pytest.raises(ValueError, match=r"has 3 classes, but .* has 121"):
        reproduce("projected", tmp_path, sets="wine")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_planes_study_reports_the_best_fit_of_its_grid(monkeypatch, openml):
    monkeypatch.setattr(planes, "_LINEAR", planes.Effort(range(-4, 1, 4), 5))
    result = reproduce("planes", download=False)
    best = max(
        rand_score(y, LSTWSVC(3, c=c, v=v, n_neighbors=p, max_iter=5, **AUTHORS).fit_predict(X))
        for c, v, p in product([2**-4, 1], [2**-4, 1], [1, 3, 5])
    )
    accuracy = next(iter(result.tables.values()))
    assert accuracy.loc["iris", "LSTWSVC"] == round(100 * best, 1)
    assert accuracy.loc["iris", "one cluster"] == 32.9
    assert list(result.missing) == [name for name in planes.SETS if name != "iris"]
    assert openml[1] == []


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("width", [0.125, 2.0, 32.0])
def test_the_kernel_studys_features_give_the_kernel_model(width):
    settings = AUTHORS | {"init": y, "c": 0.5, "v": 0.5, "max_iter": 1}
    features = planes.kernel_features(X, width)
    direct = LSTWSVC(3, kernel=RBF(width), n_landmarks="all", **settings).fit(X)
    shortcut = LSTWSVC(3, **settings).fit(features)
    assert np.mean(shortcut.labels_ == direct.labels_) > 0.98


def test_the_fuzzy_study_finds_the_known_counts(monkeypatch):
    monkeypatch.setattr(fuzzy, "_SEEDS", 1)
    by_width, _, others = reproduce("fuzzy").tables.values()
    assert by_width["two kernels"].between(11, 17).all()
    assert others.loc["iris", "FuzzyCMeans"] == 16


def test_the_projected_study_runs_the_published_steps(monkeypatch):
    monkeypatch.setattr(projected, "_SEEDS", 1)
    rows, classes = datasets.load_wine(return_X_y=True)
    labels = PCCSGMM(3, refine=False, random_state=0).fit_predict(rows)
    expected = normalized_mutual_info_score(classes, labels, average_method="geometric")
    assert reproduce("projected", sets="wine").runs["nmi"][0] == pytest.approx(expected)


def test_the_kmeans_text_prints_a_lloyd_step():
    table("watermelon")
    result = reproduce("kmeans", FOLDER / "data")
    centers = result.tables["Centres of the worked example"]
    assert centers.loc["one Lloyd step"].equals(centers.loc["as printed"])
    assert result.claims["verdict"][:2].tolist() == ["Held", "Did not hold"]


@pytest.mark.parametrize(
    ("own", "verdict"),
    [([2, 2, 2], "Held"), ([2, 2, 1], "Held in part"), ([2, 1, 1], "Did not hold")],
)
def test_a_tie_is_no_lead(own, verdict):
    assert leads("", pd.Series(own), pd.DataFrame({"a": [1, 1, 1], "b": 0})).verdict == verdict


def test_the_command_writes_each_format_and_names_what_is_missing(run, tmp_path, monkeypatch):
    monkeypatch.setattr(projected, "_SEEDS", 1)
    tex, csv = tmp_path / "study.tex", tmp_path / "study.csv"
    status, out, _ = run("reproduce", "projected", "-j", 1, "-o", tex, "-o", csv)
    assert status == 0
    assert "wireless is missing. Get it from the UCI repository" in out
    assert tex.read_text().count(r"\begin{tabular}") == 5
    assert f"{pd.read_csv(csv)['ari'][0]:.3f}" in tex.read_text()
    assert run("reproduce", "planes", "--sets", "jain", "-j", 1)[0] == 1
