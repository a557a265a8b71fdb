"""Ranking every training row by how doubtful its label is. Both sides start from the matrix."""

from collections.abc import Iterator

from cleanlab.rank import get_label_quality_scores
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import BernoulliNB

from benchmarks.corpora import corpus
from benchmarks.figures import Figure, faster
from benchmarks.timing import race


def run() -> Iterator[Figure]:
    data = corpus("M")

    def peer(_: int) -> object:
        matrix, labels = data.matrix(), data.labels
        chances = cross_val_predict(BernoulliNB(), matrix, labels, cv=5, method="predict_proba")
        return get_label_quality_scores(labels, chances).argsort()

    times = race(lambda _: data.explainer().suspects(), peer, rounds=9)
    yield faster("Count, then rank all suspects, M", "5 folds, cleanlab", times, 3)
