"""What findings cost once rows are held out, beside five folds of `logistic` on the same data."""

import time
from collections.abc import Iterator

import pandas as pd

import nbx_widgets as nbx
from benchmarks.corpora import corpus, customers
from benchmarks.figures import Figure, within
from benchmarks.timing import Times

_NEW_ROWS = 1000


def run() -> Iterator[Figure]:
    for size in 10_000, 100_000:
        table, labels = customers(size + _NEW_ROWS)
        yield from _measured(f"{size:,} rows of 20 columns", table.assign(label=labels), size)
        texts = corpus("M").table()
        # Two labels are the hardest case, as their folds are the quickest.
        texts["label"] = texts["label"].str[-1].isin(list("02468"))
        texts = pd.concat([texts[:size], texts[-_NEW_ROWS:]], ignore_index=True)
        yield from _measured(f"{size:,} texts", texts, size)


def _measured(name: str, table: pd.DataFrame, size: int) -> Iterator[Figure]:
    runs = [_seconds(table[:size], table[size:]) for _ in range(3)]
    folds, about_model, about_rows = pd.DataFrame(runs).median()
    peer = "five folds of `logistic`"
    yield within(f"Findings, {name}", peer, Times(about_model, folds), 1)
    yield within(f"Findings on {_NEW_ROWS:,} new rows, {name}", peer, Times(about_rows, folds), 1)


def _seconds(table: pd.DataFrame, new: pd.DataFrame) -> list[float]:
    model = nbx.explainer(table, label="label", model="logistic")
    seconds = []
    for work in model.performance, model.findings, lambda: model.findings(new):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return seconds
