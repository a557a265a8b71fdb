"""What may be data is kept, and the user can say how a file is read."""

import gzip
import io
import pickle
from datetime import datetime

import joblib
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import nbx_widgets as nbx
from tests.io.files import delimited, features_of, labels_of, notes_of, rows_of, workbook
from tests.released.misread import FILES, HEADER, SIZED, TICKETS, content_of

CANNED = [HEADER, *[["Cannot log in", "Tech"], ["Refund please", "Billing"]] * 15]


def sizes(data):
    """Training rows, unlabelled rows and labels."""
    return len(data), len(data.to_frame()) - len(data), len(data.labels)


@pytest.mark.parametrize("save", [delimited, lambda rows: workbook(Data=rows)], ids=["csv", "xlsx"])
@pytest.mark.parametrize(
    ("rows", "unlabelled"),
    [
        ([*CANNED, ["Refund for my parcel", ""], ["Cannot open the app", ""]], 2),
        ([*SIZED, [], ["one more to sort", "", ""]], 1),
        ([*SIZED, ["# 1 priority", "", ""]], 1),
        ([*SIZED, ["Average", "", "3"]], 1),
        ([SIZED[0], ["", "", "?"], *SIZED[1:]], 1),
        ([["a first one to sort"], *TICKETS], 1),
    ],
)
def test_a_row_that_could_be_an_example_is_kept_as_a_query(write, save, rows, unlabelled):
    data = nbx.load(write(save(rows)), label=2)
    assert sizes(data)[:2] == (30, unlabelled)


@pytest.mark.parametrize("last", ["Source: a survey,,", "Total,,465", "(30 rows affected),,"])
@pytest.mark.parametrize("first", ["team", "number"])
def test_a_row_that_cannot_be_one_is_skipped_unless_every_row_is_kept(write, first, last):
    frame = pd.DataFrame(TICKETS, columns=HEADER).assign(size=range(1, 31))
    frame = frame.assign(number=range(30))[[first, "text", "size"]].rename(columns={first: "y"})
    path = write(
        frame.assign(y=frame["y"] % 3 if first == "number" else frame["y"]).to_csv(index=False)
        + last
    )
    data = nbx.load(path, label="y", text="text")
    assert sizes(data) == (30, 0, 3)
    assert last.partition(",")[0] in notes_of(data)
    assert sizes(nbx.load(path, label="y", text="text", keep_every_row=True)) == (31, 0, 4)


@pytest.mark.parametrize(
    "last",
    [
        "Total,30,",
        "\n,Source: a survey,",
        "Average,0.5,2.83",
        "\nChecked by,,Ann",
        "\nFrom a survey, 2024, page 3, top",
    ],
)
def test_totals_and_footnotes_under_a_column_of_text(write, last):
    data = nbx.load(write(delimited(SIZED) + last), label="team")
    assert (sizes(data), data.featurizer.columns["size"].kind) == ((30, 0, 3), "number")


@pytest.mark.parametrize(
    "content",
    ["n,y\n1,Poor\n1,Poor\n9,Good\n5,Average\n", "text,y\nbad,1\nbad,1\ngood,5\naverage,3\n"],
)
def test_average_may_be_a_label_or_a_text(write, content):
    assert sizes(nbx.load(write(content), label="y")) == (4, 0, 3)


def test_a_doubtful_last_row_is_kept_and_named(write):
    data = nbx.load(write(delimited([HEADER, *TICKETS]) + "\nExported by Ann, 2024"), label="team")
    assert len(data) == 31
    assert "may be a footnote" in notes_of(data)


def test_a_row_with_neither_id_nor_label_gets_an_id(write):
    path = write("id,text,y\n7,aa,p\n9,bb,q\n\n,cc,\n")
    assert nbx.load(path, label="y", id="id").to_frame().index.tolist() == [7, 9, 10]


@pytest.mark.parametrize("name", ["wide_title", "few_labels", "long_headings"])
def test_the_header_is_found_without_knowing_a_columns_name(name):
    assert rows_of(content_of(name))[0][-1].lower() == "team"


def test_a_blank_row_among_the_first_does_not_make_them_titles():
    rows = [HEADER, *TICKETS[:2], [], ["hi", "Rare"], *TICKETS[2:]]
    assert rows_of(delimited(rows)) == [row for row in rows if row]


def test_the_user_names_the_header_row_as_a_spreadsheet_numbers_it(write):
    rows = [["a", "b"], ["c", "d"], [], ["1", "2"], ["3", "4"], ["5", "6"]]
    for path in (write(delimited(rows)), write(workbook(Data=rows), "book")):
        data = nbx.load(path, label="2", header_row=4)
        assert data.to_frame().to_dict("list") == {"1": ["3", "5"], "2": ["4", "6"]}
        for row, reason in ((3, "is empty"), (6, "no rows below"), (0, "counted from 1")):
            with pytest.raises(nbx.NbxError, match=reason):
                nbx.load(path, label="2", header_row=row)


def test_the_user_names_the_delimiter_and_the_encoding_once(write):
    rows = [["текст", "y"], ["да, конечно", "p"], ["нет, никогда", "q"]]
    content = delimited(rows, delimiter="~")
    path = write(content.encode("cp1251"))
    model = nbx.explainer(path, label="y", text="текст", delimiter="~", encoding="cp1251")
    assert features_of(model.data, 0) == ["да", "конечно"]
    for later in (path, write(content, "utf-8"), write(delimited(rows), "commas")):
        assert model.evaluate(later).right.tolist() == [True, True]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"encoding": "klingon"}, "no encoding 'klingon'"),
        ({"encoding": "zlib"}, "no encoding 'zlib'"),
        ({"encoding": "ascii"}, "not text in ascii"),
        ({"delimiter": "::"}, "one character"),
        ({"header": 2}, "use header_row"),
        ({"header": False, "header_row": 2}, "Leave one of them out"),
        ({"missing_labels": True}, "lists what stands for no label"),
    ],
)
def test_a_bad_option(write, options, reason):
    with pytest.raises(nbx.NbxError, match=reason):
        nbx.load(write("text,y\ncafé,p\ntea,q\n"), label="y", **options)


