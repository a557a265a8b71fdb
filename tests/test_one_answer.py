"""The screen, Python, the command and the downloads give every row the same label."""

import io
import json
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier

import nbx_widgets as nbx
from nbx_widgets.cli import main
from tests.ui.screen import Screen

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

FITTED = {
    # Its probabilities are in tenths, so some equal the threshold.
    "forest": RandomForestClassifier(10, random_state=0),
    "network": MLPClassifier([3], solver="lbfgs", max_iter=20, random_state=0),
}


def payments(rows, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 2)).round(3), columns=["amount", "hour"])
    return table.assign(y=np.where(table.amount + random.normal(size=rows) > 0.8, "fraud", "fine"))


@pytest.mark.parametrize("threshold", [None, 0.3])
@pytest.mark.parametrize("name", ["naive-bayes", "logistic", *FITTED])
@settings(max_examples=2, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 10_000))
def test_every_way_of_asking(name, threshold, seed, tmp_path_factory):
    folder, table, new = tmp_path_factory.mktemp("rows"), payments(80, seed), payments(12, seed + 1)
    data, rows, saved, out = (folder / own for own in ("d.csv", "n.csv", "m.pkl", "out.csv"))
    table.to_csv(data, index=False)
    new.to_csv(rows, index=False)
    chosen = FITTED[name].fit(table[["amount", "hour"]], table.y) if name in FITTED else name
    joblib.dump(chosen, saved)

    chances = nbx.explainer(data, label="y", model=chosen).to_estimator().predict_proba(rows)[:, 1]
    is_fraud = chances > 0.5 + 1e-9 if threshold is None else chances >= threshold - 1e-9
    expected = np.where(is_fraud, "fraud", "fine").tolist()

    model = nbx.explainer(data, label="y", model=chosen, threshold=threshold)
    assert model.predict(rows).predicted.tolist() == expected
    assert model.evaluate(rows).predicted.tolist() == expected
    assert model.performance(rows).accuracy == np.mean(new.y == expected)
    explanations = [model.explain(row) for _, row in new.iterrows()]
    assert [e.favourite for e in explanations] == expected
    assert [e.to_dict()["favourite"] for e in explanations] == expected
    advice = model.why_not(explanations[0], explanations[0].contender)
    after = model.what_if(explanations[0], advice.changes)
    assert (after.favourite != expected[0]) == advice.found

    options = ["--model", str(saved) if name in FITTED else name]
    options += ["--threshold", str(threshold)] if threshold else []
    files = ["--queries", str(rows), "--output", str(out)]
    assert main(["predict", str(data), "--label", "y", *options, *files]) == 0
    assert pd.read_csv(out).predicted.tolist() == expected

    screen = Screen(nbx.dashboard(data, label="y", model=chosen))
    if threshold:
        screen.option("Threshold", str(threshold))
    screen.go("Predict").upload("Upload a file", "n.csv", rows.read_bytes())
    screen.press("Predict these rows")
    assert screen.texts("predicted", "rows")[1:] == expected
    assert (
        pd.read_csv(io.BytesIO(screen.export("Predictions (CSV")[1])).predicted.tolist() == expected
    )
    assert pickle.loads(screen.export("The model")[1]).predict(rows).tolist() == expected
    assert screen.dashboard.explainer.predict(rows).predicted.tolist() == expected
    screen.press("Explain row 1")
    assert json.loads(screen.export("Numbers")[1])["favourite"] == expected[0]


def test_suspects_the_comparison_and_edits_follow_the_threshold():
    table = payments(100, 0)
    model = nbx.explainer(table, label="y", model="logistic", threshold=0.2)
    said = pd.Series([model.explain_row(row).favourite for row in table.index])
    chances = pd.Series([model.explain_row(row).probabilities["fraud"] for row in table.index])
    assert said.eq("fraud").tolist() == (chances >= 0.2).tolist() != (chances >= 0.5).tolist()
    assert model.accuracy == (said == table.y).mean()
    suspects = model.suspects()
    assert set(suspects.index[suspects.score > 0]) == set(table.index[said != table.y])

    screen = Screen(nbx.dashboard(model)).go("Model")
    screen.press("Compare models")
    scores = {line[0]: line[1] for line in screen.wait().table("contest")}
    assert scores["Logistic regression"] == f"{model.accuracy:.0%} right"
    assert model.edit(remove=[0]).to_estimator().threshold == 0.2
    assert model.edit(relabel={0: "odd", 1: "odd"}).to_estimator().threshold is None


@pytest.mark.parametrize(
    ("labels", "threshold"), [("ab", 0), ("ab", 1.5), ("ab", "x"), ("abc", 0.3)]
)
def test_a_threshold_that_cannot_apply_is_refused(labels, threshold):
    table = payments(12, 0).assign(y=np.resize(list(labels), 12))
    with pytest.raises(nbx.NbxError, match="threshold"):
        nbx.explainer(table, label="y", threshold=threshold)
