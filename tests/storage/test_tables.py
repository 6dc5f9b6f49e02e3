import csv
import json
import os

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyclust.storage import write_table
from pyclust.storage.atomic import replacing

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
