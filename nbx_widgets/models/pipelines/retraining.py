"""Fitting clones of a pipeline's steps to other rows. The user's own are never touched."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError

from .lineage import Lineage, Origin
from .rows import pipeline_of
from .steps import is_a, leaves
from .text_column import VectorisedColumn
from .value_columns import Category

SEED = 0  # for a model that has none, or each fit would differ with no edit at all


@dataclass(frozen=True, eq=False)
class Ignoring:
    """A last step, which leaves out the inputs of the features that edits have dropped."""

    kept: Ints

    def transform(self, inputs: Any) -> Any:
        return (inputs.tocsr() if sparse.issparse(inputs) else np.asarray(inputs))[:, self.kept]

    def trace(self, lineage: Lineage, origins: list[Origin]) -> list[Origin]:
        return [origins[place] for place in self.kept.tolist()]


def cloned(model: Any) -> Any:
    from sklearn.base import clone  # imported by now, as this is one of its models

    fresh = clone(model)
    seeds = (name for name, value in fresh.get_params().items() if value is None)
    fresh.set_params(**{name: SEED for name in seeds if name.endswith("random_state")})
    _admit_unknown(leaves([fresh]))
    return fresh


def _admit_unknown(steps: Iterable[Any]) -> None:
    """A category may be only in rows that are held out, removed or new."""
    for step in steps:
        if is_a(step, "OneHotEncoder") and step.handle_unknown == "error":
            step.handle_unknown = "ignore"
        elif is_a(step, "OrdinalEncoder") and step.handle_unknown == "error":
            step.handle_unknown, step.unknown_value = "use_encoded_value", -1


def admitting_new_values(data: Dataset) -> Dataset:
    """The data with an encoder that lets an edit bring a category which the model never saw."""
    encoder = pipeline_of(data)
    closed = [c for c in encoder.columns.values() if isinstance(c, Category) and c.is_closed]
    if not closed:
        return data
    steps = deepcopy(list(encoder.transformers.steps))
    _admit_unknown(leaves(steps))
    columns = {**encoder.columns, **{own.name: replace(own, is_closed=False) for own in closed}}
    transformers = replace(encoder.transformers, steps=steps)
    return replace(
        data, encoder=replace(encoder, columns=columns, transformers=transformers, allowed=None)
    )


def refit(
    steps: list[Any], final: Any, of_target: list[Any], data: Dataset
) -> tuple[list[Any], Any, list[Any]]:
    """Clones of what `taken_apart` gives, fitted to the data's training rows."""
    encoder, rows = pipeline_of(data), data.training_positions
    with _fitting(type(final).__name__):
        steps = [cloned(step) for step in steps if not isinstance(step, Ignoring)]
        final, of_target = cloned(final), list(map(cloned, of_target))
        _stop_dropped_words(steps, data)
        X = encoder.transformers.raw_table(data.frame.iloc[rows], encoder.columns)
        y = np.array(data.labels)[data.codes[rows]] if data.targets is None else data.targets[rows]
        for step in steps:
            X = step.fit_transform(X, y)
        if ignoring := _ignoring(steps, data):
            steps, X = [*steps, ignoring], ignoring.transform(X)
        for transformer in of_target:
            y = np.ravel(transformer.fit_transform(y[:, None]))
        return steps, final.fit(X, y), of_target


@contextmanager
def _fitting(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the user saw them when they fitted the model
            yield
    except (
        ValueError,
        TypeError,
        AttributeError,
        RuntimeError,
        ArithmeticError,
        LookupError,
    ) as error:
        reason = " ".join(str(error).split())[:300]
        raise NbxError(
            f"A copy of this {name} could not be trained on these rows: {reason}"
        ) from error


def _stop_dropped_words(steps: list[Any], data: Dataset) -> None:
    """As a stop word, a word also leaves the n-grams and the length of the row."""
    texts = [c for c in pipeline_of(data).transformers.columns if isinstance(c, VectorisedColumn)]
    words = {key for column, key in data.dropped if len(texts) == 1 and column == texts[0].name}
    for step in leaves(steps) if words else ():
        if is_a(step, "CountVectorizer") and step.analyzer == "word":
            step.stop_words = sorted(words.union(step.get_stop_words() or ()))


def _ignoring(steps: list[Any], data: Dataset) -> Ignoring | None:
    if not data.dropped:
        return None
    transformers = pipeline_of(data).transformers
    names, is_matrix = transformers.input_format.names, transformers.input_format.form == "matrix"

    def key(origin: Origin) -> tuple[str, str]:
        name = names[origin.column]
        return (transformers.columns[0].name if is_matrix else name), origin.token or name

    is_kept = [key(origin) not in data.dropped for origin in Lineage.of(steps, len(names))[1]]
    return None if all(is_kept) else Ignoring(np.flatnonzero(is_kept))
