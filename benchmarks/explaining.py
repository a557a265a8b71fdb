"""Explaining a query that the model has not been asked before."""

from collections.abc import Iterator

from sklearn.naive_bayes import BernoulliNB

from benchmarks.corpora import corpus
from benchmarks.figures import Figure, faster
from benchmarks.timing import race


def explained(model, query: object) -> object:
    """The probabilities, the default focus, and the bars of every label."""
    explanation = model.explain(query)
    focus = explanation.positions(explanation.focus)
    return explanation.probabilities, explanation.label_terms.bars(focus, explanation.ranking)


def run() -> Iterator[Figure]:
    yield _beside_predicting("M")
    yield _beside_predicting("L")


def _beside_predicting(size: str) -> Figure:
    data = corpus(size)
    model, peer = data.explainer(), BernoulliNB().fit(data.matrix(), data.labels)
    words = [data.words(query) for query in data.queries]
    rows = [data.matrix(query[None]) for query in data.queries]
    times = race(
        lambda n: explained(model, words[n]), lambda n: peer.predict_proba(rows[n]), 300, turn=20
    )
    return faster(f"Explain a new query, {size}", "`BernoulliNB.predict_proba`", times, 20)
