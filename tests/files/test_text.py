import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyclust.datasets import BUNDLED, load_bundled, read_table

CLEAN = "length,net mass,kind\n1.5,1200.25,a\n-2.25,30,b\n0.5,4,a\n7,0.125,b\n"
VALUES = [[1.5, 1200.25], [-2.25, 30], [0.5, 4], [7, 0.125]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, _, BODY = CLEAN.partition("\n")


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


def with_first_column(name, cells):
    return "".join(f"{a},{b}\n" for a, b in zip([name, *cells], CLEAN.splitlines(), strict=True))


SAVED_FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": CLEAN.replace("net mass", "mass").replace(",", "   "),
    "spaces around cells": CLEAN.replace(",", " , "),
    "decimal comma": EUROPEAN,
    "quoted decimal comma": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "thousands points": EUROPEAN.replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "minus sign": CLEAN.replace("-", "\u2212"),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "capitals": f"{HEADER.upper()}\n{BODY}",
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,\n"),
    "title": "Survey of 2024, part 2\n\n" + CLEAN,
    "padded title": "Survey;;\n" + EUROPEAN,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "numbers as names": f"2019,2020,kind\n{BODY}",
    "index of pandas": with_first_column("", "0123"),
    "row names of R": with_first_column("", "1234")[1:],
    "shuffled ids": with_first_column("Sample_ID", "7294"),
    "chinese": f"长度,重量,kind\n{BODY}".encode("gbk"),
    "western": f"Länge µm,Preis €,kind\n{BODY}".encode("cp1252"),
    "unicode text of excel": CLEAN.replace(",", "\t").encode("utf-16"),
    "header as a comment": "# " + CLEAN.replace("net mass", "mass").replace(",", " "),
    "stray tabs": CLEAN.replace("net mass", "mass").replace(",", "\t").replace("\t3", "\t\t3"),
    "spaces before quotes": CLEAN.replace(",a", ', "a"').replace(",b", ', "b"'),
    "inch mark": with_first_column("note", ['5" pipe', "x", "y", "z"]),
    "repeated identifiers": with_first_column("PatientID", "7277"),
    "totals": with_first_column("id", "1234") + "Total:,6.75,1234.38,\n",
    "notes below": CLEAN + "\nSource: survey\nAll masses in g\n",
    "dates as numbers": with_first_column("Start date", ["45352", "45360", "45361", "45370"]),
    "dates in words": with_first_column("day", ["1 Mar 2024"] * 4).replace(",", "\t"),
    "times in words": with_first_column("time", ["Fri 20240301001 at noon"] * 4),
    "text column": with_first_column("note", ["x;y", '"p,\nq"', "", "z"]),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, form):
    data = read(SAVED_FORMS[form], label="kind")
    assert data.X.to_numpy().tolist() == VALUES
    assert data.y.tolist() == list("abab")


@pytest.mark.parametrize("above", ["", "\ufeff", "Survey\n", "Survey, May\n", "0,1,class\n"])
@pytest.mark.parametrize("label", [3, "-1"])
def test_no_header_or_one_that_only_counts(read, above, label):
    data = read(above + BODY, label=label)
    assert data.X.to_numpy().tolist() == VALUES
    assert data.y.tolist() == list("abab")


@pytest.mark.parametrize(
    ("above", "separator", "names"),
    [
        ("Samples from the river\nx y\n", " ", ["x", "y"]),
        ("Table 1\n\nx y\n", " ", ["x", "y"]),
        ("Survey 2024\nx y\n", " ", ["x", "y"]),
        ("# first run\n# second try\n# x y\n", " ", ["x", "y"]),
        ("length (cm)   net mass\n", "   ", ["length (cm)", "net mass"]),
        ("x   y\n--- ---\n", " ", ["x", "y"]),
        ("x|y\n---:|---:\n", "|", ["x", "y"]),
        ("Survey, spring\nx,y\n", ",", ["x", "y"]),
        ("Survey,2024\nx,y\n", ",", ["x", "y"]),
        ("2024\nx,y\n", ",", ["x", "y"]),
        ("Device,Foo\nSamples,4\n\nx,y\n", ",", ["x", "y"]),
        ("x, y\n", ",", ["x", "y"]),
        ("Samples from the river\n", " ", ["column 1", "column 2"]),
        ("Survey\n", ",", ["column 1", "column 2"]),
    ],
)
def test_a_title_may_hold_numbers_and_the_separator(read, above, separator, names):
    data = read(above + "".join(f"{x}{separator}{y}\n" for x, y in VALUES))
    assert data.X.to_dict("tight")["data"] == VALUES
    assert [column.title for column in data.columns] == names


@pytest.mark.parametrize(
    ("names", "is_whole"),
    [("2019,2020,2021", True), ("0,1,2", True), ("0,15,60", False), ("400.5,410.5,425", False)],
)
def test_numbers_as_names_are_not_clustered_as_a_row(read, names, is_whole):
    values = np.random.default_rng(0).uniform(0, 90, (20, 3)).round(0 if is_whole else 2)
    body = "".join(f"s{i},{x:g},{y:g},{z:g}\n" for i, (x, y, z) in enumerate(values))
    with pytest.raises(ValueError, match="row 1 could be names or data"):
        read(f"site,{names}\n{body}")
    np.testing.assert_array_equal(read(f"site,{names}\n{body}", header=1).X, values)
    np.testing.assert_array_equal(read(body).X, values)


