"""The built-in models, against scikit-learn on the same words and columns."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import nbx_widgets as nbx
from nbx_widgets.models.validation import validation_of
from tests.models.families import table

X, TARGETS = table()
NEW = table(8, seed=1)[0]
MAIL = X[["note"]].assign(kind=TARGETS["three"])
COLUMNS = {"text": "note", "categories": "town", "numbers": ["age", "dose"]}
FOR_LABELS = ["naive-bayes", "multinomial", "logistic", "boosting"]
HOUSES = """id;rooms;town;price
a;1;Ayr;100.500,00 €
b;2;Ayr;200.500,00 €
c;3;Bath;300.500,00 €
d;4;Bath;400.500,00 €
e;5;Ayr;
f;6;Bath;600.500,00 €
"""


@pytest.mark.parametrize(
    ("choice", "steps", "slack"),
    [
        ("multinomial", [CountVectorizer(), MultinomialNB()], 1e-9),
        ("logistic", [TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=10)], 1e-3),
    ],
)
def test_on_texts_it_is_scikit_learns_pipeline_through_edits_and_what_ifs(choice, steps, slack):
    model = nbx.explainer(MAIL, label="kind", text="note", model=choice)
    edited = model.edit(remove=[100], relabel={101: "c"}, add=[("jackpot jackpot cash", "a")])
    rows = pd.concat(
        [MAIL.drop(100), pd.DataFrame({"note": ["jackpot jackpot cash"], "kind": "a"})]
    )
    rows.loc[101, "kind"] = "c"
    for ours, own in ((model, MAIL), (edited, rows)):
        fitted = make_pipeline(*steps).fit(own.note, own.kind)
        e = ours.what_if("Cash, cash! team jackpot", add="win", remove="team")
        expected = fitted.predict_proba(["cash cash jackpot win"])[0]
        assert e.probabilities.sort_index().tolist() == pytest.approx(expected, abs=slack)
        expected = fitted.predict_proba(NEW.note).max(axis=1)
        assert ours.predict(NEW).probability.tolist() == pytest.approx(expected, abs=slack)


def test_multinomial_counts_a_category_as_a_token_and_holds_a_row_out():
    rows = X.assign(kind=TARGETS["two"])
    model = nbx.explainer(rows, label="kind", text="note", categories="town", model="multinomial")
    texts = rows.note + " " + rows.town
    fitted = make_pipeline(CountVectorizer(), MultinomialNB()).fit(texts[2:], rows.kind[2:])
    e = model.edit(remove=[100]).explain_row(101)
    assert e.row.held_out
    assert e.probabilities["yes"] == pytest.approx(fitted.predict_proba(texts[1:2])[0, 1])


def test_ridge_reads_the_number_itself_and_not_its_bin():
    rows = X[["town", "age"]].assign(price=TARGETS["price"])
    steps = make_column_transformer((OneHotEncoder(), ["town"]), (StandardScaler(), ["age"]))
    fitted = make_pipeline(steps, Ridge()).fit(rows, rows.price)
    model = nbx.explainer(rows, target="price", model="ridge")
    assert model.predict(NEW).predicted.tolist() == pytest.approx(fitted.predict(NEW), abs=1e-6)
    e = model.what_if(model.explain_row(100, held_out=False), {"age": 99.5})
    assert e.output == pytest.approx(fitted.predict(rows[:1].assign(age=99.5))[0], abs=1e-6)


def test_boosting_finds_what_no_sum_of_terms_can():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"a": random.normal(size=300), "side": random.choice(["l", "r"], 300)})
    rows["y"] = np.where((rows.a > 0) == (rows.side == "l"), "yes", "no")
    scores = {own: nbx.explainer(rows, label="y", model=own).accuracy for own in FOR_LABELS}
    assert scores.pop("boosting") > 0.95
    assert max(scores.values()) < 0.65


@pytest.mark.parametrize("choice", FOR_LABELS[1:])
def test_an_edit_equals_training_on_the_edited_table(choice):
    rows = X.assign(kind=TARGETS["three"]).drop(columns=["dose", "age"])
    options = {"label": "kind", "text": "note", "categories": "town", "model": choice}
    added = [({"note": "jackpot now", "town": "Derby"}, "d")] * 2
    edited = nbx.explainer(rows, **options).edit(
        remove=[100], replace={101: {"town": "Cork"}}, add=added
    )
    fresh = nbx.explainer(edited.data.to_frame(), **options)
    queries = pd.concat([NEW, pd.DataFrame([added[0][0]])])
    assert edited.labels == ("a", "b", "c", "d")
    expected = fresh.predict(queries).probability.tolist()
    assert edited.predict(queries).probability.tolist() == pytest.approx(expected, abs=1e-3)
    assert "cash" not in edited.edit(drop_features=["cash"]).importance()


@pytest.mark.parametrize("choice", FOR_LABELS[1:])
def test_a_matrix_of_tokens(choice):
    matrix = sparse.csr_array(np.eye(3)[np.arange(12) % 3])
    model = nbx.explainer(matrix, label=list("abc") * 4, feature_names=list("xyz"), model=choice)
    assert model.edit(remove=[0]).explain(["y"]).favourite == "b"


def test_every_built_in_model_has_the_same_folds():
    rows = pd.concat([X, X[:9]], ignore_index=True).assign(y=lambda own: own.age > 40)
    folds = [
        validation_of(nbx.explainer(rows, label="y", model=own, **COLUMNS).model).folds
        for own in FOR_LABELS
    ]
    assert all((own == folds[0]).all() for own in folds)
    assert (folds[0][:9] == folds[0][60:]).all()


def test_a_number_to_predict_is_read_and_written_in_its_own_notation(tmp_path):
    (path := tmp_path / "houses.csv").write_text(HOUSES, encoding="utf-8")
    model = nbx.explainer(path, target="Price", id="id", model="ridge")
    assert (model.labels, len(model.data)) == ((), 5)
    assert model.explain_row("b").row.label == 200_500
    assert model.explain_row("e").row.label is None
    assert model.evaluate(path).label.tolist() == [100_500, 200_500, 300_500, 400_500, 600_500]
    edited = model.edit(relabel={"e": 500_500.5})
    assert edited.data.frame.price["e"] == "500.500,50 €"
    assert float(edited.data.to_frame().price["e"]) == 500_500.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "town", "model": "logistik"}, "logistic"),
        ({"label": "town", "model": "model.joblib"}, "Pass joblib.load"),
        ({"label": "town", "model": "ridge"}, "ridge cannot predict labels"),
        ({"target": "age", "model": "logistic"}, "Choose from: boosting, ridge"),
        ({"target": "age", "label": "town"}, "either label"),
        ({"target": "town"}, "holds numbers, but .* name the column as label"),
        ({"label": "age"}, "looks continuous.*name it as target"),
        ({"label": "town", "model": "boosting", "smoothing": 1}, "smoothing is for naive Bayes"),
    ],
)
def test_a_choice_that_does_not_fit_says_what_would(options, message):
    with pytest.raises(nbx.NbxError, match=message):
        nbx.explainer(X, **options)


def test_the_reviews_open_with_a_model_for_short_texts_everywhere():
    text = "Terrible. Awful. Do not buy."
    assert nbx.explainer(demo="reviews").explain(text).favourite != "great"
    assert nbx.dashboard(demo="reviews").explainer.explain(text).favourite != "great"


def test_an_estimator_reads_a_file_as_written_in_a_new_process(tmp_path):
    (path := tmp_path / "houses.csv").write_text(HOUSES, encoding="utf-8")
    model = nbx.explainer(path, target="price", id="id")
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(model.to_estimator()))
    program = "import joblib; print(joblib.load('model.pkl').predict('houses.csv').tolist())"
    found = subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        env=os.environ,
    )
    assert found.stdout.strip() == str(model.predict(path).predicted.tolist()), found.stderr


@pytest.mark.parametrize("choice", FOR_LABELS[:3])
def test_an_estimator_of_version_1_still_predicts(choice):
    """These files must never be written again: a change that breaks them needs a migration."""
    stored = nbx.load_model(Path(__file__).with_name("estimators_version_1.pkl"))
    estimator, expected = stored[choice]
    assert estimator.predict_proba(NEW) == pytest.approx(np.array(expected))


def test_an_estimator_from_a_later_release_is_refused():
    restore, (stored,) = nbx.explainer(MAIL, label="kind").to_estimator().__reduce__()
    with pytest.raises(nbx.NbxError, match="Upgrade"):
        restore(stored | {"version": stored["version"] + 1})


def test_rows_with_none_of_the_boosters_words_have_a_confidence():
    texts = [f"win a{at} b{at} c{at}" for at in range(100)] + [f"d{at} e{at}" for at in range(300)]
    rows = pd.DataFrame({"text": texts, "kind": ["spam"] * 100 + ["ham"] * 300})
    model = nbx.explainer(rows, label="kind", text="text", model="boosting")
    assert model.explain("d7 e7").confidence > 0.99
    assert nbx.explainer(rows, label="kind", text="text").explain("zzz").confidence is None
