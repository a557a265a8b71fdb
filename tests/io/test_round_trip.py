"""The corrected data, downloaded and loaded again, gives the edited rows and labels."""

import tempfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import nbx_widgets as nbx
from tests.io.files import features_of, labels_of
from tests.refit import quick
from tests.views.report.corrected import to_csv, to_excel

either_format = pytest.mark.parametrize("save", [to_csv, to_excel])
AWKWARD = [
    "=1+1",
    "+x",
    "@a",
    "-ve",
    "'=1",
    "'tis",
    "-1",
    "a;b;c",
    'x, "y"\nz',
    "Total",
    "NA",
    "é|",
]


@either_format
def test_edits_and_formulas_come_back(write, save):
    frame = pd.DataFrame(
        {
            "key": ["@a", "b", "c", "d"],
            "text": ["=1+1", "gone", "old", "-not yet"],
            "tags": ["=1+1;+x", "+x", "", "@a"],
            "=y": ["+ve", "-ve", "+ve", None],
        }
    )
    options = {"label": "=y", "text": "text", "tokens": "tags", "id": "key"}
    edited = nbx.explainer(frame, **options).edit(
        remove=["b"],
        relabel={"@a": "-ve"},
        replace={"c": {"text": "+new words", "tags": "-ve"}},
        add=[({"text": "@home", "tags": ["@a"]}, "=1+1")],
    )
    data = nbx.load(write(save(edited.data).content), **options)
    assert data.frame.index.tolist() == ["@a", "c", "d", "added-1"]
    assert data.frame["text"].tolist() == ["=1+1", "+new words", "-not yet", "@home"]
    assert labels_of(data) == ["-ve", "+ve", None, "=1+1"]
    assert [features_of(data, row) for row in (0, 1, 3)] == [
        ["+x", "=1+1"],
        ["-ve", "new", "words"],
        ["@a", "home"],
    ]


@either_format
@pytest.mark.parametrize("content", ["6,14.5,1\n1,85,0\n8,3,1\n", "6,1\n1,0\n8,1\n"])
def test_a_file_without_a_header_gains_no_row(write, save, content):
    label = content.count(",") // 3 + 1
    edited = nbx.explainer(write(content), label=label).edit(relabel={3: 0})
    assert labels_of(nbx.load(write(save(edited.data).content, "again"), label=label)) == [1, 0, 0]


@either_format
@quick
@given(st.lists(st.tuples(*[st.sampled_from([*AWKWARD, ""])] * 3), max_size=4))
def test_any_cells_come_back(save, rows):
    rows = [("one", "word", "p"), ("two", "word", "q"), *filter(any, rows)]
    assume(("", "", "Total") not in rows)  # below a table, that is skipped with a note
    frame = pd.DataFrame(rows, columns=["note", "text", "y"])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data")
        path.write_bytes(save(nbx.load(frame, label="y", text="text")).content)
        again = nbx.load(path, label="y", text="text")
    labelled = [row for row in again.frame.itertuples(index=False, name=None) if row[2]]
    assert labelled == [row for row in rows if row[2]]
