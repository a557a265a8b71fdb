"""New kinds: groups of new rows that are like none of the training rows."""

from collections.abc import Iterator

import numpy as np

from nbx_widgets.analysis.chance import contrast, is_beyond_chance
from nbx_widgets.analysis.checks.conditions import spelled
from nbx_widgets.analysis.checks.finding import Finding
from nbx_widgets.analysis.confidence import is_beyond, measured, numbers_of
from nbx_widgets.analysis.familiarity import FEWEST_IN_FILE
from nbx_widgets.analysis.new_kinds import fewest_of_a_kind, new_kinds
from nbx_widgets.errors import listed
from nbx_widgets.io.new_rows import NewRows
from nbx_widgets.models.model import Model


def check(model: Model, rows: NewRows) -> Iterator[Finding]:
    yield from _by_words(model, rows)
    if min(len(rows), len(model.data)) >= FEWEST_IN_FILE:
        yield from _by_numbers(model, rows)


def _by_words(model: Model, rows: NewRows) -> Iterator[Finding]:
    for marks, found in new_kinds(model.data, rows):
        (name, in_training, in_new), *others = marks
        if 4 * in_new < len(found):  # no one word speaks for them
            examples = listed(f"“{mark.name}”" for mark in marks)
            summary = (
                f"{len(found):,} of these {len(rows):,} rows are of a new kind: they are full of "
                f"words that the training rows lack, such as {examples}."
            )
        else:
            also = " and ".join(f"“{mark.name}”" for mark in others)
            summary = (
                f"{len(found):,} rows are of a new kind: “{name}” is in {in_training:,} of the "
                f"{len(model.data):,} training rows, and in {in_new:,} of these {len(rows):,}"
                + (f", often with {also}." if others else ".")
            )
        yield Finding("new kind", name, summary, found)


def _by_numbers(model: Model, rows: NewRows) -> Iterator[Finding]:
    data, features = model.data, measured(model)
    for feature in features:
        numbers = numbers_of(model, rows, feature)
        found = np.flatnonzero(is_beyond(model, feature, numbers))
        if len(found) < fewest_of_a_kind(len(rows)):
            continue
        if not is_beyond_chance(contrast(len(found), len(rows), 0, len(data)), len(features)):
            continue
        known = data.values[feature][data.training_positions]
        low, high = (spelled(data, feature, float(end(known))) for end in (np.nanmin, np.nanmax))
        name = data.features.names[feature]
        summary = (
            f"{len(found):,} rows are of a new kind: their “{name}” is far outside the training "
            f"rows' range, from {low} to {high}."
        )
        yield Finding("new kind", name, summary, found)
