import io

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbx_widgets as nbx
from nbx_widgets.data.formula_escape import escape_formula, unescape_formula
from tests.refit import quick
from tests.views.report.corrected import to_csv, to_excel

FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", " =1", "{=1}", "'=1+1", "<r>a & b</r>"]
EDITED = [
    ["key", "text", "tags", "=team", "change"],
    ["a", "=1+1", "x|y", "-red", "-1.5"],
    ["c", 'café, "new"\nline', "z", "blue", "007"],
    ["d", "not yet", "", "", "-3"],
    ["added-1", "@home", "y", "green", ""],
]


@pytest.fixture
def edited():
    frame = pd.DataFrame(
        {
            "key": list("abcd"),
            "text": ["=1+1", "gone", "old", "not yet"],
            "tags": [["x", "y"], ["x"], [], []],
            "=team": ["blue", "-red", "blue", None],
            "change": [-1.5, 2, "007", -3],
        }
    )
    model = nbx.explainer(frame, label="=team", text="text", tokens="tags", separator="|", id="key")
    return model.edit(
        remove=["b"],
        relabel={"a": "-red"},
        replace={"c": {"text": 'café, "new"\nline', "tags": "z"}},
        add=[({"text": "@home", "tags": ["y"]}, "green")],
    ).data


def csv_cells(data):
    table = pd.read_csv(
        io.BytesIO(to_csv(data).content), header=None, dtype=str, keep_default_na=False
    )
    return table.to_numpy().tolist()


def sheet_of(data):
    return openpyxl.load_workbook(io.BytesIO(to_excel(data).content)).active


def notes(cells):
    labels = [place % 2 for place in range(len(cells))]
    frame = pd.DataFrame({"note": cells, "text": "word", "y": labels})
    return nbx.load(frame, label="y", text="text")


def test_the_csv_holds_the_edited_rows_with_formulas_escaped(edited):
    cells = csv_cells(edited)
    assert cells[0][3] == "'=team"
    assert cells[1] == ["a", "'=1+1", "x|y", "'-red", "-1.5"]
    assert [list(map(unescape_formula, row)) for row in cells] == EDITED


def test_the_workbook_holds_the_edited_rows_with_numbers_as_numbers(edited):
    rows = list(sheet_of(edited).values)
    assert [["" if cell is None else str(cell) for cell in row] for row in rows] == EDITED
    assert [row[-1] for row in rows[1:4]] == [-1.5, "007", -3]


def test_a_workbook_keeps_as_text_what_is_no_plain_number():
    texts = [*FORMULAS, "12345678901234567890", "1.50", "https://example.org"]
    cells = sheet_of(notes(texts))["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in texts]


def test_a_cell_too_long_for_excel_is_refused_and_not_cut():
    with pytest.raises(nbx.NbxError, match="as CSV"):
        to_excel(notes(["short", "x" * 40_000]))


def test_a_named_index_is_a_column_too():
    frame = notes(["p", "q"]).frame.rename_axis("ticket")
    data = nbx.explainer(frame, label="y", text="text").edit(add=[("more", 1)]).data
    assert [row[0] for row in csv_cells(data)] == ["ticket", "0", "1", "2"]


@pytest.mark.parametrize("cell", ["-1", "-0.5", "+3", "-1e-07", "-1,5", "-5%", "'tis", "a=b", ""])
def test_numbers_and_plain_text_are_not_escaped(cell):
    assert escape_formula(cell) == cell == unescape_formula(cell)


@quick
@given(st.text("'=+-@ \t1a", max_size=5))
def test_escaping_is_safe_and_can_be_undone(cell):
    escaped = escape_formula(cell)
    assert unescape_formula(escaped) == cell
    if escaped.lstrip().startswith(("=", "+", "-", "@")):
        assert abs(float(escaped)) >= 1
