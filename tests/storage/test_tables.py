import csv
import io
import json
import os
import shutil
import string
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyclust.storage import write_table
from pyclust.storage.atomic import replacing
from pyclust.storage.tables import lines, write_to

FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", " =A1", "{=A1}", "https://example.org"]


def csv_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@given(
    cells=st.lists(st.tuples(st.text('a长,;\t"\r\n '), st.floats(allow_nan=False)), max_size=9),
    suffix=st.sampled_from([".csv", ".tsv"]),
)
def test_delimited_text_and_floats_come_back_exactly(tmp_path_factory, cells, suffix):
    path = tmp_path_factory.mktemp("table") / f"a{suffix}"
    write_table(pd.DataFrame(cells, columns=['a,"b"', "x"]), path)
    header, *rows = csv_rows(path)
    assert (header, [(text, float(x)) for text, x in rows]) == (['a,"b"', "x"], cells)


def test_text_is_never_a_formula_in_a_spreadsheet(tmp_path):
    frame = pd.DataFrame({"=name": [*FORMULAS, "-3.5", "-"]})
    write_table(frame, tmp_path / "a.csv")
    guarded = [f"'{each}" for each in ["=name", *FORMULAS[:5]]]
    assert [row[0] for row in csv_rows(tmp_path / "a.csv")] == [*guarded, *frame["=name"][5:]]
    write_table(frame, tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [(each.value, each.data_type, each.hyperlink) for each in cells] == [
        (each, "s", None) for each in ["=name", *frame["=name"]]
    ]


def test_text_is_never_markup(tmp_path):
    frame = pd.DataFrame({"a_b": [r"\input{x} 5% & $", "[<b>|*x*\n_y_"], "x": [0.123456, np.nan]})
    write_table(frame, tmp_path / "a.md")
    assert (tmp_path / "a.md").read_text().splitlines() == [
        "| a_b | x |",
        "| --- | ---: |",
        r"| \\input{x} 5% \& \$ | 0.1235 |",
        r"| \[\<b\>\|\*x\* \_y\_ |  |",
    ]
    write_table(frame, tmp_path / "a.tex")
    assert (tmp_path / "a.tex").read_text().splitlines()[5:7] == [
        r"\textbackslash{}input\{x\} 5\% \& \$ & 0.1235 \\",
        r"{[}\textless{}b\textgreater{}\textbar{}{*}x{*} \_y\_ &  \\",
    ]


def test_json_is_strict_and_loses_no_digit(tmp_path):
    write_table(
        pd.DataFrame({"x": [0.1 + 0.2, np.nan, np.inf], "n": [1, 2, 2**62]}), tmp_path / "a.json"
    )
    assert json.loads((tmp_path / "a.json").read_text(), parse_constant=pytest.fail) == [
        {"x": 0.1 + 0.2, "n": 1},
        {"x": None, "n": 2},
        {"x": "inf", "n": str(2**62)},
    ]


@given(st.lists(st.tuples(st.text(), st.floats(allow_infinity=False), st.booleans()), max_size=9))
def test_json_comes_back_as_the_standard_library_would_write_it(cells):
    frame = pd.DataFrame(cells, columns=['a"', "x", "is"])
    write_to(file := io.BytesIO(), frame.assign(same=frame['a"'].astype(object)), ".json")
    expected = [{'a"': a, "x": None if x != x else x, "is": b, "same": a} for a, x, b in cells]
    assert json.dumps(json.loads(file.getvalue())) == json.dumps(expected)


def test_numerals_become_json_numbers_however_they_were_spelt(monkeypatch):
    monkeypatch.setattr(lines, "_CELLS_AT_ONCE", 1)
    spelt = ["1.50", "+2", ".5", "3.", "1E3", "007", "NA", "1234567890123456", None] * 300
    write_to(
        file := io.BytesIO(), pd.DataFrame({"x": spelt}, dtype="string[pyarrow]"), ".json", ["x"]
    )
    expected = [1.5, 2, 0.5, 3, 1000, "007", None, "1234567890123456", None] * 300
    assert [row["x"] for row in json.loads(file.getvalue())] == expected


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_stays_on_the_page(tmp_path):
    texts = [string.punctuation, "[a] Köln σ Δx ≥ 0", "*a--b !`", "many words " * 30]
    write_table(pd.DataFrame({"a_b": texts, "x": [-1.5, 2, 1e-9, np.nan]}), tmp_path / "a.tex")
    page = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{a}\end{document}"
    (tmp_path / "page.tex").write_text(page)
    run = subprocess.run(["pdflatex", "-interaction=batchmode", "page"], cwd=tmp_path)
    log = (tmp_path / "page.log").read_text("latin-1")
    assert (run.returncode, "Overfull" in log) == (0, False), log
    assert r"{*}a-{}-b !\textasciigrave{} &" in (tmp_path / "a.tex").read_text("utf-8")


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def write_half():
        with replacing(tmp_path / "a") as file:
            file.write(b"half")
            raise KeyboardInterrupt

    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and links")
def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path):
    (tmp_path / "a").touch(0o600)
    (tmp_path / "link").symlink_to("a")
    with replacing(tmp_path / "link") as file:
        file.write(b"new")
    assert ((tmp_path / "a").read_text(), (tmp_path / "a").stat().st_mode & 0o777) == ("new", 0o600)
