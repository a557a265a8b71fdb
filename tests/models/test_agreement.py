"""Every model and pipeline against scikit-learn."""

import json
import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import nbx_widgets as nbx
from tests.models.samples import CLASSIFIERS, INPUTS, ROWS, counts, fitted, labels, row_of

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
PAIRS = [(name, own) for name, (_, _, able) in INPUTS.items() for own in sorted(able)]
UNCHECKED = (1, 7, 21)  # rows that the check at building time passes over


def assert_agrees(explainer, model, X, rows=UNCHECKED, tolerance=1e-9):
    has_probabilities = hasattr(model, "predict_proba")
    with np.errstate(all="ignore"):
        expected = model.predict_proba(X) if has_probabilities else model.decision_function(X)
        predicted = model.predict(X)
    for row in rows:
        e = explainer.explain(row_of(X, row))
        assert e.has_probabilities == has_probabilities
        got = (e.probabilities if has_probabilities else e.scores)[model.classes_].to_numpy()
        assert (got if expected.ndim == 2 else got[1]) == pytest.approx(
            expected[row], abs=tolerance
        )
        assert e.is_tie or e.favourite == predicted[row]
        assert_adds_up(e)


def assert_adds_up(e):
    a, b = e.ranking[:2]
    bars = e.label_terms.bars(e.positions(e.focus), np.arange(len(e.labels)))
    lengths = bars.focus.sum(axis=0) + bars.prior + bars.residual
    assert np.isfinite(lengths).all()
    assert all((part >= 0).all() for part in bars)
    assert lengths.argmax() == a or e.is_tie
    json.dumps(e.to_dict(), allow_nan=False)
    if not e.ruled_out:
        pair = e.favourite, e.contender
        parts = e.gains(*pair).sum() + e.label_terms.prior[list(map(e.code, pair))] @ [1, -1]
        assert [lengths[a] - lengths[b], parts] == pytest.approx([e.lead] * 2, rel=1e-9, abs=1e-6)
        assert e.scores.iloc[0] - e.scores.iloc[1] == pytest.approx(e.lead)
        if e.gains_are_odds:
            assert e.chances[b] / e.chances[a] == pytest.approx(2**-e.lead)


@pytest.mark.parametrize("label_count", [2, 3])
@pytest.mark.parametrize(("input_name", "classifier"), PAIRS)
def test_the_explanation_is_the_models_own(input_name, classifier, label_count, monkeypatch):
    monkeypatch.setattr("nbx_widgets.models.agreement.SAMPLE", 2)
    y = labels(label_count)
    model, X = fitted(input_name, CLASSIFIERS[classifier](), y)
    given = (X, y) if label_count == 3 else ()
    explainer = nbx.explainer(model, *given)
    assert_agrees(explainer, model, X)
    assert_adds_up(nbx.dashboard(explainer).explanation)
    counts_rows = bool(given) and classifier in ("bernoulli", "multinomial")
    counts_rows &= "selectkbest" not in getattr(model, "named_steps", ())  # it saw the labels
    assert (explainer.counting_obstacle is None) == counts_rows
    if given:
        e = explainer.explain_row(explainer.data.id_of(7))
        assert e.row.held_out == counts_rows
        assert e.query.slots.tolist() == explainer.data.slots_of(7).tolist()


@pytest.mark.parametrize("label_count", [2, 3])
@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_sample_weights(classifier, label_count):
    y, weights = labels(label_count), np.linspace(0.2, 3, ROWS)
    model, X = fitted("dense", CLASSIFIERS[classifier](), y, sample_weight=weights)
    explainer = nbx.explainer(model, X, y)
    assert_agrees(explainer, model, X)
    assert not explainer.explain_row(3).row.held_out
    if classifier in ("bernoulli", "multinomial"):
        assert "sample weights" in explainer.counting_obstacle


