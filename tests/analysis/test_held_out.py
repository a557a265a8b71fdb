"""Held out means unseen: on random labels, no score and no confidence is above chance."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import nbx_widgets as nbx
from nbx_widgets.models.validation import validation_of
from tests.models import families
from tests.ui.screen import Screen

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

ROWS = 120
BUILT_IN = "naive-bayes", "multinomial", "logistic", "boosting", "auto"
COLUMNS = {"text": "note", "categories": "town", "numbers": ["age", "dose"]}
few = settings(max_examples=2, derandomize=True, deadline=None, database=None)


def noise(seed, rows=ROWS, copies=1):
    """Rare words, by which any model can learn the rows by heart."""
    random, X = np.random.default_rng(seed), families.table(rows, seed)[0]
    X["note"] = [" ".join(f"w{at}" for at in random.integers(150, size=6)) for _ in range(rows)]
    X["y"] = random.permutation(np.resize(["a", "b"], rows))
    return pd.concat([X] * copies, ignore_index=True)


def assert_no_skill(model, seed):
    """Within 3.5 standard errors, for the rows that differ."""
    chance = 0.5 + 3.5 * 0.5 / np.sqrt(ROWS)
    assert model.accuracy < chance
    assert model.predict(noise(seed + 1, 20)).confidence.mean() < chance


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("name", BUILT_IN)
@few
@given(seed=st.integers(0, 10_000))
def test_a_built_in_model_finds_nothing_in_noise(name, copies, seed):
    table = noise(seed, copies=copies)
    model = nbx.explainer(table, label="y", model=name, **COLUMNS)
    assert_no_skill(model, seed)
    agrees = [model.explain_row(row).favourite == table.y[row] for row in range(40)]
    assert np.mean(agrees) < 0.8


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("name", families.CASES)
@settings(few, max_examples=1)
@given(seed=st.integers(1, 10_000))
def test_a_fitted_model_finds_nothing_in_noise(name, copies, seed):
    (estimator, target), table = families.CASES[name], noise(seed, copies=copies)
    X, y = table.drop(columns="y"), table.y.eq("a") * 1.0 if target == "price" else table.y
    model = nbx.explainer(make_pipeline(families.columns(), clone(estimator)).fit(X, y), X, y)
    if model.labels:
        assert_no_skill(model, seed)
    else:
        assert model.performance().r2 < 0.1


def test_twins_may_differ_in_their_id_their_case_and_their_label():
    table = noise(0, copies=2).assign(key=lambda own: [f"k{at}" for at in own.index])
    table.loc[ROWS:, "note"] = table.note[ROWS:].str.upper() + "!"
    table.loc[ROWS, "y"] = "a" if table.y[0] == "b" else "b"
    rest = table.drop([0, ROWS])
    words = CountVectorizer().fit(table.note)
    fitted = BernoulliNB().fit(words.transform(rest.note), rest.y)
    expected = fitted.predict_proba(words.transform(table.note[:1]))[0]
    for options, row in (({"id": "key"}, "k0"), ({}, 0)):
        model = nbx.explainer(table, label="y", text="note", smoothing=1, **options)
        assert model.explain_row(row).chances == pytest.approx(expected)


def test_rows_that_repeat_by_chance_are_held_out_alone():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(2, size=(200, 3)), columns=list("abc"))
    y = np.where(table.a ^ (random.random(200) < 0.1), "yes", "no")
    model = nbx.explainer(table.assign(y=y), label="y", categories=list("abc"), smoothing=1)
    expected = BernoulliNB().fit(table[1:], y[1:]).predict_proba(table[:1])[0]
    assert model.explain_row(0).chances == pytest.approx(expected)
    assert model.performance(table.assign(y=y)[:50]).rows == 50


def bits(width, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.choice(["u", "v"], (600, width))).add_prefix("c")
    return table.assign(y=random.choice(["a", "b"], 600))


def by_heart(table):
    X = table.drop(columns="y")
    fitted = make_pipeline(OneHotEncoder(), DecisionTreeClassifier(random_state=0))
    return nbx.explainer(fitted.fit(X, table.y), X, table.y)


@pytest.mark.parametrize("width", [7, 9])
@pytest.mark.parametrize("copies", [2, 3])
def test_copying_a_narrow_table_does_not_raise_its_score(width, copies):
    assert by_heart(pd.concat([bits(width)] * copies, ignore_index=True)).accuracy < 0.56


def test_a_narrow_tables_own_rows_are_no_test_set_but_other_rows_are():
    model = by_heart(bits(8))
    with pytest.warns(UserWarning, match="These are the training rows"):
        model.performance(bits(8)[:300])
    assert by_heart(bits(6)).performance(bits(6, seed=1)).rows == 600
    assert model.edit(remove=range(300)).performance(bits(8)[:300]).accuracy < 0.6


def test_a_step_that_saw_the_labels_is_fitted_again():
    table = noise(0, 200)
    fitted = make_pipeline(CountVectorizer(), SelectKBest(chi2, k=30), MultinomialNB())
    model = nbx.explainer(fitted.fit(table.note, table.y), table.note, table.y)
    folds = PredefinedSplit(validation_of(model.model).folds)
    expected = (cross_val_predict(fitted, table.note, table.y, cv=folds) == table.y).mean()
    assert model.accuracy == expected < 0.6 < fitted.score(table.note, table.y)


def test_test_rows_that_are_training_rows_are_left_out_and_counted():
    table, fresh = noise(0), noise(1, 53)
    model = nbx.explainer(table, label="y", model="logistic", **COLUMNS)
    test = pd.concat([table[:47], fresh], ignore_index=True)
    with pytest.warns(UserWarning, match="47 of its 100 rows are the same as training rows"):
        score = model.performance(test)
    assert (score.rows, score.accuracy) == (53, model.evaluate(fresh).right.mean())
    screen = Screen(nbx.dashboard(model, test=test)).go("Model").wait()
    assert " of 53." in screen.texts("score")[1]
    assert "47 of its 100 rows" in screen.text("caution")


def correlated(rows, seed):
    """One row in twelve is fraud, and five columns say nearly the same."""
    random = np.random.default_rng(seed)
    is_fraud = random.random(rows) < 0.08
    signal = random.normal(1.2 * is_fraud)[:, None] + random.normal(0, 0.3, (rows, 5))
    return pd.DataFrame(signal, columns=list("abcde")).assign(y=np.where(is_fraud, "fraud", "fine"))


@pytest.mark.parametrize("threshold", [None, 0.9])
def test_confidence_holds_for_each_predicted_label(threshold):
    model = nbx.explainer(
        correlated(12_000, 0), label="y", model="naive-bayes", threshold=threshold
    )
    new = correlated(12_000, 1)
    answers = model.predict(new).assign(right=lambda own: own.predicted == new.y)
    means = answers.groupby("predicted")[["confidence", "right"]].mean()
    assert means.right["fraud"] < 0.4
    assert means.confidence.tolist() == pytest.approx(means.right.tolist(), abs=0.04)


def test_the_auc_is_scikit_learns():
    table, new = correlated(300, 0), correlated(300, 1)
    X = table.drop(columns="y")
    fitted = GaussianNB().fit(X, table.y)
    expected = roc_auc_score(new.y, fitted.predict_proba(new[X.columns])[:, 1])
    assert nbx.explainer(fitted, X, table.y).performance(new).auc == pytest.approx(expected)
    assert families.shared("forest").explainer.performance().auc is None


@pytest.mark.parametrize(("glucose", "is_known"), [(-5, False), (400, False), (205, True)])
def test_a_number_well_beyond_the_data_has_no_confidence(glucose, is_known):
    model = nbx.explainer(demo="diabetes")
    e = model.what_if(model.explain_row(1), {"glucose": glucose})
    assert (e.confidence is not None) == is_known
    assert model.predict(pd.DataFrame([e.query.cells])).confidence.notna().all() == is_known


def test_a_later_date_has_a_confidence():
    table = noise(0).assign(day=pd.date_range("2024-01-01", periods=ROWS))
    model = nbx.explainer(table, label="y", text="note", dates="day")
    assert model.explain({"note": table.note[0], "day": "2030-01-01"}).confidence is not None
