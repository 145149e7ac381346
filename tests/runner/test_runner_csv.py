"""Tables as instruments and spreadsheets save them."""

import csv
import io
from pathlib import Path

import cli
import numpy as np
import pytest
from numpy.testing import assert_array_equal

ROWS = [["0.125", "-1250.5"], ["-3.5", "2"], ["0.001", "17.25"], ["4", "-0.75"], ["2.5", "1000"]]
WANT = np.array(ROWS, float).T


def table(delimiter=",", head=("I", "II"), cell=str, end="\n", lead=None):
    rows = [[*([lead(i)] if lead else []), *map(cell, row)] for i, row in enumerate(ROWS)]
    return "".join(delimiter.join(row) + end for row in [*([head] if head else []), *rows])


def comma(cell):
    return cell.replace(".", ",")


def read(text, *options):
    Path("t.csv").write_bytes(text if type(text) is bytes else text.encode())
    return cli.result("run m.onnx t.csv", *options)[0]


@pytest.fixture(autouse=True)
def _model(_in_empty_folder):
    cli.identity("[1,channels,T]", "double")


FORMS = {
    "clean": table(),
    "no header": table(head=None),
    "tabs": table("\t"),
    "blanks": table("   ", head=None),
    "padding": table(" , "),
    "no last newline": table().rstrip(),
    "BOM and CRLF": "\ufeff" + table(end="\r\n"),
    "BOM and no header": "\ufeff" + table(head=None),
    "CR": table(end="\r"),
    "UTF-16": table("\t", end="\r\n").encode("utf-16"),
    "Latin-1": table(head=("I (µV)", "II (µV)")).encode("latin-1"),
    "titles": "Holter export\nSample rate: 360 Hz\n\n" + table(),
    "titles with cells": "Patient,A\n,\n" + table(),
    "comments": "# made by a logger\n% gain = 24\n" + table() + "# end\n",
    "NumPy's header": "# " + table(),
    "units": "I,II\n" + table(head=("mV", "mV")),
    "empty rows": "\n" + table(end="\n\n") + ",\n",
    "trailing delimiter": table(end=",\n"),
    "quotes": table(head=('"I, left"', '"II\nright"'), cell='"{}"'.format),
    "semicolons": table(";"),
    "decimal commas": table(";", cell=comma),
    "quoted decimal commas": table(cell=lambda cell: f'"{comma(cell)}"'),
    "tabs and decimal commas": table("\t", cell=comma),
    "sep line": "sep=;\n" + table(";", cell=comma),
    "thousands": table(";", cell=comma).replace("1250", "1.250"),
    "exponents": table(cell=lambda cell: f"{float(cell):+.5E}"),
    "minus signs": table().replace("-", "\u2212"),
    "time column": table(head=("Time (s)", "I", "II"), lead=lambda i: str(i / 4)),
    "dates": table(head=("when", "I", "II"), lead="2024-03-01 10:00:0{}".format),
    "dates in words": table(head=("when", "I", "II"), lead="1 May 2024 10 h 0{}".format),
    "blanks and decimal commas": table(" ", cell=comma),
    "a unit for the time alone": "t,I,II\n" + table(head=("ms", "", ""), lead=str),
    "a channel named T": table(head=("T", "P")),
    "stray quote": table(head=('I 5"', "II")),
    "big-endian UTF-16": ("\ufeff" + table(head=("\U0001f600", "II"))).encode("utf-16-be"),
    "numbered columns": table(head=("time", "1", "2"), lead=str),
    "pandas index": table(head=("", "0", "1"), lead=str),
    "remarks": table(head=None).replace("-0.75", "-0.75,lead off"),
    "total row": table(head=("time", "I", "II"), lead=str) + "Total,3.126,-232\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(form):
    assert_array_equal(read(FORMS[form]), WANT)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("PM2.5\n0.5\n12.25\n", []),
        ("Logger 2.1\nvalue\n0.5\n\n12.25\n", []),
        ("Wert\n0,5\n12,25\n", []),
        ("0,5\n12,25\n", ["--decimal", "comma"]),
    ],
)
def test_a_single_column(text, options):
    assert read(text, *options).tolist() == [[0.5, 12.25]]


@pytest.mark.parametrize("columns", [["II", "I"], ["ii,i"], ["3", "2"]])
def test_columns_are_chosen_by_name_or_number(columns):
    text = table(head=("note", "I (mV)", "II (mV)"), lead=lambda i: "" if i else "start")
    assert_array_equal(read(text, *(f"--column={name}" for name in columns)), WANT[::-1])


def test_a_name_from_utf16_keeps_its_surrogate_pairs():
    text = table(head=("\U0001f600", "II")).encode("utf-16")
    assert_array_equal(read(text, "--column=\U0001f600"), WANT[:1])


