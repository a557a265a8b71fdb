"""Fitting clones of a pipeline's steps to other rows. The user's own are never touched."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError, in_brief

from .lineage import Lineage, Origin
from .recoding import REST, Recoding
from .rows import pipeline_of
from .steps import Resampling, is_a, leaves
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


def can_refit(parts: list[Any]) -> bool:
    """Not with a part that was fitted elsewhere, as that has seen every row that is held out."""
    if not hasattr(parts[-1], "get_params"):
        return False
    try:
        estimators = [
            getattr(own, "sampler", own) for own in parts if not isinstance(own, Ignoring)
        ]
        within = [own for part in estimators for own in _within(cloned(part))]
    except (TypeError, RuntimeError):  # it does not keep to scikit-learn's conventions
        return False
    return not any(
        is_a(own, "FrozenEstimator") or getattr(own, "cv", None) == "prefit" for own in within
    )


def cloned(model: Any) -> Any:
    from sklearn.base import clone  # imported by now, as this is one of its models

    fresh = clone(model)
    seeds = (name for name, value in fresh.get_params().items() if value is None)
    fresh.set_params(**{name: SEED for name in seeds if name.endswith("random_state")})
    _admit_unknown(_within(fresh))
    # These two stop early by rows that were given to `fit`, so the clone stops where they did.
    if is_a(model, "XGBModel", library="xgboost") and hasattr(model, "best_iteration"):
        fresh.set_params(n_estimators=model.best_iteration + 1, early_stopping_rounds=None)
    if is_a(model, "LGBMModel", library="lightgbm") and getattr(model, "best_iteration_", None):
        fresh.set_params(n_estimators=model.best_iteration_, early_stopping_round=0)
    return fresh


def _within(model: Any) -> list[Any]:
    return [model, *(own for own in model.get_params().values() if hasattr(own, "fit"))]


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
    steps: list[Any], final: Any, of_target: list[Any], recoding: Recoding | None, data: Dataset
) -> tuple[list[Any], Any, list[Any], Recoding | None]:
    """Clones of what `taken_apart` gives, fitted to the data's training rows."""
    encoder, rows = pipeline_of(data), data.training_positions
    with fitting(type(final).__name__):
        steps = [
            Resampling(cloned(step.sampler)) if isinstance(step, Resampling) else cloned(step)
            for step in steps
            if not isinstance(step, Ignoring)
        ]
        final, of_target = cloned(final), list(map(cloned, of_target))
        _stop_dropped_words(steps, data)
        X = encoder.transformers.raw_table(data.frame.iloc[rows], encoder.columns)
        y = np.array(data.labels)[data.codes[rows]] if data.targets is None else data.targets[rows]
        for step in steps:
            if isinstance(step, Resampling):
                X, y = step.sampler.fit_resample(X, y)
            else:
                X = step.fit_transform(X, y)
        if recoding:
            recoding = _recoding_for(recoding, steps, X, data)
            X = recoding.table(sparse.csr_array(recoding.transform(X)))
        elif not all(is_kept := _kept_inputs(steps, data)):
            ignoring = Ignoring(np.flatnonzero(is_kept))
            steps, X = [*steps, ignoring], ignoring.transform(X)
        for transformer in of_target:
            y = np.ravel(transformer.fit_transform(y[:, None]))
        return steps, final.fit(X, y), of_target, recoding


@contextmanager
def fitting(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(), redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")  # the user saw it all when they fitted the model
            yield
    except (
        ValueError,
        TypeError,
        AttributeError,
        RuntimeError,
        ArithmeticError,
        LookupError,
    ) as error:
        reason = in_brief(error)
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


def _kept_inputs(steps: list[Any], data: Dataset) -> list[bool]:
    """For each output of the steps: whether edits have left its feature in."""
    if not data.dropped:
        return []
    transformers = pipeline_of(data).transformers
    names, is_matrix = transformers.input_format.names, transformers.input_format.form == "matrix"

    def key(origin: Origin) -> tuple[str, str]:
        name = names[origin.column]
        return (transformers.columns[0].name if is_matrix else name), origin.token or name

    return [key(origin) not in data.dropped for origin in Lineage.of(steps, len(names))[1]]


def _recoding_for(old: Recoding, steps: list[Any], rows: Any, data: Dataset) -> Recoding:
    """A dropped column stays in its place, with one value, as the estimator may go by places."""
    if steps:  # they may give other columns than they did
        old = old.like(rows)
    names, features = pipeline_of(data).transformers.input_format.names, data.features
    words = {
        at: {key for name, key in data.dropped if name == names[at]} - {REST} for at in old.words
    }
    left = {
        column for column, own in zip(features.columns, features.tokens, strict=True) if own != REST
    }
    dropped = [place for place, is_kept in enumerate(_kept_inputs(steps, data)) if not is_kept]
    dropped += [place for place in old.words if names[place] not in left]
    return old.learnt_from(rows, words).leaving_out(dropped, rows)
