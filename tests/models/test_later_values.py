"""A fitted model gets a file's text, or a typed value, as the value that it was fitted on."""

import numpy as np
import pandas as pd
import polars
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import nbx_widgets as nbx
from tests.ui.screen import Screen

Y = [0, 1, 1, 0, 0, 1]


@pytest.mark.parametrize(
    "cells", [("1.0", "2.0", ""), ("TRUE", "FALSE", "FALSE"), ("01", "02", "03"), ("NA", "x", "y")]
)
def test_a_test_file_scores_as_its_dataframe_does(tmp_path, cells):
    path = tmp_path / "rows.csv"
    labels = [cells.index(cells[n % 3]) for n in range(30)]
    path.write_text("zone,y\n" + "".join(f"{cells[label]},{label}\n" for label in labels))
    frame = pd.read_csv(path)
    pipeline = make_pipeline(OneHotEncoder(handle_unknown="ignore"), BernoulliNB())
    model = nbx.explainer(pipeline.fit(frame[["zone"]], frame["y"]), frame[["zone"]], frame["y"])
    assert pipeline.score(frame[["zone"]], frame["y"]) == 1
    assert model.evaluate(path).right.all()


def test_a_model_fitted_on_text_takes_the_numbers_that_pandas_made_of_it():
    X = pd.DataFrame({"zip": [f"0{y + 1}" for y in Y]})
    model = nbx.explainer(make_pipeline(OneHotEncoder(), BernoulliNB()).fit(X, Y), X, Y)
    assert model.evaluate(X.astype(int).assign(label=Y))["right"].all()


@pytest.mark.parametrize("as_array", [False, True])
@pytest.mark.parametrize("mark", [None, "", "?", np.nan])
def test_an_imputer_keeps_its_own_mark_for_a_missing_value(mark, as_array):
    X = pd.DataFrame({"colour": ["red", "blue", mark, "red", "red", None]}, dtype=object)
    X = X.to_numpy() if as_array else X
    imputer = SimpleImputer(missing_values=mark, strategy="constant", fill_value="gap")
    steps = imputer, OneHotEncoder(handle_unknown="ignore"), LogisticRegression()
    pipeline = make_pipeline(*steps).fit(X, Y)
    model, expected = nbx.explainer(pipeline, X, Y), pipeline.predict_proba(X)[:, 1]
    assert [model.explain_row(n).probabilities[1] for n in range(6)] == pytest.approx(expected)
    for missing in ("", "(missing)", mark):
        assert model.explain([missing]).probabilities[1] == pytest.approx(expected[2])


def test_a_training_row_with_none_beside_other_columns():
    X = pd.DataFrame({"colour": ["red", None, None, "red", "blue", np.nan]}, dtype=object)
    X["size"] = [1, 2, -1, 4, 5, 6]
    steps = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="constant"), OneHotEncoder()), ["colour"]),
        (SimpleImputer(missing_values=-1), ["size"]),
    )
    pipeline = make_pipeline(steps, LogisticRegression()).fit(X, Y)
    model, expected = nbx.explainer(pipeline, X, Y), pipeline.predict_proba(X)[:, 1]
    assert [model.explain_row(n).probabilities[1] for n in range(6)] == pytest.approx(expected)
    gap = model.explain({"colour": None, "size": ""})
    assert gap.probabilities[1] == pytest.approx(expected[2])
    assert model.rows_with("size", "(missing)").index.tolist() == [2]


@pytest.mark.parametrize("final", [LogisticRegression(), MLPClassifier([3], tol=1e9)])
def test_typed_values_and_polars_rows(final):
    X = pd.DataFrame({"spend": np.arange(6) * 500.0, "off": np.arange(6) / 10, "zone": [1, 2] * 3})
    steps = make_column_transformer((OneHotEncoder(), ["zone"]), remainder="passthrough")
    pipeline = make_pipeline(steps, final.set_params(random_state=0)).fit(X, Y)
    model = nbx.explainer(pipeline, polars.from_pandas(X), polars.Series(Y))
    typed = model.explain({"spend": "$1,500.00", "off": "30%", "zone": "2.0"})
    assert typed.probabilities[1] == pytest.approx(pipeline.predict_proba(X)[3, 1])


def test_a_model_fitted_on_headings_of_several_levels():
    headings = pd.MultiIndex.from_tuples([("a", "x"), ("a", "z"), ("label", "")])
    frame = pd.DataFrame([["pq"[y], "r", y] for y in Y], columns=headings)
    X = frame.iloc[:, :2]
    model = nbx.explainer(make_pipeline(OneHotEncoder(), BernoulliNB()).fit(X, Y), X, Y)
    assert [model.explain(row).favourite for _, row in X.iterrows()] == Y
    assert model.evaluate(frame)["right"].all()


def test_a_networks_test_rows_on_another_scale_get_a_note():
    X, network = np.arange(1.0, 13).reshape(6, 2), nbx.Network([([[1], [1]], [0], "linear")])
    note = Screen(nbx.dashboard(network, X, test=X * [1, 1000])).go("Model").text("caution")
    assert "'x1' is on another scale" in note
