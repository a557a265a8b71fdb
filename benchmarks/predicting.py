"""Predicting many new texts with reasons and confidence, beside the probabilities alone."""

from collections.abc import Iterator

from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import Pipeline, make_pipeline

import nbx_widgets as nbx
from benchmarks.corpora import corpus
from benchmarks.figures import Figure, within
from benchmarks.timing import race

TEXTS = 100_000


def run() -> Iterator[Figure]:
    data = corpus("M", queries=TEXTS)
    table, texts = data.table(), data.texts(data.queries)
    X, y = table["text"], table["label"]

    logistic = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(X, y)
    yield _beside(logistic, nbx.explainer(logistic, X, y), texts, "TF-IDF and logistic regression")

    bayes = make_pipeline(CountVectorizer(binary=True), BernoulliNB()).fit(X, y)
    built_in = nbx.explainer(table, label="label", text="text", model="naive-bayes")
    yield _beside(bayes, built_in, texts, "built-in naive Bayes")


def _beside(peer: Pipeline, model, texts: list[str], name: str) -> Figure:
    model.performance()  # fits the folds
    times = race(lambda _: model.predict(texts), lambda _: peer.predict_proba(texts), rounds=5)
    work = f"Predict {len(texts):,} texts with reasons, {name}, M"
    return within(work, f"`{type(peer[0]).__name__}`, `predict_proba`", times, 2)
