"""Rows in the forms that users have them, the training context, and what is refused."""

import copy
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import nbx_widgets as nbx

LINE = nbx.Network([([2, -1], 1, "linear")])
CHANCE = nbx.Network([([2, -1], 0, "sigmoid")])
X = pd.DataFrame({"age": [1, 2, 3, 6], "dose": [0.0, 4, 4, 0]}, index=[7, 3, 9, 0])


@pytest.mark.parametrize(
    "row",
    [
        [4, 1],
        np.array([[4, 1]]),
        {"dose": "1", "age": 4, "note": "ignored"},
        pd.Series({"dose": 1, "age": 4}),
        pd.Series([4, 1]),
        pd.DataFrame({"dose": [1], "age": [4]}),
    ],
)
def test_every_form_of_a_row_gives_the_same(row):
    e = nbx.explainer(LINE, X).explain(row)
    assert (e.output, e.baseline, e.contributions.to_dict()) == (8, 5, {"age": 2, "dose": 1})


def test_rows_are_found_by_id_and_columns_by_name():
    model = nbx.explainer(LINE, X)
    assert model.explain_row(3).output == model.explain_row("3").output == 1
    assert model.explain_many(X[["dose", "age"]]).output.to_dict() == {7: 3, 3: 1, 9: 3, 0: 13}


def test_an_array_goes_by_order_even_if_the_columns_are_named_by_numbers():
    model = nbx.explainer(LINE, X.set_axis([1, 0], axis=1))
    assert model.explain_many([[4, 1]]).output.tolist() == [8]


def test_test_rows_are_scored_but_never_shape_the_reference():
    test = pd.DataFrame({"age": [100, 0], "dose": [0, 0]})
    model = nbx.explainer(LINE, X, [3, 1, 3, 13], test=(test, [200, 4]))
    assert model.explain_row("test 0").baseline == 5
    score = model.performance()
    assert (score.rows, score.error, score.r2) == (2, 2, pytest.approx(1 - 5 / 98**2))


def test_an_array_takes_its_ids_from_y_and_its_groups_by_position():
    y = pd.Series([1, 2, 3, 4], index=list("pqrs"))
    model = nbx.explainer(nbx.Network([([2, -1], 0, "linear")]), np.eye(4, 2), y, groups={"g": [1]})
    assert model.explain_row("q").group_contributions.to_dict() == {
        "g": -0.75,
        "other features": -0.5,
    }


def test_a_copy_of_a_softmax_is_still_one():
    net = copy.deepcopy(nbx.Network([([[0, np.log(3)]], None, "softmax")]))
    assert net.predict([1])[0] == pytest.approx([0.25, 0.75])
    assert nbx.explainer(net).explain([1], method="floor").output == pytest.approx(np.log(3))


def test_groups_gather_their_features_and_the_rest():
    e = nbx.explainer(LINE, X, groups={"person": "age"}).explain([4, 1])
    assert e.group_contributions.to_dict() == {"person": 2, "other features": 1}


def test_nearest_rows_count_in_standard_deviations_and_leave_out_the_row():
    model = nbx.explainer(LINE, X)
    nearest = model.nearest_rows(model.explain_row(3), 2)["distance"]
    assert nearest.to_dict() == pytest.approx({9: 3.5**-0.5, 7: (1 / 3.5 + 4) ** 0.5})


