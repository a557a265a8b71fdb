"""Thousands of labels: the time of an edit, and the memory that `why_not` takes."""

import gc
import time
from collections.abc import Iterator
from statistics import median

import nbx_widgets as nbx
from benchmarks import memory
from benchmarks.corpora import corpus
from benchmarks.explaining import explained
from benchmarks.figures import Figure, faster, megabytes
from benchmarks.timing import Times, seconds
from tests.ui.screen import Screen


def run() -> Iterator[Figure]:
    yield from _edits()
    own_size, extra, found = memory.in_new_process(_why_not)
    yield Figure(
        "Peak memory of `why_not` above the model, W",
        megabytes(extra),
        f"the model: {megabytes(own_size)}; answers found: {sum(found)} of {len(found)}",
        f"{extra / own_size:.2f}× as much",
        "≤ 1×",
        extra <= own_size,
    )


def _edits() -> Iterator[Figure]:
    nbx.dashboard()  # so that imports do not count
    data, rounds = corpus("W"), []
    table, query = data.table(), data.words(data.queries[0])
    for row in range(3):
        start = time.perf_counter()
        screen = Screen(nbx.dashboard(table, label="label", text="text", model="naive-bayes"))
        opening, model = time.perf_counter() - start, screen.dashboard.explainer
        in_python = seconds(lambda model=model, row=row: explained(model.edit(remove=[row]), query))
        screen.go("Review")
        on_screen, retraining = (seconds(screen.press, name) for name in ("Remove", "Retrain"))
        assert not screen.failure, screen.failure
        rounds.append((opening, in_python, on_screen, retraining))
    opening, in_python, on_screen, retraining = map(median, zip(*rounds, strict=True))
    peer = "opening the dashboard"
    yield faster("Remove a row, then explain, W", peer, Times(in_python, opening), 10)
    yield faster("Remove a row on Review, W", peer, Times(on_screen, opening), 10)
    yield faster("Retrain, which holds every row out again, W", peer, Times(retraining, opening))


def _why_not() -> tuple[int, int, list[bool]]:
    """The model's memory after one explanation, the peak above that, and which searches succeed."""
    nbx.explainer(demo="proteins")  # so that imports do not count
    data = corpus("W")
    matrix, query = data.matrix(), data.words(data.queries[0])
    without_model = memory.resident()
    model = data.explainer(matrix)
    labels = model.explain(query).probabilities.index.tolist()
    gc.collect()
    with_model = memory.resident()
    memory.forget_peak()
    found = [model.why_not(query, labels[at]).found for at in (1, len(labels) // 2, -1)]
    return with_model - without_model, memory.peak() - with_model, found
