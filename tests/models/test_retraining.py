"""Clones, their folds, and what is left to a model that cannot be trained again."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import nbx_widgets as nbx
from nbx_widgets.models.validation import validation_of
from tests.models.families import mlp, table
from tests.models.samples import KINDS, MAIL, mail

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, TARGETS = table()
NUMBERS, TWO, PRICE = X[["age", "dose"]].fillna(1), TARGETS["two"], TARGETS["price"]
NETWORK = nbx.Network([([[1], [0]], [-40], "sigmoid")])


def test_twins_are_held_out_together_and_each_fold_has_every_label():
    rows, y = pd.concat([NUMBERS] * 2, ignore_index=True), pd.concat([TWO] * 2, ignore_index=True)
    folds = validation_of(nbx.explainer(LogisticRegression().fit(rows, y), rows, y).model).folds
    assert folds[:60].tolist() == folds[60:].tolist()
    assert pd.crosstab(folds, y).agg(np.ptp).max() <= 2


def test_rows_that_are_all_twins_within_their_label_get_a_message():
    texts = ["win", "team", "team"]
    model = nbx.explainer(mail(LogisticRegression()).fit(texts, KINDS), texts, KINDS)
    with pytest.raises(nbx.NbxError, match="no label has two different rows"):
        model.performance()


def test_a_model_without_a_seed_gets_one_and_says_that_it_drifts():
    fitted = SGDClassifier(random_state=np.random.RandomState(5)).fit(NUMBERS, TWO)
    model = nbx.explainer(fitted.set_params(random_state=None), NUMBERS, TWO)
    with pytest.warns(UserWarning, match="Trained again on the same rows"):
        first, second = (model.edit(remove=[100]).explain_row(101).lead for _ in range(2))
    assert first == second
    assert fitted.random_state is None


def test_a_model_that_does_not_drift_edits_in_silence():
    with warnings.catch_warnings(action="error", category=UserWarning):
        nbx.explainer(Ridge().fit(NUMBERS, PRICE), NUMBERS, PRICE).edit(remove=[100])


def test_a_dropped_column_equals_a_fit_without_it():
    model = nbx.explainer(Ridge().fit(NUMBERS, PRICE), NUMBERS, PRICE).edit(drop_features="dose")
    expected = Ridge().fit(NUMBERS[["age"]], PRICE).predict(NUMBERS[["age"]])
    assert model.predict(NUMBERS).predicted.tolist() == pytest.approx(expected)


def test_a_network_of_weights_is_evaluated_and_its_data_edited():
    rows = pd.DataFrame({"age": [30, 50, 50, 45], "dose": [1, 2, 2, 3]})
    model = nbx.explainer(NETWORK, rows, ["no", "yes", "no", "yes"])
    assert model.evaluate(model.data.to_frame()).right.tolist() == [True, True, False, True]
    assert model.duplicates().disagree.to_dict() == {1: True, 2: True}
    assert model.information.idxmax() == "age"
    assert nbx.explainer(model) is model
    assert model.what_if(model.explain_row(0), pd.Series({"age": 40})).output == 0.5
    edited = model.edit(remove=[2])
    assert edited.duplicates().empty
    assert edited.explain_row(3).output == model.explain_row(3).output
    for question in (model.suspects, lambda: model.accuracy):
        with pytest.raises(nbx.NbxError, match="cannot be trained again"):
            question()


def test_a_pair_is_a_test_set_on_every_screen():
    for fitted in (mail(), mail(LogisticRegression())):
        dashboard = nbx.dashboard(fitted, MAIL, KINDS, test=(["cash"], ["spam"]))
        assert len(dashboard.explainer.model.test) == 1


def test_dates_in_a_one_hot_encoder_before_a_network():
    rows = pd.DataFrame({"day": pd.to_datetime(["2024-01-01", "2024-01-02"] * 4).as_unit("ns")})
    fitted = make_pipeline(OneHotEncoder(handle_unknown="ignore"), mlp(MLPClassifier))
    model = nbx.explainer(fitted.fit(rows, [0, 1] * 4), rows, [0, 1] * 4)
    for e in (model.explain_row(1), model.explain(rows.iloc[1]), model.explain("2024-01-02")):
        assert e.output == pytest.approx(fitted.predict_proba(rows)[1, 1])


@pytest.mark.filterwarnings("ignore:The provided functions")
@pytest.mark.parametrize("regressor", [Ridge(), mlp(MLPRegressor)])
def test_a_target_that_is_not_scaled_plainly_is_sampled(regressor):
    fitted = TransformedTargetRegressor(regressor, func=np.log, inverse_func=np.exp)
    with pytest.raises(nbx.NbxError, match="no plain scaling"):
        nbx.explainer(fitted.fit(NUMBERS, PRICE))
    e = nbx.explainer(fitted, NUMBERS, PRICE).explain(NUMBERS.iloc[0])
    assert e.baseline + e.contributions.sum() == pytest.approx(fitted.predict(NUMBERS)[0])
    assert not e.is_exact


@pytest.mark.parametrize(
    ("kind", "method", "y"),
    [
        (MLPClassifier, "predict_proba", TWO),
        (LogisticRegression, "predict_proba", TWO),
        (MLPRegressor, "predict", PRICE),
        (Ridge, "predict", PRICE),
    ],
)
def test_a_subclass_with_its_own_output_is_not_taken_apart(kind, method, y):
    own = type("Own", (kind,), {method: lambda self, rows: getattr(kind, method)(self, rows) ** 2})
    with pytest.raises(nbx.NbxError, match=f"differs from this Own's {method}"):
        nbx.explainer(own(random_state=0).fit(NUMBERS, y))


@pytest.mark.parametrize("classifier", [LogisticRegression(), mlp(MLPClassifier)])
def test_an_imputer_and_other_names_work_before_any_model(classifier):
    steps = make_column_transformer((SimpleImputer(), ["age", "dose"]))
    rows = X[["age", "dose"]]
    fitted = make_pipeline(steps, classifier).fit(rows, TWO)
    e = nbx.explainer(fitted, rows, TWO, feature_names=["Years", "Pills"]).explain({"Years": 30})
    expected = fitted.predict_proba(pd.DataFrame({"age": [30], "dose": [np.nan]}))[0, 1]
    assert e.probabilities["yes"] == pytest.approx(expected)
