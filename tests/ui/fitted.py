"""Dashboards on fitted models, one for each way in which they differ on screen."""

import warnings

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.neural_network import MLPClassifier, MLPRegressor

import nbx_widgets as nbx
from tests.models.samples import CLASSIFIERS, KINDS, MAIL, fitted, labels, mail, numbers

# Networks small enough to work out by hand. The mean row is (3, 2), for which the line gives 500.
X = pd.DataFrame({"age": [1, 2, 3, 6], "dose": [0.0, 4, 4, 0]}, index=[7, 3, 9, 0])
LINE = nbx.Network([([200, -100], 100, "linear")])
CHANCE = nbx.Network([([2, -1], 0.5, "sigmoid")])
THREE = nbx.Network([([[1, 0, 3], [0, 2, -1]], [0, 0.5, 0], "softmax")])


def on(input_name, classifier, count=3, with_rows=True):
    y = labels(count)
    model, X = fitted(input_name, CLASSIFIERS[classifier](), y)
    return nbx.dashboard(model, *((X, y) if with_rows else ()))


def on_numbers(kind, label_count=0, with_rows=True):
    y = (
        labels(label_count)
        if label_count
        else (numbers() @ [3, 0.5]).to_numpy() + np.arange(24) % 5
    )
    mlp = (MLPClassifier if label_count else MLPRegressor)(
        hidden_layer_sizes=(3,), max_iter=3, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model, X = fitted(*(("mixed", Ridge()) if kind == "ridge" else ("standardised", mlp)), y)
    return nbx.dashboard(model, *((X, y) if with_rows else ()))


def unsmoothed(kind=MultinomialNB, rows=(MAIL, KINDS)):
    with np.errstate(divide="ignore"):
        return nbx.dashboard(mail(kind(alpha=0)), *rows)


FITTED = {
    "multinomial": lambda: on("words", "multinomial"),
    "bernoulli on a matrix": lambda: on("sparse", "bernoulli", 2),
    "multinomial on a table": lambda: on("mixed", "multinomial"),
    "complement without rows": lambda: on("bigrams", "complement", with_rows=False),
    "svc": lambda: on("mixed", "svc"),
    "logistic without rows": lambda: on("mixed, centred", "logistic", 2, with_rows=False),
    "one against the rest": lambda: on("selected words", "sgd log"),
    "gaussian": lambda: on("standardised", "gaussian"),
    "categorical": lambda: on("ordinal", "categorical"),
    "alpha 0": unsmoothed,
    "alpha 0 without rows": lambda: unsmoothed(BernoulliNB, ()),
}
