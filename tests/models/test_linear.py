"""Linear models: parts from the mean row, and influence against real refits."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import (
    Lasso,
    LinearRegression,
    LogisticRegression,
    Ridge,
    RidgeClassifier,
    SGDClassifier,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nbx_widgets as nbx

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(30, 3)) * [1, 1, 1] + [0, 0, 1000], columns=["a", "b", "year"])
Y = 3 * X.a - X.b + 0.1 * X.year + RANDOM.normal(size=30)


def drops(fitted, rows, y, output, ids):
    """How much lower the output is after a real fit without each row."""
    fits = (clone(fitted).fit(np.delete(rows, at, 0), np.delete(y, at)) for at in ids)
    return [output(fitted) - output(fit) for fit in fits]


def test_a_regressors_parts_are_measured_from_the_mean_row():
    fitted = Ridge().fit(X, Y)
    model = nbx.explainer(fitted, X, Y)
    e, parts = model.explain_row(4), (X - X.mean()) * fitted.coef_
    assert e.baseline == pytest.approx(Y.mean())
    assert e.contributions.to_dict() == pytest.approx(parts.loc[4].to_dict())
    assert model.importance().to_dict() == pytest.approx(parts.abs().mean().to_dict())


def test_an_unscaled_column_is_not_the_top_reason_for_every_row():
    y = Y.gt(Y.median())
    fitted = LogisticRegression(max_iter=1000).fit(X, y)
    model, parts = nbx.explainer(fitted, X, y), (X - X.mean()) * fitted.coef_ / np.log(2)
    assert model.predict(X).reasons.str[0].tolist() == parts.abs().idxmax(axis=1).tolist()
    assert model.importance().to_dict() == pytest.approx(parts.abs().mean().to_dict())


@pytest.mark.parametrize("width", [3, 50], ids=["tall", "wide"])
@pytest.mark.parametrize("fitted", [Ridge(2), Ridge(fit_intercept=False), LinearRegression()])
def test_influence_under_squares_equals_leaving_each_row_out(fitted, width):
    rows = np.random.default_rng(1).normal(
        size=(31, 3 if fitted.get_params().get("alpha") is None else width)
    )
    rows, query, y = rows[:30], rows[30], Y.to_numpy()
    influence = nbx.explainer(fitted.fit(rows, y), rows, y).influence(query)
    expected = drops(fitted, rows, y, lambda fit: fit.predict([query])[0], range(30))
    assert influence.tolist() == pytest.approx(expected, abs=1e-8)
    assert influence.attrs == {"method": "closed form", "is_exact": True}


def test_influence_of_a_ridge_classifier():
    rows, y = X.to_numpy(), np.arange(30) % 3
    fitted = RidgeClassifier().fit(rows, y)
    influence = nbx.explainer(fitted, rows, y).influence(rows[0], 2, 1)
    expected = drops(
        fitted, rows, y, lambda fit: fit.decision_function(rows)[0] @ [0, -1, 1], range(30)
    )
    assert influence.tolist() == pytest.approx(expected, abs=1e-8)


def test_influence_is_not_called_exact_where_it_is_not():
    scaled = make_pipeline(StandardScaler(), Ridge()).fit(X, Y)
    weighted = Ridge().fit(X, Y, sample_weight=np.arange(1, 31))
    for fitted in (scaled, weighted, Lasso(0.1).fit(X, Y)):
        assert not nbx.explainer(fitted, X, Y).influence(X.iloc[0]).attrs["is_exact"]


def topics(label_count):
    random, y = np.random.default_rng(2), np.arange(150) % label_count
    words = [random.integers(0, 40, 6) + 8 * label for label in y]
    return np.array([" ".join(f"w{n}" for n in own) for own in words]), y


@pytest.mark.parametrize("label_count", [2, 4])
@pytest.mark.parametrize("kind", ["table", "texts"])
def test_logistic_influence_follows_real_refits_of_its_top_rows(kind, label_count):
    fitted = LogisticRegression(tol=1e-10, max_iter=1000)
    rows, y = make_classification(150, 8, n_informative=5, n_classes=label_count, random_state=0)
    if kind == "texts":
        fitted, (rows, y) = make_pipeline(TfidfVectorizer(), fitted), topics(label_count)
    query, rows, y = rows[:1], rows[1:], y[1:]
    influence = nbx.explainer(fitted.fit(rows, y), rows, y).influence(query[0], 1, 0)
    top = influence.abs().nlargest(10).index
    real = drops(fitted, rows, y, lambda fit: np.diff(np.log2(fit.predict_proba(query)[0]))[0], top)
    assert np.corrcoef(influence[top], real)[0, 1] > 0.9
    assert 0.5 < np.median(influence[top] / real) < 1.5
    assert influence.attrs == {"method": "estimate", "is_exact": False}


def test_a_row_that_no_head_claims_is_no_reason_to_refuse_the_model():
    rows, y = [[9, 0], [0, 9], [-9, -9], [0, 0]], [0, 1, 2, 2]
    fitted = OneVsRestClassifier(SGDClassifier("modified_huber", random_state=0)).fit(rows, y)
    for head, weights in zip(fitted.estimators_, [[1, 0], [0, 1], [-1, -1]], strict=True):
        head.coef_, head.intercept_ = np.array([weights], dtype=float), np.array([-5.0])
    assert nbx.explainer(fitted, rows, y).explain([0, 0]).probabilities.tolist() == [1 / 3] * 3
