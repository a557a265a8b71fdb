import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from scipy import sparse

import nbx_widgets as nbx
from nbx_widgets.io import limits
from nbx_widgets.io.formats import read_table
from tests.io.files import delimited, read, workbook

ROWS = [["text", "y"], *[[f"word{n} more", "abc"[n % 3]] for n in range(6)]]
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])
FILES = {
    "csv": delimited(ROWS),
    "quoted": delimited(ROWS, quoting=1),
    "jsonl": FRAME.to_json(orient="records", lines=True),
    "parquet": FRAME.to_parquet(),
    "xlsx": workbook(Data=ROWS),
    "arff": "@relation r\n@attribute text string\n@attribute y {a,b,c}\n@data\n"
    + delimited(ROWS[1:], quoting=1),
}


def lower(monkeypatch, name, most):
    limit = getattr(limits, name)
    monkeypatch.setattr(limits, name, limits.Limit(most, limit.unit, limit.advice))


@pytest.mark.parametrize("form", FILES)
@pytest.mark.parametrize(
    ("name", "needed"),
    [("ROWS", 6), ("COLUMNS", 2), ("CELLS", 12), ("LABELS", 3), ("FEATURES", 7), ("COUNTS", 21)],
)
def test_each_limit_holds_exactly(monkeypatch, write, form, name, needed):
    path = write(FILES[form])
    lower(monkeypatch, name, needed)
    assert len(nbx.load(path, label="y", text="text")) == 6
    lower(monkeypatch, name, needed - 1)
    with pytest.raises(nbx.NbxError, match=f"over the limit of {needed - 1} "):
        nbx.load(path, label="y", text="text")


def test_a_huge_file_is_refused_by_its_size(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(501 * limits.MEGABYTE)
    with pytest.raises(nbx.NbxError, match="500 MB"):
        read_table(tmp_path / "huge.csv")


def test_what_unpacks_past_the_limit_is_refused(monkeypatch):
    lower(monkeypatch, "UNPACKED_MB", 1)
    long = [["text"], *[[f"{n}" + "x" * 20_000] for n in range(60)]]
    repeated = pd.DataFrame({"text": ["x" * 20_000] * 60}).to_parquet()
    for raw in (gzip.compress(delimited(long).encode()), workbook(Data=long), repeated):
        with pytest.raises(nbx.NbxError, match="1 MB when unpacked"):
            read(raw)


def test_one_far_off_cell_does_not_exhaust_memory():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(file)
    with pytest.raises(nbx.NbxError, match="cells"):
        read(file.getvalue())


def test_a_matrix_that_is_too_wide():
    with pytest.raises(nbx.NbxError, match="5,000,000 features"):
        nbx.load(sparse.csr_array((2, 10**9)), label=[0, 1])


def test_a_string_that_many_cells_share_counts_each_time(monkeypatch):
    lower(monkeypatch, "UNPACKED_MB", 1)
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet().write_column(0, 0, ["x" * 30_000] * 40)
    with pytest.raises(nbx.NbxError, match="1 MB when unpacked"):
        read(file.getvalue())
    lists = pd.DataFrame({"tags": [["x" * 30_000] * 20] * 2}).to_parquet()
    with pytest.raises(nbx.NbxError, match="1 MB when unpacked"):
        read(lists)


def test_a_stray_cell_within_the_limits_is_named_before_the_sheet_is_laid_out():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["CQ1048576"] = "x"
    book.save(file)
    with pytest.raises(nbx.NbxError, match=r"stray cells .* row 1,048,576 and column 95"):
        read(file.getvalue())


@pytest.mark.parametrize(
    "content",
    [
        "a,b\n" + "," * 1_100_000,
        '{"a": [' + "[]," * 400_000 + "1]}",
        '[{"a": [' + "[]," * 900_000 + "1]}]",
    ],
    ids=["line", "object", "array"],
)
def test_one_endless_row_is_refused(monkeypatch, content):
    lower(monkeypatch, "ROW_MB", 1)
    with pytest.raises(nbx.NbxError, match="1 MB in one row"):
        read(content)


def test_line_breaks_and_commas_in_quotes_do_not_count(monkeypatch):
    lower(monkeypatch, "ROWS", 2)
    lower(monkeypatch, "CELLS", 4)
    assert read(delimited([["text", "y"], ["a,\n" * 9, "p"], ["b", "q"]])).frame.shape == (2, 2)


def test_a_json_array_is_counted_before_it_is_parsed(monkeypatch):
    lower(monkeypatch, "ROWS", 3)
    with pytest.raises(nbx.NbxError, match="3 rows"):
        read('[{"a": not JSON}' + ', {"a": 1}' * 3 + "]")


def test_a_json_array_longer_than_one_read_is_whole_and_its_errors_have_their_line():
    records = [json.dumps({"text": f"é{n} " * 2_000, "y": n / 7}) for n in range(200)]
    table = read("[\n" + ",\n".join(records) + "\n]")
    assert table.numbers["y"].tolist() == [n / 7 for n in range(200)]
    with pytest.raises(nbx.NbxError, match="Line 202 "):
        read("[\n" + ",\n".join([*records, "{oops}"]) + "\n]")


@pytest.mark.parametrize("depth", [900, 5_000])
@pytest.mark.parametrize("form", ['{{"a": {}}}', '[{{"a": {}}}]'])
def test_lists_nested_too_deeply(form, depth):
    with pytest.raises(nbx.NbxError, match="nested too deeply"):
        read(form.format("[" * depth + "]" * depth))
