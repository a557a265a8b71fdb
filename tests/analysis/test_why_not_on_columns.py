"""Why not, where numbers and categories may change."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer, OneHotEncoder

import nbx_widgets as nbx
from tests.ui.screen import Screen

VALUES = {"sex": ["f", "m"], "deck": ["A", "B", "C"], "port": ["Q", "S", "T"]}
EVERY_ROW = pd.DataFrame(product(*VALUES.values()), columns=list(VALUES))


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 999), st.sets(st.sampled_from(list(VALUES))), st.booleans())
def test_the_changes_are_as_few_as_an_exhaustive_search_finds(seed, locked, is_built_in):
    random = np.random.default_rng(seed)
    X = pd.concat([EVERY_ROW, EVERY_ROW.sample(20, replace=True, random_state=seed)])
    X, y = X.reset_index(drop=True), random.permutation(np.arange(len(X)) % 3)
    if is_built_in:
        model = nbx.explainer(X.assign(y=y), label="y")
        predicted = [model.explain(row).favourite for _, row in EVERY_ROW.iterrows()]
    else:
        fitted = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(X, y)
        model, predicted = nbx.explainer(fitted, X, y), fitted.predict(EVERY_ROW)
    query = EVERY_ROW.iloc[seed % len(EVERY_ROW)]
    differs = EVERY_ROW.ne(query)
    for label in range(3):
        answer = model.why_not(query, label, locked=locked)
        works = np.equal(predicted, label) & ~differs[list(locked)].any(axis=1)
        assert answer.outcome == ("found" if works.any() else "impossible")
        if works.any():
            assert answer.minimal
            assert len(answer.changes) == differs[works].sum(axis=1).min()
            assert EVERY_ROW[works].eq(pd.Series({**query, **answer.changes})).all(axis=1).any()


def test_a_number_moves_no_further_than_it_must_and_to_a_value_of_the_data():
    X = pd.DataFrame({"age": range(20, 60)})
    fitted = LogisticRegression().fit(X, X.age >= 40)
    model = nbx.explainer(fitted, X, X.age >= 40)
    assert model.why_not({"age": 25}, True, locked=[]).changes == {"age": 40}
    assert model.why_not({"age": 25}, True).changes == {"age": 40}
    assert model.why_not({"age": 25}, True, locked="age").outcome == "impossible"


def test_impossible_is_not_said_where_a_number_beyond_the_data_would_do():
    X = pd.DataFrame({"age": [1.0, 2, 3, 4], "dose": [0.0, 0, 9, 9]})
    fitted = LogisticRegression().fit(X, [0, 0, 1, 1])
    assert fitted.predict(pd.DataFrame({"age": [1000], "dose": [0]})) == 1
    answer = nbx.explainer(fitted, X, [0, 0, 1, 1]).why_not(X.iloc[0], 1, locked=["dose"])
    assert answer.outcome == "unproven"


def test_a_word_may_have_to_come_twice():
    texts, labels = ["win win", "win win cash", "team", "team lunch win"], [1, 1, 0, 0]
    fitted = make_pipeline(CountVectorizer(), Binarizer(threshold=1), BernoulliNB())
    model = nbx.explainer(fitted.fit(texts, labels), texts, labels)
    assert fitted.predict(["team", "team win", "team win win"]).tolist() == [0, 0, 1]
    answer = model.why_not("team", 1)
    assert answer.add == ["win"]
    assert fitted.predict([model.what_if("team", add=answer.add).query.cells["text"]]) == 1


def passengers():
    names = [
        "Kate Ash",
        "Kate Orr",
        "Kate Ure",
        "Ann Lee",
        "Bob Roe",
        "Tom Poe",
        "Jim Doe",
        "Al Fay",
    ]
    columns = {"Name": names, "Sex": list("ffffmmmm"), "Deck": list("AABBABBB")}
    ages = {"Age": [30, 30, 30, None, 30, 30, 30, None], "y": [1, 1, 1, 1, 0, 0, 0, 0]}
    frame = pd.DataFrame(columns | ages)
    return nbx.explainer(frame, label="y", text="Name", categories=["Sex", "Deck", "Age"])


def test_an_answer_is_proven_minimal_though_a_cell_could_be_emptied():
    rows = pd.concat([EVERY_ROW] * 3, ignore_index=True).assign(gap=["x", "x", None] * 18)
    rows["y"] = rows.sex.eq("f") & rows.deck.eq("A")
    answer = nbx.explainer(rows, label="y", model="naive-bayes").why_not(
        rows.iloc[-2], True, locked=[]
    )
    assert (answer.changes, answer.minimal) == ({"sex": "f", "deck": "A"}, True)


def test_the_screen_leaves_names_alone_until_they_are_unlocked():
    screen = Screen(nbx.dashboard(passengers(), row=4))
    screen.press("What would change it?")
    assert "Sex: m → f" in screen.text("halves")
    assert "Add:" not in screen.text("halves")
    screen.press("Sex", "locks")
    assert "No change to the columns that may change" in screen.text("halves")
    screen.press("Name", "locks")
    assert "Add:kate" in screen.text("halves")


@pytest.mark.parametrize("locked", [["sex"], "SEX"])
def test_a_lock_is_found_in_any_letter_case(locked):
    assert "Sex" not in passengers().why_not({"Name": "Bob", "Sex": "m"}, 1, locked=locked).changes
