"""Fitting clones of a pipeline's steps to other rows. The user's own are never touched."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.schema.frames import as_array, as_pandas
from nbx_widgets.data.types import Floats, Ints, Label, Sparse
from nbx_widgets.errors import NbxError, in_brief
from nbx_widgets.io.pairs import label_cells
from nbx_widgets.models.pipelines.lineage import Lineage, Origin
from nbx_widgets.models.pipelines.recoding import REST, Recoding
from nbx_widgets.models.pipelines.rows import pipeline_of
from nbx_widgets.models.pipelines.steps import (
    Resampling,
    fit_settings,
    is_a,
    is_lightgbm,
    knows_codes,
    leaves,
    like_fitted,
    unfitted,
)
from nbx_widgets.models.pipelines.token_columns import VectorisedColumn
from nbx_widgets.models.pipelines.transformers import reading
from nbx_widgets.models.pipelines.value_columns import ExactCategoryColumn

SEED = 0  # for a model that has none, or each fit would differ with no edit at all


@dataclass(frozen=True, eq=False)
class InputSelector:
    """A last step, which leaves out the inputs of the features that edits have dropped."""

    kept: Ints

    def transform(self, inputs: Any) -> Any:
        return (inputs.tocsr() if sparse.issparse(inputs) else np.asarray(inputs))[:, self.kept]

    def trace(self, lineage: Lineage, origins: list[Origin]) -> list[Origin]:
        return [origins[place] for place in self.kept.tolist()]


def can_refit(parts: list[Any]) -> bool:
    """Tell whether clones can be fitted. A frozen part has seen the rows that are held out."""
    if not hasattr(parts[-1], "get_params"):
        return False
    try:
        estimators = [
            getattr(part, "sampler", part) for part in parts if not isinstance(part, InputSelector)
        ]
        within = [step for part in estimators for step in _within(cloned(part))]
    except (TypeError, RuntimeError):  # it does not keep to scikit-learn's conventions
        return False
    return not any(
        is_a(step, "FrozenEstimator") or getattr(step, "cv", None) == "prefit" for step in within
    )


def cloned(model: Any, seed: int | None = None) -> Any:
    """Clone a model, with `seed` in place of its own."""
    fresh = unfitted(model)
    for step, original in zip(_within(fresh), _within(model), strict=True):
        like_fitted(step, original)
    # LightGBM without a seed has fixed ones of its own.
    for step in _within(fresh):
        is_seeded = getattr(step, "random_state", SEED) is not None or is_lightgbm(step)
        if hasattr(step, "random_state") and not (is_seeded and seed is None):
            step.random_state = seed or SEED
    _admit_unknown(_within(fresh))
    return fresh


def _within(model: Any) -> list[Any]:
    return [model, *(step for step in model.get_params().values() if hasattr(step, "fit"))]


def _admit_unknown(steps: Iterable[Any]) -> None:
    """Let encoders take a category that is only in held-out, removed or new rows."""
    for step in steps:
        if is_a(step, "OneHotEncoder") and step.handle_unknown == "error":
            step.handle_unknown = "ignore"
        elif is_a(step, "OrdinalEncoder") and step.handle_unknown == "error":
            step.handle_unknown, step.unknown_value = "use_encoded_value", -1


def admitting_new_values(data: Dataset) -> Dataset:
    """Let edits to the data bring a category that the model never saw."""
    encoder = pipeline_of(data)
    closed = [
        c for c in encoder.columns.values() if isinstance(c, ExactCategoryColumn) and c.is_closed
    ]
    if not closed:
        return data
    steps = deepcopy(list(encoder.transformers.steps))
    _admit_unknown(leaves(steps))
    columns = {
        **encoder.columns,
        **{column.name: replace(column, is_closed=False) for column in closed},
    }
    transformers = replace(encoder.transformers, steps=steps)
    return replace(
        data, encoder=replace(encoder, columns=columns, transformers=transformers, allowed=None)
    )


def refit(
    steps: list[Any],
    final: Any,
    of_target: list[Any],
    recoding: Recoding | None,
    data: Dataset,
    weights: Floats | None,
    seed: int | None,
) -> tuple[list[Any], Any, list[Any], Recoding | None]:
    """Fit clones of what `taken_apart` gives to the data's training rows."""
    encoder, rows = pipeline_of(data), data.training_positions
    rows = rows if seed is None else np.random.default_rng(seed).permutation(rows)
    clone = partial(cloned, seed=seed)
    with fitting(type(final).__name__):
        steps = [
            Resampling(clone(step.sampler)) if isinstance(step, Resampling) else clone(step)
            for step in steps
            if not isinstance(step, InputSelector)
        ]
        is_coded = bool(data.labels) and knows_codes(final)
        settings = fit_settings(final) | _weight_argument(final, weights, rows)
        final, of_target = clone(final), list(map(clone, of_target))
        _stop_dropped_words(steps, data)
        X = encoder.transformers.raw_table(data.frame.iloc[rows], encoder.columns)
        y = np.array(data.labels)[data.codes[rows]] if data.targets is None else data.targets[rows]
        y = data.codes[rows] if is_coded else y
        for step in steps:
            if isinstance(step, Resampling):
                X, y = step.sampler.fit_resample(X, y)
            else:
                X = step.fit_transform(X, y)
        if recoding:
            recoding = _recoding_for(recoding, steps, X, data)
            X = recoding.table(sparse.csr_array(recoding.transform(X)))
        elif not all(is_kept := _kept_inputs(steps, data)):
            ignoring = InputSelector(np.flatnonzero(is_kept))
            steps, X = [*steps, ignoring], ignoring.transform(X)
        for transformer in of_target:
            y = np.ravel(transformer.fit_transform(y[:, None]))
        return steps, final.fit(X, y, **settings), of_target, recoding


