"""The confusion matrix, small enough to read."""

from typing import NamedTuple

import numpy as np

from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.models.predictions import Predictions

MOST_LABELS = 18


class Confusion(NamedTuple):
    labels: Ints  # positions; of many labels, those in the commonest mix-ups
    counts: Ints  # given x predicted
    shades: Floats  # from 0 to 1


def confusion(results: Predictions) -> Confusion:
    label_count = len(results.labels)
    cells = results.given.astype(np.intp) * label_count + results.predicted
    counts = np.bincount(cells, minlength=label_count**2).reshape(label_count, label_count)
    mistakes = counts * (1 - np.eye(label_count))
    labels = np.arange(label_count)
    if label_count > MOST_LABELS:
        pairs = np.divmod(largest(mistakes.ravel(), MOST_LABELS**2), label_count)
        order = dict.fromkeys([*np.column_stack(pairs).ravel().tolist(), *labels.tolist()])
        labels = np.sort(list(order)[:MOST_LABELS])
    shown = np.ix_(labels, labels)
    shades = np.sqrt(mistakes[shown] / max(mistakes.max(), 1))
    np.fill_diagonal(shades, counts[labels, labels] / np.maximum(counts.sum(axis=1)[labels], 1))
    return Confusion(labels, counts[shown], shades)
