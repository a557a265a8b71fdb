"""Explaining a query that the model has not been asked before."""

from collections.abc import Iterator

import numpy as np
import shap
from lime.lime_text import LimeTextExplainer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB

import nbx_widgets as nbx

from .corpora import corpus
from .figures import Figure, faster
from .timing import race


def explained(model, query: object) -> object:
    """The probabilities, the default focus, and the bars of every label."""
    explanation = model.explain(query)
    focus = explanation.positions(explanation.focus)
    return explanation.probabilities, explanation.bars(focus, explanation.ranking)


def run() -> Iterator[Figure]:
    yield _beside_predicting("S", 4)
    yield _beside_predicting("M", 20)
    yield _beside_predicting("L", 20)
    yield from _beside_explainers()


def _beside_predicting(size: str, target: int) -> Figure:
    data = corpus(size)
    model, peer = data.explainer(), BernoulliNB().fit(data.matrix(), data.labels)
    words = [data.words(query) for query in data.queries]
    rows = [data.matrix(query[None]) for query in data.queries]
    times = race(
        lambda n: explained(model, words[n]), lambda n: peer.predict_proba(rows[n]), 300, turn=20
    )
    return faster(f"Explain a new query, {size}", "`BernoulliNB.predict_proba`", times, target)


def _beside_explainers() -> Iterator[Figure]:
    data = corpus("S")
    table, texts = data.table(), [" ".join(data.words(query)) for query in data.queries]
    model = nbx.explainer(table, label="label", text="text")
    vectoriser = CountVectorizer(binary=True)
    peer = BernoulliNB().fit(vectoriser.fit_transform(table["text"]), data.labels)

    def own(number: int) -> object:
        return explained(model, texts[number])

    # The joint log-probability is a sum over words, so shap's partition of the text is exact.
    by_shap = shap.Explainer(
        lambda masked: peer.predict_joint_log_proba(vectoriser.transform(masked)),
        shap.maskers.Text(r"\W+"),
        output_names=list(map(str, np.unique(data.labels))),
    )
    times = race(own, lambda n: by_shap([texts[n]], silent=True), 100, turn=20)
    yield faster("Explain a new text, S", "shap, Text masker", times, 40)

    def predict(variants: list[str]) -> np.ndarray:
        return peer.predict_proba(vectoriser.transform(variants))

    lime = LimeTextExplainer(random_state=0)
    times = race(own, lambda n: lime.explain_instance(texts[n], predict, top_labels=1), 30, turn=10)
    yield faster("Explain a new text, S", "lime", times, 800)
