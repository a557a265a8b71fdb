"""Lists of rows, answered from the model's predictions."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.analysis.confidence import has_seen
from nbx_widgets.analysis.performance import comparable, fixed_and_broken, seen_notes
from nbx_widgets.analysis.predictions import (
    for_new_rows,
    for_test_rows,
    for_training_rows,
    needs_person,
)
from nbx_widgets.analysis.rows import FeatureContext
from nbx_widgets.data.dataset import REMOVED, UNLABELLED, Dataset
from nbx_widgets.data.edits.edit import Edit
from nbx_widgets.data.filters import filtered, meeting, parse
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.types import Bools, Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.io.new_rows import NewRows
from nbx_widgets.models.model import Model
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.models.validation import refitted, validation_of
from nbx_widgets.ui.state.state import Lookup, RowList, Rows, Source, State, remembered

PREDICTION = "Prediction"


def has_training_record(model: Model) -> bool:
    """Whether the model's answers for its training rows are at hand, held out or not."""
    return model.data.has_rows and not validation_of(model).steps_left


EVERY_ROW = RowList("All rows", "all")
TEST_ROWS = RowList("Test rows", "test")
UNLABELLED_ROWS = RowList("Rows without a label", "unlabelled")


def has_test(state: State) -> bool:
    """Whether there is a test set with labels."""
    return state.model.test is not None and state.model.test.labels is not None


def sliced(record: Predictions, where: str) -> Predictions:
    if not where.strip():
        return record
    rows = remembered(record.table, ("where", where), lambda: _matching(record.table, where))
    return record.where(np.isin(record.rows, rows))


def _matching(table: Dataset, where: str) -> Ints:
    return filtered(table, np.arange(len(table.codes)), where, whole_words=True)


def is_answerable(state: State, asked: RowList) -> bool:
    if asked.only in ("fixed", "broken"):
        return before_and_after(state) is not None
    needs = {
        "training": has_training_record(state.model),
        "test": state.model.test is not None,
        "new": state.view.new_rows is not None,
    }
    return needs.get(asked.source, True)


def found(state: State, asked: RowList) -> Rows:
    codes = state.data.codes
    if not is_answerable(state, asked):
        return Rows(asked.title, None, np.arange(0), None, asked)
    if asked.source in ("all", "unlabelled"):
        rows = np.flatnonzero(codes != REMOVED if asked.source == "all" else codes == UNLABELLED)
        if asked.given is not None:
            known = [code for code, label in enumerate(state.data.labels) if label == asked.given]
            rows = rows[np.isin(codes[rows], known)]
        if asked.among is not None:
            rows = rows[np.isin(rows, list(asked.among))]
        if asked.lookup:
            rows = rows[np.isin(rows, _holding(state, asked.lookup))]
        return Rows(
            asked.title,
            None,
            filtered(state.data, rows, asked.where, whole_words=True),
            None,
            asked,
        )
    record = sliced(record_of(state, asked.source), asked.where)
    if asked.threshold is not None and state.model.capabilities.takes_threshold:
        record = record.at_threshold(asked.threshold, state.model.scale)
    table = None if record.table is state.model.data else record.table
    chosen = record.where(_meets(state, record, asked))
    if table is None:
        chosen = chosen.where(codes[chosen.rows] != REMOVED)
    keys = chosen.lead if state.model.labels else np.abs(chosen.errors)
    if (threshold := state.model.threshold) is not None:
        keys = np.abs(chosen.second_lead - state.model.scale.boundary(threshold))
    order = {"own": 0 * chosen.rows, "surest": -keys, "least sure": keys}[asked.order]
    return Rows(asked.title, table, chosen.rows[np.argsort(order, kind="stable")], record, asked)


def _meets(state: State, record: Predictions, asked: RowList) -> Bools:
    meets, labels = np.ones(len(record), dtype=bool), list(record.labels)
    for label, codes in ((asked.given, record.given), (asked.predicted, record.predicted)):
        if label is not None:
            meets &= codes == (labels.index(label) if label in labels else -1)
    if asked.among is not None:
        meets &= np.isin(record.rows, list(asked.among))
    if asked.band:
        name, low, high = asked.band
        values = np.nan_to_num(getattr(record, name), nan=-1)  # unknown is less than any chance
        meets &= (values >= low) & (values < high)
    if asked.only == "wrong":
        meets &= ~record.is_right
    elif asked.only == "unsure":
        meets &= needs_person(record.confidence, state.cut_off)
    elif asked.only and (judged := before_and_after(state)):
        fixed, broken = fixed_and_broken(judged.before, judged.after)
        meets &= np.isin(record.rows, fixed if asked.only == "fixed" else broken)
    return meets


def slot_of(data: Dataset, lookup: Lookup) -> int | None:
    """Find a lookup's slot, or None if an edit has taken the feature or the value away."""
    feature = data.features.positions.get(lookup.feature)
    values: list[str | None] = list(
        data.features.values.get(-1 if feature is None else feature, ())
    ) or [None]
    if feature is None or lookup.value not in values:
        return None
    return int(data.features.first_slots[feature]) + values.index(lookup.value)


