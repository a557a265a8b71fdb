"""Choosing a built-in model, predicting a number, the thorough ranking, and taking a model away."""

import io
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import MultinomialNB

import nbx_widgets as nbx
from nbx_widgets.models.validation import validation_of
from tests.analysis.test_thorough import mail
from tests.ui.screen import Screen, never_retraining


def crossed(rows=200, seed=0):
    """Only a model that combines columns can learn it."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"a": random.normal(size=rows).round(2), "side": random.choice(["l", "r"], rows)}
    )
    return table.assign(y=np.where((table.a > 0) == (table.side == "l"), "yes", "no"))


def test_a_clearly_better_model_is_offered_and_switching_keeps_the_work():
    screen = Screen(
        nbx.dashboard(crossed(), label="y", model="naive-bayes", row=7, test=crossed(40, seed=1))
    )
    screen.go("Review").press("Remove")
    edits = screen.edits()
    assert "Boosting does clearly better" in screen.go("Model").wait().text("better")
    screen.press("Use Boosting")
    assert screen.chosen("Built-in model") == "Boosting"
    assert not screen.wait().texts("better")
    model = screen.dashboard.explainer
    assert (len(model.data), screen.dashboard.explanation.row.id) == (199, 7)
    test = crossed(40, seed=1)
    unseen = test[
        ~test.set_index(["a", "side"]).index.isin(crossed().set_index(["a", "side"]).index)
    ]
    right = model.evaluate(unseen).right.sum()
    assert right > 25
    assert f"{right} of {len(unseen)}" in screen.text("scores")
    assert screen.edits() == edits

    work = screen.export("Work in progress")
    again = Screen(nbx.dashboard(crossed(), label="y", model="naive-bayes")).open_work(*work)
    assert again.go("Model").chosen("Built-in model") == "Boosting"
    assert again.edits() == edits
    screen.press("Undo")
    assert screen.chosen("Built-in model") == "Naive Bayes"


def test_the_comparison_scores_every_model_on_the_same_folds():
    rows = mail()
    screen = Screen(nbx.dashboard(rows, label="kind")).go("Model")
    screen.press("Compare models")
    scores = {line[0]: line[1] for line in screen.wait().table("contest")}
    folds = PredefinedSplit(validation_of(screen.dashboard.explainer.model).folds)
    words = rows.text.str.get_dummies(" ")
    right = (cross_val_predict(MultinomialNB(), words, rows.kind, cv=folds) == rows.kind).mean()
    assert scores["Multinomial naive Bayes"] == f"{right:.0%} right"
    assert len(scores) == 4
    assert not screen.texts("better")


def test_a_slow_comparison_waits_until_it_is_asked_for():
    screen = Screen(nbx.dashboard(demo="proteins")).go("Model").wait()
    screen.press("Compare models")  # which still has all its work to do
    assert any(node[2] for _, node in screen.nodes("folds"))
    assert not any(node[2] for _, node in screen.go("Review").nodes("folds"))


def test_named_work_stays_in_its_file_through_a_change_of_model(tmp_path):
    options = {"label": "kind", "work": tmp_path / "work.json"}
    screen = Screen(nbx.dashboard(mail(), **options)).go("Model")
    screen.choose("Built-in model", "Multinomial")
    screen.go("Review").press("Remove")
    assert screen.message == ""
    again = nbx.dashboard(mail(), **options)
    assert (len(again.data), again.explainer.model.name) == (59, "Multinomial naive Bayes")


def test_the_thorough_ranking_replaces_the_instant_one_and_outlasts_decisions():
    rows = crossed()
    rows.loc[5] = 2.0, "l", "no"
    screen = Screen(nbx.dashboard(rows, label="y", model="naive-bayes")).go("Review")
    instant = screen.texts("row-id")
    screen.press("Thorough ranking")
    assert "steps to go" in screen.text("queue")
    assert screen.texts("row-id") == instant
    expected = [f"row {own}" for own in screen.dashboard.explainer.suspects(thorough=True).index]
    assert screen.wait().texts("row-id") == expected[:12] != instant
    screen.press("Accept")
    assert screen.texts("row-id") == expected[1:13]
    assert screen.dashboard.data.to_frame().y[5] == "yes"


HOUSES = "rooms;price\n" + "".join(f"{at % 9};{at % 9 * 100 + at},50\n" for at in range(40))


def test_a_continuous_column_is_predicted_as_a_number_and_corrected_as_written(autosave):
    screen = Screen(nbx.dashboard())
    screen.open_file("houses.csv", HOUSES.encode(), "price")
    assert "40 numbers, from 0.5 to 835.5" in screen.text("label-counts")
    screen.press("A number, not labels")
    assert "tick “A number, not labels”" in screen.text("drawer")
    screen.press("A number, not labels")
    screen.press("Explain this data")
    assert screen.answer.startswith("Price ")
    screen.go("Review").wait().press("Other")
    row = int(screen.texts("row-id")[0].removeprefix("row "))
    screen.enter("finder", "1234,5")
    lines = HOUSES.splitlines()
    lines[row] = f"{(row - 1) % 9};1234,50"
    assert screen.export("Corrected data (CSV)")[1].decode().splitlines() == lines

    later = Screen(nbx.dashboard())
    later.press("Go on")
    assert later.dashboard.explainer.explain_row(row).row.label == 1234.5


@pytest.mark.parametrize("threshold", [None, "99.99"])
def test_the_downloaded_model_has_the_edits_and_the_threshold(threshold):
    screen = Screen(nbx.dashboard(mail(), label="kind"))
    if threshold:
        screen.option("Threshold", threshold)
    screen.go("Review").press("Accept")
    name, content = screen.go("Model").export("The model")
    estimator, texts = pickle.loads(content), ["team lunch win", "win cash"]
    expected = screen.dashboard.explainer.predict(texts)
    assert name.endswith("-model.pkl")
    chances = pd.DataFrame(estimator.predict_proba(texts), columns=estimator.classes_)
    own = [chances.at[row, label] for row, label in enumerate(expected.predicted)]
    assert own == pytest.approx(expected.probability.tolist())
    assert estimator.predict(texts).tolist() == ["spam" if threshold else "team", "spam"]


def test_the_downloaded_pipeline_has_the_edits_and_the_threshold():
    screen = Screen(nbx.dashboard(mail(), label="kind"))
    screen.option("Threshold", "99.99")
    screen.go("Review").press("Accept")
    name, content = screen.go("Model").export("A scikit-learn pipeline")
    pipeline, texts = joblib.load(io.BytesIO(content)), ["team lunch win", "win cash"]
    assert name.endswith("-pipeline.joblib")
    assert b"nbx_widgets" not in content
    assert pipeline.predict(texts).tolist() == ["spam", "spam"]
    on_screen = screen.dashboard.explainer.explain(texts[0]).probabilities
    assert pipeline.predict_proba(texts)[0] == pytest.approx(on_screen.sort_index().to_numpy())


def test_export_says_why_there_is_no_pipeline():
    screen = Screen(nbx.dashboard(mail(), label="kind", tokenizer=str.split)).go("Model")
    screen.press("Export")
    assert "split by your own tokeniser" in screen.text("popup")
    assert not screen.has("A scikit-learn pipeline")


def test_a_model_that_is_behind_catches_up_on_screen_when_it_is_taken_away():
    screen = never_retraining(nbx.explainer(crossed(), label="y", model="logistic")).wait()
    screen.go("Review").press("Remove")
    assert list(screen.controls("Retrain"))
    taken = pickle.loads(screen.go("Model").export("The model")[1])
    assert not list(screen.controls("Retrain"))
    on_screen = screen.dashboard.explainer.predict(crossed()).probability.tolist()
    assert taken.predict_proba(crossed()).max(axis=1) == pytest.approx(on_screen)


def test_counts_from_a_copy_that_saw_four_fifths_say_so():
    screen = Screen(nbx.dashboard(mail(), label="kind"))
    assert "a fifth of the rows" not in screen.text("panel")
    screen.go("Model").wait().choose("Built-in model", "Logistic regression")
    assert "a fifth of the rows" in screen.go("Explain").text("panel")