@pytest.mark.parametrize("header", ["mass\n", ""])
def test_one_column_with_decimal_commas_is_not_split(read, header):
    assert read(header + "1,5\n2,05\n7\n").X.to_numpy().tolist() == [[1.5], [2.05], [7]]
    assert read(header + "1,5\n2,7\n", decimal=",").X.to_numpy().tolist() == [[1.5], [2.7]]


@pytest.mark.parametrize("text", ["1,5\n2,7\n-3,0\n", "Masses\n\n1,5\n2,25\n", "1,5\n2,7\n" * 500])
def test_a_lone_comma_without_a_header_is_asked_about(read, text):
    with pytest.raises(ValueError, match="'1,5' could be one number or two"):
        read(text)
    assert read(text, decimal=",").X.iloc[0].tolist() == [1.5]
    assert read(text, decimal=".").X.iloc[0].tolist() == [1, 5]
    assert read(text, label=2).X.iloc[0].tolist() == [1]


@pytest.mark.parametrize("rest", ["2,-7\n", "2,70\n", "2.5,7\n", "2,1\n12,71\n" * 50])
def test_two_columns_that_no_one_writes_as_a_number_are_read(read, rest):
    assert read("9,5\n" + rest).X.iloc[0].tolist() == [9, 5]


@pytest.mark.parametrize("cell", ["(0.5)", "0.5-"])
def test_a_column_of_accountants_negatives_is_not_dropped_as_text(read, cell):
    with pytest.raises(ValueError, match="row 2, column 'loss': expected a number"):
        read(with_first_column("loss", [cell, cell, cell, "2.5"]))


def test_spaces_and_tabs_may_both_part_numbers(read):
    assert read("x y\tz\n1.5 2\t3\n4 5.5\t6\n").X.to_numpy().tolist() == [[1.5, 2, 3], [4, 5.5, 6]]


def test_columns_that_are_not_features_are_reported(read):
    data = read("n,x,x,city,label,blank\n1,5,2,Oslo,0,\n2,3,1,Rome,1,\n3,8,1,Bern,1,\n")
    assert data.X.columns.tolist() == ["x column 2", "x column 3"]
    assert data.left_out == {
        "n": "row numbers",
        "city": "text",
        "label": "named like classes",
        "blank": "empty",
    }


@pytest.mark.parametrize("cell", ["", "NaN", "inf", "n/a", "#DIV/0!", "about 30", "3²", '"3,5"'])
@pytest.mark.parametrize("n_more", [0, 100])
def test_a_bad_cell_is_named_by_its_row_in_the_file(read, cell, n_more):
    text = f"Title\n\n{HEADER}\n{BODY * n_more}\n{BODY.replace(',30,', f',{cell},')}"
    with pytest.raises(ValueError, match=f"row {6 + 4 * n_more}, column 'net mass'"):
        read(text)


@pytest.mark.parametrize(
    ("content", "message", "cure", "first_row"),
    [
        ("x;y\n1.234;2\n5.678;3\n", "'1.234'.*--decimal", {"decimal": ","}, [1234, 2]),
        ("x\ty\n1,234\t2\n5,678\t3\n", "'1,234'.*--decimal", {"decimal": ","}, [1.234, 2]),
        (f"{HEADER}\ncm,g,\n{BODY}", "rows 1 and 2.*--header", {"header": 1}, VALUES[0]),
        ("id,400,410\n1,5,6\n2,7,8\n3,1,1\n", "--header 1", {"header": 1}, [5, 6]),
        (f"2019,2020,kind\n{BODY}", "names or data.*--header 1", {"header": 1}, VALUES[0]),
        ("2,4,6\n1.5,2,3\n", "names or data.*--header 0", {"header": 0}, [2, 4, 6]),
        ("x\n1,5\n2,7\n", "row 1 has 1 cell", {"header": 0}, [1, 5]),
    ],
)
def test_a_doubtful_file_is_refused_with_a_cure_that_works(read, content, message, cure, first_row):
    with pytest.raises(ValueError, match=message):
        read(content)
    assert read(content, **cure).X.iloc[0].tolist() == first_row


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (HEADER, "no rows of numbers"),
        ('x,kind\n1,"2\n3,4\n5,6\n', "row 2 has an unclosed quote"),
        (f"{HEADER}\n,,a\n{BODY}", "row 2, column 'length'.*empty"),
        (f"{HEADER}\nNA,NA,a\n{BODY}", "row 2, column 'length'.*'NA'"),
        ("x;y;z;kind\n1,5;2,5;3.5;a\n1,5;2,5;4.5;b\n", "row 2, column 'z'.*decimal comma"),
        (CLEAN + "a note\n", "row 6, column 'length'.*'a note'"),
        (CLEAN.replace("kind", "sort"), "no column is named 'kind'.*length, net mass, sort"),
        (CLEAN + "1,5,2,a\n", "row 6 has more than"),
        (CLEAN + BODY * 100 + "1,5,2,a\n", "row 406 has more cells"),
        (CLEAN + "1,2\n", "row 6, column 'kind'.*empty"),
        (CLEAN + BODY + "1,2,A\n", "row 10, column 'kind'.*usual spelling 'a'"),
        (CLEAN.replace("30", "3\x000"), "line 3 holds a NUL"),
        ("id,kind\n1,a\n2,b\n3,a\n", "no column is left.*row numbers"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(read, content, message):
    with pytest.raises(ValueError, match=f"data.csv: .*{message}"):
        read(content, label="kind")


@given(
    seed=st.integers(0, 2**32),
    shape=st.tuples(st.integers(3, 300), st.integers(2, 6)),
    marks=st.sampled_from([",.", ",,", ";.", ";,", "\t.", "\t,", " .", " ,"]),
    header=st.booleans(),
    index=st.booleans(),
)
def test_what_pandas_writes_comes_back_exactly(tmp_path_factory, seed, shape, marks, header, index):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=shape) * 10.0 ** rng.integers(-9, 9, shape[1])
    path = tmp_path_factory.mktemp("table") / "data.csv"
    pd.DataFrame(values).to_csv(path, sep=marks[0], decimal=marks[1], header=header, index=index)
    np.testing.assert_array_equal(read_table(path).X, values)


