"""A featurizer whose inputs belong to no single feature, as a sentence embedding's do."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import nbx_widgets as nbx
from nbx_widgets.data.arrays import by_feature
from nbx_widgets.data.edits.rows import shrink
from nbx_widgets.data.features import NO_FEATURE, Changes


class Embedding:
    """Two inputs from the whole text, its letters and its capitals, and then the age."""

    couples_tokens = True

    def owners(self, features):
        return np.array([NO_FEATURE, NO_FEATURE, features.position("age")])

    def columns(self, _features):
        return ["note", "age"]

    def transform(self, _counts, values):
        rows = [
            [sum(map(str.isalpha, text)), sum(map(str.isupper, text)), age]
            for text, age in zip(*values, strict=True)
        ]
        return sparse.csr_array(np.array(rows, dtype=float))


@pytest.fixture
def data():
    table = pd.DataFrame({"note": ["Win CASH", "team lunch"], "age": [30, 40], "y": ["a", "b"]})
    return nbx.load(table, label="y", text="note", numbers="age").with_preprocessor(Embedding())


def test_rows_queries_and_what_ifs_are_embedded_from_their_text(data):
    featurizer = data.featurizer
    assert data.inputs.toarray().tolist() == [[7, 5, 30], [9, 0, 40]]
    assert (featurizer.read_all(data.frame) != data.inputs).nnz == 0

    query = featurizer.encode({"note": "Big Win CASH", "age": 20})
    assert [data.features.describe(slot) for slot in query.slots] == ["cash", "win", "age = 30"]
    assert query.as_read.amounts.tolist() == [10, 6, 20]
    changes = [Changes(remove=("cash",)), Changes(add=("team",), cells={"age": 50})]
    assert featurizer.read_changed(query, changes).toarray().tolist() == [[6, 2, 20], [14, 6, 50]]
    assert not featurizer.changes_add(["note"])


def test_no_feature_is_credited_with_such_inputs(data):
    inputs, features = data.inputs, data.features
    parts = by_feature(inputs, inputs.data, data.featurizer.owners, len(features)).toarray()
    assert dict(zip(features.names, parts[0], strict=True)) == {
        **dict.fromkeys(["cash", "lunch", "team", "win"], 0),
        "age": 30,
    }
    assert list(data.as_read.features.names) == ["input 0", "input 1", "age"]


def test_dropping_a_feature_keeps_them(data):
    assert shrink(data, ["age"]).inputs.toarray().tolist() == [[7, 5], [9, 0]]
