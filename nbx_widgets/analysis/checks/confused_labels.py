"""Confused labels: two that the model keeps taking for each other."""

from collections.abc import Iterator

import numpy as np

from nbx_widgets.analysis.chance import wilson_range
from nbx_widgets.analysis.checks.finding import Finding, judged
from nbx_widgets.analysis.checks.no_skill import lacks_skill
from nbx_widgets.models.model import Model

_MIXED = 0.25  # of the two labels' rows; a coin would mix up half
_TOSS_UP = 0.4  # of those that are given either label
_FEWEST, _MOST_PAIRS = 10, 10


def check(model: Model) -> Iterator[Finding]:
    record, labels = judged(model), model.labels
    if len(labels) < 3 or lacks_skill(model):  # of two labels, that is the whole score
        return
    given, predicted = record.given.astype(np.intp), record.predicted
    sizes = np.bincount(given, minlength=len(labels))
    pairs = np.minimum(given, predicted) * len(labels) + np.maximum(given, predicted)
    keys, counts = np.unique(pairs[~record.is_right], return_counts=True)
    firsts, seconds = np.divmod(keys, len(labels))
    totals = sizes[firsts] + sizes[seconds]
    right = np.bincount(given[record.is_right], minlength=len(labels))
    # Two rare labels may mostly be taken for a third, and be a toss-up where they are not.
    is_toss_up = counts >= _TOSS_UP * (counts + right[firsts] + right[seconds])
    is_mixed = counts >= _MIXED * totals * np.where(is_toss_up, 0.5, 1)
    candidates = np.flatnonzero((counts >= _FEWEST) & is_mixed)
    ranked = candidates[np.argsort(-(counts[candidates] ** 2) / totals[candidates], kind="stable")]
    for at in ranked[:_MOST_PAIRS].tolist():
        if wilson_range(counts[at], totals[at])[0] < _MIXED / 2:
            continue
        first, second = labels[firsts[at]], labels[seconds[at]]
        summary = (
            f"The model cannot tell “{first}” from “{second}”: it takes one for the other in "
            f"{counts[at]:,} of their {totals[at]:,} rows."
        )
        yield Finding("confused labels", (first, second), summary, record.rows[pairs == keys[at]])
