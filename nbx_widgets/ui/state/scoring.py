"""What the Model page is about: which rows, which slice of them, and which values are tried."""

from typing import Any, NamedTuple

import numpy as np

from nbx_widgets.analysis.importance import affordable, effects, importance
from nbx_widgets.analysis.top_features import has_top_features, top_slots
from nbx_widgets.analysis.trade_offs import is_rare, rarer_label, suggested_threshold
from nbx_widgets.data.filters import filtered
from nbx_widgets.data.types import Floats, Ints, Label
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.ui.state import lists, view
from nbx_widgets.ui.state.memo import remembered
from nbx_widgets.ui.state.rows import Lookup, RowList, Source
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.state.training import has_training_record
from nbx_widgets.views.plots import evenly

_FIRST_CUT_OFF = 0.7


class Scope(NamedTuple):
    source: Source
    where: str
    record: Predictions

    @property
    def answered(self) -> Ints:
        """By label, how often it was predicted."""
        return np.bincount(self.record.predicted, minlength=len(self.record.labels))

    def rows(self, title: str, **choices: Any) -> RowList:
        return RowList(title, self.source, where=self.where, **choices)


def _sources(state: State) -> list[Source]:
    """A model that cannot be retrained has no score on its training rows, which would flatter."""
    model, sources = state.model, list[Source]()
    if has_training_record(model) and (is_own_score(state) or not model.held_out_obstacle):
        sources.append("training")
    return [*sources, "test"] if lists.has_test(state) else sources


def is_own_score(state: State) -> bool:
    """Whether no copy stands in, so that these rows may not be those that it was fitted on."""
    return state.choices.base.validation.failure is not None


def slice_problem(state: State) -> str | None:
    text = state.search("slice")
    if not text.strip():
        return None
    tables = [lists.record_of(state, own).table for own in _sources(state)]
    tables += [state.model.data] if state.model.data.has_rows else []  # its folds may be to come
    return next(filter(None, (lists.problem_with(table, text) for table in tables)), None)


def where(state: State) -> str:
    return "" if slice_problem(state) else state.search("slice")


def scopes(state: State) -> list[Scope]:
    text = where(state)
    return [
        Scope(own, text, lists.sliced(lists.record_of(state, own), text)) for own in _sources(state)
    ]


def scope(state: State) -> Scope | None:
    """The one that the cards show. Rows that the model has seen come last."""
    found = {own.source: own for own in scopes(state)}
    default = "test" if state.model.held_out_obstacle else "training"
    return found.get(state.pick("record", default), next(iter(found.values()), None))


def rows_in_brief(state: State, own: Scope) -> str:
    """Where there is a choice: which rows the cards are about."""
    return f"on the {own.source} rows" if len(_sources(state)) > 1 else ""


def trial(state: State, name: str) -> float:
    if name == "cut-off":
        return float(state.pick(name, state.cut_off or _FIRST_CUT_OFF))
    return float(state.pick(name, state.model.threshold or suggestion(state) or 0.5))


def suggestion(state: State) -> float | None:
    """A threshold, where one of two labels is rare. By held-out rows, if there are any."""
    if not state.model.takes_threshold or state.model.validation.steps_left:
        return None
    record = state.model.record
    if not len(record) or not is_rare(record, rarer_label(record)):
        return None
    return remembered(state.model, "suggestion", lambda: suggested_threshold(record))


def try_suggestion(state: State) -> State:
    state = view.pick(view.pick(state, "trust", "threshold"), "threshold", suggestion(state))
    return state.viewing(reveals=state.view.reveals + 1)


def try_value(state: State, name: str, percent: str) -> State:
    return view.pick(state, name, min(max(int(percent), 1), 99) / 100)


def _sliced_rows(state: State) -> Ints:
    data = state.model.data
    return filtered(data, data.typical_positions, where(state), whole_words=True)


def reliance_choices(state: State) -> list[Label | None]:
    """None stands for all labels together, which takes rows."""
    model = state.model
    by_label = has_top_features(model) and (model.data.has_rows or not model.features.values)
    return [*([None] if len(model.data.typical_positions) else []), *(model.labels * by_label)]


def reliance_label(state: State) -> Label | None:
    choices, picked = reliance_choices(state), state.pick("relies for")
    return picked if picked in choices else next(iter(choices), None)


def relied_on(state: State, count: int) -> list[tuple[Lookup, float]]:
    model, label, features = state.model, reliance_label(state), state.model.features
    if label is not None:
        top = remembered(model, ("top", label, count), lambda: top_slots(model, label, count))
        slots = top.slots.tolist()
        lookups = (
            Lookup(features.names[features.of_slot[at]], features.value_of(at)) for at in slots
        )
        return list(zip(lookups, top.gains.tolist(), strict=True))
    text = "" if model.data.edit_obstacle else where(state).strip()
    rows = _sliced_rows(state) if text else None
    if rows is not None and not len(rows):
        return []
    sizes = remembered(model, ("importance", text), lambda: importance(model, rows))
    return [(Lookup(str(name)), float(size)) for name, size in sizes.head(count).items()]


def sample_note(state: State) -> str:
    """To end a sentence on what the model relies on, if that is not worked out on every row."""
    model = state.model
    count = len(model.data.typical_positions)
    count = len(_sliced_rows(state)) if count > model.affordable_rows else count
    if count > model.affordable_rows:
        return f": an estimate, from {model.affordable_rows:,} of the {count:,} rows"
    return "" if model.is_exact else ": an estimate"


def effect_label(state: State) -> Label | None:
    """Of two labels the second, and of more the commonest, unless the user chose one."""
    labels, picked = state.model.labels, reliance_label(state)
    if picked is not None or not labels:
        return picked
    return labels[1 if len(labels) == 2 else int(state.model.data.sizes.argmax())]


def effects_of(state: State, feature: int) -> tuple[Ints, Floats, int]:
    """Some rows, the feature's part in each, and how many rows there are in all."""
    model, label, every = state.model, effect_label(state), _sliced_rows(state)
    rows, code = affordable(model, evenly(every)), model.labels.index(label) if model.labels else 0
    question = "effects", feature, code, where(state)
    found = (
        remembered(model, question, lambda: effects(model, feature, rows, code))
        if len(rows)
        else np.empty(0)
    )
    return rows, found, len(every)


def mean_by_value(
    state: State, feature: int, rows: Ints, parts: Floats
) -> list[tuple[Lookup, int, float]]:
    """For each category or range: its rows and their mean part. The commonest come first."""
    data, features = state.model.data, state.model.features
    first, values = features.first_slots[feature], features.values[feature]
    holds = data.matrix[rows][:, first : first + len(values)].T
    counts, sums = holds @ np.ones(len(rows)), holds @ parts
    return [
        (Lookup(features.names[feature], values[at]), int(counts[at]), sums[at] / counts[at])
        for at in np.argsort(-counts, kind="stable")
        if counts[at]
    ]
