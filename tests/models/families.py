"""A model of every family, each on the same small table. A new family adds a line to CASES."""

import os
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn import ensemble
from sklearn import linear_model as lm
from sklearn import naive_bayes as nb
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder
from sklearn.svm import SVC, LinearSVC, LinearSVR
from xgboost import XGBRegressor

import nbx_widgets as nbx

ROWS = 60
WORDS = ["win", "cash", "prize", "team", "lunch", "now", "call"]


def table(rows=ROWS, seed=0):
    """Features, and three things to predict from them: `two`, `three` and `price`."""
    random = np.random.default_rng(seed)
    notes = [" ".join(random.choice(WORDS, random.integers(1, 5))) for _ in range(rows)]
    X = pd.DataFrame(
        {
            "note": notes,
            "town": random.choice(["Ayr", "Bath", "Cork"], rows),
            "age": random.uniform(20, 60, rows).round(1),
            "dose": random.gamma(2, 2, rows).round(2),
        },
        index=range(100, 100 + rows),
    )
    signal = X.age / 10 + 2 * (X.town == "Ayr") + 2 * X.note.str.contains("cash")
    signal += random.normal(0, 0.7, rows)
    X.loc[X.index[::9], "dose"] = np.nan
    return X, {
        "two": pd.Series(np.where(signal > 5.3, "yes", "no"), X.index),
        "three": pd.Series(np.array(["a", "b", "c"])[np.digitize(signal, [4.5, 6.2])], X.index),
        "price": signal.round(2),
    }


def columns(vectoriser=None):
    return make_column_transformer(
        (vectoriser or CountVectorizer(), "note"),
        (OneHotEncoder(handle_unknown="ignore"), ["town"]),
        (make_pipeline(SimpleImputer(), MinMaxScaler(clip=True)), ["age", "dose"]),
        sparse_threshold=0,
    )


def mlp(kind):
    return kind(hidden_layer_sizes=[4], solver="lbfgs", max_iter=30, random_state=0)


FEW = {"n_estimators": 15}

# By name: the estimator, and what it predicts.
CASES = {
    "MultinomialNB": (nb.MultinomialNB(), "three"),
    "ComplementNB": (nb.ComplementNB(), "three"),
    "GaussianNB": (nb.GaussianNB(var_smoothing=0.1), "two"),
    "logistic, two labels": (lm.LogisticRegression(), "two"),
    "logistic, three labels": (lm.LogisticRegression(), "three"),
    "one-vs-rest": (OneVsRestClassifier(lm.LogisticRegression()), "three"),
    "LinearSVC": (LinearSVC(random_state=0), "three"),
    "RidgeClassifier": (lm.RidgeClassifier(), "two"),
    "Perceptron": (lm.Perceptron(), "three"),
    "Ridge": (lm.Ridge(), "price"),
    "Lasso": (lm.Lasso(0.02), "price"),
    "MLP, two labels": (mlp(MLPClassifier), "two"),
    "MLP, three labels": (mlp(MLPClassifier), "three"),
    "MLPRegressor": (mlp(MLPRegressor), "price"),
    "forest": (ensemble.RandomForestClassifier(8, min_samples_leaf=3, random_state=0), "three"),
    "extra trees": (ensemble.ExtraTreesRegressor(5, random_state=0), "price"),
    "gradient boosting": (ensemble.GradientBoostingClassifier(**FEW, random_state=0), "three"),
    "histogram boosting": (
        ensemble.HistGradientBoostingClassifier(max_iter=15, min_samples_leaf=4),
        "two",
    ),
    "XGBoost": (XGBRegressor(**FEW), "price"),
    "LightGBM": (LGBMClassifier(**FEW, min_child_samples=4, verbose=-1), "two"),
    "sampled SVM": (SVC(), "two"),
    "sampled PCA": (make_pipeline(PCA(8), lm.LogisticRegression()), "three"),
    "sampled neighbours": (KNeighborsRegressor(weights="distance"), "price"),
}
OTHER_LINEAR = {
    "LinearRegression": (lm.LinearRegression(), "price"),
    "RidgeCV": (lm.RidgeCV(), "price"),
    "LassoCV": (lm.LassoCV(cv=2), "price"),
    "ElasticNet": (lm.ElasticNet(0.02), "price"),
    "ElasticNetCV": (lm.ElasticNetCV(cv=2), "price"),
    "SGDRegressor": (lm.SGDRegressor(random_state=0), "price"),
    "LinearSVR": (LinearSVR(random_state=0), "price"),
    "RidgeClassifierCV": (lm.RidgeClassifierCV(), "three"),
    "one-vs-rest, two labels": (OneVsRestClassifier(LinearSVC(random_state=0)), "two"),
}
# PyTorch modules, which are never trained again. CI must not pass without them.
MODULES = {"convolution": "three", "LSTM": "price"} if find_spec("torch") or os.getenv("CI") else {}
# A transformers pipeline, which reads only the table's text.
PIPELINES = ["transformer"] if find_spec("transformers") or os.getenv("CI") else []


class Case(NamedTuple):
    fitted: Any
    X: pd.DataFrame
    y: pd.Series
    explainer: Any

    def refitted(self, X, y):
        return clone(self.fitted).fit(X, y)


def build_module(name):
    from tests.models.networks.modules import on_table

    (X, targets), (X_test, test_targets), target = table(), table(40, seed=3), MODULES[name]
    y, steps = targets[target], columns().fit(X)
    fitted = make_pipeline(steps, on_table(name, steps.transform(X), y))
    return Case(fitted, X, y, nbx.explainer(fitted, X, y, test=(X_test, test_targets[target])))


def build_pipeline():
    from tests.models.networks.pipelines import small

    (X, targets), pipeline = table(), small(("no", "yes"), words=WORDS)
    pipeline.model.double()
    return Case(
        pipeline, X[["note"]], targets["two"], nbx.explainer(pipeline, X.note, targets["two"])
    )


def build(name):
    (estimator, target), (X, targets) = (CASES | OTHER_LINEAR)[name], table()
    vectoriser = TfidfVectorizer() if "logistic" in name else None
    fitted = make_pipeline(columns(vectoriser), clone(estimator)).fit(X, targets[target])
    return Case(fitted, X, targets[target], nbx.explainer(fitted, X, targets[target]))


@cache
def shared(name):
    """Built once, so that its folds are fitted once."""
    if name in PIPELINES:
        return build_pipeline()
    return build_module(name) if name in MODULES else build(name)
