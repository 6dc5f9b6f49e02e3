import re
import subprocess
import sys
from pathlib import Path

import pytest

import pyclust
from pyclust.cli import main
from pyclust.datasets import BUNDLED, load_bundled


@pytest.fixture
def run(capsys):
    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def iris_file(tmp_path):
    iris, path = load_bundled("iris"), tmp_path / "iris.csv"
    iris.X.assign(Species=iris.y).to_csv(path, sep=";", decimal=",", encoding="utf-8-sig")
    return path


def cells(output, method):
    return [line.split() for line in output.splitlines() if line.startswith(f"{method}  ")]


def test_the_demo_prints_what_compare_returns(run):
    status, out, err = run("compare", "iris")
    assert (status, err) == (0, "")
    assert [row[1] for row in cells(out, "TWSVC")] == pyclust.solvers.available()
    for row in pyclust.compare("iris").itertuples():
        scores = rf"{row.rand:.3f} +{row.ari:.3f} +{row.nmi:.3f}"
        assert re.search(rf"^{row.method} +\S+ +{scores}", out, re.MULTILINE)
    assert max(map(len, out.splitlines())) <= 100


def test_options_reach_the_methods(run):
    options = (
        "--methods lstwsvc,kpc --solvers native scipy --init random --kernel rbf --seed 5 -k 4"
    )
    settings = "--set c=0.5 --set standardize=false --set n_landmarks=20"
    status, out, _ = run("compare", "wine", *options.split(), *settings.split())
    table = pyclust.compare(
        "wine",
        n_clusters=4,
        methods="lstwsvc",
        solvers=["native", "scipy"],
        init="random",
        kernel="rbf",
        params={"c": 0.5, "standardize": False, "n_landmarks": 20},
        random_state=5,
    )
    assert status == 0
    expected = [[row.solver, f"{row.rand:.3f}"] for row in table[:2].itertuples()]
    assert [row[1:3] for row in cells(out, "LSTWSVC")] == expected
    assert "k=4, seed=5, standardize=False" in out
    assert "kernel='rbf'" in out


def test_a_file_scores_like_the_bundled_set(run, iris_file):
    _, out, _ = run("compare", iris_file, "--label", "species", "--methods", "lstwsvc")
    _, bundled, _ = run("compare", "iris", "--methods", "lstwsvc")
    assert cells(out, "LSTWSVC")[0][:5] == cells(bundled, "LSTWSVC")[0][:5]
    assert "Left out  column 1 (row numbers)" in out


def test_without_classes_only_the_scores_go(run, iris_file):
    status, out, _ = run("compare", iris_file, "-k", 3, "--methods", "lstwsvc")
    assert status == 0
    assert cells(out, "Method")[0][2:7] == ["Time", "ms", "Passes", "Solves", "Residual"]
    assert "Species (text)" in out


def test_failed_methods_leave_the_other_rows(run):
    status, out, err = run("compare", "iris", "--set", "c=-1")
    assert status == 1
    assert float(cells(out, "KPC")[0][2]) > 0
    assert cells(out, "LSTWSVC")[0][2] == "failed"
    assert err.count("\n") == 1
    assert "c must be" in err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("compare", "DATA"),
        ("compare irs", "no file irs. The bundled sets are iris"),
        ("compare .", "directory"),
        ("compare FILE", "-k"),
        ("compare FILE --label sort", "no column is named 'sort'"),
        ("compare FILE -k 3 --encoding klingon", "not a known encoding"),
        ("compare iris --label x", "--label is for files"),
        ("compare iris -k 0", "at least 1"),
        ("compare iris --set c", "NAME=VALUE"),
        ("compare iris --methods dbscam", "no method 'dbscam'"),
        ("compare iris --\x1b[2J", r"--\x1b[2J"),
    ],
)
def test_an_error_is_one_line(run, iris_file, words, cause):
    status, out, err = run(*[iris_file if word == "FILE" else word for word in words.split()])
    assert status in (1, 2)
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


def test_text_from_a_file_stays_text(run, iris_file):
    text = (
        iris_file.read_text("utf-8").replace("setosa", "\x1b[31mred").replace("(cm)", "\u202e长\a")
    )
    iris_file.write_text(text, "utf-8")
    _, out, _ = run("compare", iris_file, "--label", "species", "--methods", "kpc")
    assert out.replace("\n", "").isprintable()
    assert r"\x1b[31mred" in out
    assert "长" in out


def test_ctrl_c_during_a_fit_exits_quietly(run, monkeypatch):
    def interrupt(self, partition):
        raise KeyboardInterrupt

    monkeypatch.setattr(pyclust.LSTWSVC, "step", interrupt)
    assert run("compare", "iris", "--methods", "lstwsvc") == (130, "", "")


def test_solvers_are_listed_and_tried(run, monkeypatch):
    status, out, _ = run("solvers")
    assert status == 0
    assert all(cells(out, name)[0][1] == "ok" for name in pyclust.solvers.available())
    monkeypatch.setattr(pyclust.solvers, "available", lambda: ["absent", "native"])
    status, out, _ = run("solvers")
    assert (status, cells(out, "absent")[0][1], cells(out, "native")[0][1]) == (1, "failed", "ok")


def test_help_names_the_bundled_sets_and_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "pyclust", "compare", "--help"]
    done = subprocess.run(
        command, capture_output=True, text=True, check=True, cwd=Path(__file__).parents[2]
    )
    assert "numpy" not in done.stderr
    assert "pyclust.cli" in done.stderr
    assert ",".join(BUNDLED) in "".join(done.stdout.split())
