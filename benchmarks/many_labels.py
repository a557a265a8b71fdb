"""The memory that `why_not` takes with thousands of labels, beside the model's own."""

import gc
from collections.abc import Iterator

import nbx_widgets as nbx

from . import memory
from .corpora import corpus
from .figures import Figure, megabytes


def run() -> Iterator[Figure]:
    own_size, extra, found = memory.in_new_process(_why_not)
    yield Figure(
        "Peak memory of `why_not` above the model, W",
        megabytes(extra),
        f"the model: {megabytes(own_size)}; answers found: {sum(found)} of {len(found)}",
        f"{extra / own_size:.2f}× as much",
        "≤ 1×",
        extra <= own_size,
    )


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