def test_the_record_is_plain_json():
    e = nbx.explainer(CHANCE, X, np.array([0, 1, 0, 1])).explain_row(3)
    record = json.loads(json.dumps(e.to_dict(), allow_nan=False))
    assert record["probabilities"] == {"0": 0.5, "1": 0.5}
    assert record["row"] == {"id": 3, "actual": 1, "test": False}
    assert (record["version"], record["training_rows"]) == (1, 4)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: nbx.Network([]), "at least one layer"),
        (lambda: nbx.Network([([[1]], [0])]), r"Layer 1 is not \(W, b, activation\)"),
        (lambda: nbx.Network([([[1]], [0], "gelu")]), "no activation 'gelu'"),
        (lambda: nbx.Network([([[1, 2]], [0], "relu")]), "transpose W"),
        (lambda: nbx.Network([([[np.nan]], [0], "relu")]), "W of layer 1 holds a missing"),
        (lambda: nbx.Network([([[1]], [0], "relu"), ([1, 1], 0, "relu")]), "layer 2 takes 2"),
        (lambda: nbx.Network([([[1]], [0], "softmax")]), "two outputs or more"),
        (lambda: nbx.explainer(nbx.Network([([[1, 2]], None, "relu")])), "2 relu outputs"),
        (lambda: nbx.explainer(LINE).explain([1, 2]), "Pass X"),
        (lambda: nbx.explainer(LINE, X[["age"]]), r"rows of 2 values.*\(4, 1\)"),
        (lambda: nbx.explainer(LINE, X.replace(6, np.nan)), "'age' is missing.*in row 0"),
        (lambda: nbx.explainer(LINE, X.replace(4.0, np.inf)), "'dose' is .*infinite in row 3"),
        (lambda: nbx.explainer(LINE, X, [1, 2]), "4 rows, but y has 2"),
        (lambda: nbx.explainer(LINE, X, list("abab")), "y must hold finite numbers"),
        (lambda: nbx.explainer(CHANCE, X, list("abca")), "2 labels, but y has 3"),
        (lambda: nbx.explainer(LINE, X, groups={"a": ["agee"]}), "Did you mean 'age'"),
        (lambda: nbx.explainer(LINE, X, groups={"a": "age", "b": "age"}), "'age' twice"),
        (lambda: nbx.explainer(LINE, X, groups=X.iloc[0]), "each group's features"),
        (lambda: nbx.explainer(LINE, X).explain_row([7]), "no row with the id"),
        (lambda: nbx.explainer(LINE, X).nearest_rows([1, 2], -1), "count must be"),
        (lambda: nbx.explainer(LINE, X).explain([1, 2]).to_svg("rows"), "Use explain_row"),
        (lambda: nbx.explainer(LINE, X).explain_row(7).to_svg("row"), "Did you mean 'rows'"),
        (lambda: nbx.explainer(LINE, X, smoothing=1), "smoothing cannot be applied"),
        (lambda: nbx.explainer(LINE, X).explain([1, 2, 3]), "needs 2 values"),
        (lambda: nbx.explainer(LINE, X).explain(X), "explain_many"),
        (lambda: nbx.explainer(LINE, X).explain({"age": 1}), "needs a number for 'dose'"),
        (lambda: nbx.explainer(LINE, X).explain([None, 1]), "'age', but it is missing"),
        (lambda: nbx.explainer(LINE, X).explain([1, "a lot"]), "'a lot' is not one"),
        (lambda: nbx.explainer(LINE, X).explain([1e308, -1e308]), "overflows"),
        (lambda: nbx.explainer(LINE, X).explain_row(1), "no row with the id 1"),
        (lambda: nbx.explainer(LINE, X, method="flor"), "Did you mean 'floor'"),
        (lambda: nbx.explainer(LINE, X, treshold=1), "Did you mean 'threshold'"),
        (lambda: nbx.explainer(CHANCE, X, threshold=1), "above 0 and below 1"),
        (lambda: nbx.explainer(LINE, X, threshold=np.nan), "a finite number"),
        (lambda: nbx.explainer(LINE, X, steps=0), "whole number"),
        (lambda: nbx.explainer(LINE, X, labels=(0, 1)), "no labels"),
        (lambda: nbx.explainer(CHANCE, X, labels=(1, 1)), "twice"),
    ],
)
def test_bad_input_gets_a_message(attempt, message):
    with pytest.raises(nbx.NbxError, match=message):
        attempt()


def test_a_network_needs_neither_torch_nor_scikit_learn():
    script = (
        "import sys, nbx_widgets as nbx\n"
        "nbx.explainer(nbx.Network([([1], 0, 'tanh')]), [[0]]).explain([1])\n"
        "print(sorted({'torch', 'sklearn', 'ipywidgets'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
