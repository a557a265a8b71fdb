"""The held-out confusion matrix, small enough to read."""

from typing import NamedTuple

import numpy as np

from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.models.held_out import HeldOut

MOST_LABELS = 18


class Confusion(NamedTuple):
    labels: Ints  # positions; of many labels, those in the commonest mix-ups
    counts: Ints  # given x predicted
    shades: Floats  # from 0 to 1


def confusion(held_out: HeldOut, label_count: int) -> Confusion:
    counts = held_out.confusion(label_count)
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
