"""The embedding model on two files of labelled texts, beside onnxruntime, shap and scikit-learn.

Run: OMP_NUM_THREADS=1 uv run --group benchmarks python -m benchmarks.meaning TRAIN TEST LABEL
Both files have their texts in a column named text.
"""

import argparse
import os
import time
import warnings
from collections.abc import Iterator
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

import nbx_widgets as nbx
from benchmarks import memory
from benchmarks.figures import HEADING, Figure, duration, faster, megabytes, within
from benchmarks.timing import Times, race, seconds
from nbx_widgets.data.words import word_spans
from nbx_widgets.models.embedding import hub
from nbx_widgets.models.embedding.embedder import Embedder

_TEXTS_A_ROUND, _ROUNDS, _QUERIES, _MANY = 400, 5, 30, 100_000


class Bare:
    """The encoder as its makers' example runs it: sorted by length, in batches of 32."""

    def __init__(self) -> None:
        folder = hub.downloaded(hub.DEFAULT)
        hub.encoder_in(folder, "the default")  # which turns onnxruntime's telemetry off
        import onnxruntime
        from tokenizers import Tokenizer

        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.enable_padding()
        self.tokenizer.enable_truncation(256)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(folder / "onnx/model.onnx", options)

    def __call__(self, texts: list[str]) -> np.ndarray:
        order, vectors = np.argsort(list(map(len, texts))), np.empty((len(texts), 384))
        for rows in np.split(order, range(32, len(texts), 32)):
            encoded = self.tokenizer.encode_batch([str(texts[row]) for row in rows])
            ids = np.array([each.ids for each in encoded])
            mask = np.array([each.attention_mask for each in encoded])
            feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            vectors[rows] = (self.session.run(None, feed)[0] * mask[..., None]).sum(axis=1)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def vectors_of(texts: pd.Series) -> np.ndarray:
    embedder = Embedder(hub.DEFAULT)
    return embedder.vectors(embedder.numbers(texts.str.strip().tolist())).astype(float)


def accuracy(train: pd.DataFrame, test: pd.DataFrame) -> Iterator[Figure]:
    def score(model: str) -> float:
        return nbx.explainer(train, label="label", model=model).evaluate(test).right.mean()

    ours = score("embedding")
    beside = f"`logistic`: {score('logistic'):.1%}"
    yield Figure("Right on the test file", f"{ours:.1%}", beside, "", "≥ 92.5%", ours >= 0.925)

    words = TfidfVectorizer(sublinear_tf=True).fit(train.text)
    plain = [vectors_of(table.text) for table in (train, test)]
    both = [
        sparse.hstack([vectors, 0.5 * words.transform(table.text)], format="csr")
        for vectors, table in zip(plain, (train, test), strict=True)
    ]
    results = []
    for X, X_test in (plain, both):
        fitted = LogisticRegression(C=30, tol=1e-6, max_iter=1000)
        took = seconds(fitted.fit, X, train.label)
        results.append(f"{fitted.score(X_test, test.label):.1%}, fitted in {duration(took)}")
    yield Figure("The same fit in scikit-learn", results[0], f"With TF-IDF too: {results[1]}")


def speed(train: pd.DataFrame, _test: pd.DataFrame) -> Iterator[Figure]:
    texts, bare = train.text.drop_duplicates().sample(frac=1, random_state=0).tolist(), Bare()

    def some(turn: int) -> list[str]:
        return texts[turn * _TEXTS_A_ROUND :][:_TEXTS_A_ROUND]

    with TemporaryDirectory() as empty:
        kept, os.environ["NBX_CACHE"] = os.environ["NBX_CACHE"], empty
        times = race(
            lambda n: Embedder(hub.DEFAULT).numbers(some(n)), lambda n: bare(some(n)), _ROUNDS
        )
        os.environ["NBX_CACHE"] = kept
    yield within(f"Embed and cache {_TEXTS_A_ROUND} texts", "Bare onnxruntime", times, 1.2)


