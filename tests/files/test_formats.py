import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from scipy import sparse
from scipy.io import savemat

from pyclust.datasets import read_table

X = np.array([[1.5, 1200.25], [-2.25, 30], [0.1, 4], [7, 1e-7]])
CLASSES = ["1", "2", "2", "1"]
Y = np.array(CLASSES, int)
ARFF = """% a comment
@RELATION r
@ATTRIBUTE 'net mass' REAL
@attribute größe numeric
@ATTRIBUTE code {1,2}
@ATTRIBUTE kind {'é a',长}
@DATA
1.5,1200.25,1,'é a'
-2.25,30,2,长
0.1,4,2,长
7,1e-7,1,'é a'
"""


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def sheet_rows(spell=float):
    day = datetime.date(2024, 1, 2)
    body = [[None, a, spell(b), day, int(c)] for (a, b), c in zip(X.tolist(), Y, strict=True)]
    return [["Survey"], [], [None, "x", "y", "day", "kind"], *body]


@pytest.mark.parametrize("spell", [float, repr, lambda value: repr(value).replace(".", ",")])
def test_a_sheet_with_a_title_a_margin_and_numbers_typed_as_text(tmp_path, spell):
    path = workbook(tmp_path / "a.XLSX", About=[["Read me"]], Data=sheet_rows(spell))
    data = read_table(path, label="kind")
    np.testing.assert_array_equal(data.X, X)
    assert (data.y.tolist(), data.left_out) == (CLASSES, {"day": "text"})
    assert "sheet 'Data'" in data.notes[0]


def old_workbook(path, rows):
    book, dates = xlwt.Workbook(), xlwt.easyxf(num_format_str="DD.MM.YYYY")
    sheet = book.add_sheet("Data")
    for i, row in enumerate(rows):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell, *[dates] * isinstance(cell, datetime.date))
    book.save(path)


def open_document(path, rows):
    padded = [row + [None] * (len(rows[-1]) - len(row)) for row in rows]
    pd.DataFrame(padded).to_excel(path, header=False, index=False, engine="odf")


@pytest.mark.parametrize(("name", "write"), [("a.xls", old_workbook), ("a.ods", open_document)])
def test_the_other_kinds_of_workbook(tmp_path, name, write):
    write(tmp_path / name, sheet_rows())
    data = read_table(tmp_path / name, label="kind")
    np.testing.assert_array_equal(data.X, X)
    assert (data.y.tolist(), data.left_out) == (CLASSES, {"day": "text"})
    assert data.X.index.tolist() == [4, 5, 6, 7]


def test_a_sheet_is_picked_and_its_bad_cell_named(tmp_path):
    rows = sheet_rows()
    rows[4][2] = "#DIV/0!"
    path = workbook(tmp_path / "a.xlsx", First=sheet_rows(), Second=rows)
    for sheet in ("second", "2"):
        with pytest.raises(ValueError, match=r"row 5, column 'y'.*#DIV/0!"):
            read_table(path, sheet=sheet, missing="skip")
    with pytest.raises(ValueError, match="First, Second"):
        read_table(path, sheet="Third")


@pytest.mark.parametrize(
    ("content", "label"),
    [
        ({"X": X, "Y": Y, "k": 2, "about": "text"}, "y"),
        ({"X": sparse.csc_matrix(X), "Y": Y[:, None].astype(float)}, "Y"),
        ({"data": np.c_[X, Y]}, -1),
        ({"s": {"X": X, "Y": np.array(CLASSES, object)}}, "s.Y"),
        ({"a": X[:, 0], "b": X[:, 1], "Y": Y}, "Y"),
    ],
)
def test_matlab_files(tmp_path, content, label):
    savemat(tmp_path / "a.mat", content)
    data = read_table(tmp_path / "a.mat", label=label)
    np.testing.assert_array_equal(data.X, X)
    assert data.y.tolist() == CLASSES


