"""Predictions come as the user's file with more columns, by the writer of the corrected data."""

import csv
import datetime
import io
import json
import os

import arff
import pandas as pd
import pytest
from pyarrow import parquet

import nbx_widgets as nbx
from nbx_widgets.cli import main
from nbx_widgets.io import copies
from nbx_widgets.io.corrected import revision_of
from tests.ui.screen import Screen, messages, on_messages
from tests.views.report.libreoffice import saved_by_libreoffice
from tests.views.report.test_own_file import as_parquet
from tests.views.report.test_workbook import (
    HEADINGS,
    NEW,
    OPTIONS,
    column,
    opened,
    orders,
    parts,
)

ADDED = ["predicted", "probability", "confidence", "contender", "reasons"]
IDS = ["1234567890123456781", "1234567890123456782"]


def predicting(content, name, screen=None):
    screen = (screen or on_messages()).go("Predict")
    screen.upload("Upload a file", name, content)
    screen.press("Predict these rows")
    return screen


def all_shown(book, sheet):
    sheet.set_column("E:E", 10)
    sheet.set_column("H:XFD", None, None, {"hidden": True})


def test_a_workbook_gets_columns_and_keeps_all_else():
    name, content = predicting(orders(all_shown), "new.xlsx").export("Predictions (Excel)")
    book = opened(content)
    sheet, old = book.active, opened(orders()).active
    assert (name, book.sheetnames[1:]) == ("new-predictions.xlsx", ["Summary", "Apart"])
    assert [row[:7] for row in sheet.values] == list(old.values)
    assert list(sheet.values)[1] == (*HEADINGS, *ADDED)
    assert (sheet["I3"].number_format, sheet["H9"].value) == ("0.00%", None)
    assert (sheet.tables["Orders"].ref, sheet.tables["Orders"].column_names[7:]) == ("A2:L8", ADDED)
    assert [sheet.column_dimensions[at].hidden for at in "HLM"] == [False, False, True]
    stored, saved = (
        opened(each, data_only=True) for each in (content, saved_by_libreoffice(content))
    )
    for letter in "DFHL":
        assert column(saved.active, letter) == column(stored.active, letter)
    assert column(saved.active, "I") == pytest.approx(column(stored.active, "I"))
    assert stored.active["C9"].value == 210


def test_a_hidden_column_is_not_sent_on_in_any_form():
    screen = predicting(orders(), "new.xlsx")
    screen.press("Download predictions")
    assert screen.text("popup").count("Leaves out the hidden column salary") == 3
    content = screen.press("Predictions (Excel)")[1]
    sheet = opened(content).active
    assert list(sheet.values)[1] == (*HEADINGS[:4], *HEADINGS[5:], *ADDED)
    assert list(sheet.values)[2][:5] == (3, "late parcel", 10, datetime.datetime(2024, 1, 3), 20)
    texts = (
        screen.export(name)[1].decode() for name in ("Predictions (CSV)", "Predictions, exact")
    )
    for text in ("".join(parts(content).values()), *texts):
        assert "salary" not in text
        assert ">77003" not in text.replace(",", ">")


def test_a_hidden_column_that_the_model_reads_stays(write):
    screen = Screen(nbx.dashboard(write(orders()), label="team", numbers="salary"))
    sheet = opened(predicting(orders(), "new.xlsx", screen).export("Predictions (Excel)")[1]).active
    assert (sheet["E3"].value, sheet.column_dimensions["E"].hidden) == (77_003, True)


def test_a_workbooks_rows_without_a_label_keep_their_types(write):
    content = orders(lambda book, sheet: sheet.write_blank("G4", None, book.add_format()))
    screen = Screen(nbx.dashboard(write(content), **OPTIONS)).go("Predict")
    screen.press("Take the 1 row without a label")
    headings, row = opened(screen.export("Predictions (Excel)")[1]).active.values
    assert "salary" not in headings
    assert row[:4] == (4, "secret remark", 20, datetime.datetime(2024, 1, 4))


def test_long_ids_and_phone_numbers_stay_as_they_were():
    lines = ["id;phone;text", f"{IDS[0]};+44 20 7946 0000;win cash", f'{IDS[1]};007;"lunch"']
    screen = predicting("\r\n".join(lines).encode(), "new.csv")
    sheet = opened(screen.export("Predictions (Excel)")[1]).active
    assert (column(sheet, "A")[1:], column(sheet, "B")[1:]) == (IDS, ["+44 20 7946 0000", "007"])
    assert b";'+44 20" in screen.export("Predictions (CSV)")[1]
    name, exact = screen.export("Predictions, exact copy (CSV)")
    ends = [";predicted;", ";spam;0.", ";ham;0."]
    assert name == "new-predictions-exact.csv"
    for old, end, new in zip(lines, ends, exact.decode().split("\r\n"), strict=True):
        assert new.startswith(old + end)


def test_long_ids_of_a_typed_file_stay_apart_in_excel():
    records = [{"id": int(each), "text": "win"} for each in IDS]
    content = predicting(as_parquet(records), "new.parquet").export("Predictions (Excel)")[1]
    assert column(opened(content).active, "A")[1:] == IDS


