"""From a matrix or a file to a model."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB

import nbx_widgets as nbx
from benchmarks.corpora import corpus
from benchmarks.explaining import explained
from benchmarks.figures import Figure, faster, within
from benchmarks.timing import race


def run() -> Iterator[Figure]:
    yield from _from_matrix("M", rounds=15)
    yield from _from_matrix("L", rounds=7)
    yield _from_file("M")
    yield _wide_file()


def _from_matrix(size: str, rounds: int) -> Iterator[Figure]:
    data = corpus(size)

    def fit(_: int) -> BernoulliNB:
        return BernoulliNB().fit(data.matrix(), data.labels)

    times = race(lambda _: data.explainer(), fit, rounds)
    yield faster(f"Count a sparse matrix into a model, {size}", "`BernoulliNB.fit`", times, 1)
    # Both sides leave some work to the first query.
    times = race(
        lambda n: explained(data.explainer(), data.words(data.queries[n])),
        lambda n: fit(n).predict_proba(data.matrix(data.queries[[n]])),
        rounds,
    )
    yield faster(f"The same, and the first explanation, {size}", "`fit`, `predict_proba`", times)


def _from_file(size: str) -> Figure:
    data = corpus(size)
    query = " ".join(data.words(data.queries[0]))
    with TemporaryDirectory() as folder:
        path = Path(folder, "corpus.csv")
        data.table().to_csv(path, index=False)

        def own(_: int) -> object:
            return explained(
                nbx.explainer(path, label="label", text="text", model="naive-bayes"), query
            )

        def peer(_: int) -> BernoulliNB:
            table = pd.read_csv(path)
            return BernoulliNB().fit(CountVectorizer().fit_transform(table["text"]), table["label"])

        times = race(own, peer, 5)
    work = f"From a CSV of text to the first explanation, {size}"
    return faster(work, "`read_csv`, `CountVectorizer`, `fit`", times, 1)


def _wide_file() -> Figure:
    """As gene expression comes: few rows, and a column for each gene."""
    random = np.random.default_rng(0)
    genes = pd.DataFrame(random.lognormal(2, 1, (200, 19_999)).round(4)).add_prefix("gene ")
    labels = pd.Series(random.choice(["tumour", "normal"], len(genes)), name="label")
    with TemporaryDirectory() as folder:
        path = Path(folder, "genes.csv")
        pd.concat([genes, labels], axis=1).to_csv(path, index=False)
        times = race(lambda _: nbx.load(path, label="label"), lambda _: pd.read_csv(path), 3)
    return within("Load 200 rows of 20,000 numbers", "`pandas.read_csv`", times, 4)
