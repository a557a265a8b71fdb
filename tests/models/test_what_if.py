"""Toggles edit the raw input, and why-not finds them, for every kind of model."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline

import nbx_widgets as nbx
from nbx_widgets.data.features import Changes
from tests.models.samples import CLASSIFIERS, WORDS, fitted, labels, mail, texts

pytestmark = pytest.mark.filterwarnings("ignore:The parameter 'token_pattern'")


def stems(text):
    return [word.removesuffix("ing") for word in text.split()]


@pytest.mark.parametrize(
    ("options", "text", "changes", "edited"),
    [
        ({}, "Win, WIN cash! Now", Changes(remove=("win",)), ", cash! Now"),
        ({}, "İ cash win cash", Changes(("team",), ("cash",)), "İ win team"),
        ({}, "win", Changes(add=("win",)), "win"),
        ({"ngram_range": (1, 2)}, "win the cash", Changes(remove=("the",)), "win cash"),
        ({"ngram_range": (1, 2)}, "now win win cash cash", Changes(remove=("win cash",)), "now"),
        ({"tokenizer": stems}, "now calling team", Changes(remove=("call",)), "now team"),
        ({"analyzer": stems}, "now calling team", Changes(remove=("call",)), "now team"),
        ({"preprocessor": str.upper}, "win cash", Changes(remove=("WIN",)), "cash"),
        ({"analyzer": "char", "ngram_range": (2, 2)}, "A cash", Changes(remove=("as",)), "A ch"),
    ],
)
def test_a_toggle_edits_the_text_and_runs_the_pipeline_again(options, text, changes, edited):
    X = ["win cash", "call team now", *texts()[2:]]
    model = make_pipeline(TfidfVectorizer(**options), LogisticRegression()).fit(X, labels(3))
    explainer = nbx.explainer(model)
    after = explainer.what_if(explainer.explain(text), changes)
    assert after.query.cells["text"] == edited
    assert after.chances == pytest.approx(model.predict_proba([edited])[0], abs=1e-9)


@pytest.mark.parametrize(
    ("options", "join"),
    [
        ({"tokenizer": lambda text: text.split(";")}, ";".join),
        ({"analyzer": lambda row: row}, list),
    ],
)
def test_tokens_with_spaces_in_them(options, join):
    X = [join(row) for row in (["inner membrane", "iron"], ["iron", "dna repair"], ["iron"])]
    model = make_pipeline(CountVectorizer(**options), BernoulliNB()).fit(X, [0, 1, 1])
    explainer = nbx.explainer(model, X, [0, 1, 1])
    after = explainer.what_if(
        explainer.explain(X[0]), Changes(("dna repair",), ("inner membrane",))
    )
    assert after.query.cells["text"] == X[1]
    assert after.chances == pytest.approx(model.predict_proba(X)[1])
    assert explainer.why_not(X[1], 0).minimal


def test_a_word_is_added_often_enough_to_pass_the_threshold():
    explainer = nbx.explainer(fitted("words", BernoulliNB(binarize=1), labels(2))[0])
    after = explainer.what_if(explainer.explain(""), Changes(add=("win",)))
    assert after.slot_of(after.features.position("win")) is not None


def test_unknown_n_grams_do_not_bury_the_unknown_words():
    assert nbx.explainer(mail(ngram_range=(1, 2))).explain("cash zzz win").ignored == ["zzz"]


def test_a_toggle_in_a_matrix_row_weighs_the_row_again():
    model, _ = fitted("weighted matrix", LogisticRegression(), labels(3))
    explainer = nbx.explainer(model)
    first, second, _ = model[1].get_support(indices=True)
    row = np.where(np.arange(5) == second, 0, 3)
    after = explainer.what_if(explainer.explain(row), Changes((f"x{second}",), (f"x{first}",)))
    row[[first, second]] = 0, 1
    assert after.chances == pytest.approx(model.predict_proba([row])[0], abs=1e-9)


@pytest.mark.parametrize("kind", [GaussianNB, LogisticRegression])
def test_numbers_and_categories_can_be_set(kind):
    model, X = fitted("remainder", kind(), labels(3))
    explainer = nbx.explainer(model, X, labels(3))
    cells = {"fare": "31.5", "sex": "female"}
    after = explainer.what_if(explainer.explain_row(explainer.data.id_of(2)), Changes(cells=cells))
    expected = model.predict_proba(X[2:3].assign(fare=31.5, sex="female"))[0]
    assert after.chances == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("kind", [GaussianNB, LogisticRegression])
def test_dense_zeros_and_ones_are_tokens_whose_amounts_can_be_set(kind):
    model, X = fitted("dense presence", kind(), labels(2))
    explainer = nbx.explainer(model, X, labels(2))
    e = explainer.explain(["x0", "x3"])
    assert explainer.why_not(e, e.contender).minimal
    after = explainer.what_if(e, Changes(cells={"x0": "2.5"}))
    assert after.chances == pytest.approx(model.predict_proba([[2.5, 0, 0, 1, 0]])[0], abs=1e-9)


def toggled(text, tokens):
    words = text.lower().split()
    return " ".join([w for w in words if w not in tokens] + [t for t in tokens if t not in words])


@pytest.mark.parametrize("classifier", sorted(CLASSIFIERS.keys() - {"gaussian", "categorical"}))
def test_why_not_is_as_short_as_an_exhaustive_search(classifier):
    model, X = fitted("words", CLASSIFIERS[classifier](), labels(3))
    explainer = nbx.explainer(model)
    subsets = [chosen for size in range(9) for chosen in combinations(WORDS, size)]
    for text in X[:3]:
        predicted = model.predict([toggled(text, chosen) for chosen in subsets])
        for label in model.classes_:
            answer = explainer.why_not(text, label)
            working = [set(subsets[at]) for at in np.flatnonzero(predicted == label)]
            assert (answer.found, answer.minimal) == (bool(working),) * 2
            if working:
                assert {*answer.add, *answer.remove} in working
                assert len(answer.add + answer.remove) == len(working[0])


@pytest.mark.parametrize("input_name", ["bigrams", "selected words", "words and characters"])
def test_where_toggles_do_not_add_why_not_is_confirmed_and_only_one_change_is_minimal(input_name):
    model, X = fitted(input_name, LogisticRegression(C=30), labels(2))
    explainer = nbx.explainer(model)
    e = explainer.explain(X[0])
    answer = explainer.why_not(e, e.contender)
    assert (answer.found, answer.minimal) == (True, len(answer.add + answer.remove) == 1)
    after = explainer.what_if(e, add=answer.add, remove=answer.remove)
    assert model.predict([after.query.cells["text"]]) == e.contender


def test_why_not_with_the_values_locked_toggles_the_words_alone():
    model, X = fitted("mixed", GaussianNB(), labels(2))
    explainer = nbx.explainer(model, X, labels(2))
    e = explainer.explain_row(explainer.data.id_of(0))
    values = [name for name, own in explainer.data.featurizer.columns.items() if own.kind != "text"]
    answer = explainer.why_not(e, e.contender, locked=values)
    after = explainer.what_if(e, add=answer.add, remove=answer.remove)
    assert answer.changes == {}
    assert model.predict(pd.DataFrame([after.query.cells])[X.columns]) == e.contender


def test_why_not_removes_what_rules_a_label_out():
    X, y = ["win cash prize", "team lunch", "team win"], ["spam", "ham", "ham"]
    with np.errstate(divide="ignore"):
        model = make_pipeline(CountVectorizer(), MultinomialNB(alpha=0)).fit(X, y)
    answer = nbx.explainer(model).why_not("cash prize win", "ham")
    assert (answer.add, sorted(answer.remove)) == ([], ["cash", "prize"])
