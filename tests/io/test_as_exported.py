"""Files as spreadsheets, survey tools and annotation tools export them."""

import io
import json
import math
import zipfile
from datetime import datetime

import pytest
from xlsxwriter import Workbook

import nbx_widgets as nbx
from nbx_widgets.data.columns import numbers_in
from nbx_widgets.io.new_rows import read_new_rows
from tests.io.files import (
    MAIL,
    changed_workbook,
    delimited,
    labels_of,
    notes_of,
    rows_of,
    workbook,
)

TICKETS = [[f"please help with ticket w{n}", "ab"[n % 2]] for n in range(6)]


def merging(rows, *ranges):
    return changed_workbook(rows, lambda sheet: [sheet.merge_cells(each) for each in ranges])


def test_a_merged_cell_counts_for_each_of_its_rows(write):
    rows = [["label", "text", "size"], *(["ab"[n // 3], f"word w{n}", n] for n in range(6))]
    data = nbx.load(write(merging(rows, "A2:A4", "A5:A7", "C3:C4")), "label", numbers="size")
    assert labels_of(data) == list("aaabbb")
    assert data.values[0].tolist() == [0, 1, 1, 3, 4, 5]
    assert "merged cell counts for each of its rows, which fills 5 cells" in notes_of(data)


def test_merged_titles_headings_and_tall_rows_make_no_rows():
    rows = [["Title"], ["text", "label"], [], ["win", "a"], [], ["lunch", "b"], []]
    book = merging(rows, "A1:B1", "A2:A3", "B2:B3", "A4:A5", "B4:B5", "A6:A7", "B6:B7")
    assert rows_of(book) == [["text", "label"], ["win", "a"], ["lunch", "b"]]


def test_formulas_without_a_value_are_refused_where_they_are_used(write):
    rows = [["text", "label", "size"], *([*row, "=1+1"] for row in TICKETS)]
    path = write(workbook(Data=rows))
    with pytest.raises(nbx.NbxError, match=r"'size'.* not stored\. Open the file .* and save it"):
        nbx.load(path, "label")
    assert len(nbx.load(path, "label", text="text")) == 6
    sizes = nbx.load(write("size,label\n1,a\n2,b\n2,b\n", "sizes"), "label")
    with pytest.raises(nbx.NbxError, match="not stored"):
        read_new_rows(path, sizes)
    with pytest.raises(nbx.NbxError, match="not stored"):
        rows_of(workbook(Data=[["text", "label"], ["=Other!A1", "=Other!B1"]]))


def test_a_formula_that_gives_no_text_or_lies_below_the_table_is_fine(write):
    file = io.BytesIO()
    with Workbook(file) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([["text", "label"], *TICKETS]):
            sheet.write_row(at, 0, row)
        sheet.write_formula("B2", "=C2", value="a")
        sheet.write_formula("B3", "=C3", value=" ")
        sheet.write_formula("B9", "=COUNTA(B2:B7)", value="")
    assert labels_of(nbx.load(write(file.getvalue()), "label")) == ["a", None, *"abab"]


ANSWERS = [[f"R_{n}", text, label] for n, (text, label) in enumerate(TICKETS)]
QUESTIONS = ["Response ID", "What went wrong, in your own words?", "Which team should look at it?"]
IMPORT_IDS = [json.dumps({"ImportId": name}) for name in ("_recordId", "QID1_TEXT", "QID2")]


@pytest.mark.parametrize("written", [delimited, lambda rows: workbook(Data=rows)])
@pytest.mark.parametrize(
    "extra",
    [
        [QUESTIONS, IMPORT_IDS],
        [["", "Open-Ended Response", "Response"]],
        [["Response", "Response", "Response"]],
    ],
)
def test_the_extra_headings_of_a_survey_are_skipped(write, written, extra):
    content = written([["id", "Q1", "Q2"], *extra, *ANSWERS])
    assert rows_of(content) == [["id", "Q1", "Q2"], *ANSWERS]
    assert "of a survey's header" in notes_of(nbx.load(write(content), "Q2"))
    assert len(rows_of(content, header_row=1, keep_every_row=True)) == 7 + len(extra)


def test_response_may_be_a_label():
    rows = [["text", "label"], ["thanks for that", "Response"], *TICKETS]
    assert rows_of(delimited(rows)) == rows


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1251", ("не спам", "спам")),
        ("cp1253", ("ανεπιθύμητο μήνυμα για όλους", "καλό μήνυμα από την ομάδα")),
        ("cp1252", ("à côté de l'été", "ää öö £5 €")),
    ],
)
def test_windows_code_pages(write, encoding, labels):
    content = delimited([["text", "label"], *([f"w{n}", labels[n % 2]] for n in range(6))])
    data = nbx.load(write(content.encode(encoding)), "label")
    assert data.labels == labels
    assert f"read as Windows-{encoding[2:]}" in notes_of(data)


def test_a_label_in_a_list_of_one(write):
    def lines(*labels):
        return "\n".join(json.dumps({"text": "win cash", "label": label}) for label in labels)

    path = write(lines(["spam"], ["ham"], [], ["ham"]))
    assert labels_of(nbx.load(path, "label", text="text")) == ["spam", "ham", None, "ham"]
    assert len(nbx.explainer(write(MAIL, "mail"), label="label").evaluate(path)) == 3
    with pytest.raises(nbx.NbxError, match="Give each row one label"):
        nbx.load(write(lines(["spam"], ["ham", "spam"])), "label", text="text")


@pytest.mark.parametrize(
    ("part", "content", "what"),
    [
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet", "OpenDocument spreadsheet"),
        ("word/document.xml", "", "Word document"),
        ("xl/workbook.bin", "", "binary workbook"),
        ("rows.csv", MAIL, "Unpack it"),
    ],
)
def test_other_archives_are_named_for_what_they_are(part, content, what):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(part, content)
    with pytest.raises(nbx.NbxError, match=what):
        rows_of(file.getvalue())


# Values


def loaded(write, cells, **options):
    rows = [["x", "label"], *([cell, "ab"[at % 2]] for at, cell in enumerate(cells))]
    return nbx.load(write(delimited(rows)), "label", **options)


def dates_of(data):
    column = data.featurizer.columns["x"]
    return [str(column.notation.value(at)) for at in numbers_in(column, data.frame["x"])]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0.02", "5%", "0.08"], [0.02, 0.05, 0.08]),
        (["2%", "0.05", "8%"], [0.02, 0.05, 0.08]),
        (["2", "5%", "8"], [2, 5, 8]),
        (["0.2%", "0.5", "0.8%"], [0.2, 0.5, 0.8]),
    ],
)
def test_percentages_among_bare_numbers(write, cells, expected):
    assert loaded(write, cells).values[0].tolist() == expected


