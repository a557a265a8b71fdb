"""Changing the question: the method, the threshold, the labels, and what-if values."""

import math
from collections.abc import Mapping
from typing import Any

from nbx_widgets.charts.networks.units import Units
from nbx_widgets.data.query import Changes
from nbx_widgets.data.schema.cells import Unreadable
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.types import Label
from nbx_widgets.errors import NbxError

from .state import NetworkState


def _asked(state: NetworkState, changes: Mapping[str, object], **options: Any) -> NetworkState:
    original = state.original
    if any(getattr(original.settings, name) != value for name, value in options.items()):
        original = original.with_options(**options)
    elif changes == state.changes:
        return state
    after = original.changed(Changes(cells=changes))
    return state.choosing(explanation=after if after.changed_cells else original)


def set_method(state: NetworkState, method: str) -> NetworkState:
    return _asked(state, state.changes, method=method)


def set_threshold(state: NetworkState, text: str) -> NetworkState:
    """For a probability, 0.3, 30 and 30% are the same."""
    text = text.strip()
    if not text:
        return _asked(state, state.changes, threshold=None)
    if not Units.of(state.explanation).is_probability:
        return _asked(state, state.changes, threshold=_number(text, "Threshold"))
    number = _number(text.removesuffix("%"), "Threshold")
    threshold = number / 100 if text.endswith("%") or number >= 1 else number
    if not 0 < threshold < 1:
        raise NbxError(f"The threshold is a chance between 0% and 100%, such as 50%; not {text!r}.")
    return _asked(state, state.changes, threshold=threshold)


def set_label(state: NetworkState, side: int, label: Label) -> NetworkState:
    """Choosing the label of the other side swaps the two."""
    pair = list(state.explanation.labels or ())
    if label == pair[1 - side]:
        pair[1 - side] = pair[side]
    pair[side] = label
    return _asked(state, state.changes, labels=tuple(pair))


def follow_prediction(state: NetworkState) -> NetworkState:
    return _asked(state, state.changes, labels=None)


def set_value(state: NetworkState, name: str, value: object) -> NetworkState:
    return _asked(state, {**state.changes, name: value})


def reset(state: NetworkState) -> NetworkState:
    return _asked(state, {})


def _number(text: str, name: str) -> float:
    try:
        number = NumberNotation().read(text)
    except Unreadable:
        number = math.nan
    if math.isnan(number):
        raise NbxError(f"{name} needs a number, such as 1500 or 12.5; not {text!r}.")
    return number
