"""The features that speak most for a label, whatever the query."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from ..errors import NbxError
from .counting import CountModel, count_model
from .explanation import code_of
from .multinomial import Multinomial
from .ranking import largest
from .types import Floats, Ints, Label

if TYPE_CHECKING:
    from .explainer import Explainer


class TopSlots(NamedTuple):
    """Strongest first: a token, or a column's strongest value."""

    slots: Ints
    gains: Floats
    counts: Ints | Floats  # the label's rows that hold it; summed amounts in a multinomial model


def top_features(
    explainer: "Explainer", label: Label, count: int | None = None
) -> "pd.Series[float]":
    """By feature, strongest first: when present, its mean gain in bits over the other labels."""
    top, features = top_slots(explainer, label, count), explainer.features
    return pd.Series(top.gains, index=features.index[features.of_slot[top.slots]], name="gain")


def top_slots(explainer: "Explainer", label: Label, count: int | None = None) -> TopSlots:
    if count is not None and count < 0:
        raise NbxError(f"count must be 0 or more, not {count!r}.")
    model, code = count_model(explainer), code_of(explainer.labels, label)
    terms = _present_terms(model)
    gains = (terms.shape[1] * terms[:, code] - terms.sum(axis=1)) / (terms.shape[1] - 1)
    features = model.features
    slots = features.first_slots.copy()
    for feature, values in features.values.items():
        slots[feature] += gains[slots[feature] : slots[feature] + len(values)].argmax()
    slots = slots[largest(gains[slots], count)]
    return TopSlots(slots, gains[slots], model.table[slots, code])


def _present_terms(model: CountModel) -> Floats:
    if isinstance(model, Multinomial):
        return model.evidence(np.arange(len(model.features))).listed_terms
    domains = model.features.domain_sizes[model.features.of_slot]
    return model.smoothing.terms(model.table, model.sizes, domains)