def test_a_cell_that_excel_would_cut_is_refused_and_csv_has_it():
    screen = predicting(b"id,text\n1," + b"cash " * 8_000, "new.csv")
    screen.press("Download predictions")
    screen.press("Predictions (Excel)")
    assert "40,000 characters" in screen.message
    assert b"cash " * 8_000 in screen.export("Predictions (CSV)")[1]


RECORDS = [{"n": 1, "text": "win cash"}, {"n": 2, "text": "lunch"}]
ARFF = (
    "@relation r\n@attribute n real\n@attribute text string\n@data\n1,'win cash' % a\n{0 2,1 lunch}"
)


def arff_records(content):
    read = arff.loads(content.decode().replace(" % a", ""))
    return [dict(zip(dict(read["attributes"]), row, strict=True)) for row in read["data"]]


@pytest.mark.parametrize(
    ("content", "read"),
    [
        (as_parquet(RECORDS), lambda raw: parquet.read_table(io.BytesIO(raw)).to_pylist()),
        (json.dumps(RECORDS).encode(), json.loads),
        (ARFF.encode(), arff_records),
    ],
    ids=["parquet", "json", "arff"],
)
def test_the_exact_copy_is_in_the_files_format(content, read):
    rows = read(predicting(content, "new").export("Predictions, exact copy")[1])
    expected = nbx.explainer(messages(), label="label").predict(["win cash", "lunch"])
    assert list(rows[0]) == ["n", "text", *ADDED]
    assert [list(row.values())[:5] for row in rows] == [
        [1, "win cash", "spam", pytest.approx(expected.probability.iloc[0]), None],
        [2, "lunch", "ham", pytest.approx(expected.probability.iloc[1]), None],
    ]


def test_columns_can_be_added_to_corrected_data(write):
    data = nbx.explainer(write(orders()), **OPTIONS).edit(remove=[4], add=[(NEW, "post")]).data
    revision = revision_of(data).with_columns(pd.DataFrame({"Team": list("abcdef")}))
    sheet = opened(copies.to_excel(revision).content).active
    assert column(sheet, "H") == [None, "Team (nbx)", *"abcdef", None]
    assert column(sheet, "A")[2:7] == [3, 5, 6, 7, 8]
    assert sheet.tables["Orders"].ref == "A2:H8"
    assert pd.read_csv(io.StringIO(copies.to_csv(revision).text)).iloc[:, -1].sum() == "abcdef"


@pytest.fixture
def predict(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    messages().to_csv("mail.csv", index=False)

    def run(content, options=""):
        (tmp_path / "new").write_bytes(content)
        return main(f"predict mail.csv --label label --queries new {options}".split())

    return run


def test_a_line_break_in_a_cell_is_unchanged_on_windows(predict, tmp_path, monkeypatch):
    content = b'id,text\r\n1,"win\r\ncash"\r\n2,"team\nlunch"\r\n'
    stdout = io.TextIOWrapper(io.BytesIO(), newline="\r\n")
    monkeypatch.setattr(os, "linesep", "\r\n")
    monkeypatch.setattr("sys.stdout", stdout)
    assert predict(content, "--output out.csv") == predict(content) == 0
    for written in ((tmp_path / "out.csv").read_bytes(), stdout.buffer.getvalue()):
        rows = csv.reader(io.StringIO(written.decode(), newline=""))
        assert [row[1] for row in rows] == ["text", "win\r\ncash", "team\nlunch"]


@pytest.mark.parametrize(
    "content",
    [
        "win, cash\nlunch\n",
        "text\nwin, cash\nlunch\n",
        'text\tn\n"win, cash\t1\nlunch\t2\n',
        'id,text\n1,"win, cash",\n2,lunch,\n',
    ],
    ids=["lines", "one column", "no quoting", "trailing commas"],
)
def test_the_new_columns_line_up_with_their_headings(predict, capsys, content):
    assert predict(content.encode()) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert table.predicted.tolist() == ["spam", "ham"]
    assert table.text[0].endswith("win, cash")


def test_a_workbook_with_macros_is_not_named_xlsx(predict, tmp_path, capsys):
    def with_macros(book, sheet):
        all_shown(book, sheet)
        book.add_vba_project(io.BytesIO(b"code"), True)

    assert predict(orders(with_macros), "--output out.xlsx") == 2
    assert "End the name in .xlsm" in capsys.readouterr().err
    assert not (tmp_path / "out.xlsx").exists()


def test_the_command_has_the_choices_of_the_screen(predict, tmp_path, capsys):
    assert predict(b"phone;text\n+44 20;win\n", "--format exact") == 0
    assert capsys.readouterr().out.splitlines()[1].startswith("+44 20;win;")
    assert predict(as_parquet(RECORDS), "--format exact") == 2
    assert "Add --output" in capsys.readouterr().err
    assert predict(as_parquet(RECORDS), "--format exact --output out.parquet") == 0
    assert parquet.read_table(tmp_path / "out.parquet")["predicted"].to_pylist() == ["spam", "ham"]
    assert predict(orders(), "--output out.xlsx") == 0
    assert "Leaves out the hidden column salary" in capsys.readouterr().err
