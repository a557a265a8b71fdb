"""A test set is encoded and laid out once for each version of the data."""

import pandas as pd
from sklearn.linear_model import LogisticRegression

import nbx_widgets as nbx
from nbx_widgets.io.new_rows import read_test_rows

TRAINING = pd.DataFrame(
    {"text": ["win cash", "team lunch", "win"], "label": ["spam", "ham", "spam"]}
)


def test_the_table_and_the_ids_are_made_once():
    data = nbx.load(TRAINING, "label", text="text")
    rows = read_test_rows(TRAINING[:2], data)
    assert rows.as_table(data) is rows.as_table(data)
    assert rows.ids_beside(data) is rows.ids_beside(data)
    assert list(rows.ids_beside(data)) == ["test 0", "test 1"]


def test_the_table_and_the_ids_follow_the_data():
    data = nbx.load(TRAINING, "label", text="text")
    other = nbx.load(
        TRAINING.assign(label=["a", "b", "a"]).set_axis([7, 8, 9]), "label", text="text"
    )
    rows = read_test_rows(TRAINING[:2], data)
    assert (rows.as_table(data).labels, rows.ids_beside(data)[0]) == (("ham", "spam"), "test 0")
    assert (rows.as_table(other).labels, rows.ids_beside(other)[0]) == (
        ("a", "b", "spam", "ham"),
        0,
    )


def test_rows_without_labels_are_encoded_once(monkeypatch):
    X = pd.DataFrame({"size": [1.0, 2.0, 3.0, 4.0]})
    y = ["a", "a", "b", "b"]
    data = nbx.explainer(LogisticRegression().fit(X, y), X, y).data
    rows = read_test_rows(X + 0.5, data)
    monkeypatch.setattr(type(data.featurizer), "read_all", None)
    assert (rows.name, rows.inputs(data).shape) == ("the test rows", (4, 1))
