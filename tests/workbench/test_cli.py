import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pandas as pd
import pytest
import sklearn

import pyclust
from pyclust.datasets import BUNDLED, load_bundled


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


def test_a_file_can_stand_beside_a_bundled_set(run, iris_file):
    status, out, _ = run("compare", iris_file, "wine", "--label", "species", "-m", "kmeans,kpc")
    assert status == 0
    _, bundled, _ = run("compare", "iris", "wine", "-m", "kmeans,kpc")
    assert cells(out, "KMeans")[0] == cells(bundled, "KMeans")[0]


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
        ("compare -m kpc iris", "put it before"),
        ("compare irs", "no file irs. The bundled sets are iris"),
        ("compare .", "directory"),
        ("compare FILE", "-k"),
        ("compare FILE --label sort", "no column is named 'sort'"),
        ("compare FILE -k 3 --encoding klingon", "not a known encoding"),
        ("compare iris --label x", "--label is for files"),
        ("compare iris -k 0", "at least 1"),
        ("compare iris --set c", "NAME=VALUE"),
        ("compare iris --methods dbscam", "no method 'dbscam'"),
        ("compare iris --grid c=2^5..2^1", "no rising range"),
        ("compare iris --grid c=1..99999999999999999999", "no rising range"),
        ("compare iris --grid c=1 --set c=2", "both --set and --grid"),
        ("compare iris --score best", "score must be"),
        ("compare iris -o table.doc", "Cannot tell the format"),
        ("compare FILE -k 3 -o FILE", "would overwrite the data"),
        ("compare FILE -k 3 --checkpoint FILE", "would overwrite the data"),
        ("compare iris -m absent.py:Mine", "no file absent.py"),
        ("compare iris -m json:JSONDecoder", "no clustering estimator"),
        ("compare iris --solvers json:Absent", "no class 'Absent'"),
        ("tune FILE --table FILE", "would overwrite the data"),
        ("tune iris -m kmeans", "nothing to tune"),
        ("tune iris -m dbscan -k 3", "no number of clusters"),
        ("reproduce fuzzy --kernel", "Only the planes paper"),
        ("reproduce fuzzy --data absent", "no folder absent"),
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


def test_scipys_statistics_are_imported_only_where_they_are_used(iris_file):
    def run_alone(*words):
        command = [sys.executable, "-X", "importtime", "-m", "pyclust", *words]
        return subprocess.run(
            command, capture_output=True, text=True, check=True, cwd=Path(__file__).parents[2]
        )

    assert "Wilcoxon" in run_alone("compare", "iris", "wine", "-m", "kmeans,kpc").stdout
    if sklearn.__version__.startswith("1.9."):  # Another version may use them while it imports.
        assert "scipy.stats._stats_py" not in run_alone("fit", iris_file, "-k", "3").stderr


OWN_PARTS = """
from dataclasses import dataclass
from pyclust.kernels import Term
from pyclust.solvers import OSQP

@dataclass(frozen=True)
class Square(Term):
    shift: float = 0.0

    def values(self, rows, landmarks):
        return (rows @ landmarks.T + self.shift) ** 2

class Listing(OSQP):
    name = "listing"

    def setup(self, qp):
        solve = super().setup(qp)
        return lambda *terms: (solve(*terms)[0].tolist(), 1)
"""


def test_a_kernel_and_a_back_end_of_the_users_own(run, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (own := tmp_path / "own_parts.py").write_text(OWN_PARTS)
    status, out, _ = run("compare", "iris", "-m", "twsvc", "--solvers", f"native,{own}:Listing")
    native, listing = cells(out, "TWSVC")[:2]
    assert (status, listing[1], listing[2:5]) == (0, "listing", native[2:5])
    status, out, _ = run("fit", "iris", "-m", "kpc", "--kernel", f"{own}:Square(shift=2)")
    assert (status, "shift=2" in out) == (0, True)


def test_the_version_is_that_of_the_distribution(run, monkeypatch):
    monkeypatch.setattr(metadata, "version", {"pyclust-planes": "1.2"}.get)
    assert run("--version") == (0, "pyclust 1.2\n", "")


STUDY = "--methods lstwsvc,kmeans,dbscan --seeds 2 --grid lstwsvc.c=2^-8..2^-7"


def test_a_study_is_summarised_and_written_in_each_format(run, tmp_path):
    paths = [tmp_path / f"study.{suffix}" for suffix in ("csv", "json", "md", "tex", "svg")]
    flags = [word for path in paths[:-1] for word in ("-o", path)]
    status, out, _ = run("compare", "iris", "wine", *STUDY.split(), *flags, "--plot", paths[-1])
    runs, records = pd.read_csv(paths[0]), pd.read_json(paths[1])
    assert status == 0
    assert runs["ari"].tolist() == pytest.approx(records["ari"].tolist())
    scores = runs.query("name == 'LSTWSVC' and dataset == 'wine'")["ari"]
    cell = f"{scores.mean():.3f} ± {scores.std():.3f}"
    assert cell in out
    assert cell in paths[2].read_text("utf-8")
    assert cell.replace("±", r"$\pm$") in paths[3].read_text("utf-8")
    assert all(words in out for words in ("Friedman", "Wilcoxon", "c=0.00", "flatters"))
    assert "<svg" in paths[-1].read_text("utf-8")


def test_a_sets_name_stays_text_in_latex(run, iris_file):
    other = iris_file.rename(iris_file.with_name("50%_a&b.csv"))
    tex = other.with_name("out.tex")
    run("compare", other, "--label", "species", "-m", "kpc", "--seeds", 2, "-o", tex)
    assert r"50\%\_a\&b" in tex.read_text("utf-8")


def test_a_broken_plug_in_fails_the_command_only_if_it_was_named(run, monkeypatch):
    monkeypatch.setattr(pyclust.solvers, "available", lambda: ["native", "absent"])
    status, out, err = run("compare", "iris", "-m", "twsvc")
    assert (status, cells(out, "TWSVC")[1][2]) == (0, "failed")
    assert "absent" in err
    assert run("compare", "iris", "-m", "twsvc", "--solvers", "absent")[0] == 1


def test_tune_writes_the_rows_the_table_and_the_model(run, iris_file):
    rows, table, model = (iris_file.with_name(name) for name in ("out.csv", "grid.csv", "model"))
    options = ["-o", rows, "--table", table, "--model", model, "--grid", "c=auto,0.1"]
    status, out, _ = run("tune", iris_file, "-k", "2-4", *options)
    best = pyclust.tune("lstwsvc", "iris", {"c": ["auto", 0.1]}, n_clusters=[2, 3, 4])
    assert status == 0
    assert f"n_clusters={best.n_clusters}, c={best.c!r}" in out
    assert pd.read_csv(rows)["cluster"].tolist() == best.labels_.tolist()
    assert pd.read_csv(table)["best"].tolist() == best.tuning_["best"].tolist()
    assert pyclust.load(model).c == best.c


def test_tune_lets_the_classes_pick_only_if_asked(run):
    assert "without the classes" in run("tune", "iris", "--grid", "c=0.01,0.1")[1]
    assert "flatters" in run("tune", "iris", "--grid", "c=0.01,0.1", "--select", "ari")[1]
