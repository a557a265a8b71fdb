"""Leaks: a column or a word that gives the answer away by itself."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from nbx_widgets.analysis.chance import contrast, is_beyond_chance
from nbx_widgets.analysis.checks.finding import Finding
from nbx_widgets.analysis.confidence import FEWEST_ROWS, held_out
from nbx_widgets.analysis.familiarity import rows_by_slot
from nbx_widgets.analysis.one_column import alone, distinct_rows
from nbx_widgets.analysis.performance import score_text, share
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.edit import Edit
from nbx_widgets.data.schema.cells import fold
from nbx_widgets.data.types import Bools, Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.models.model import Model
from nbx_widgets.models.validation import edited, validation_of

_RIGHT = 0.915  # of each label's rows, on average, less three standard errors
_EXPLAINED = 0.95  # of a number's variance
_APART = 0.85  # between a word's share of one label's rows and its share of the others
_PRECISION = 0.95  # of a word for one label among many
_FEWEST = 10  # rows
_RANGES = 200  # of a number, so that a rare label can have one to itself


def check(model: Model) -> Iterator[Finding | int]:
    """Yield the leaks; and first, before each fit for the score without them, the fits left."""
    data = model.data
    if data.edit_obstacle or len(data) < FEWEST_ROWS:
        return
    leaks = [*_columns(data), *_tokens(data), *_empty_texts(data)]
    without = _without(model, leaks)
    while without is not None and validation_of(without).steps_left:
        yield validation_of(without).steps_left
        validation_of(without).step()
    ending = "."
    if without is not None and len(held_out(without)):
        them = "it" if len(leaks) == 1 else f"all {len(leaks):,} such leaks"
        ending = f"; without {them} the model {score_text(without, held_out(without))}."
    for leak in leaks:
        yield replace(leak, summary=leak.summary + ending)


def _without(model: Model, leaks: list[Finding]) -> Model | None:
    if not leaks or validation_of(model).obstacle:
        return None
    try:
        return edited(model, [leak.remedy for leak in leaks if leak.remedy])
    except NbxError:  # nothing would be left, or the model needs them
        return None


def _columns(data: Dataset) -> Iterator[Finding]:
    rows = distinct_rows(data)
    for feature in data.values:
        score, guesses = alone(data, feature, rows, _RANGES)
        if data.labels and score - 3 * math.sqrt(score * (1 - score) / len(rows)) >= _RIGHT:
            figure = f"gets {share(int((guesses == data.codes[rows]).sum()), len(rows))} right"
        elif not data.labels and score >= _EXPLAINED:
            figure = f"explains {share(round(score * 1000), 1000)} of the variation"
        else:
            continue
        name = data.features.names[feature]
        summary = f"“{name}” may give the answer away: it alone {figure}"
        yield Finding("leak", name, summary, data.training_positions, Edit("ignore", feature=name))


def _tokens(data: Dataset) -> Iterator[Finding]:
    features = data.features
    if not data.labels or not features.is_token.any():
        return
    is_common = rows_by_slot(data)[:-1] >= _FEWEST
    slots = np.flatnonzero(features.is_token[features.of_slot] & is_common)
    marks = list(_marks(data, data.holders[slots]))
    is_widespread = data.sizes[list({label for _, label, _ in marks})].sum() >= len(data) / 2
    for at, label, figures in marks:
        name = features.names[features.of_slot[slots[at]]]
        # "pin" marks "change_pin" because that is its topic, unless most labels are so written in.
        if (
            len(data.labels) > 2
            and not is_widespread
            and fold(name) in fold(str(data.labels[label]))
        ):
            continue
        column = features.columns[features.of_slot[slots[at]]]
        place = f" in “{column}”" if len(data.featurizer.columns) > 1 else ""
        summary = f"“{name}”{place} may give the answer away: it is in {figures}"
        rows = data.rows_holding(int(slots[at]))
        yield Finding("leak", name, summary, rows, Edit("ignore", feature=name))


def _empty_texts(data: Dataset) -> Iterator[Finding]:
    """Find a text that is filled in for one label alone, as a reason for leaving would be."""
    features, rows = data.features, data.training_positions
    if not data.labels or len(data.featurizer.columns) < 2 or not features.is_token.any():
        return
    columns = pd.Series(features.columns)[features.is_token]
    for name, tokens in columns.groupby(columns, sort=False).groups.items():
        is_filled: Bools = data.totals_of(rows, np.isin(features.of_slot, tokens).astype(float)) > 0
        counts = np.bincount(data.codes[rows[is_filled]], minlength=len(data.labels))
        for _, _, figures in _marks(data, counts[None]):
            summary = f"“{name}” may give the answer away: it is filled in for {figures}"
            remedy = Edit("ignore column", feature=str(name))
            yield Finding("leak", str(name), summary, rows[is_filled], remedy)


def _marks(data: Dataset, counts: Ints) -> Iterator[tuple[int, int, str]]:
    """Find, from marks x labels of rows, each mark that singles a label out, and its figures."""
    sizes, total, held = data.sizes, len(data), counts.sum(axis=1)
    labels = (counts / np.maximum(sizes, _FEWEST)).argmax(axis=1)
    inside, size = counts[np.arange(len(counts)), labels], np.maximum(sizes[labels], 1)
    outside, others = held - inside, np.maximum(total - size, 1)
    is_mark = inside / size - outside / others >= _APART
    is_mark &= inside >= (_PRECISION if len(sizes) > 2 else 0.5) * held
    is_mark &= is_beyond_chance(contrast(inside, size, outside, others), len(counts))
    for at in np.flatnonzero(is_mark & (size >= 2 * _FEWEST)).tolist():
        yield (
            at,
            labels[at],
            f"{inside[at]:,} of the {size[at]:,} “{data.labels[labels[at]]}” rows, "
            f"and {outside[at]:,} of the {others[at]:,} others",
        )