def test_bundled_sets_have_their_known_sizes():
    sizes = [(*data.X.shape, data.y.nunique()) for data in map(load_bundled, BUNDLED)]
    assert sizes == [(150, 4, 3), (178, 13, 3), (569, 30, 2), (1797, 64, 10), (600, 3, 3)]


@pytest.mark.parametrize(
    ("names", "encoding", "hint"),
    [("花萼长度", "gbk", None), ("Température", "cp1252", None), ("длина", "cp1251", "cp1251")],
)
def test_names_are_decoded_and_a_guess_is_owned_up_to(read, names, encoding, hint):
    data = read(CLEAN.replace("length", names).encode(encoding), encoding=hint)
    assert data.X.columns[0] == names
    assert ("guess" in "".join(data.notes)) == (hint is None)


@pytest.mark.parametrize(("word", "encoding"), [("Größe", "cp1252"), ("北京", "gbk")])
@pytest.mark.parametrize("width", [3, 40])
def test_one_word_far_down_among_many_digits_is_decoded(read, word, encoding, width):
    numbers = ",".join(map(str, np.random.default_rng(0).random(width)))
    data = read((f"Oslo,{numbers}\n" * 400 + f"{word},{numbers}\n").encode(encoding), header=0)
    assert data.columns[0].cells[-1].as_py() == word


def test_a_decimal_comma_is_found_far_down(read):
    assert read("x;y\n" + "3;4\n" * 500 + "1,5;2\n").X.iloc[-1].tolist() == [1.5, 2]


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "?", " "])
def test_incomplete_rows_can_be_skipped_but_not_bad_ones(read, cell):
    text = CLEAN.replace(",30,", f",{cell},") + "1,2,\n"
    data = read(text, label="kind", missing="skip")
    assert data.X.index.tolist() == data.y.index.tolist() == [2, 4, 5]
    assert data.notes == ["Skipped 2 incomplete rows: 3, 6."]
    with pytest.raises(ValueError, match=r"row 7, column 'net mass'.*'1O'"):
        read(text + "1,1O,a\n", missing="skip")


@pytest.mark.parametrize("columns", [["NET_MASS", "n"], "net mass,n", ["3", 1], ["3-3", "-4"]])
def test_columns_are_picked_by_name_or_position(read, columns):
    data = read(with_first_column("n", "1234").replace("0.5", "bad"), columns=columns)
    assert data.X.to_numpy().tolist() == [[1200.25, 1], [30, 2], [4, 3], [0.125, 4]]
    assert data.left_out == {"length": "not chosen", "kind": "text"}


def test_a_models_columns_are_matched_by_name_and_only_without_names_by_order(read):
    assert read(CLEAN, like=["Net Mass", "length"]).X.iloc[0].tolist() == [1200.25, 1.5]
    assert read(BODY, like=["b", "a"]).X.iloc[0].to_dict() == {"b": 1.5, "a": 1200.25}
    assert read(CLEAN, like=["column 2", "column 3"]).X.iloc[0].tolist() == VALUES[0]
    with pytest.raises(ValueError, match="not here: width"):
        read(CLEAN, like=["length", "width"])
    with pytest.raises(ValueError, match="3 features, but 2"):
        read(BODY, like=["a", "b", "c"])


def test_a_last_row_that_only_has_the_name_of_a_total_is_data(read):
    assert len(read(CLEAN + "3,3,total\n").X) == 5


def test_a_first_row_of_gaps_is_no_header(read):
    assert read(f"NA,?,a\n{BODY}", missing="skip").notes[-1] == "Skipped 1 incomplete row: 1."
