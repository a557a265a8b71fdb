"""Models that are explained from outside. Sums of terms have Shapley values known by hand."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    AdaBoostClassifier,
    IsolationForest,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

import nbx_widgets as nbx
from nbx_widgets.analysis.attribution import Attribution
from nbx_widgets.models.sampled.sampler import BUDGET
from tests.models.families import columns, table

ROWS, TARGETS = table()
NUMBERS = ROWS[["age", "dose"]].fillna(1)
TEXTS = ["Win cash now!", "cash, cash prize", "team lunch?", "team win", "call the team", "a prize"]
KINDS = ["spam", "spam", "ham", "ham", "ham", "spam"]


def grid(rows, width, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, width))


def test_a_product_by_hand():
    """From (0, 0) each factor gets 3 of 6; from (2, 1) the second gets all 4."""
    X = pd.DataFrame({"a": [0, 2], "b": [0, 1], "unused": [5, 6]})
    e = nbx.explainer(lambda rows: rows.a * rows.b, X).explain({"a": 2, "b": 3, "unused": 1})
    assert (e.baseline, e.output, e.is_exact) == (1, 6, False)
    assert e.contributions.to_dict() == pytest.approx({"a": 1.5, "b": 3.5, "unused": 0})
    assert e.standard_errors().tolist() == pytest.approx([1.5, 0.5, 0])


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.integers(1, 40), st.integers(0, 1000))
def test_a_sum_of_terms_gets_those_terms_however_many_they_are(width, seed):
    X, weights = grid(30, width, seed), grid(1, width, seed + 1)[0]
    e = nbx.explainer(lambda rows: np.tanh(rows) @ weights, X).explain(X[0])
    terms = np.tanh(X) * weights
    assert e.contributions.tolist() == pytest.approx(terms[0] - terms.mean(axis=0), abs=1e-9)


def test_the_standard_errors_cover_the_true_values():
    X, weights = grid(5000, 40), grid(1, 40, 1)[0]
    e = nbx.explainer(lambda rows: rows @ weights, X).explain(X[0])
    misses = (e.contributions - (X[0] - X.mean(axis=0)) * weights) / e.standard_errors()
    assert 0.7 < misses.std() < 1.3


@pytest.mark.parametrize("width", [5, 30, 1700])
def test_it_keeps_to_its_budget_adds_up_and_repeats(width):
    X, sent = grid(120 if width < 100 else 8, width), []

    def largest(rows):
        sent.append(len(rows))
        return rows[:, :9].max(axis=1)

    model = nbx.explainer(largest, X)
    sent.clear()
    e = model.explain(X[0])
    assert sum(sent) <= BUDGET + 110  # the background and the query are scored too
    assert e.baseline + e.contributions.sum() == pytest.approx(X[0, :9].max())
    assert nbx.explainer(largest, X).explain(X[0]).to_dict() == e.to_dict()


def test_many_rows_share_a_budget():
    X, sent = grid(400, 12), []
    model = nbx.explainer(lambda rows: sent.append(len(rows)) or np.abs(rows).max(axis=1), X)
    many = model.explain_many()
    assert sum(sent) < 6 * BUDGET
    assert many.error.abs().max() < 1e-9
    assert not many.is_exact
    assert model.importance().attrs == {"is_exact": False, "rows": 100}


def test_a_text_is_built_up_from_the_empty_text_and_reaches_the_model_as_written():
    def score(texts):
        return [
            1 + 2 * own.count("Win") + own.count("cash") + 4 * own.count("!") + 8 * ("zzz" in own)
            for own in texts
        ]

    e = nbx.explainer(score, TEXTS).explain("Win cash, cash zzz now!")
    assert (e.baseline, e.output) == (1, 17)
    parts = e.contributions[e.contributions.abs() > 1e-9].to_dict()
    assert parts == pytest.approx({"win": 2, "cash": 2, "(rest of the text)": 12})


@pytest.mark.parametrize(
    "fitted",
    [
        make_pipeline(HashingVectorizer(n_features=64, ngram_range=(1, 2)), LogisticRegression()),
        make_pipeline(TfidfVectorizer(), CalibratedClassifierCV(LinearSVC(random_state=0), cv=2)),
    ],
)
def test_text_pipelines(fitted):
    model = nbx.explainer(fitted.fit(TEXTS, KINDS), TEXTS, KINDS)
    e = model.explain("cash for the team")
    assert e.probabilities["spam"] == pytest.approx(
        fitted.predict_proba(["cash for the team"])[0, 1]
    )
    assert e.gains("spam", "ham")["cash"] > 0 > e.gains("spam", "ham")["team"]
    answer = model.why_not(e, e.contender)
    assert model.what_if(e, add=answer.add, remove=answer.remove).favourite == e.contender
    fresh = clone(fitted).fit([own.replace("team", "") for own in TEXTS], KINDS)
    edited = model.edit(drop_features=["team"]).explain("team prize")
    assert edited.probabilities["spam"] == pytest.approx(fresh.predict_proba(["prize"])[0, 1])


class Ratio(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return np.column_stack([X.age / (1 + X.dose.fillna(0)), X.town == "Ayr", X.note.str.len()])


def members():
    return [("bayes", GaussianNB()), ("near", KNeighborsClassifier())]


@pytest.mark.parametrize(
    "steps",
    [
        [columns(), StackingClassifier(members())],
        [columns(), VotingClassifier(members())],
        [columns(), AdaBoostClassifier(n_estimators=5, random_state=0)],
        [columns(), SVC(decision_function_shape="ovo")],
        [Ratio(), GaussianNB()],
    ],
    ids=["stacking", "hard voting", "AdaBoost", "one against one", "custom step"],
)
def test_no_classifier_is_refused(steps):
    y = TARGETS["three"]
    fitted = make_pipeline(*steps).fit(ROWS, y)
    model = nbx.explainer(fitted, ROWS, y)
    assert model.predict(ROWS[:3]).predicted.tolist() == fitted.predict(ROWS[:3]).tolist()
    e = model.explain_row(100)
    gains, start = e.gains("a", "c").sum(), Attribution.of(e, ("a", "c")).base
    assert gains + start == pytest.approx(e.total_gain("a", "c"))
    assert not e.is_exact
    edited = model.edit(remove=[100]).explain_row(101)
    assert edited.favourite == clone(fitted).fit(ROWS[1:], y[1:]).predict(ROWS[1:2])[0]


@pytest.mark.parametrize(
    "wrapper",
    [
        FixedThresholdClassifier(LogisticRegression(), threshold=0.8),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.8, pos_label="no"),
        FixedThresholdClassifier(LinearSVC(), threshold=0.4),
        TunedThresholdClassifierCV(LogisticRegression(), thresholds=[0.2, 0.25], cv=2),
    ],
)
def test_a_wrappers_threshold_decides_the_favourite(wrapper):
    fitted = wrapper.fit(NUMBERS, TARGETS["two"])
    answers = nbx.explainer(fitted, NUMBERS).predict(NUMBERS)
    assert (fitted.predict(NUMBERS) != fitted.estimator_.predict(NUMBERS)).any()
    assert answers.predicted.tolist() == fitted.predict(NUMBERS).tolist()
    if hasattr(fitted, "predict_proba"):
        own = fitted.predict_proba(NUMBERS)[range(60), (answers.predicted == "yes").astype(int)]
        assert answers.probability.tolist() == pytest.approx(own)


def test_a_model_that_was_fitted_elsewhere_claims_no_held_out_score():
    y = TARGETS["two"]
    fitted = CalibratedClassifierCV(FrozenEstimator(SVC().fit(NUMBERS, y))).fit(NUMBERS, y)
    with pytest.raises(nbx.NbxError, match="cannot be trained again"):
        nbx.explainer(fitted, NUMBERS, y).suspects()


@pytest.mark.parametrize(
    ("function", "labels", "favourite"),
    [
        (lambda rows: rows.age / 100, ["no", "yes"], "yes"),
        (lambda rows: rows.age / 100, None, "yes"),
        (lambda rows: np.column_stack([rows.age / 100, 1 - rows.age / 100]), ["yes", "no"], "yes"),
        (lambda rows: np.where(rows.age > 50, "yes", "no"), None, "yes"),
    ],
)
def test_functions(function, labels, favourite):
    model = nbx.explainer(function, ROWS, TARGETS["two"], **({"labels": labels} if labels else {}))
    e = model.explain({**ROWS.iloc[0], "age": 70})
    assert (e.favourite, e.reasons) == (favourite, ["age"])
    assert set(model.why_not(e, "no", locked=[]).changes) == {"age"}


def test_a_function_gets_the_types_that_x_has():
    X = pd.DataFrame(
        {
            "count": [1, 2, 3],
            "member": [True, False, True],
            "town": pd.Categorical(["b", "a", None], ["b", "a"]),
            "day": pd.to_datetime(["2024-01-01", "2024-03-01", "2024-05-01"]),
        }
    )

    def checking(rows):
        assert rows.drop(columns="count").dtypes.equals(X.drop(columns="count").dtypes)
        return rows.day.dt.month + 10 * rows.member + 100 * rows.town.cat.codes + rows["count"] // 3

    e = nbx.explainer(checking, X).explain_row(1)
    expected = {"count": -1 / 3, "member": -20 / 3, "town": 100, "day": 0}
    assert e.contributions.to_dict() == pytest.approx(expected)


def test_a_sparse_matrix_is_built_up_from_an_empty_row():
    X = sparse.csr_array(np.array([[2.0, 0, 1], [0, 3, 0]]))
    e = nbx.explainer(lambda rows: rows @ np.array([1.0, 10, 100]) + 5, X).explain_row(0)
    assert (e.baseline, e.contributions.tolist()) == (5, pytest.approx([2, 0, 100]))


def test_a_detector_of_outliers():
    fitted = IsolationForest(n_estimators=5, random_state=0).fit(NUMBERS)
    assert nbx.explainer(fitted, NUMBERS).explain({"age": 300, "dose": 90}).favourite == -1


@pytest.mark.parametrize("target", ["two", "price"])
def test_every_export_says_that_it_is_an_estimate(target):
    model = nbx.explainer(lambda rows: rows.age / (60 + rows.dose), NUMBERS, TARGETS[target])
    e = model.explain_row(100)
    assert "Estimated by sampling: a part may be off by" in e.to_html()
    assert "Estimated by sampling" in e.to_svg()
    stored = json.loads(json.dumps(e.to_dict()))
    assert stored["is_exact"] is False
    assert stored["standard_errors"] == e.standard_errors().to_dict()
    assert model.predict(NUMBERS[:2]).attrs == {"is_exact": False}


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((SVC().fit(NUMBERS, TARGETS["two"]),), {}, "no exact method for this SVC. Pass X too"),
        ((SVC().fit(NUMBERS, TARGETS["two"]), ROWS[["age"]]), {}, "lacks the column 'dose'"),
        ((lambda rows: 1 / 0, NUMBERS), {}, "failed on these rows, with ZeroDivisionError"),
        ((lambda rows: [1.0], NUMBERS), {}, "answered with the shape"),
        ((lambda rows: rows.age * np.nan, NUMBERS), {}, "no finite answer"),
        (
            (lambda rows: np.random.default_rng().random(len(rows)), NUMBERS),
            {},
            "different answers",
        ),
        ((lambda rows: rows / 100, NUMBERS), {"labels": ["a", "b", "c"]}, "2 values a row"),
        ((lambda rows: rows.age, NUMBERS), {"labels": "ab"}, "two or more different labels"),
        ((len, np.zeros((3, 2, 2))), {}, "must be a table"),
    ],
)
def test_what_is_wrong_is_said_in_one_line(arguments, options, message):
    with pytest.raises(nbx.NbxError, match=message) as raised:
        nbx.explainer(*arguments, **options)
    assert "\n" not in str(raised.value)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_an_svm_with_probabilities_keeps_the_labels_that_it_predicts():
    random = np.random.default_rng(0)
    rows = random.normal(size=(400, 2))
    kinds = rows[:, 0] + random.normal(size=400) > 0.6
    fitted = SVC(probability=True, random_state=0).fit(rows, kinds)
    assert (fitted.predict(rows) != fitted.predict_proba(rows).argmax(axis=1)).any()
    taken = nbx.explainer(fitted, rows, kinds).to_estimator()
    assert taken.predict(rows).tolist() == fitted.predict(rows).tolist()


def counting(function):
    sent = []

    def counted(rows):
        sent.append(len(rows))
        return function(rows)

    return counted, sent


def spam_chance(texts):
    return [0.2 + 0.6 * ("cash" in text) for text in texts]


@pytest.mark.parametrize("budget", [16, 17, 33, 200, 1000])
@pytest.mark.parametrize("width", [1, 2, 3, 8, 60])
def test_a_budget_bounds_all_the_rows_of_an_explanation(budget, width):
    X = grid(120, width)
    function, sent = counting(lambda rows: np.tanh(rows).sum(axis=1))
    for ask in (lambda m: m.explain(X[0]).to_dict(), lambda m: m.predict(X[:1])):
        model = nbx.explainer(function, X, budget=budget)
        sent.clear()
        ask(model)
        assert 0 < sum(sent) <= budget
    e = model.explain(X[1])
    assert e.baseline + e.contributions.sum() == pytest.approx(np.tanh(X[1]).sum())


def test_a_costly_function_is_called_no_more_than_it_must_be():
    function, sent = counting(spam_chance)
    model = nbx.explainer(function, TEXTS * 20, KINDS * 20, budget=40)
    assert sum(sent) <= 20
    new = [f"call the team now to win a cash prize {number}" for number in range(20)]

    sent.clear()
    assert set(model.predict(new, reasons=False).predicted) == {"spam"}
    assert sent == [20]

    sent.clear()
    e = model.explain(new[0])
    assert (e.reasons[0], e.confidence) == ("cash", None)
    assert e.to_html()
    assert sum(sent) <= 40

    sent.clear()
    model.predict(new)
    assert sum(sent) <= 20 * 40


@pytest.mark.parametrize("budget", [0, 15, 99.5, "many", True])
def test_a_budget_that_is_too_small_is_refused_before_any_call(budget):
    function, sent = counting(spam_chance)
    with pytest.raises(nbx.NbxError, match="a whole number, 16 or more"):
        nbx.explainer(function, TEXTS, budget=budget)
    assert not sent


def test_a_budget_holds_after_edits_and_an_exact_model_needs_none():
    y = TARGETS["two"]
    sampled = nbx.explainer(SVC().fit(NUMBERS, y), NUMBERS, y, budget=16)
    unlimited = nbx.explainer(SVC().fit(NUMBERS, y), NUMBERS, y)
    few, many = (
        m.edit(remove=[100]).explain_row(101).standard_errors() for m in (sampled, unlimited)
    )
    assert few.sum() > 2 * many.sum()
    assert nbx.explainer(GaussianNB().fit(NUMBERS, y), NUMBERS, budget=16).explain_row(101).is_exact