def _weight_argument(final: Any, weights: Floats | None, rows: Ints) -> dict[str, Floats]:
    """Return the argument of `fit` that takes the weights to the last step."""
    path = ""
    while is_a(final, "Pipeline"):
        name, final = final.steps[-1]
        path += f"{name}__"
    return {} if weights is None else {f"{path}sample_weight": weights[rows]}


def mixed_inputs(data: Dataset, rows: Ints) -> Sparse:
    """Return the inputs of some rows, after each column has been shuffled by itself."""
    encoder, random = pipeline_of(data), np.random.default_rng(SEED)
    frame = data.frame.iloc[rows].reset_index(drop=True)
    for name in frame.columns:
        frame[name] = frame[name].iloc[random.permutation(len(frame))].set_axis(frame.index)
    with reading("mixes of its rows"):
        return encoder.transformers.transform(
            encoder.transformers.raw_table(frame, encoder.columns)
        )


@contextmanager
def fitting(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(), redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")  # the user saw it all when they fitted the model
            yield
    except Exception as error:  # each library has types of its own, and a user's code may too
        reason = in_brief(error)
        raise NbxError(
            f"A copy of this {name} could not be trained on these rows: {reason}"
        ) from error


def _stop_dropped_words(steps: list[Any], data: Dataset) -> None:
    """Make dropped words stop words, so that they also leave n-grams and the row's length."""
    texts = [c for c in pipeline_of(data).transformers.columns if isinstance(c, VectorisedColumn)]
    words = {key for column, key in data.dropped if len(texts) == 1 and column == texts[0].name}
    for step in leaves(steps) if words else ():
        if is_a(step, "CountVectorizer") and step.analyzer == "word":
            step.stop_words = sorted(words.union(step.get_stop_words() or ()))


def _kept_inputs(steps: list[Any], data: Dataset) -> list[bool]:
    """Tell, for each output of the steps, whether edits have left its feature in."""
    if not data.dropped:
        return []
    transformers = pipeline_of(data).transformers
    names, is_matrix = transformers.input_format.names, transformers.input_format.form == "matrix"

    def key(origin: Origin) -> tuple[str, str]:
        name = names[origin.column]
        return (transformers.columns[0].name if is_matrix else name), origin.token or name

    return [key(origin) not in data.dropped for origin in Lineage.of(steps, len(names))[1]]


def _recoding_for(old: Recoding, steps: list[Any], rows: Any, data: Dataset) -> Recoding:
    """Keep a dropped column in its place, with one value, as the estimator may go by places."""
    if steps:  # they may give other columns than they did
        old = old.like(rows)
    names, features = pipeline_of(data).transformers.input_format.names, data.features
    words = {
        at: {key for name, key in data.dropped if name == names[at]} - {REST} for at in old.words
    }
    left = {
        column
        for column, token in zip(features.columns, features.tokens, strict=True)
        if token != REST
    }
    dropped = [place for place, is_kept in enumerate(_kept_inputs(steps, data)) if not is_kept]
    dropped += [place for place in old.words if names[place] not in left]
    return old.learnt_from(rows, words).leaving_out(dropped, rows)


class SampleWeights(NamedTuple):
    by_row: Floats
    by_label: dict[Label, float]  # empty unless the label alone sets the weight

    @classmethod
    def given(cls, weights: Any, X: Any, y: Any) -> "SampleWeights":
        try:
            by_row = np.array(as_array(as_pandas(weights)), dtype=float)
        except (TypeError, ValueError):
            by_row = np.empty(0)
        count = 0 if X is None else X.shape[0] if hasattr(X, "shape") else len(X)
        labels = label_cells(y, count)
        rows = np.flatnonzero(labels.map(cell_text) != "")
        if by_row.shape != (count,) or not np.isfinite(by_row[rows]).all():
            raise NbxError(
                f"sample_weight needs a number for each of the {count:,} rows of X. "
                "Pass it as it was given to fit."
            )
        pairs = set(zip(labels.iloc[rows].tolist(), by_row[rows].tolist(), strict=True))
        if len(pairs) > len(by_label := dict(pairs)):
            return cls(by_row, {})
        # y may spell a label otherwise than the model: "1" for 1.
        return cls(by_row, {cell_text(label): weight for label, weight in pairs} | by_label)

    def of(self, data: Dataset) -> Floats:
        """Return each row's weight after edits. A new row gets its label's, or else the median."""
        typical = float(np.nanmedian(self.by_row))
        if self.by_label and data.labels:
            known = self.by_label
            weights = [
                known.get(label, known.get(cell_text(label), typical)) for label in data.labels
            ]
            return np.array(weights).take(data.codes, mode="clip")
        added = np.full(len(data.codes) - len(self.by_row), typical)
        return np.append(np.nan_to_num(self.by_row, nan=typical), added)
