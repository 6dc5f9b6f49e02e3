import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import StandardScaler

import pyclust
from pyclust.datasets import load_bundled
from pyclust.kernels import RBF, Linear

IRIS = load_bundled("iris")
X = IRIS.X.set_axis(["a", "b", "c", "d"], axis=1)
ROWS = X.assign(code=[f"{i % 7:03}x" for i in range(150)], species=IRIS.y)
METHODS = [name for name in pyclust.__all__ if name[0].isupper() and name != "PlaneClusterer"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    ROWS.to_csv("iris.csv", index_label="id")


@pytest.fixture
def command(run):
    return lambda line: run(*line.split())


@pytest.fixture
def labels(command):
    def labels(line):
        status, _, err = command(f"{line} -o out.csv")
        assert status == 0, err
        return pd.read_csv("out.csv")["cluster"].to_numpy()

    return labels


def test_the_output_is_the_input_with_the_librarys_labels(command):
    status, out, err = command("fit iris.csv -m lstwsvc --label species -o out.csv")
    expected = pyclust.LSTWSVC(3, random_state=0).fit_predict(X)
    lines = zip(Path("iris.csv").read_text().splitlines(), ["cluster", *expected], strict=True)
    assert Path("out.csv").read_text() == "".join(f"{line},{label}\n" for line, label in lines)
    assert (status, err) == (0, "")
    assert "Features  a, b, c, d\nLeft out  id (row numbers), code (text)\n" in out
    assert f"ARI {adjusted_rand_score(IRIS.y, expected):.3f}" in out


def test_a_messy_file_gives_the_clean_files_bytes(command):
    rows = ROWS.rename(columns={"a": "花萼长度", "b": "花萼宽度"})
    rows.to_csv("clean.csv", index=False)
    text = "鸢尾花数据\n\n" + rows.to_csv(index=False, sep=";", decimal=",").replace("\n", "\n\n")
    Path("messy.csv").write_text(text, "gbk", newline="\r\n")
    outputs = [command(f"fit {name} -k 3 -o -")[1] for name in ("clean.csv", "messy.csv")]
    assert outputs[0] == outputs[1] != ""


def test_every_format_gives_the_same_labels(labels):
    ROWS.to_excel("iris.xlsx", engine="openpyxl")
    np.savetxt("iris.txt", X, header="a b c d")
    np.save("iris.npy", X)
    savemat("iris.mat", {"X": X.to_numpy()})
    expected = pyclust.KMeans(3, random_state=0).fit_predict(X)
    for name in ("iris.xlsx", "iris.txt", "iris.npy", "iris.mat", "iris"):
        np.testing.assert_array_equal(labels(f"fit {name} -k 3"), expected)


@pytest.mark.parametrize(
    ("options", "estimator", "rows"),
    [
        ("-k 4 --seed 5 --columns d,b", pyclust.KMeans(4, random_state=5), X[["d", "b"]]),
        ("-k 3 --scale", pyclust.KMeans(3, random_state=0), StandardScaler().fit_transform(X)),
        (
            "-m agglomerative --set distance_threshold=2^3",
            AgglomerativeClustering(None, distance_threshold=8),
            X,
        ),
        (
            "-m kpc -k 3 --kernel RBF --init kmeans",
            pyclust.KPC(3, kernel="rbf", init="k-means", random_state=0),
            X,
        ),
        ("-m dbscan --set eps=0.4", DBSCAN(0.4), X),
        (
            "-m twsvc -k 2 --init nng --set c=0.5 --kernel 0.5*rbf(2)+Linear(columns=[0])",
            pyclust.TWSVC(
                init="nng", c=0.5, kernel=0.5 * RBF(2) + Linear(columns=[0]), random_state=0
            ),
            X,
        ),
    ],
)
def test_options_reach_the_method(labels, options, estimator, rows):
    np.testing.assert_array_equal(labels(f"fit iris.csv {options}"), estimator.fit_predict(rows))


def test_a_method_of_the_users_own(labels):
    Path("own_halves.py").write_text(
        "from sklearn.base import BaseEstimator\n"
        "class Halves(BaseEstimator):\n"
        "    def fit_predict(self, X):\n"
        "        return (X['a'] > 6).astype(int)\n"
    )
    np.testing.assert_array_equal(labels("fit iris.csv -m own_halves:Halves"), X["a"] > 6)


def test_incomplete_rows_stay_unlabelled_and_cells_stay_as_they_were(command):
    Path("a.csv").write_text(
        'zip,x,y,note\n007,1.50,1,=A1\n008,NA,2,\n1,9,9.0,"p,q"\n2,1,2,é\n', "utf-8"
    )
    line = "fit a.csv -k 1 --columns x y --missing skip -o"
    assert command(f"{line} -")[1].splitlines()[1:] == [
        "007,1.50,1,'=A1,0",
        "008,NA,2,,",
        '1,9,9.0,"p,q",0',
        "2,1,2,é,0",
    ]
    command(f"{line} a.json")
    assert json.loads(Path("a.json").read_text("utf-8"))[:2] == [
        {"zip": "007", "x": 1.5, "y": 1, "note": "=A1", "cluster": 0},
        {"zip": "008", "x": None, "y": 2, "note": None, "cluster": None},
    ]


@pytest.mark.parametrize("method", METHODS)
def test_predict_repeats_the_fit_from_shuffled_columns(labels, method):
    count = "" if method in ("DOC", "CLIQUE") else "-k 3"
    labels(f"fit iris.csv -m {method} {count} --scale --model m.pyclust")
    ROWS.assign(more=1.5).iloc[10:60, ::-1].rename(columns=str.upper).to_csv("new.csv", sep=";")
    expected = pyclust.load("m.pyclust").predict(X)
    if method != "SequentialKMeans":  # whose labels are those of its one pass
        np.testing.assert_array_equal(pd.read_csv("out.csv")["cluster"], expected)
    np.testing.assert_array_equal(labels("predict m.pyclust new.csv"), expected[10:60])


def test_a_model_from_python_and_its_memberships(command):
    pyclust.save(model := pyclust.FuzzyCMeans(3).fit(X.to_numpy()), "m.pyclust")
    status, out, err = command("predict m.pyclust iris.csv --memberships -o out.csv")
    assert (status, err, "in order" in out) == (0, "", True)
    np.testing.assert_allclose(pd.read_csv("out.csv").iloc[:, -3:], model.memberships_)


def test_an_earlier_cluster_column_is_kept_and_not_clustered(command, labels):
    first = labels("fit iris.csv -k 3")
    command("fit out.csv -k 3 -o again.csv")
    np.testing.assert_array_equal(pd.read_csv("again.csv")[["cluster", "cluster_2"]].T, [first] * 2)


def test_a_warning_is_one_line(command):
    status, _, err = command("fit digits --set max_iter=1")
    assert (status, err.count("\n"), err[:24]) == (0, 1, "pyclust: warning: KMeans")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit iris.csv", "-k"),
        ("fit iris.csv -k 151", "fewer clusters"),
        ("fit iris.csv --label id", "too many for classes"),
        ("fit iris.csv -k 3 --set d=1", "no argument 'd'"),
        ("fit iris.csv -k 3 --set n_clusters=2", "twice"),
        ("fit iris.csv -k 3 -m doc", "Leave out -k"),
        ("fit iris.csv -k 3 -m kpc --kernel RBF(print(1))", "not a kernel"),
        ("fit iris.csv -k 3 --columns a code", "row 2, column 'code'"),
        ("fit iris.csv --label a --columns a", "both"),
        ("fit iris.csv -k 3 --sheet 1", "--sheet does not apply"),
        ("fit iris.csv -k 3 --memberships", "no memberships"),
        ("fit iris.csv -k 3 -o ./iris.csv", "overwrite the data"),
        ("fit iris.csv -k 3 --model old.csv", "overwrite --output"),
        ("fit iris.csv -k 3 -o out.doc", "End it in .csv"),
        ("fit iris.csv -k 3 --plot a.doc", "End it in .png"),
        ("fit iris.csv -k 3 --model nowhere/m", "no folder nowhere"),
        ("fit iris.csv -m dbscan --model m", "pickle"),
        ("predict iris.csv iris.csv", "not a pyclust model"),
        ("predict absent iris.csv", "absent: No such file"),
    ],
)
def test_an_error_is_one_line_and_writes_nothing(command, line, cause):
    Path("old.csv").write_text("old")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, err = command(line.replace(" ", " -o old.csv ", 1))
    assert (status > 0, out, err.count("\n")) == (True, "", 1)
    assert cause in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_if_one_file_fails_none_is_written(command):
    ROWS.assign(code="x" * 40_000)[:3].to_csv("iris.csv")
    status, _, err = command("fit iris.csv -k 2 --model m --plot a.svg -o a.xlsx")
    assert (status, "32,767 characters" in err) == (1, True)
    assert [path.name for path in Path().iterdir()] == ["iris.csv"]


@pytest.mark.parametrize("options", ["-m pccsgmm -k 3", "-m kpc -k 2 --columns a b c --scale"])
def test_a_picture_is_written(command, options):
    assert command(f"fit iris.csv {options} --plot a.PNG")[::2] == (0, "")
    assert Path("a.PNG").read_bytes().startswith(b"\x89PNG")


def test_letters_that_no_font_has_give_one_warning(command):
    X.set_axis(["a", "b", "𓀀𓀁", "𓀂"], axis=1).to_csv("a.csv")
    status, _, err = command("fit a.csv -k 2 --columns 4-5 --plot a.png")
    assert (status, err.count("\n"), "font" in err) == (0, 1, True)
