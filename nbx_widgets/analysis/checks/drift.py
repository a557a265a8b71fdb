"""Drift: what the model relies on is spread otherwise in new rows than in the training rows."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from nbx_widgets.analysis.chance import contrast, is_beyond_chance
from nbx_widgets.analysis.checks.conditions import Cut, conditions_on
from nbx_widgets.analysis.checks.finding import Finding
from nbx_widgets.analysis.confidence import numbers_of
from nbx_widgets.analysis.familiarity import (
    FEWEST_IN_FILE,
    RARELY,
    Terms,
    rows_by_slot,
    terms_in,
    unfamiliar_rows,
    worded_columns,
)
from nbx_widgets.analysis.importance import importance
from nbx_widgets.analysis.performance import share
from nbx_widgets.analysis.predictions import as_new_rows
from nbx_widgets.data.arrays import largest, sample_of
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.information import information
from nbx_widgets.data.types import Bools, Floats, Ints
from nbx_widgets.io.new_rows import NewRows
from nbx_widgets.models.model import Model

_GAP = 0.15  # between the two shares of rows
_RELIANCE = 0.15  # beside that on the feature which the model relies on most
_WEIGHT = 0.06  # the one times the other
_MOST_WORDS, _SAMPLE, _OTHER_ROWS = 10, 200, 2000


class _Shift(NamedTuple):
    """Something that a row may hold, and how many rows do on each side."""

    subject: str
    phrase: str  # reads on with "in 3% of the training rows"
    features: Ints
    in_training: int
    holds: Bools  # by new row
    slot: int | None = None  # of a word, on which the model relies only where it is
    is_bound: bool = False  # `in_training` is no count, but about the most that it can be


def check(model: Model, rows: NewRows) -> Iterator[Finding]:
    data = model.data
    if min(len(rows), len(data)) < FEWEST_IN_FILE:
        return
    shifts = [*_of_numbers(model, rows), *_of_terms(data, rows)]
    tried = len(shifts) + int((rows_by_slot(data) >= _GAP * len(data) / 10).sum())
    largest_by_subject: dict[str, tuple[float, _Shift]] = {}
    unlabelled = _among_unlabelled(model) if shifts else {}
    for shift in shifts:
        count = int(shift.holds.sum())
        before, found = shift.in_training / len(data), count / len(rows)
        low, high = sorted([before, unlabelled.get((shift.subject, shift.phrase), before)])
        gap = max(low - found, found - high)
        if gap < max(_GAP, largest_by_subject.get(shift.subject, [0])[0]):
            continue
        if is_beyond_chance(contrast(count, len(rows), shift.in_training, len(data)), tried):
            largest_by_subject[shift.subject] = gap, shift
    for shift in _that_matter(model, list(largest_by_subject.values())):
        count = int(shift.holds.sum())
        usual = share(shift.in_training, len(data))
        usual = f"at most about {usual}" if shift.is_bound else usual
        summary = (
            f"“{shift.subject}” has drifted: {shift.phrase} in {share(count, len(rows))} of these "
            f"rows, and in {usual} of the training rows."
        )
        rise = count / len(rows) - shift.in_training / len(data)
        more_of = np.flatnonzero(shift.holds == (rise > 0))
        yield Finding("drift", shift.subject, summary, more_of, tenths=round(10 * abs(rise)))


def _among_unlabelled(model: Model) -> dict[tuple[str, str], float]:
    """Measure the same shifts in the file's other rows, while the verdict speaks of those.

    Labelled rows were chosen, so any share between theirs and the others' is no drift.
    """
    data = model.data
    rows = np.setdiff1d(data.unlabelled_positions, data.queries)
    if len(rows) <= len(data):
        return {}
    others = as_new_rows(data, sample_of(rows, _OTHER_ROWS))
    shifts = [*_of_numbers(model, others), *_of_terms(data, others, 10 * _MOST_WORDS)]
    return {(shift.subject, shift.phrase): float(shift.holds.mean()) for shift in shifts}


def _that_matter(model: Model, gaps: list[tuple[float, _Shift]]) -> list[_Shift]:
    """Keep the shifts in what the model relies on, the weightiest first."""

    @cache
    def reliance_among(slot: int | None) -> Floats:
        data = model.data
        if model.capabilities.has_costly_parts:  # so go by what says most about the label
            return information(data) / (information(data).max() or 1)
        rows = data.training_positions if slot is None else data.rows_holding(slot)
        sizes = importance(model, sample_of(rows, _SAMPLE if slot is None else _SAMPLE // 10))
        return np.asarray(sizes.reindex(model.features.index).fillna(0) / (sizes.max() or 1))

    weighed = []
    for gap, shift in gaps:
        reliance = min(reliance_among(shift.slot)[shift.features].sum(), 1)
        if reliance >= _RELIANCE and gap * reliance >= _WEIGHT:
            weighed.append((gap * reliance, shift))
    return [shift for _, shift in sorted(weighed, key=lambda pair: -pair[0])]


def _of_numbers(model: Model, rows: NewRows) -> Iterator[_Shift]:
    data = model.data
    for feature, values in data.values.items():
        name = data.features.names[feature]
        if (notation := data.notation_of(name)) is None:
            continue
        known, numbers = values[data.training_positions], numbers_of(model, rows, feature)
        cuts = [Cut(feature, "=", np.nan)]
        if notation.kind == "number":  # new rows' dates are always later
            cuts += conditions_on(data, feature, sample_of(known, 10_000))
            if np.isfinite(known).any():
                cuts.append(Cut(feature, ">", float(np.nanmax(known))))
        for cut in cuts:
            holds, usual = cut.holds(numbers), int(cut.holds(known).sum())
            if holds.mean() > usual / len(data):  # the other side says the same
                yield _Shift(name, cut.as_filter(data), np.array([feature]), usual, holds)


def _of_terms(data: Dataset, rows: NewRows, words: int = _MOST_WORDS) -> Iterator[_Shift]:
    if not (names := worded_columns(data)):
        return
    features, terms = data.features, terms_in(data, rows.frame, names)
    usual, counts = rows_by_slot(data)[:-1], np.zeros(len(features.of_slot) + 1)
    counts[terms.slots] = terms.counts
    gaps = np.abs(counts[:-1] / len(rows) - usual / len(data))
    is_token = features.is_token[features.of_slot]
    for slot in largest(gaps * is_token, words).tolist():
        if is_token[slot] and usual[slot]:
            feature, holds = features.of_slot[[slot]], terms.holding(terms.slots == slot)
            yield _Shift(features.names[feature[0]], "it is", feature, usual[slot], holds, slot)
    for name in names:
        slots = np.unique(list(data.featurizer.slots[name].values()))
        yield _unknown(data, rows, terms, name, slots)
        for slot in slots[~is_token[slots] & (gaps[slots] >= _GAP)].tolist():
            feature, holds = features.of_slot[[slot]], terms.holding(terms.slots == slot)
            yield _Shift(name, features.describe(slot), feature, usual[slot], holds)


def _unknown(data: Dataset, rows: NewRows, terms: Terms, name: str, slots: Ints) -> _Shift:
    """Find the rows in which the model knows nothing of a column, or little of a text."""
    features, usual = np.unique(data.features.of_slot[slots]), rows_by_slot(data)
    holds = ~terms.holding((terms.columns == name) & (usual[terms.slots] > 0))
    is_shared = np.zeros(len(usual) - 1)
    is_shared[slots] = usual[slots] > 1  # what only one training row has would be new to the rest
    blank = int((data.totals_of(data.training_positions, is_shared) == 0).sum())
    if not data.features.is_token[features[0]]:
        return _Shift(name, "it has an unknown value", features, blank, holds)
    if len(worded_columns(data, tokens_only=True)) > 1:
        return _Shift(name, "it is empty or unknown", features, blank, holds)
    holds, most = (
        holds | unfamiliar_rows(data, rows),
        min(blank + int(RARELY * len(data)), len(data)),
    )
    return _Shift(name, "it is empty or mostly unknown", features, most, holds, is_bound=True)