def _holding(state: State, lookup: Lookup) -> Ints:
    slot = slot_of(state.model.data, lookup)
    if slot is None:
        return np.arange(0)
    return FeatureContext(state.model.data, slot, lookup.holding, np.arange(0)).rows


def is_still_listed(state: State, rows: Rows) -> Bools:
    """Tell, for each row of a list that was found earlier, whether it still belongs."""
    if rows.asked and rows.asked.only == "wrong" and is_answerable(state, rows.asked):
        return np.isin(rows.rows, found(state, rows.asked).rows)
    if rows.table is not None:
        return np.ones(len(rows.rows), dtype=bool)
    is_kept = np.append(state.data.codes != REMOVED, False)  # an added row may have been undone
    return is_kept.take(rows.rows, mode="clip")


def walks(state: State) -> list[RowList]:
    """Return the lists that Explain offers to step through."""
    wrong = "Predicted wrongly" if state.model.labels else "Largest misses"
    only = "wrong" if state.model.labels else None
    offered = [
        EVERY_ROW,
        RowList(wrong, only=only, order="surest"),  # type: ignore[arg-type]
        *([RowList("Least sure first", order="least sure")] if state.model.labels else []),
        TEST_ROWS,
        *([UNLABELLED_ROWS] if (state.data.codes == UNLABELLED).any() else []),
    ]
    return [asked for asked in offered if is_answerable(state, asked)]


def searched_table(state: State, rows: Rows) -> Dataset:
    """Add the model's answers to a list's table, so that a search finds those too."""
    table, record = state.table_of(rows), rows.record
    if record is None or rows.asked is None or table.edit_obstacle or PREDICTION in table.frame:
        return table

    def with_answers() -> Dataset:
        answers = np.full(len(table.codes), None)
        labels = np.fromiter(record.labels, object)
        answers[record.rows] = labels[record.predicted] if len(labels) else record.predicted
        return replace(table, frame=table.frame.assign(**{PREDICTION: answers}))

    return remembered(state.model, (table, rows.asked), with_answers)


def problem_with(table: Dataset, text: str) -> str | None:
    """Say why a filter cannot be applied. While it is being typed, that is no failure."""
    try:
        meeting(table, np.arange(0), parse(table, text).conditions)
    except NbxError as error:
        return str(error)
    return None


def record_of(state: State, source: Source, model: Model | None = None) -> Predictions:
    model, new = model or state.model, state.view.new_rows
    is_waiting = bool(validation_of(model).steps_left)  # the folds bring the confidences
    if source == "test":
        return remembered(model, ("test", is_waiting), lambda: for_test_rows(model, wait=False))
    if source == "new" and new:
        return remembered(
            model, (new, is_waiting), lambda: for_new_rows(model, new.read, wait=False)
        )
    return remembered(model, "training", lambda: for_training_rows(model))


class BeforeAndAfter(NamedTuple):
    """The model before and after the edits, on the same rows."""

    source: Source
    before: Predictions
    after: Predictions


def before_and_after(state: State) -> BeforeAndAfter | None:
    """Judge the edits on the test rows, or else on held-out rows that no edit touched."""
    base, model = state.choices.base, state.model
    touched = []
    if base.data.awaits_labels:
        return None
    if has_test(state):
        source: Source = "test"
        base = refitted(base)
    elif not validation_of(model).obstacle and all(map(has_training_record, (base, model))):
        source = "training"
        touched = touched_rows(state, state.choices.learnt).tolist()
    else:
        return None
    before, after = (record_of(state, source, judged) for judged in (base, model))
    return BeforeAndAfter(source, *comparable(before, after, touched))


def touched_rows(state: State, edits: Iterable[Edit]) -> Ints:
    """Find the positions of the rows that some edits are about."""
    ids = [row for edit in edits for row in edit.rows]
    positions = state.data.frame.index.get_indexer(pd.Index(ids, tupleize_cols=False))
    return positions[positions >= 0]


def test_set_doubts(test: NewRows, model: Model) -> tuple[str, ...]:
    """List what speaks against a test set. `model` is the one before any edit."""
    seen = remembered(test, "seen", lambda: seen_notes(has_seen(model, test), "and are left out"))
    return *seen, *test.warnings


def naming_column(state: State) -> str | None:
    """Find a column that the model does not read, and that has a short name for most rows."""
    data = state.choices.base.data

    def first() -> str | None:
        read = {*data.featurizer.columns, data.label_column, data.id_column}
        for name in (name for name in data.frame.columns if name not in read):
            cells = data.frame[name].iloc[:200].map(cell_text).astype(str)
            is_name = cells.str.fullmatch(r"[^\W\d].{0,59}")
            if cells[is_name].nunique() > 0.8 * len(cells):
                return str(name)
        return None

    return remembered(data, "naming column", first)