def explaining(train: pd.DataFrame, test: pd.DataFrame) -> Iterator[Figure]:
    import shap

    model, bare = nbx.explainer(train, label="label", model="embedding"), Bare()
    fitted = LogisticRegression(C=30, tol=1e-6, max_iter=1000)
    fitted.fit(vectors_of(train.text), train.label)

    def bits(texts: list[str]) -> np.ndarray:
        return fitted.decision_function(bare(list(texts))) / np.log(2)

    masker = shap.maskers.Text(r"\W+", mask_token=" ")
    peer = shap.Explainer(bits, masker, output_names=list(fitted.classes_), silent=True)
    lengths = test.text.map(lambda text: len(word_spans(text)))
    for title, is_chosen in (("6 to 19", lengths.between(6, 19)), ("20 or more", lengths >= 20)):
        texts = test.text[is_chosen].sample(_QUERIES, random_state=0).tolist()
        times, falls = zip(*(_compared(model, peer, bits, text) for text in texts), strict=True)
        ours, theirs, one_pass = np.median(times, axis=0)
        work = f"Explain a new text of {title} words"
        yield faster(work, "shap's text explainer", Times(ours, theirs), 50)
        yield Figure("Of that, the encoder's one pass", duration(one_pass))
        for words, (ours, theirs, chance) in zip(
            ("top word", "top three words"), np.mean(falls, axis=0).reshape(2, 3), strict=True
        ):
            beside = f"shap's: {theirs:.2f}; at random: {chance:.2f}"
            yield Figure(f"Fall of the lead without the {words}", f"{ours:.2f} bits", beside)


def _compared(model, peer, bits, text: str) -> tuple[np.ndarray, np.ndarray]:
    """Time both explanations of a text, and delete the words that each ranks first."""
    clock = [time.perf_counter()]
    e = model.explain(text)
    ours = e.gains(e.favourite, e.contender)
    clock.append(time.perf_counter())
    found = peer([text])[0]
    clock.append(time.perf_counter())
    (before,) = bits([text])
    clock.append(time.perf_counter())

    second, first = np.argsort(before)[-2:]
    by_piece = pd.Series(found.values[:, first] - found.values[:, second])
    theirs = by_piece.groupby(_words_in(found.data)).sum().drop("", errors="ignore")
    by_chance = theirs.sample(frac=1, random_state=len(text)).index
    tops = [ours[ours != 0].nlargest(3).index, theirs.nlargest(3).index, by_chance]
    after = bits([_without(text, top[:count]) for count in (1, 3) for top in tops])
    return np.diff(clock), before[first] - before[second] - after[:, first] + after[:, second]


def _words_in(pieces: np.ndarray) -> list[str]:
    """Name the word in each of shap's pieces of a text."""
    return [next((span.piece for span in word_spans(piece)), "") for piece in pieces]


def _without(text: str, words: pd.Index) -> str:
    for start, end, word in reversed(word_spans(text)):
        text = text[:start] + text[end:] if word in words else text
    return text


def many(train: pd.DataFrame, test: pd.DataFrame) -> Iterator[Figure]:
    size = memory.in_new_process(_peak_with_many, train, test)
    work = f"Peak memory: embed and fit {_MANY:,} texts, hold a row out, weigh the rows, predict"
    yield Figure(work, megabytes(size), "", "", "≤ 2,000 MB", size <= 2e9)


def _peak_with_many(train: pd.DataFrame, test: pd.DataFrame) -> int:
    table = train.iloc[np.arange(_MANY) % len(train)].reset_index(drop=True)
    table["text"] += " #" + (table.index // len(train)).astype(str)  # so that all differ
    model = nbx.explainer(table, label="label", model="embedding")
    model.influence(model.explain_row(0))
    model.to_estimator().predict(test)
    return memory.peak()


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, speed, explaining, many)}
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "test", "label"):
        parser.add_argument(name)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default, all")
    given, cache = parser.parse_args(), TemporaryDirectory()
    os.environ.setdefault("NBX_CACHE", cache.name)
    warnings.simplefilter("ignore")  # that some test rows repeat training rows
    tables = [
        nbx.load(path, given.label).to_frame().rename(columns={given.label: "label"})
        for path in (given.train, given.test)
    ]
    print(HEADING)
    for part in given.parts or parts:
        for figure in parts[part](*tables):
            print(figure, flush=True)


if __name__ == "__main__":
    main()
