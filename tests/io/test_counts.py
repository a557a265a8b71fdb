"""`from_counts` gives the model that the rows would give."""

import sqlite3
from contextlib import closing
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal
from sklearn.naive_bayes import BernoulliNB

import nbx_widgets as nbx
from tests.ui.screen import MESSAGES, messages

SIZES = {"spam": 3, "ham": 4}


def counts():
    held = messages().assign(feature=lambda frame: frame["text"].str.split()).explode("feature")
    return held.groupby(["feature", "label"]).size().reset_index(name="count")


def assert_same(ours, smoothing="proportional"):
    theirs = nbx.explainer(messages(), label="label", text="text", smoothing=smoothing)
    asked = [model.explain("Win CASH, unseen!") for model in (ours, theirs)]
    assert asked[0].to_dict() == asked[1].to_dict()
    assert_frame_equal(asked[0].terms, asked[1].terms)
    test = messages().assign(team=messages()["label"])
    assert_frame_equal(ours.evaluate(test), theirs.evaluate(test))
    assert_series_equal(ours.information, theirs.information)
    assert_series_equal(ours.top_features("ham"), theirs.top_features("ham"))
    assert ours.why_not(asked[0], "ham").remove == theirs.why_not(asked[1], "ham").remove


def test_counts_straight_from_sql():
    held = [(row, word, y) for row, (text, y) in enumerate(MESSAGES) for word in text.split()]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE held (id, word, y)")
        database.executemany("INSERT INTO held VALUES (?, ?, ?)", held)
        table = database.execute("SELECT word, y, count(DISTINCT id) FROM held GROUP BY 1, 2")
        sizes = database.execute("SELECT y, count(DISTINCT id) FROM held GROUP BY 1")
        assert_same(nbx.from_counts(table, sizes))


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (counts()[::-1], {}),
        (counts()[["count", "label", "feature"]].assign(other=1), {}),
        (counts().set_axis(["word", "team", "count(1)"], axis=1), {}),
        (counts().rename(columns={"count": "n"}).assign(other=1), {"count": "n"}),
        (counts().set_index(["feature", "label"])["count"], {}),
        (counts().assign(count=lambda frame: frame["count"].map(Decimal)), {}),
        (counts().astype({"count": float, "feature": "category"}), {}),
        ([*counts().to_numpy(), ("team", "spam", 0)], {}),
    ],
)
def test_forms_of_the_table(table, options):
    assert_same(nbx.from_counts(table, SIZES, **options))


@pytest.mark.parametrize(
    "sizes",
    [
        messages()["label"].value_counts(),
        pd.DataFrame({"n": [3, 4], "label": ["spam", "ham"]}),
        pd.DataFrame({"n": SIZES}).rename_axis("team"),
        list(SIZES.items()),
    ],
)
def test_forms_of_the_sizes(sizes):
    assert_same(nbx.from_counts(counts(), sizes))


def test_smoothing_can_be_chosen_at_either_step():
    laplace = nbx.from_counts(counts(), SIZES, smoothing=1)
    assert_same(nbx.explainer(laplace), 1)
    assert_same(nbx.explainer(laplace, smoothing="proportional"))
    assert_same(nbx.explainer(nbx.from_counts(counts(), SIZES), smoothing=0.5), 0.5)


def test_billions_of_rows_and_a_label_without_tokens_against_scikit_learn():
    rows, weights = np.array([[1, 0], [1, 1], [0, 1], [0, 0]]), [3e9, 1e9, 5e9, 2e9]
    fitted = BernoulliNB().fit(rows, [1, 1, 2, 3], sample_weight=weights)
    table = [("GO:1", 1, 4e9), ("GO:2", 1, 1e9), ("GO:2", "2", 5e9)]
    model = nbx.from_counts(table, {1: 4e9, 2: 5e9, 3: 2e9}, smoothing=1)
    explanation = model.explain("go:1; GO:2")
    assert len(explanation.model.data) == 11 * 10**9
    expected = fitted.predict_proba([[1, 1]])[0]
    assert explanation.probabilities[[1, 2, 3]].to_numpy() == pytest.approx(expected, rel=1e-5)


