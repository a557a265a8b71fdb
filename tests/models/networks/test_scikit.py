"""Outputs equal scikit-learn's, and contributions come back in the user's columns."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import preprocessing as pre
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline

import nbx_widgets as nbx

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore:Found unknown categories"
)

rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "age": rng.normal(40, 10, 60),
        "town": rng.choice(["Ayr", "Bath", "Cork", "Derby"], 60, p=[0.5, 0.36, 0.07, 0.07]),
        "dose": rng.exponential(3, 60),
        "ward": rng.integers(1, 3, 60),
    }
)
NUMBERS = X[["age", "dose"]]
PRICE = 1000 * X["age"] + 5000 * (X["town"] == "Ayr")
TWO, THREE = np.where(X["age"] > 40, "old", "young"), pd.qcut(X["dose"], 3, labels=[10, 2, 5])


def mlp(kind=MLPClassifier, **options):
    return kind(hidden_layer_sizes=(5, 3), max_iter=15, random_state=0, **options)


def columns(encoder=None, **options):
    encoder = encoder or pre.OneHotEncoder()
    return make_column_transformer(
        (encoder, ["town", "ward"]), (pre.StandardScaler(), ["dose"]), **options
    )


def assert_same_probabilities(fitted, rows, labels, queries=None, **options):
    queries = rows if queries is None else queries
    model = nbx.explainer(fitted.fit(rows, labels), rows, labels, **options)
    predictions, expected = model.predict(queries), fitted.predict_proba(queries)
    assert model.labels == tuple(fitted.classes_)
    assert predictions.predicted.tolist() == fitted.predict(queries).tolist()
    assert predictions.probability.tolist() == pytest.approx(expected.max(axis=1), abs=1e-12)
    assert model.explain_many(queries).error.abs().max() < 1e-9


@pytest.mark.parametrize("activation", ["identity", "logistic", "tanh", "relu"])
@pytest.mark.parametrize("labels", [TWO, THREE])
def test_bare_classifiers(activation, labels):
    assert_same_probabilities(mlp(activation=activation), NUMBERS.to_numpy(), labels)


@pytest.mark.parametrize(
    "scaler",
    [
        pre.StandardScaler(),
        pre.StandardScaler(with_mean=False),
        pre.StandardScaler(with_std=False),
        pre.MinMaxScaler((-1, 2)),
        pre.MinMaxScaler(clip=True),
        pre.MaxAbsScaler(),
        pre.RobustScaler(),
        pre.RobustScaler(with_centering=False, with_scaling=False),
        make_pipeline(pre.MinMaxScaler(), "passthrough", pre.StandardScaler()),
        make_column_transformer((pre.MaxAbsScaler(), slice(1, 2)), ("passthrough", [True, False])),
    ],
)
def test_scalers(scaler):
    assert_same_probabilities(make_pipeline(scaler, mlp()), NUMBERS, TWO)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"drop": "first"},
        {"drop": "if_binary"},
        {"handle_unknown": "ignore", "min_frequency": 10},
        {"handle_unknown": "infrequent_if_exist", "min_frequency": 10, "drop": "first"},
        {"min_frequency": 10, "drop": ["Bath", 2]},
    ],
)
def test_one_hot_encoders(options):
    steps = columns(pre.OneHotEncoder(**options), remainder="passthrough")
    queries = X.replace("Bath", "Ely") if "handle_unknown" in options else X
    assert_same_probabilities(make_pipeline(steps, pre.MaxAbsScaler(), mlp()), X, THREE, queries)


def test_a_missing_value_that_the_encoder_knows_is_a_category():
    rows = X[["town"]].replace("Cork", np.nan)
    assert_same_probabilities(make_pipeline(pre.OneHotEncoder(), mlp()), rows, TWO)


def test_sparse_rows_and_a_search():
    search = GridSearchCV(mlp(), {"alpha": [0.1]}, cv=2)
    assert_same_probabilities(search, sparse.csr_array(NUMBERS.to_numpy()), TWO)


def test_one_hot_columns_are_gathered_and_dropped_ones_left_out():
    fitted = make_pipeline(columns(), mlp(MLPRegressor, activation="tanh")).fit(X, PRICE)
    e = nbx.explainer(fitted, X).explain(X.iloc[0])
    encoded = fitted[0].transform(X)
    bare = nbx.explainer(fitted[-1], encoded).explain(encoded[0]).contributions.to_numpy()
    expected = {"town": bare[:4].sum(), "dose": bare[6], "ward": bare[4:6].sum()}
    assert e.contributions.to_dict() == pytest.approx(expected)
    assert e.output == pytest.approx(fitted.predict(X)[0])


def test_a_scaled_target_comes_back_in_its_own_units():
    inner = make_pipeline(pre.StandardScaler(), mlp(MLPRegressor))
    fitted = TransformedTargetRegressor(inner, transformer=pre.StandardScaler()).fit(NUMBERS, PRICE)
    model = nbx.explainer(fitted, NUMBERS, PRICE)
    assert model.explain_many().output.to_numpy() == pytest.approx(fitted.predict(NUMBERS))
    assert model.performance((NUMBERS, PRICE)).r2 == pytest.approx(fitted.score(NUMBERS, PRICE))


@pytest.mark.parametrize("missing", [np.nan, -1.0])
@pytest.mark.parametrize("imputes", [False, True])
def test_an_array_is_explained_like_its_table_and_left_unchanged(missing, imputes):
    steps = [SimpleImputer(missing_values=missing)] * imputes + [pre.StandardScaler(copy=False)]
    table = NUMBERS.astype(float)
    fitted = make_pipeline(*steps, mlp(MLPRegressor)).fit(table.copy(), PRICE)
    model = nbx.explainer(fitted, table, PRICE)
    if imputes:
        table.iloc[3, 0] = missing
    rows = table.to_numpy(copy=True)
    many = model.explain_many(rows)
    pd.testing.assert_frame_equal(many.contributions, model.explain_many(table).contributions)
    assert many.output.to_numpy() == pytest.approx(fitted.predict(table.copy()))
    np.testing.assert_array_equal(rows, table)


def test_logistic_regression_through_method():
    assert_same_probabilities(LogisticRegression(), NUMBERS, THREE, method="floor")
    fitted = make_pipeline(pre.StandardScaler(), LogisticRegression()).fit(NUMBERS, TWO)
    row = {"age": 45, "dose": 1}
    e = nbx.explainer(fitted, method="reference", reference={"age": 40, "dose": 1}).explain(row)
    after, before = fitted.predict_proba(pd.DataFrame({"age": [45, 40], "dose": 1}))[:, 1]
    assert e.contributions.to_dict() == pytest.approx({"age": after - before, "dose": 0})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (mlp, "MLPClassifier is not fitted"),
        (lambda: make_pipeline(PCA(), mlp()).fit(NUMBERS, TWO), "PCA step. Leave method out"),
        (lambda: mlp(MLPRegressor).fit(NUMBERS, NUMBERS), "2 targets at once"),
        pytest.param(
            lambda: mlp(MLPRegressor, loss="poisson").fit(NUMBERS, X["dose"]),
            "an exponential",
            marks=pytest.mark.skipif(
                "loss" not in MLPRegressor().get_params(), reason="needs scikit-learn 1.7"
            ),
        ),
        (lambda: GaussianNB().fit(NUMBERS, TWO), "not for GaussianNB"),
    ],
)
def test_other_models_are_named(make, message):
    with pytest.raises(nbx.NbxError, match=message):
        nbx.explainer(make(), NUMBERS, method="reference")


def test_an_unknown_category_is_named():
    model = nbx.explainer(make_pipeline(columns(), mlp()).fit(X, TWO), X)
    with pytest.raises(nbx.NbxError, match=r"town = Bathe.*Choose from: Ayr, Bath"):
        model.explain({"town": "Bathe", "dose": 1, "ward": 1})


def test_method_can_wait_until_a_logistic_regression_is_asked():
    fitted = make_pipeline(columns(), LogisticRegression()).fit(X, TWO)
    model, expected = nbx.explainer(fitted, X, TWO), fitted.predict_proba(X)[4, 1]
    fitted.fit(X, TWO[::-1])
    for e in model.explain(X.iloc[4], method="floor"), model.explain_row(4, method="floor"):
        assert e.baseline + e.contributions.sum() == pytest.approx(expected)
        assert e.baseline <= 0.001 + 1e-12
        assert e.contributions.min() >= 0  # nothing is less favourable than the floor
    with pytest.raises(nbx.NbxError, match="together with method="):
        model.explain(X.iloc[4], threshold=0.5)


def test_naive_bayes_takes_no_method():
    with pytest.raises(nbx.NbxError, match="method cannot be applied"):
        nbx.explainer(GaussianNB().fit(NUMBERS, TWO)).explain([40, 1], method="floor")
