"""Texts at their largest, in 8 GB of memory: long documents, many labels, and deep trees."""

import resource
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

import nbx_widgets as nbx
from benchmarks import memory
from benchmarks.figures import Figure, duration, megabytes

_ROWS, _WORDS, _CAP = 10_000, 100_000, 8 * 10**9


def run() -> Iterator[Figure]:
    for case in (_long_documents, _many_labels, _deep_trees):
        yield from memory.in_new_process(_capped, case)


def _capped(case: Callable[[], Iterator[Figure]]) -> list[Figure]:
    resource.setrlimit(resource.RLIMIT_AS, (_CAP, _CAP))
    return list(case())


def _documents(length: int, label_count: int, telling_share: float) -> pd.DataFrame:
    """Draw words by Zipf's law, with repeats. A share of them depends on the label."""
    random = np.random.default_rng(0)
    names = np.array([f"w{np.base_repr(word, 36).lower()}" for word in range(_WORDS)], object)
    labels, texts = random.integers(label_count, size=_ROWS), []
    for label in labels:
        ranks = ((_WORDS + 1) ** random.random(length)).astype(int) - 1
        is_telling = random.random(length) < telling_share
        shifts = is_telling * (label + 1) * (_WORDS // (label_count + 1))
        texts.append(" ".join(names[(ranks + shifts) % _WORDS]))
    return pd.DataFrame({"text": texts, "label": [f"topic {label}" for label in labels]})


def _measured(title: str, work: Callable[[], Any], seconds: float | None = None) -> tuple:
    """Return a figure and the work's answer, which is its error if it was refused."""
    memory.forget_peak()
    start = time.perf_counter()
    try:
        answer = work()
    except nbx.NbxError as error:
        answer = error
    taken, peak = time.perf_counter() - start, memory.peak()
    measured = title, duration(taken), "", f"peak {megabytes(peak)}"
    if isinstance(answer, nbx.NbxError):
        measured = *measured[:3], "refused"
    if seconds is None:
        return Figure(*measured), answer
    return Figure(*measured, f"≤ {seconds} s", taken <= seconds), answer


def _long_documents() -> Iterator[Figure]:
    with TemporaryDirectory() as folder:
        file = Path(folder) / "documents.csv"
        _documents(5000, 5, 0.002).to_csv(file, index=False)
        figure, model = _measured(
            f"Open 10,000 documents of 5,000 words ({megabytes(file.stat().st_size)}), `logistic`",
            lambda: nbx.explainer(file, label="label", text="text", model="logistic"),
        )
        yield figure
        yield _measured("Predict them, with five folds to fit", lambda: model.predict(file))[0]


def _many_labels() -> Iterator[Figure]:
    data = nbx.load(_documents(75, 500, 0.2), label="label", text="text")
    title = f"{len(data.features):,} words and 500 labels"
    figure, model = _measured(f"{title}, the default model", lambda: nbx.explainer(data))
    yield figure
    yield _measured(f"{title}, `logistic`", lambda: nbx.explainer(data, model="logistic"), 5)[0]
    yield _measured(f"{title}, thorough suspects", lambda: model.suspects(thorough=True), 5)[0]


def _deep_trees() -> Iterator[Figure]:
    table = _documents(60, 2, 0.03)
    forest = make_pipeline(TfidfVectorizer(), RandomForestClassifier(10, random_state=0))
    model = nbx.explainer(forest.fit(table.text, table.label), table.text, table.label)
    yield _measured("`importance()` of ten full-depth trees on 10,000 texts", model.importance, 10)[
        0
    ]
    model.predict(table.text[:1])  # which fits the folds
    yield _measured("Predict 1,000 of them with reasons", lambda: model.predict(table.text[:1000]))[
        0
    ]
