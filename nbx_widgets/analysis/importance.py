"""What a model relies on, over all of its training rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nbx_widgets.analysis.reasons import offsets_by_pair
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.matrices import blocks
from nbx_widgets.data.ranking import largest, top_two
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.models.model import Model


def importance(model: Model, rows: Ints | None = None) -> "pd.Series[float]":
    """Over some of the data's rows, which must then be in memory; by default over all."""
    data, portable = model.data, model.data.portable()
    if not len(data.typical_positions):
        raise NbxError(data.why_no_rows)
    given = data.typical_positions if rows is None else rows
    used = affordable(model, given)
    if rows is None and used is given:
        sent = model if portable is data else replace(model, data=portable, test=None)
        means = np.sum(data.by_part(_of_part, sent), axis=0) / len(used)
    else:
        means = _summed_sizes(data, used, model) / len(used)
    order = largest(means / (means.max() or 1))
    sizes = pd.Series(means[order], index=model.features.index[order], name="importance")
    if used is not given or not model.is_exact:
        sizes.attrs = {"is_exact": False, "rows": len(used)}
    return sizes


def affordable(model: Model, rows: Ints) -> Ints:
    """The rows or, where their parts would take long, some from all over them."""
    if len(rows) <= model.affordable_rows:
        return rows
    return rows[np.linspace(0, len(rows) - 1, model.affordable_rows).astype(np.intp)]


def effects(model: Model, feature: int, rows: Ints, label: int) -> Floats:
    """By row: a feature's part in the number, or in a label's lead over the best other one."""
    inputs = model.inputs[rows]
    pairs = pairs_of(model, model.scores(inputs))
    if model.labels:
        rivals = np.where(pairs[:, 0] == label, pairs[:, 1], pairs[:, 0])
        pairs = np.column_stack([np.full(len(rows), label), rivals])
    parts: Floats = model.parts(inputs, pairs)[:, [feature]].toarray()[:, 0]
    for alike, offsets in offsets_by_pair(model, pairs, from_typical=True):
        parts[alike] += offsets[feature]
    return parts


def pairs_of(model: Model, scores: Floats) -> Ints:
    """Each row's two highest labels; for a number, zeros."""
    return top_two(scores) if model.labels else np.zeros((len(scores), 2), dtype=np.intp)


def _of_part(part: Dataset, first_row: int, model: Model) -> Floats:
    rows = model.data.typical_positions if part is model.data else part.training_positions
    return _summed_sizes(part, rows, model)


def _summed_sizes(part: Dataset, rows: Ints, model: Model) -> Floats:
    sums = np.zeros(len(model.features))
    for own in blocks(len(rows), model.row_width):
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