def test_spellings_of_a_label_add_up_but_those_of_a_feature_cannot():
    table = [("Win", "SPAM", 1), ("Win", "spam", 2), ("win", "ham", 1)]
    model = nbx.from_counts(table, {"SPAM": 1, "spam": 2, "ham": 4})
    assert (model.labels, model.data.sizes.tolist()) == (("ham", "spam"), [4, 3])
    assert list(model.data.features.names) == ["Win", "win"]
    assert model.model.counts.table.tolist() == [[0, 3], [1, 0]]
    assert "stay apart" in model.data.notes[-1]


def test_words_can_be_read_as_tokens():
    model = nbx.from_counts(counts(), SIZES, kind="tokens")
    assert model.explain("win cash; now").ignored == ["win cash"]


@pytest.mark.parametrize(
    ("table", "sizes", "message"),
    [
        ([("win", "spam", 4)], SIZES, "'win' under 'spam' is 4, but that label's size is 3"),
        ([("win", "eggs", 1)], SIZES, "the label 'eggs', but sizes has only: ham, spam"),
        ([("win", "spam", -1)], SIZES, "is -1, but a count"),
        ([("win", "spam", 0.5)], SIZES, "is 0.5, but a count"),
        ([("win", "spam", np.inf)], SIZES, "is inf, but a count"),
        ([("win", "spam", "many")], SIZES, "is many, but a count"),
        ([("win", "spam", None)], SIZES, "is missing, but a count"),
        ([("win", "ham", 1), (None, "ham", 1)], SIZES, "Line 2 of the table has no feature"),
        ([("win", " ", 1)], SIZES, "Line 1 of the table has no label"),
        ([(["win"], "ham", 1)], SIZES, "is a list"),
        ([("win", "ham", 1), ("win ", "ham", 2)], SIZES, "counts 'win' under 'ham' twice"),
        ([], SIZES, "The table is empty"),
        ("counts.csv", SIZES, "must be a pandas DataFrame"),
        (counts()[["feature", "count"]], SIZES, "Name the label's with label="),
        (counts(), {"spam": 3, "ham": 0}, "The size of 'ham' is 0"),
        (counts(), {"spam": 3, "ham": None}, "The size of 'ham' is missing"),
        (counts(), {**SIZES, None: 2}, "Line 3 of sizes has no label"),
        (counts(), [("ham", 4), ("spam", 3), ("ham", 1)], "'ham' twice"),
        (counts(), {"ham": 4}, "two labels or more"),
        (counts(), [3, 4], "sizes must be"),
        (counts(), counts(), "sizes needs two columns"),
    ],
)
def test_bad_tables(table, sizes, message):
    with pytest.raises(nbx.NbxError, match=message):
        nbx.from_counts(table, sizes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "text"}, "No text can hold the feature 'a b'"),
        ({"kind": "words"}, "kind must be"),
        ({"count": "n"}, "There is no column 'n'"),
        ({"count": "label"}, "must be different columns"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(nbx.NbxError, match=message):
        nbx.from_counts([("a b", "ham", 1)], SIZES, **options)


@pytest.mark.parametrize(
    "ask",
    [
        lambda model: model.accuracy,
        lambda model: model.suspects(),
        lambda model: model.duplicates(),
        lambda model: model.data.to_frame(),
        lambda model: model.rows_with("win"),
        lambda model: model.explain_row(1),
        lambda model: model.influence("win", "spam", "ham"),
        lambda model: model.rows_that_flip("win"),
        lambda model: model.edit(add=[("win", "ham")]),
    ],
)
def test_questions_about_rows_say_why_not(ask):
    with pytest.raises(nbx.NbxError, match="made from counts alone"):
        ask(nbx.from_counts(counts(), SIZES))
