"""The features that speak most for a label, whatever the query."""

from typing import NamedTuple, TypeGuard

import numpy as np
import pandas as pd

from nbx_widgets.data.matrices import blocks
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import Floats, Ints, Label, code_of
from nbx_widgets.errors import NbxError
from nbx_widgets.models.additive import AdditiveModel
from nbx_widgets.models.model import Model


class TopSlots(NamedTuple):
    """Strongest first: a token, or a column's strongest value."""

    slots: Ints
    gains: Floats
    counts: Ints  # the label's rows that hold it


def has_top_features(model: Model) -> TypeGuard[AdditiveModel]:
    return isinstance(model, AdditiveModel)


def top_features(model: Model, label: Label, count: int | None = None) -> "pd.Series[float]":
    top, features = top_slots(model, label, count), model.features
    return pd.Series(top.gains, index=features.index[features.of_slot[top.slots]], name="gain")


def top_slots(model: Model, label: Label, count: int | None = None) -> TopSlots:
    if count is not None and not (isinstance(count, int | np.integer) and count >= 0):
        raise NbxError(f"count must be a whole number, 0 or more, not {count!r}.")
    if not has_top_features(model):
        raise NbxError(
            "This model has no term of its own for each feature and label. Try importance()."
        )
    code, features = code_of(model.labels, label), model.features
    gains, slots = _gains_by_slot(model, code), features.first_slots.copy()
    for feature, values in features.values.items():
        slots[feature] += gains[slots[feature] : slots[feature] + len(values)].argmax()
    slots = slots[largest(gains[slots], count)]
    return TopSlots(slots, gains[slots], model.holders[slots, code])


def _gains_by_slot(model: AdditiveModel, code: int) -> Floats:
    """Over the mean of the other labels. A value or a bin is as in the first row that holds it."""
    data, features, count = model.data, model.features, len(model.labels)

    def gains_at(inputs: Ints, values: Floats) -> Floats:
        each = (
            model.terms(inputs[own], values[own], model.every_label)
            for own in blocks(len(inputs), count)
        )
        return np.concatenate(
            [(count * own[:, code] - own.sum(axis=1)) / (count - 1) for own in each]
        )

    owners, input_map = data.encoder.owners, data.encoder.input_map
    gains = gains_at(np.arange(len(owners)), np.ones(len(owners)))
    if input_map is None:
        return gains
    gains = gains[input_map.input_of[features.of_slot]]
    valued = np.flatnonzero(~features.is_token[features.of_slot])
    if len(valued):
        data.need_rows()
    gains[valued] = 0
    by_slot = data.matrix[:, valued].tocsc()
    for place in np.flatnonzero(np.diff(by_slot.indptr)).tolist():
        row, inputs = (
            by_slot.indices[by_slot.indptr[place]],
            np.flatnonzero(owners == features.of_slot[valued[place]]),
        )
        gain = gains_at(inputs, model.inputs[[row]].toarray()[0, inputs]).sum()
        typical = (
            gains_at(inputs, model.typical_inputs[inputs]).sum() if model.centres_reasons else 0
        )
        gains[valued[place]] = gain - typical
    return gains
