"""Ranking every training row by how doubtful its label is. Both sides start from the matrix."""

from collections.abc import Iterator

from cleanlab.rank import get_label_quality_scores
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import BernoulliNB

from .corpora import corpus
from .figures import Figure, faster
from .timing import race


def run() -> Iterator[Figure]:
    yield _ranking("S", rounds=41)
    yield _ranking("M", rounds=9)


def _ranking(size: str, rounds: int) -> Figure:
    data = corpus(size)

    def peer(_: int) -> object:
        matrix, labels = data.matrix(), data.labels
        chances = cross_val_predict(BernoulliNB(), matrix, labels, cv=5, method="predict_proba")
        return get_label_quality_scores(labels, chances).argsort()

    times = race(lambda _: data.explainer().suspects(), peer, rounds)
    return faster(f"Count, then rank all suspects, {size}", "5 folds, cleanlab", times, 3)
