"""The features that speak most for a label, whatever the query."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.gathering import Gathering
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import Floats, Ints, Label
from nbx_widgets.errors import NbxError
from nbx_widgets.models.naive_bayes.counting import CountModel, table_model
from nbx_widgets.models.naive_bayes.multinomial import Multinomial
from nbx_widgets.questions.explanations.labels import code_of

if TYPE_CHECKING:
    from nbx_widgets.public.explainer import Explainer


class TopSlots(NamedTuple):
    """Strongest first: a token, or a column's strongest value."""

    slots: Ints
    gains: Floats
    counts: Ints  # the label's rows that hold it


def top_features(
    explainer: "Explainer", label: Label, count: int | None = None
) -> "pd.Series[float]":
    """By feature, strongest first: when present, its mean gain in bits over the other labels."""
    top, features = top_slots(explainer, label, count), explainer.features
    return pd.Series(top.gains, index=features.index[features.of_slot[top.slots]], name="gain")


def top_slots(explainer: "Explainer", label: Label, count: int | None = None) -> TopSlots:
    if count is not None and not (isinstance(count, int | np.integer) and count >= 0):
        raise NbxError(f"count must be a whole number, 0 or more, not {count!r}.")
    model, code = table_model(explainer), code_of(explainer.labels, label)
    data, gathering = explainer.data, explainer.data.encoder.gathering
    terms = _gathered_terms(model, data, gathering) if gathering else _present_terms(model)
    gains = (terms.shape[1] * terms[:, code] - terms.sum(axis=1)) / (terms.shape[1] - 1)
    features = data.features
    slots = features.first_slots.copy()
    for feature, values in features.values.items():
        slots[feature] += gains[slots[feature] : slots[feature] + len(values)].argmax()
    slots = slots[largest(gains[slots], count)]
    table = data.holders if gathering or isinstance(model, Multinomial) else model.table
    return TopSlots(slots, gains[slots], table[slots, code])


def _gathered_terms(model: CountModel, data: Dataset, gathering: Gathering) -> Floats:
    """By slot. A value or a bin has the terms that it has in the first row that holds it."""
    features, rows = data.features, data.as_read
    terms = _present_terms(model)[gathering.input_of[features.of_slot]]
    others = np.flatnonzero(~features.is_token[features.of_slot])
    terms[others] = 0
    by_slot = data.matrix[:, others].tocsc()
    for place in np.flatnonzero(np.diff(by_slot.indptr)).tolist():
        row, slot = by_slot.indices[by_slot.indptr[place]], others[place : place + 1]
        evidence = gathering.gather(model.evidence(rows.slots_of(row), rows.amounts_of(row)))
        terms[slot] = evidence.terms(features.of_slot[slot])
    return terms


def _present_terms(model: CountModel) -> Floats:
    if isinstance(model, Multinomial):
        return model.evidence(np.arange(len(model.features))).listed_terms
    domains = model.features.domain_sizes[model.features.of_slot]
    return model.smoothing.terms(model.table, model.sizes, domains)
