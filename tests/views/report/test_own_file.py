"""The corrected data is the user's file with their edits, and nothing else."""

import csv
import datetime
import io
import json
import tempfile
from pathlib import Path

import arff
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from sklearn.naive_bayes import GaussianNB

import nbx_widgets as nbx
from tests.io.files import delimited, labels_of
from tests.refit import quick
from tests.released.misread import FILES
from tests.ui.screen import Screen
from tests.views.report.corrected import exact_copy, guarded_cells, to_csv, to_excel

GERMAN = (
    "Bericht\r\n\r\n"
    'text;;Preis;Tag;y\r\n" grün ";x;1.234,50 €;31.01.2024;1.0\r\n'
    " blau;007;2,00 €;01.02.2024;0.0\r\n\r\nrot;;3,00 €;02.02.2024;1.0\r\n"
    '"gelb";;4,00 €;03.02.2024;0.0\r\n;;1.243,50 €;;'
)
CELL = st.text(" ,;\t\"'=-+\né01.", max_size=5)


def sheet_of(data):
    return openpyxl.load_workbook(io.BytesIO(to_excel(data).content), data_only=True).active


def test_edits_are_written_in_the_files_own_way_and_all_else_stays(write):
    options = {"text": "text", "numbers": "Preis", "dates": "Tag"}
    queries = pd.DataFrame({"text": ["nur eine Frage"]})
    model = nbx.explainer(write(GERMAN.encode("cp1252")), label="y", queries=queries, **options)
    edited = model.edit(
        relabel={1: 0},
        remove=[3],
        replace={2: {"Preis": 1500.5, "Tag": "2024-12-25"}},
        add=[({"text": "weiß; neu", "Preis": "7"}, 1)],
    )
    assert to_csv(edited.data).content.decode("cp1252") == (
        "Bericht\r\n\r\n"
        'text;;Preis;Tag;y\r\n" grün ";x;1.234,50 €;31.01.2024;0.0\r\n'
        " blau;007;1.500,50 €;25.12.2024;0.0\r\n\r\n"
        '"gelb";;4,00 €;03.02.2024;0.0\r\n"weiß; neu";;7,00 €;;1.0\r\n;;1.243,50 €;;'
    )
    headings, first, second = list(sheet_of(edited.data).values)[:3]
    assert headings == ("text", None, "Preis", "Tag", "y")
    assert (first[:3], second[:3]) == ((" grün ", "x", 1234.5), (" blau", "007", 1500.5))


@quick
@given(
    st.lists(st.tuples(CELL, CELL), max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_the_exact_copy_has_every_cell_as_it_was(cells, delimiter, end, quoting, encoding):
    rows = [[" note", "", "text", "y"], ["a", "b", "aa", "p"], ["c", "d", "bb", "q"]]
    rows += [[note, more, "aa", "p"] for note, more in cells]
    content = delimited(rows, delimiter=delimiter, lineterminator=end, quoting=quoting)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data")
        path.write_bytes(content.encode(encoding))
        model = nbx.explainer(path, label="y", text="text", delimiter=delimiter)
    assert exact_copy(model.data).content == content.encode(encoding)

    # With every row rewritten, the cells beside the edited one are still as they were.
    edited = model.edit(relabel={n: row[3] * 2 for n, row in enumerate(rows) if n}).data
    expected = [rows[0], *([*row[:3], row[3] * 2] for row in rows[1:])]
    exact, guarded = (
        list(
            csv.reader(io.StringIO(copy.content.decode(encoding), newline=""), delimiter=delimiter)
        )
        for copy in (exact_copy(edited), to_csv(edited))
    )
    assert exact == expected
    pairs = zip(np.ravel(exact), np.ravel(guarded), strict=True)
    changed = [(old, new) for old, new in pairs if old != new]
    assert all(new.replace(" ", "") == f"'{old}".replace(" ", "") for old, new in changed)
    assert len(changed) == guarded_cells(edited)
    assert not any(cell.lstrip().startswith("=") for cell in np.ravel(guarded))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("aa,p\nbb,q\ncc,q", 'aa,q\nbb,q\ncc,q\n"n, w",p'),
        ("text, y\naa, p\nbb, q\n", 'text, y\naa, q\nbb, q\n"n, w", p\n'),
        ('text\ty\n"aa\tp\nbb\tq\n', 'text\ty\n"aa\tq\nbb\tq\nn, w\tp\n'),
        ('text,y\n"a\\"a",p\nbb,q\n', 'text,y\n"a\\"a",q\nbb,q\n"n, w",p\n'),
        ('"text" "y"\n"a a"  p\nbb q\ncc q\n', '"text" "y"\n"a a"  q\nbb q\ncc q\n"n, w" p\n'),
    ],
    ids=["no header", "spaced", "no quoting", "backslashes", "spaces"],
)
def test_other_dialects(write, content, expected):
    model = nbx.explainer(write(content), label=2, text=1, header=not content.startswith("aa"))
    edited = model.edit(relabel={1: "q"}, add=[("n, w", "p")])
    assert to_csv(edited.data).content.decode() == expected