def test_marks_for_a_missing_label_are_named_and_one_option_takes_them(write):
    marks = ["N/A", "?", "-", "NULL", "#N/A"]
    path = write(delimited([HEADER, *TICKETS, *(["to sort", mark] for mark in marks)]))
    data = nbx.load(path, label="team")
    assert sizes(data) == (35, 0, 8)
    assert all(repr(mark) in notes_of(data) for mark in marks)
    model = nbx.explainer(path, label="team", missing_labels=[mark.lower() for mark in marks])
    assert sizes(model.data) == (30, 5, 3)
    assert len(model.evaluate(path)) == 30


def test_stray_quotes_do_not_swallow_the_rows_between_them(write):
    data = nbx.load(write(FILES["stray_quotes"]), label="team")
    assert labels_of(data) == [team for _, team in TICKETS]
    assert "lines 4 and 9" in notes_of(data)


def test_a_text_of_several_lines_with_commas_is_one_cell():
    rows = [HEADER, *TICKETS, ["Dear Sir, or Madam\nthanks, and bye\nAnn", "Tech"]]
    assert rows_of(delimited(rows)) == rows


@pytest.mark.parametrize("options", [{}, {"delimiter": ";"}])
def test_a_file_that_a_spreadsheet_padded_with_commas(options):
    content = "temp;wet;label,,\n2,6;11,9;a;;\n2;9,4;b;;,\n"
    assert rows_of(content, **options) == [
        ["temp", "wet", "label"],
        ["2,6", "11,9", "a"],
        ["2", "9,4", "b"],
    ]


@pytest.mark.parametrize(
    ("content", "cells"),
    [
        ("a;b,p\nc;d,q\n", ["a;b", "p"]),
        ("1,5;p\n2,5;q\n", ["1,5", "p"]),
        ("a, b;p\nc, d;q\n", ["a, b", "p"]),
    ],
)
def test_of_two_delimiters_that_fit_alike_a_comma_in_a_number_or_a_text_is_none(content, cells):
    assert rows_of(content, header=False)[1] == cells


@pytest.mark.parametrize("code", [" [GO:000000{}]", " of kind {}"])
def test_long_terms_between_separators_are_tokens(code):
    terms = [f"repair of a broken cell wall{code.format(n)}" for n in range(5)]
    cells = [f"{terms[n % 5]}; {terms[n // 5]}" for n in range(20)]
    data = nbx.load(pd.DataFrame({"terms": cells, "y": [0, 1] * 10}), label="y")
    assert sorted(data.features.names) == terms


def test_arff_with_tabs_between_values():
    header = "@relation r\n@attribute note string\n@attribute n real\n@attribute y {p,q}\n@data\n"
    rows = rows_of(header + "'a\tb'\t1\tp\nc,\t2 \t q\n")
    assert rows[1:] == [["a\tb", "1", "p"], ["c", "2", "q"]]


def test_parquet_as_other_programs_write_it(write):
    table = pa.table(
        {
            "until": pa.array([datetime(9999, 12, 31), datetime(2020, 1, 1)], pa.timestamp("us")),
            "at": pa.array([1_500, 3_600 * 10**9], pa.time64("ns")),
            "y": pa.array([b"ham", b"spam"]),
        }
    )
    file = io.BytesIO()
    parquet.write_table(table, file, use_deprecated_int96_timestamps=True, store_schema=False)
    data = nbx.load(write(file.getvalue()), label="y")
    assert labels_of(data) == ["ham", "spam"]
    assert features_of(data, 0) == ["at = 0:00:00.000001", "until = 9999-12-31"]


def dumped(compress):
    file = io.BytesIO()
    joblib.dump({"weights": [1, 2]}, file, compress=compress)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "what"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a picture"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "a picture"),
        (b'<?xml version="1.0"?>\n<svg xmlns="x">\n<g a="1,2"/>\n</svg>\n', "an SVG picture"),
        (b"<!DOCTYPE html><html>", "a web page"),
        (b"%PDF-1.7\n", "a PDF"),
        (dumped(0), "a saved model"),
        (dumped(3), "a saved model"),
        (gzip.compress(pickle.dumps([1], protocol=2)), "a saved model"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_kind_of_file_is_named(write, content, what):
    with pytest.raises(nbx.NbxError, match=f"data.csv is {what}"):
        nbx.load(write(content), label="y")


def test_a_bad_cell_is_named_by_its_file_and_its_row_in_the_sheet(write):
    rows = [["Sizes"], [], *SIZED[:11], [], *SIZED[11:], ["last one", "Tech", "big"]]
    for content in (workbook(Data=rows), delimited(rows)):
        with pytest.raises(nbx.NbxError, match=r"'big' in row 35 of sizes\.x is not"):
            nbx.load(write(content, "sizes.x"), label="team", numbers="size")
        model = nbx.explainer(write(delimited(SIZED)), label="team")
        with pytest.raises(nbx.NbxError, match=r"'big' in row 35 of test\.x is not"):
            model.evaluate(write(content, "test.x"))
