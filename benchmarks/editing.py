"""An edit to the training data and the next explanation, beside fitting again."""

from collections.abc import Iterator

from sklearn.naive_bayes import BernoulliNB

from benchmarks.corpora import Corpus, corpus
from benchmarks.explaining import explained
from benchmarks.figures import Figure, faster
from benchmarks.timing import race

EDITS = {
    "Remove a row": lambda data, n: {"remove": [n]},
    "Relabel a row": lambda data, n: {"relabel": {n: int(data.labels[n] == 0)}},
    "Replace a row": lambda data, n: {"replace": {n: _words(data, -n - 1)}},
    "Add a row": lambda data, n: {"add": [(_words(data, -n - 1), 1)]},
    "Add a row with a new token": lambda data, n: {"add": [([*_words(data, -n - 1), "new"], 1)]},
    "Drop a feature": lambda data, n: {"drop_features": _words(data, n)[:1]},
}


def run() -> Iterator[Figure]:
    data = corpus("L")
    model, matrix = data.explainer(), data.matrix()
    for name, edit in EDITS.items():
        times = race(
            lambda n, edit=edit: explained(model.edit(**edit(data, n)), _words(data, n)),
            lambda _: BernoulliNB().fit(matrix, data.labels),
            rounds=5,
        )
        yield faster(f"{name}, then explain, L", "`BernoulliNB.fit`", times, 2)


def _words(data: Corpus, query: int) -> list[str]:
    return data.words(data.queries[query])
