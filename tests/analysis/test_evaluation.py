import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbx_widgets as nbx
from nbx_widgets.analysis.confidence import predict_new
from nbx_widgets.analysis.performance import fixed_and_broken
from nbx_widgets.io.new_rows import read_test_rows
from tests.refit import TOKENS, items, mail, quick, worlds


@pytest.mark.filterwarnings("ignore:Test set")
@quick
@given(worlds(), st.data())
def test_predictions_equal_a_refit(world, data):
    model = world.explainer()
    row = items(bool(world.colours), ["b", "d", "unknown"], [*TOKENS, "new"])
    rows = data.draw(st.lists(row, min_size=1, max_size=5))
    frame = pd.DataFrame([row.cells | {"label": row.label} for row in rows])
    results = model.evaluate(frame)
    assert results.predicted.tolist() == [world.favourite(row) for row in rows]
    assert results.right.tolist() == [world.favourite(row) == row.label for row in rows]


def test_an_edit_that_brings_a_token_and_a_label_fixes_one_row_and_breaks_another():
    model = mail()
    texts = ["prize cash", "invoice", "invoice", "team lunch", "win"]
    test = read_test_rows(
        pd.DataFrame({"Text": texts, "label": ["spam", "bill", "ham", "HAM", ""]}), model.data
    )
    before = predict_new(model.model, test)
    after = predict_new(model.edit(add=[("invoice", "bill")] * 2).model, test)
    assert (before.score, after.score) == ((3, 4), (3, 4))
    assert [rows.tolist() for rows in fixed_and_broken(before, after)] == [[1], [2]]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"text": ["win"]}, "column 'label'"),
        ({"text": ["win"], "label": [None]}, "no labelled row"),
    ],
)
def test_a_table_that_cannot_serve_is_refused(columns, message):
    with pytest.raises(nbx.NbxError, match=message):
        mail().evaluate(pd.DataFrame(columns))


def test_evaluate_gives_an_answer_for_each_labelled_row():
    rows = pd.DataFrame({"text": ["win lunch"] * 3, "label": ["ham", None, "spam"]}, list("abc"))
    assert mail().evaluate(rows).to_dict("index") == {
        "a": {"label": "ham", "predicted": "ham", "right": True},
        "c": {"label": "spam", "predicted": "ham", "right": False},
    }