def test_other_variables_are_never_features_unasked(tmp_path):
    np.savez(path := tmp_path / "a.npz", train=X, test=X[:3], gnd=Y)
    with pytest.raises(ValueError, match=r"train \(4x2\), test \(3x2\).*--variable"):
        read_table(path)
    assert read_table(path, sheet="train").left_out == {"gnd": "another variable"}


@pytest.mark.parametrize(
    "array",
    [X, np.asfortranarray(X), X.astype(">f8"), X.astype("f4"), X.astype("f2"), X[:, 0], X > 2],
)
def test_numpy_arrays(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    np.testing.assert_array_equal(read_table(tmp_path / "a.npy").X, array.reshape(4, -1))


def test_a_numpy_record_array_has_names(tmp_path):
    np.save(tmp_path / "a.npy", np.rec.fromarrays([*X.T, np.array(CLASSES, "S")], names="x,y,c"))
    data = read_table(tmp_path / "a.npy", label="c")
    assert (data.X.columns.tolist(), data.y.tolist()) == (["x", "y"], CLASSES)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([[1, print]], object), "plain arrays"),
        (X * 1j, "complex"),
        (np.ones((2, 2, 2)), "shape"),
        (np.ones((0, 2)), "shape"),
        (np.where(X == 4, np.nan, X), "row 3, column 'column 2'.*--missing skip"),
    ],
)
def test_numpy_arrays_that_are_no_tables(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(ValueError, match=message):
        read_table(tmp_path / "a.npy")


def test_arff(tmp_path):
    (path := tmp_path / "a.arff").write_text(ARFF + "1,?,1,长\n", "utf-8-sig", newline="\r\n")
    data = read_table(path, label="kind", missing="skip")
    np.testing.assert_array_equal(data.X, X)
    assert data.X.columns.tolist() == ["net mass", "größe"]
    assert (data.y.tolist(), data.left_out) == (["é a", "长", "长", "é a"], {"code": "nominal"})


@pytest.mark.parametrize("suffix", [".xlsx", ".mat", ".npy", ".npz", ".arff"])
@pytest.mark.parametrize("content", [b"", b"x,y\n1,2\n3,4\n" * 20, b"PK\x03\x04 cut"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, suffix, content):
    (path := tmp_path / f"a{suffix}").write_bytes(content)
    with pytest.raises(ValueError, match="cannot be read as"):
        read_table(path)


def test_arff_with_strings_and_bad_cells(tmp_path):
    text = ARFF.replace("{1,2}", "STRING").replace(",1,'", r",'it\'s, 5%', '")
    (path := tmp_path / "a.arff").write_text(text, "utf-8")
    assert read_table(path, label="code").y.iloc[0] == "it's, 5%"
    for row, message in [("1,x,1,长", "row 13, column 'größe'"), ("1,2,3,4,5", "row 13 has more")]:
        path.write_text(f"{text}% comment\n{row}\n", "utf-8")
        with pytest.raises(ValueError, match=message):
            read_table(path)


def test_samples_in_columns_are_noticed(tmp_path):
    savemat(tmp_path / "a.mat", {"X": X.T, "Y": Y})
    with pytest.raises(ValueError, match="transposed"):
        read_table(tmp_path / "a.mat", label="Y")
    assert read_table(tmp_path / "a.mat", sheet="X").X.shape == (2, 4)


@pytest.mark.parametrize(
    ("first", "is_count"),
    [
        (np.delete(np.arange(61), 9), True),
        (np.random.default_rng(0).permutation(60) + 101, True),
        (np.arange(60) * 2, False),
        (np.arange(60) // 2 * 2, False),
        (np.arange(60) + 0.5, False),
    ],
)
def test_row_numbers_survive_sorting_and_deleting(tmp_path, first, is_count):
    np.save(tmp_path / "a.npy", np.c_[first, np.sin(first)])
    assert bool(read_table(tmp_path / "a.npy").left_out) == is_count