@pytest.mark.parametrize("rest", ["0.5", "17"])
@pytest.mark.parametrize("first", [[0], [0, 1, 2], [1, 2, 3]])
def test_a_first_row_that_counts_could_be_a_header(first, rest):
    text = ",".join(map(str, first)) + ("\n" + ",".join([rest] * len(first))) * 3
    Path("t.csv").write_text(text)
    assert "give --header yes or --header no" in cli.error("run m.onnx t.csv")
    assert read(text, "--header=yes").shape == (len(first), 3)
    assert read(text, "--header=no")[:, 0].tolist() == first


@pytest.mark.parametrize("head", ["F,T,P", "F,t,P", "Sample,Tempo,Reaction time"])
def test_a_name_alone_does_not_make_a_column_the_time(head):
    assert read(head + "\n2.5,1,7\n1.5,3,9\n2,2,8\n").shape == (3, 3)


def test_a_table_comes_through_a_pipe():
    for options in ["", "--input-format csv"]:
        assert_array_equal(cli.result(f"run m.onnx - {options}", feed=table().encode())[0], WANT)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table().replace("17.25", ""), "line 4, column 2 ('II'): a value is missing"),
        (table().replace("0.125", ""), "line 2, column 1 ('I'): a value is missing"),
        (table(head=None).replace("0.125", "NaN"), "line 1, column 1: a value is missing"),
        (table().replace("-3.5", "#DIV/0!"), "line 3, column 1 ('I'): a value is missing"),
        (table().replace("17.25", "lead off"), "line 4, column 2 ('II'): 'lead off' is not a"),
        (table() + "1.5,2.5\n" * 300 + "1.5\n", "line 307, column 2 ('II'): a value is missing"),
        (table() + "1,2,3\n", "line 7 has 3 cells"),
        (table() + '"1,2\n', "line 7: a quote is never closed"),
        (table(";", cell=comma) + "1.5;2\n", "line 7, column 1 ('I'): '1.5' does not have the"),
        ("value\nabout 0.5\n1.5\n2.5\n", "line 2, column 1 ('value'): 'about 0.5' is not"),
        ("k,v\na,about 5\nb,6\nc,7\n", "line 2, column 2 ('v'): 'about 5' is not"),
        ("about 0.5\n1.5\n2.5\n", "line 1, column 1: 'about 0.5' is not"),
        ("12,5\n13,7\n", "line 1: '12,5' could be two columns or one number"),
        ("a;b\n1.234;2.345\n", "line 2: '1.234' could have a decimal mark or a thousands"),
        (table().replace("17.25", "1e40"), "line 4, column 2 ('II'): float32 cannot hold"),
        (table().replace("17.25", "1e400"), "line 4, column 2 ('II'): '1e400' is too large"),
        ("I,II\n", "no column holds numbers"),
        ("I,II\n1,\0\n", "line 2 holds a zero byte"),
    ],
    ids=lambda text: text[-20:],
)
def test_what_is_missing_or_ambiguous_is_named_with_its_line(text, message):
    cli.identity("[1,channels,T]")
    Path("t.csv").write_text(text)
    assert message in cli.error("run m.onnx t.csv -o y.npy")


@pytest.mark.parametrize("text", ["v\n\n1.5\n2.5\n", 'v\n1.5\n""\n2.5\n'])
def test_a_gap_in_a_single_column_gets_a_warning(text):
    Path("t.csv").write_text(text)
    assert "has no value" in cli.run("run m.onnx t.csv").err


def test_the_number_of_columns_must_suit_the_model():
    Path("t.csv").write_text(table())
    assert "the columns are 'I', 'II'" in cli.error("run m.onnx t.csv --column V5")
    cli.identity("[1,T]")
    assert "choose with --column" in cli.error("run m.onnx t.csv")


@pytest.mark.parametrize(("path", "delimiter"), [("y.csv", ","), ("y.tsv", "\t")])
def test_a_signal_comes_out_with_a_column_for_each_channel(path, delimiter):
    Path("t.csv").write_text(table())
    cli.run(f"run m.onnx t.csv -o {path}")
    assert Path(path).read_text() == table(delimiter)


def test_float32_is_printed_with_the_digits_that_bring_it_back():
    cli.identity("[A,B]")
    x = np.random.default_rng(0).normal(size=(20, 30)).astype(np.float32) ** 9
    np.save("x.npy", x)
    text = io.StringIO(cli.run("run m.onnx x.npy -o -").out)
    assert_array_equal(np.loadtxt(text, np.float32, delimiter=",", skiprows=1), x)


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("-2", "'-2"),
        ("007", "'007"),
        ('a,"b"', 'a,"b"'),
        ("a\n\x1b\x9b", "a????"),
    ],
)
def test_names_stay_text_in_a_spreadsheet(name, cell):
    cli.identity("[N]", rename={"y": name})
    rows = list(csv.reader(io.StringIO(cli.run("run m.onnx -i x=3 -o -").out)))
    assert rows == [[cell], ["3"]]