SETTINGS = {
    "priors": lambda p: MultinomialNB(class_prior=p),
    "even priors": lambda p: BernoulliNB(fit_prior=False),
    "bernoulli priors": lambda p: BernoulliNB(class_prior=p),
    "categorical priors": lambda p: CategoricalNB(class_prior=p),
    "gaussian priors": lambda p: GaussianNB(priors=p),
    "a zero prior": lambda p: MultinomialNB(class_prior=[0, *p[1:]]),
    "a zero gaussian prior": lambda p: GaussianNB(priors=np.eye(len(p))[1]),
    "an alpha a token": lambda p: MultinomialNB(alpha=np.linspace(0.1, 2, 5)),
    "a threshold": lambda p: BernoulliNB(binarize=1),
    "no threshold": lambda p: BernoulliNB(binarize=None, alpha=30),
    "normalised complement": lambda p: ComplementNB(norm=True),
    "class weights": lambda p: LogisticRegression(class_weight={"ham": 3}, fit_intercept=False),
    "crammer-singer": lambda p: LinearSVC(multi_class="crammer_singer"),
    "alpha 0, categorical": lambda p: CategoricalNB(alpha=0),
    "alpha 0, bernoulli": lambda p: BernoulliNB(alpha=0),
    "alpha 0, complement": lambda p: ComplementNB(alpha=0),
}


@pytest.mark.parametrize("priors", [[0.9, 0.1], [0.1, 0.7, 0.2]], ids=["2", "3"])
@pytest.mark.parametrize("setting", SETTINGS)
def test_settings(setting, priors):
    y = labels(len(priors))
    with np.errstate(divide="ignore"):
        model, X = fitted("dense", SETTINGS[setting](priors), y)
    assert_agrees(nbx.explainer(model, X, y), model, X, range(ROWS))


@pytest.mark.parametrize("label_count", [2, 3])
def test_alpha_0_rules_labels_out_as_scikit_learn_does(label_count):
    y = labels(label_count)
    X = sparse.csr_matrix(counts() * (np.arange(5) != (np.arange(ROWS) % label_count)[:, None]))
    with np.errstate(divide="ignore"):
        model = MultinomialNB(alpha=0).fit(X, y)
    explainer = nbx.explainer(model, X, y)
    assert_agrees(explainer, model, X, range(ROWS))
    assert "alpha 0" in explainer.counting_obstacle
    assert any(explainer.explain_row(explainer.data.id_of(row)).ruled_out for row in range(ROWS))


@pytest.mark.parametrize("classifier", ["multinomial", "logistic", "gaussian", "sgd hinge"])
def test_float32(classifier):
    X, y = (counts() / 3).astype(np.float32), labels(3)
    model = CLASSIFIERS[classifier]().fit(X, y)
    assert_agrees(nbx.explainer(model, X, y), model, X, tolerance=1e-4)


def test_search_objects_outside_and_inside_a_pipeline():
    y = labels(3)
    pipeline, X = fitted("bigrams", MultinomialNB(), y)
    outside = GridSearchCV(pipeline, {"multinomialnb__alpha": [0.1, 2]}, cv=2).fit(X, y)
    inside, _ = fitted("words", GridSearchCV(LinearSVC(), {"C": [0.1, 2]}, cv=2), y)
    for model, name in ((outside, "MultinomialNB"), (inside, "LinearSVC")):
        explainer = nbx.explainer(model, X, y)
        assert explainer.model.name == name
        assert_agrees(explainer, model, X)


def test_neither_the_model_nor_x_is_changed_and_a_later_fit_changes_nothing():
    X, y = counts().astype(float), labels(2)
    model = make_pipeline(StandardScaler(copy=False), LogisticRegression()).fit(X.copy(), y)
    before = pickle.dumps((model, X))
    explainer = nbx.explainer(model, X, y)
    shares = explainer.explain(X[0]).chances
    assert pickle.dumps((model, X)) == before
    model.fit(X[::-1] * 5, y)
    assert explainer.explain(X[0]).chances.tolist() == shares.tolist()


def test_a_model_that_answers_otherwise_is_not_taken_apart():
    class Tempered(MultinomialNB):
        def predict_proba(self, X):
            return super().predict_proba(X * 0.999)

    X, y = counts(), labels(2)
    with pytest.raises(nbx.NbxError, match="differs from this Tempered's predict_proba"):
        nbx.explainer(Tempered().fit(X, y))
    e = nbx.explainer(fitted := Tempered().fit(X, y), X, y).explain_row(0)
    assert not e.is_exact
    assert e.chances.tolist() == pytest.approx(fitted.predict_proba(X)[0], abs=1e-12)