def test_stray_quotes_come_back_so_that_any_program_finds_every_row(write):
    model = nbx.explainer(write(FILES["stray_quotes"]), label="team").edit(remove=[8])
    assert len(pd.read_csv(io.BytesIO(to_csv(model.data).content))) == 29


def test_a_letter_that_the_encoding_lacks_is_not_lost(write):
    model = nbx.explainer(write("text,y\ncafé,p\ntea,q\n".encode("cp1252")), label="y")
    again = nbx.load(write(to_csv(model.edit(replace={2: "чай"}).data).content), label="y")
    assert again.to_frame()["text"].tolist() == ["café", "чай"]


def test_a_query_joins_the_file_only_once_it_has_a_label(write):
    queries = pd.DataFrame({"text": ["cc", "dd"]})
    model = nbx.explainer(write("text,y\naa,p\nbb,q\n"), label="y", queries=queries)
    edited = model.edit(relabel={"query 2": "p"})
    assert to_csv(edited.data).content == b"text,y\naa,p\nbb,q\ndd,p\n"


def typed_book():
    book, file = openpyxl.Workbook(), io.BytesIO()
    sheet = book.active
    sheet.title = "Orders"
    book.create_sheet("Notes")["A1"] = "see page 2"
    day = datetime.datetime(2024, 1, 1)
    for row in (
        [None, "Orders of 2024"],
        [],
        [None, "day", "paid", "off", "code", "took", "y"],
        [None, day, True, 0.05, "007", datetime.time(1, 30), 1],
        [None, day.replace(month=2), False, 0.1, "12", "#N/A", 0],
        [None, day.replace(month=3), False, 0.2, "=1+1", None, 0],
    ):
        sheet.append(row)
    sheet["E6"].data_type = "s"
    for cell in sheet["D"][3:]:
        cell.number_format = "0.0%"
    book.save(file)
    return file.getvalue()


def described(sheet):
    filled = (cell for row in sheet.iter_rows() for cell in row if cell.value is not None)
    return {cell.coordinate: (cell.value, cell.data_type, cell.number_format) for cell in filled}


def test_a_workbook_keeps_its_sheet_its_places_its_types_and_its_formats(write):
    options = {"label": "y", "dates": "day", "categories": "paid", "numbers": "off"}
    model = nbx.explainer(write(typed_book()), **options)
    expected = described(openpyxl.load_workbook(io.BytesIO(typed_book()))["Orders"])
    assert (sheet_of(model.data).title, described(sheet_of(model.data))) == ("Orders", expected)

    cells = {"day": "5 May 2024", "paid": "false", "off": "7.5%"}
    edited = model.edit(replace={1: cells}, relabel={2: "1"}, add=[(cells, 0)])
    new = {"B": datetime.datetime(2024, 5, 5), "C": False, "D": 0.075}
    for row in "47":
        expected |= {f"{at}{row}": (value, *expected[f"{at}4"][1:]) for at, value in new.items()}
    expected |= {"G5": (1, "n", "General"), "G7": (0, "n", "General")}
    assert described(sheet_of(edited.data)) == expected


def test_a_dataframes_types_and_every_digit_reach_the_workbook():
    cells = [0.1 + 0.2, True, datetime.datetime(2024, 1, 1, 12), "12", np.float32(0.1)]
    frame = pd.DataFrame([cells] * 2, columns=list("abcde")).astype({"e": np.float32})
    data = nbx.load(frame.assign(x=["p", "q"], y=[0, 1]), label="y", categories="x")
    assert list(sheet_of(data).values)[1] == (*cells[:4], 0.1, "p", 0)


def test_a_cell_that_is_too_long_as_excel_counts_is_refused():
    data = nbx.load(pd.DataFrame({"text": ["😀" * 20_000, "aa"], "y": [0, 1]}), label="y")
    with pytest.raises(nbx.NbxError, match="40,000 characters"):
        to_excel(data)


