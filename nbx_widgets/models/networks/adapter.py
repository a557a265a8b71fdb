"""A network, its rows and the user's options, as an explainer."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.data.types import Label
from nbx_widgets.errors import NbxError
from nbx_widgets.models.settings import Reference, Settings

from .data import NetworkData, data_of
from .inputs import Categories, Inputs, Wire, as_array, default_names
from .links import SOFTMAX
from .model import NetworkExplainer
from .network import Network

UNGROUPED = "other features"


@dataclass(frozen=True)
class Model:
    """A network, with whatever is known of its columns and labels."""

    network: Network
    columns: Sequence[object] | int | None = None  # their names, or just how many
    wires: Sequence[Wire] | None = None
    categories: Mapping[int, Categories] = field(default_factory=dict)
    labels: tuple[Label, ...] | None = None  # () for a number; None leaves it to y
    notes: tuple[str, ...] = ()


def explainer_for(
    model: Model,
    X: Any = None,
    y: Any = None,
    *,
    test: Any = None,
    groups: Mapping[str, Any] | None = None,
    feature_names: Iterable[object] | None = None,
    name: str = "Your network",
    **options: Any,
) -> NetworkExplainer:
    network, link = model.network, model.network.layers[-1].link
    if network.outputs > 1 and link != SOFTMAX:
        raise NbxError(
            f"The network has {network.outputs} {link.name} outputs, and one is explained at a "
            'time. End it with "softmax" if they are labels, or keep one column of its last layer.'
        )
    inputs = Inputs(_columns(model, X, feature_names), model.wires, model.categories)
    data = data_of(inputs, X, y, test, name, model.notes)
    if len(data):
        inputs.shares = frozenset(np.flatnonzero(np.abs(data.training).max(axis=0) <= 1).tolist())
    labels = _labels(network, data) if model.labels is None else model.labels
    data = replace(data, actual=_as_labels(data, labels) if labels else _as_numbers(data))
    settings = Settings(reference=_mean_row(inputs, data)).changed(options, inputs, link, labels)
    target = str(y.name) if isinstance(y, pd.Series) and y.name is not None else "output"
    return NetworkExplainer(
        network, inputs, data, labels, target, _groups(groups, inputs), settings
    )


def _columns(model: Model, X: Any, feature_names: Iterable[object] | None) -> Sequence[object]:
    known = model.network.inputs if model.columns is None else model.columns
    count = known if isinstance(known, int) else len(known)
    names: Sequence[object]
    if feature_names is not None:
        names, source = list(feature_names), "feature_names"
    elif not isinstance(known, int):
        return known
    elif isinstance(X, pd.DataFrame):
        names, source = X.columns.tolist(), "X"
    else:
        return default_names(count)
    if len(names) != count:
        raise NbxError(f"The model takes {count} columns, but {source} has {len(names)}.")
    return names


def _labels(network: Network, data: NetworkData) -> tuple[Label, ...]:
    """Output k belongs to label k, or to the k-th of y's sorted values."""
    is_softmax = network.layers[-1].link == SOFTMAX
    if not is_softmax and network.layers[-1].link.name not in ("sigmoid", "probit"):
        return ()
    numbered, seen = range(max(network.outputs, 2)), set(data.actual) - {None}
    if seen <= set(numbered):
        return tuple(numbered)
    if len(seen) == len(numbered):
        return tuple(sorted(seen, key=lambda label: (isinstance(label, str), label)))
    if is_softmax or any(isinstance(label, str) for label in seen):
        raise NbxError(
            f"The network has {len(numbered)} labels, but y has {len(seen):,}. "
            f"Number them from 0 to {numbered[-1]}, in the order of the outputs."
        )
    return ()


def _as_labels(data: NetworkData, labels: tuple[Label, ...]) -> "np.ndarray[Any, Any]":
    known: dict[object, Label] = {None: None} | {label: label for label in labels}
    if strangers := [value for value in data.actual if value not in known]:
        raise NbxError(
            f"y holds {strangers[0]!r}, but the model's labels are {', '.join(map(repr, labels))}."
        )
    return as_array([known[value] for value in data.actual])


def _as_numbers(data: NetworkData) -> "np.ndarray[Any, Any]":
    try:
        numbers = [None if value is None else float(value) for value in data.actual]
    except (TypeError, ValueError):
        numbers = [math.inf]
    if any(number is not None and not math.isfinite(number) for number in numbers):
        raise NbxError(
            "This network predicts a number, so y must hold finite numbers. "
            "If that number is the logit of a label, end the network with a sigmoid."
        )
    return as_array(numbers)


def _mean_row(inputs: Inputs, data: NetworkData) -> Reference | None:
    if not len(data):
        return None
    means = data.training.mean(axis=0).tolist()
    cells = {
        name: None if at in inputs.categories else means[at]
        for name, at in inputs.positions.items()
    }
    return Reference(inputs.encode(data.training).mean(axis=0), cells, is_mean=True)


def _groups(groups: Mapping[str, Any] | None, inputs: Inputs) -> dict[str, list[int]]:
    if not isinstance(groups, Mapping | None):
        raise NbxError('groups names each group\'s features, as in {"size": ["area", "rooms"]}.')
    if not groups:
        return {}
    gathered: dict[str, list[int]] = {}
    free = set(range(len(inputs.names)))
    for group, members in groups.items():
        names = members if pd.api.types.is_list_like(members) else [members]
        for name in map(inputs.column_named, names):
            if name in inputs.columns and name not in inputs.positions:
                continue  # a column that the pipeline drops
            if (feature := inputs.position(name)) not in free:
                raise NbxError(f"groups names {name!r} twice. A feature belongs to one group.")
            free.remove(feature)
            gathered.setdefault(str(group), []).append(feature)
    if free:
        gathered.setdefault(UNGROUPED, []).extend(sorted(free))
    return gathered