@pytest.mark.parametrize(
    ("cells", "day_first", "expected"),
    [
        (["12.01.2024", "02.03.2024"], False, ["2024-12-01", "2024-02-03"]),
        (["12.01.2024", "02.03.2024"], None, ["2024-01-12", "2024-03-02"]),
        (["12.01.2024", "03.25.2024"], None, ["2024-12-01", "2024-03-25"]),
        (["12.01.2024", "25.03.2024"], False, ["2024-01-12", "2024-03-25"]),
        (["15/06/55", "15/06/04"], None, ["1955-06-15", "2004-06-15"]),
        (["15/06/45", "15/06/55"], None, ["1945-06-15", "1955-06-15"]),
        (["15/06/31", "15/06/99"], None, ["2031-06-15", "1999-06-15"]),
    ],
)
def test_the_order_and_the_century_of_dates(write, cells, day_first, expected):
    data = loaded(write, cells, day_first=day_first)
    assert dates_of(data) == [f"{day} 00:00:00" for day in expected]
    notation = data.notation_of("x")
    assert [notation.write(notation.read(cell)) for cell in cells] == cells


def test_the_time_stamps_of_google_forms(write):
    cells = ["2023/08/10 6:07:10 PM GMT+5:30", "2023/08/10 9:00:00 AM GMT-4"]
    assert dates_of(loaded(write, cells)) == [
        "2023-08-10 18:07:10+05:30",
        "2023-08-10 18:30:00+05:30",
    ]
    named = loaded(write, ["2023/08/10 6:07:10 PM EST", "2023/08/11 6:07:10 AM EST"])
    assert dates_of(named)[0] == str(datetime(2023, 8, 10, 18, 7, 10))


def test_one_padded_number_does_not_make_codes(write):
    numbers = [str(n * 7 % 90) for n in range(1, 41)]
    assert loaded(write, [*numbers, "00"]).values[0][-1] == 0
    codes = loaded(write, [*numbers, "01", "02"] * 2)
    assert codes.featurizer.columns["x"].kind == "category"


def test_a_word_among_numbers_is_missing_unless_the_column_was_named(write):
    cells = [*(str(n * 7) for n in range(1, 13)), "lots"]
    data = loaded(write, cells)
    assert math.isnan(data.values[0][-1])
    assert "missing values, in 1 row: 'lots'. The first is in row 14" in notes_of(data)
    assert data.frame["x"].tolist() == cells
    with pytest.raises(nbx.NbxError, match="'lots' in row 14"):
        loaded(write, cells, numbers="x")


@pytest.mark.parametrize("cells", [["1", "2", "5"], ["2024-01-01", "2024-02-01", "2024-03-01"]])
def test_a_word_in_rows_to_predict_is_missing(write, cells):
    data = loaded(write, cells)
    rows = read_new_rows(write("\n".join(["x", *cells, "tbc"]), "new"), data)
    assert rows.frame["x"].isna().tolist() == [False, False, False, True]
    assert "'tbc'. The first is in row 5 of new" in rows.warnings[0]
    with pytest.raises(nbx.NbxError, match="'red' in row 2"):
        read_new_rows(write("x\nred\nblue\n", "new"), data)


def test_a_saved_model_reads_dates_as_its_data_did(write):
    cells = ["12.01.55", "02.03.24"] * 3
    model = nbx.explainer(loaded(write, cells, day_first=False), model="naive_bayes")
    assert model.to_estimator().predict([{"x": cell} for cell in cells]).tolist() == list("ababab")