RECORDS = [
    {"id": 2**60, "tags": ["a", "b"], "by": {"age": 30, "vip": True}, "y": 1},
    {"id": 2, "tags": ["b"], "by": {"age": 40, "vip": False}, "y": 0},
    {"id": 3, "tags": [], "by": {"age": None, "vip": False}, "y": 0},
]


def as_parquet(records):
    file = io.BytesIO()
    parquet.write_table(pa.Table.from_pylist(records), file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("save", "read"),
    [
        (as_parquet, lambda raw: parquet.read_table(io.BytesIO(raw)).to_pylist()),
        (lambda rows: json.dumps(rows).encode(), json.loads),
        (
            lambda rows: "\n\n".join(map(json.dumps, rows)).encode(),
            lambda raw: [json.loads(line) for line in raw.splitlines() if line],
        ),
    ],
    ids=["parquet", "array", "lines"],
)
def test_records_come_back_in_their_own_format(write, save, read):
    options = {"tokens": "tags", "numbers": "by.age", "categories": "by.vip", "id": "id"}
    model = nbx.explainer(write(save(RECORDS)), label="y", **options)
    assert exact_copy(model.data).content == save(RECORDS)
    cells = {"tags": "c; a", "by.age": "55", "by.vip": "FALSE"}
    edited = model.edit(replace={model.data.id_of(0): cells}, remove=[3], add=[(cells, "1")])
    changed = {"tags": ["c", "a"], "by": {"age": 55, "vip": False}, "y": 1}
    first, second, added = read(exact_copy(edited.data).content)
    assert json.dumps([first, second]) == json.dumps([RECORDS[0] | changed, RECORDS[1]])
    assert added | {"id": 0} == {"id": 0, **changed}


def test_an_edit_that_parquet_cannot_hold_is_refused_and_not_rounded(write):
    model = nbx.explainer(write(as_parquet(RECORDS)), label="y", numbers="by.age")
    with pytest.raises(nbx.NbxError, match="does not fit"):
        exact_copy(model.edit(replace={1: {"by.age": 1.5}}).data)


def test_arff_comes_back_with_its_new_values_declared(write):
    header = "% pets\n@relation r\n@attribute note string\n@attribute n real\n@attribute y {p, q}\n"
    rows = "@data\n'a, b', 1.50, p % checked\n\n{0 cc, 2 q}\ndd,?,q\n"
    model = nbx.explainer(write(header + rows), label="y", text="note", numbers="n")
    edited = model.edit(relabel={1: "new one", 2: "p"}, remove=[3], add=[({"note": "ee"}, "q")])
    content = exact_copy(edited.data).content.decode()
    assert "'a, b', 1.50, 'new one' % checked" in content
    assert arff.loads(content.replace(" % checked", ""))["data"] == [
        ["a, b", 1.5, "new one"],
        ["cc", 0, "p"],
        ["ee", None, "q"],
    ]
    assert labels_of(nbx.load(write(content), label="y")) == ["new one", "p", "q"]


@pytest.mark.parametrize(
    ("index", "start"),
    [
        (pd.RangeIndex(4), "x,y\r\n1,0"),
        ([7, 3, 9, 1], "id,x,y\r\n7,1,0"),
        (
            pd.MultiIndex.from_product([["a", "b"], [1, 2]], names=["shop", None]),
            "shop,id,x,y\r\na,1,1,0",
        ),
    ],
)
def test_row_ids_are_in_the_download(index, start):
    frame = pd.DataFrame({"x": [1, 2, 3, 4], "y": [0, 0, 1, 1]}, index)
    assert exact_copy(nbx.load(frame, label="y", numbers="x")).content.decode().startswith(start)
    fitted = nbx.explainer(GaussianNB().fit(frame[["x"]], frame["y"]), frame[["x"]], frame["y"])
    assert start.partition("\n")[2] in exact_copy(fitted.data).content.decode()


def test_the_screen_counts_the_guarded_cells_and_offers_an_exact_copy(write):
    content = b"text\ty\n=1+1\tp\n-ve now\tq\nfine\tq\n"
    screen = Screen(nbx.dashboard(write(content, "mail.tsv"), label="y"))
    screen.press("Export", "header")
    assert "2 cells that Excel would run" in screen.text("popup")
    assert screen.press("Exact copy (CSV)") == ("mail-corrected-exact.tsv", content)
    assert screen.export("Corrected data (CSV)")[1].count(b"\n'") == 2
