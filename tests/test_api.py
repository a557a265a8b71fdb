"""Calls as users write them either work or say what to do."""

import json

import numpy as np
import pandas as pd
import pytest

import nbx_widgets as nbx
from tests.refit import mail, messages

NETWORK = nbx.Network([([[2], [-1]], [0.5], "sigmoid")])
PEOPLE = pd.DataFrame({"name": ["ann lee", "bo lee"], "age": [30, 40], "y": ["a", "b"]})


@pytest.mark.parametrize(
    "index",
    [pd.MultiIndex.from_arrays([list("aaabbbb"), range(7)]), pd.date_range("2020", periods=7)],
)
def test_any_index_gives_the_ids(index):
    model = nbx.explainer(messages().set_axis(index), label="label", text="text")
    assert model.suspects().index[0] == index[6]
    assert model.influence("win lunch", "ham", "spam").idxmax() == index[2]
    assert model.duplicates().empty
    assert json.loads(json.dumps(model.explain_row(index[0]).to_dict()))["row"]["label"] == "spam"


@pytest.mark.parametrize("row", [np.array(["win lunch"]), ["win lunch"], ["win", "lunch"]])
def test_a_row_of_one_text_column(row):
    assert mail().explain(row).probabilities["ham"] == pytest.approx(0.905460, abs=1e-6)


def test_a_mapping_replaces_only_the_cells_that_it_names():
    model = nbx.explainer(PEOPLE, label="y", text="name", numbers="age")
    edited = model.edit(replace={0: {"Age": 40}}).data.to_frame()
    assert edited.loc[0].tolist() == ["ann lee", 40, "a"]


def test_a_text_column_can_be_dropped_whole():
    model = nbx.explainer(PEOPLE, label="y", text="name", numbers="age")
    assert model.edit(drop_features="name").information.index.tolist() == ["age"]


def test_a_repeated_index_never_gives_another_row_of_a_network():
    model = nbx.explainer(NETWORK, pd.DataFrame({"a": [0, 1, 5], "b": [1, 1, 5]}, [2, 0, 0]))
    assert model.explain_row("row 2").to_dict()["values"] == {"a": 5, "b": 5}
    with pytest.raises(nbx.NbxError, match="row 0"):
        model.explain_row(2)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: nbx.explainer(messages(), lable="label"), "Did you mean 'label'"),
        (lambda: nbx.explainer(messages(), messages().label), "X and y go with a fitted model"),
        (lambda: nbx.explainer(messages(), label=messages().label), "Name the column"),
        (lambda: nbx.explainer(), "demo="),
        (lambda: mail(links="https://example.org/{}"), "maps a column"),
        (lambda: mail(tokenizer="words"), "is a function"),
        (lambda: mail(separator=[";", ","]), "between two tokens"),
        (lambda: mail(queries=["win"]), "a file or a DataFrame"),
        (lambda: mail().what_if("win", "cash"), "add= or remove="),
        (lambda: mail().explain_row([1]), "no row with the id"),
        (lambda: mail().rows_with(["win"]), "no feature"),
        (lambda: mail().rows_with("win", False), "Leave value out"),
        (lambda: mail().top_features("spam", 2.5), "whole number"),
        (lambda: nbx.explainer(NETWORK).suspects(), "needs the training rows"),
    ],
)
def test_a_slip_gets_advice(call, advice):
    with pytest.raises(nbx.NbxError, match=advice):
        call()
