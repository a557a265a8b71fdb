"""Dashboards on fitted scikit-learn models, one for each way in which they differ on screen."""

import numpy as np
from sklearn.naive_bayes import BernoulliNB, MultinomialNB

import nbx_widgets as nbx
from tests.models.samples import CLASSIFIERS, KINDS, MAIL, fitted, labels, mail


def on(input_name, classifier, count=3, with_rows=True):
    y = labels(count)
    model, X = fitted(input_name, CLASSIFIERS[classifier](), y)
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
