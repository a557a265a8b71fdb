"""What a model relies on, over all of its training rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.matrices import blocks
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import Floats
from nbx_widgets.errors import NbxError
from nbx_widgets.models.model import Model

from .predictions import pairs_of
from .reasons import offsets_by_pair


def importance(model: Model) -> "pd.Series[float]":
    data, portable = model.data, model.data.portable()
    if not len(data.typical_positions):
        raise NbxError(data.why_no_rows)
    sent = model if portable is data else replace(model, data=portable)
    means = np.sum(data.by_part(_summed_sizes, sent), axis=0) / len(data.typical_positions)
    order = largest(means / (means.max() or 1))
    return pd.Series(means[order], index=model.features.index[order], name="importance")


def _summed_sizes(part: Dataset, first_row: int, model: Model) -> Floats:
    rows = model.data.typical_positions if part is model.data else part.training_positions
    sums = np.zeros(len(model.features))
    for own in blocks(len(rows), len(model.labels)):
        inputs = part.as_read.weights[rows[own]]
        pairs = pairs_of(model, model.scores(inputs))
        parts = model.parts(inputs, pairs)
        sums += np.bincount(parts.indices, np.abs(parts.data), len(sums))
        for alike, offsets in offsets_by_pair(model, pairs, from_typical=True):
            listed = parts[alike]
            starts = offsets[listed.indices]
            # Every row has the offset's size; a listed part has its own in place of both.
            changes = np.abs(listed.data + starts) - np.abs(listed.data) - np.abs(starts)
            sums += len(alike) * np.abs(offsets) + np.bincount(listed.indices, changes, len(sums))
    return np.maximum(sums, 0)
