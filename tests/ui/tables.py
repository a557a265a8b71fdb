"""Small tables, and what scikit-learn makes of them."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline

import nbx_widgets as nbx
from tests.ui.screen import MESSAGES, Screen

TOPICS = {"billing": "refund invoice card", "it": "login disk vpn", "sales": "quote price demo"}
TWO = ("billing", "it")
WORDS = " ".join(TOPICS.values()).split()


def tickets(teams=tuple(TOPICS), count=70, seed=1):
    """The words hint at the team. The site and the age are no features."""
    chance, rows = np.random.default_rng(seed), []
    for team in chance.choice([teams[0], *teams], count).tolist():
        words = chance.choice(WORDS + 2 * TOPICS[team].split(), 3, replace=False)
        rows.append((" ".join(words), chance.choice(["Oslo", "Lima"]), chance.integers(90), team))
    ids = pd.Index([f"t{seed}-{row}" for row in range(count)], name="key")
    return pd.DataFrame(rows, ids, ["text", "site", "age", "team"])


def on_tickets(frame=None, **options):
    frame = tickets() if frame is None else frame
    return Screen(nbx.dashboard(frame, label="team", text="text", smoothing=1, **options))


def _matrix(frame):
    return CountVectorizer(vocabulary=WORDS).transform(frame.text).toarray()


def _answers(logs, frame, labels):
    chances, ordered = np.exp(logs), np.sort(logs, axis=1)
    return frame.assign(
        predicted=np.array(labels)[logs.argmax(axis=1)],
        probability=chances.max(axis=1),
        second=chances[:, 1],
        lead=(ordered[:, -1] - ordered[:, -2]).round(9),
    )


def left_out(frame):
    """Each row as Laplace's naive Bayes predicts it when it is fitted on all the others."""
    X, y, logs = _matrix(frame), frame.team.to_numpy(dtype=str), []
    for row in range(len(frame)):
        model = BernoulliNB().fit(np.delete(X, row, axis=0), np.delete(y, row))
        logs.append(model.predict_log_proba(X[[row]])[0])
    return _answers(np.array(logs), frame, model.classes_)


def predicted(training, frame):
    model = BernoulliNB().fit(_matrix(training), training.team)
    return _answers(model.predict_log_proba(_matrix(frame)), frame, model.classes_)


@cache
def held_out(teams=tuple(TOPICS)):
    return left_out(tickets(teams))


def _isotonic(known):
    leads = [*known.lead, known.lead.min(), known.lead.max()]
    fit = IsotonicRegression(out_of_bounds="clip")
    return fit.fit(leads, [*(known.predicted == known.team), 1, 0]).predict


def at_threshold(answers, threshold):
    said = np.where(answers.second >= threshold, TWO[1], TWO[0])
    return answers.assign(
        predicted=said, lead=answers.lead.where(said == answers.predicted, -answers.lead)
    )


def confidences(answers, known=None):
    """As docs/method.md defines them."""
    known = held_out() if known is None else known
    shared, chances = _isotonic(known), np.empty(len(answers))
    for label, own in known.groupby("predicted"):
        odds, right = logit(shared(own.lead)), (own.team == label).sum()
        shift = brentq(
            lambda by, odds, right: expit(odds + by).sum() + by - right, -9, 9, (odds, right)
        )
        weight, is_own = len(own) / (len(own) + 200), (answers.predicted == label).to_numpy()
        if is_own.any():
            leads = answers.lead[is_own]
            chances[is_own] = weight * _isotonic(own)(leads)
            chances[is_own] += (1 - weight) * expit(logit(shared(leads)) + shift)
    return chances


def houses(count=40, seed=0):
    chance = np.random.default_rng(seed)
    X = pd.DataFrame({"area": chance.uniform(20, 90, count), "age": chance.uniform(0, 9, count)})
    X = X.round(1)
    return X, (3 * X.area - 2 * X.age + chance.normal(0, 8, count)).round(1).rename("price")


def on_houses(**options):
    """The screen and its model."""
    model = Ridge().fit(*houses())
    return Screen(nbx.dashboard(model, *houses(), **options)), model


def logistic(frame):
    return make_pipeline(CountVectorizer(), LogisticRegression()).fit(frame.text, frame.team)


def refit(rows):
    return nbx.explainer(pd.DataFrame(rows, columns=["text", "label"]), label="label", text="text")


def assert_like(screen, rows=MESSAGES):
    """For a screen that explains "win lunch"."""
    expected = refit(rows).explain("win lunch").probabilities.to_dict()
    assert screen.dashboard.explanation.probabilities.to_dict() == pytest.approx(expected)


def as_csv(frame, **options):
    return frame.to_csv(**options).encode()


def percent(share):
    return f"{round(100 * share)}%"


def number(text):
    return float(text.replace("−", "-").replace(",", "").split()[0].removesuffix("%"))
