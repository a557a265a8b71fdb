"""Explain's state, and its actions: choosing a row, changing it, and following its features."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self
from weakref import ref

import numpy as np

from nbx_widgets.analysis.explanation import Explanation, test_position
from nbx_widgets.analysis.rows import FeatureContext
from nbx_widgets.data.features import Changes
from nbx_widgets.data.filters import filtered
from nbx_widgets.data.information import information
from nbx_widgets.data.schema.cells import Unreadable, cell_text
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.public.explanations import as_public
from nbx_widgets.ui.state import edits, lists, navigation
from nbx_widgets.ui.state.explaining import (
    ROW_SEARCH,
    ROWS_BEHIND,
    focus_names,
    of_row,
    refocused,
    restated,
    settled,
    show,
    visit,
)
from nbx_widgets.ui.state.state import Lookup, PageState, RowList, Rows, State, remembered
from nbx_widgets.views.picture import MOST_IN_FOCUS
from nbx_widgets.views.report import documents
from nbx_widgets.views.wording import token_noun, value_text


class Retrial(NamedTuple):
    """An explanation before and after the model was trained without some rows."""

    subject: "ref[Explanation]"
    rows: tuple[RowId, ...]
    before: Explanation
    after: Explanation


@dataclass(frozen=True, eq=False)
class ExplainState(PageState):
    tab: str | None = None  # under the graph
    by_information: bool = False  # the order of the focus selector

    # The tab "Training rows"
    lookup: Lookup | None = None
    rows_mode: str | None = None  # None lists the rows with or without the feature
    rows_label: Label | None = None
    rows_side: int | None = None  # 1 or -1: which way the influential rows push
    retrial: Retrial | None = None

    # The tab "What would change it?"
    wanted: Label | None = None
    removals_only: bool = False
    locked: frozenset[str] | None = None  # None leaves it to the model
    searched_longer: "ref[Explanation] | None" = None

    def for_another_row(self) -> Self:
        return replace(
            self, lookup=None, rows_label=None, retrial=None, wanted=None, searched_longer=None
        )


def reveal(state: State, tab: str) -> State:
    """Open a tab under the graph, and bring it on screen."""
    return state.updating(ExplainState, tab=tab).viewing(reveals=state.view.reveals + 1)


# Choosing the row


def toggle_typing(state: State) -> State:
    return state.viewing(is_typing=not state.view.is_typing)


def ask_copy(state: State, as_copy: bool) -> State:
    """Switch between the user's model and the copy of it that has not seen the row."""
    old, row = state.explanation, state.explanation.position
    if row is None:
        return state
    now = of_row(state.model, row, as_copy, old.options)
    now = now.changed_where_known(old.changes) if old.changes else now
    return settled(state.choosing(explanation=now))


def explain_typed(state: State, cells: Mapping[str, str]) -> State:
    model = state.model
    return show(state, Explanation.of(model, cells, state.explanation.options))


def walk_of(state: State) -> Rows:
    return state.view.walk or lists.found(state, lists.EVERY_ROW)


def place_in_walk(state: State) -> int | None:
    walk, row = walk_of(state), state.explanation.row
    if walk.asked and walk.asked.source == "new" and walk.table is not None:
        return state.view.place if row or state.choices.new_row_name else None
    position = row and (row.position if walk.table is None else row.test_position)
    places = np.flatnonzero(walk.rows == (-1 if position is None else position))
    return int(places[0]) if len(places) else None


def choose_walk(state: State, asked: RowList | None) -> State:
    """Choose the list to step through. None stays with the one that the user came by."""
    rows = walk_of(state) if asked is None else lists.found(state, asked)
    if not len(rows.rows):
        raise NbxError("That list has no rows.")
    return visit(state, rows, int(rows.rows[0]))


def step(state: State, direction: int) -> State:
    """Go to the next or previous row of the list, skipping those that have since left it."""
    walk, place = walk_of(state), place_in_walk(state)
    is_left = lists.is_still_listed(state, walk)
    if not is_left.any():
        raise NbxError("No row is left in this list.")
    start = state.view.place if place is None else place + direction
    skipped = np.roll(is_left[::direction], -start if direction > 0 else start + 1).argmax()
    return visit(state, walk, int(walk.rows[(start + direction * skipped) % len(is_left)]))


def search_results(state: State, text: str) -> Rows:
    if not text.strip():
        return walk_of(state)
    every = lists.found(state, lists.EVERY_ROW).rows
    title, found = f"Found: {text.strip()}", filtered(state.data, every, text)
    if state.model.test is not None:
        test, place = lists.found(state, lists.TEST_ROWS), test_position(state.model, text)
        if place is not None:
            return Rows(title, test.table, np.array([place]))
        if not len(found) and test.table is not None and not lists.problem_with(test.table, text):
            return Rows(title, test.table, filtered(test.table, test.rows, text))
    return Rows(title, None, found)


def explain_found(state: State, text: str) -> State:
    if not text.strip():
        return state
    rows = search_results(state, text).rows
    if not len(rows):
        raise NbxError(f"No row matches “{text.strip()}”. To explain it, choose “Type your own”.")
    return explain_result(navigation.search(state, ROW_SEARCH, text), int(rows[0]))


def explain_result(state: State, row: int) -> State:
    rows = search_results(state, state.search(ROW_SEARCH))
    is_alone = len(rows.rows) == 1 and rows is not state.view.walk
    every = lists.EVERY_ROW if rows.table is None else lists.TEST_ROWS
    return visit(state, lists.found(state, every) if is_alone else rows, row)


def before_edits(state: State) -> Explanation | None:
    """Explain the query on screen with the unedited model."""
    base, explanation = state.choices.base, state.explanation
    if state.model is base or base.data.awaits_labels:
        return None
    return remembered(explanation, "unedited", lambda: restated(base, explanation))


# The focus and the compared labels


def toggle_feature_order(state: State) -> State:
    return state.updating(ExplainState, by_information=not state.of(ExplainState).by_information)


def toggle_focus(state: State, name: str) -> State:
    names = focus_names(state)
    if name in names:
        names.remove(name)
    elif len(names) == MOST_IN_FOCUS:
        raise NbxError(f"Up to {MOST_IN_FOCUS} features can be in focus. Untick one first.")
    else:
        names.append(name)
    return state.choosing(focus=refocused(state.choices.focus, names), is_focus_chosen=True)


def default_focus(state: State) -> State:
    return settled(state.choosing(is_focus_chosen=False))


def listed_features(state: State, count: int) -> list[int]:
    """List the features in focus, then what the selector's search finds, strongest first."""
    features, text = state.explanation.features, state.search("features")
    if state.of(ExplainState).by_information:
        return list(features.search(text, information(state.explaining_model.data), count).tolist())
    attribution = state.picture.attribution
    sizes = np.abs(attribution.parts)
    chosen = [] if text.strip() else list(map(features.position, focus_names(state)))
    chosen.sort(key=lambda feature: -sizes[feature])
    found = features.search(text, sizes / (sizes.max() or 1), count).tolist()
    least = 0.5 * 10.0**-state.picture.axis.digits  # any less is shown as 0
    if not text.strip():  # a token that the row lacks is no reason unless its absence counts
        found = [at for at in found if not attribution.is_absent[at] or sizes[at] >= least]
    return list(dict.fromkeys([*chosen, *found]))


def set_look(state: State, name: str, value: object) -> State:
    look = replace(state.choices.look, **{name: value})  # type: ignore[arg-type]
    if name == "as_paper":
        return settled(state.choosing(look=look, is_focus_chosen=False))
    return state.choosing(look=look)


def set_least_gain(state: State, text: str) -> State:
    try:
        gain = float(text.replace(",", "."))
    except ValueError:
        gain = math.nan
    if not 0 <= gain < math.inf:
        raise NbxError(f"The smallest gain is a number, 0 or more, such as 0.2; not {text!r}.")
    return set_look(state, "least_gain", gain)


def compare(state: State, side: int, label: Label) -> State:
    """Put a label on one side. Choosing that of the other side swaps the two."""
    pair = list(state.pair or ())
    if label == pair[1 - side]:
        pair[1 - side] = pair[side]
    pair[side] = label
    first = None if pair[0] == state.explanation.favourite else pair[0]
    return settled(state.updating(ExplainState, wanted=None).choosing(first=first, second=pair[1]))


def compare_with(state: State, label: Label) -> State:
    """Compare the prediction with a label."""
    return settled(state.updating(ExplainState, wanted=None).choosing(first=None, second=label))


# What-if changes


def changes_of(state: State) -> Changes:
    return state.explanation.changes or Changes()


def apply_changes(state: State, changes: Changes) -> State:
    if changes == changes_of(state):
        return state
    explanation = state.original.changed(changes) if changes else state.original
    return settled(state.viewing(popup=None).choosing(explanation=explanation))


def reset_changes(state: State) -> State:
    return apply_changes(state, Changes())


def toggled(state: State, changes: Changes, name: str) -> Changes:
    slot = state.original.slot_of(state.original.features.position(name))
    return changes.toggled(name, originally_present=slot is not None)


def toggle_token(state: State, name: str) -> State:
    return apply_changes(state, toggled(state, changes_of(state), name))


def set_cell(state: State, column: str, text: str) -> State:
    changes, old = changes_of(state), state.original.query.cells.get(column)
    cells = {**changes.cells, column: text}
    if text.strip() in (cell_text(old).strip(), value_text(old)) or _is_same_number(text, old):
        del cells[column]
    return apply_changes(state, replace(changes, cells=cells))


def _is_same_number(text: str, cell: object) -> bool:
    return not isinstance(cell, str) and _number(text) == cell


def addable_tokens(state: State, text: str, count: int) -> list[str]:
    """List the best tokens that match `text` and are not in the query."""
    features, is_absent = state.explanation.features, state.picture.attribution.is_absent
    strengths = np.where(is_absent, information(state.explaining_model.data), np.nan)
    return [features.names[token] for token in features.search(text, strengths, count)]


def add_typed_token(state: State, text: str) -> State:
    """Add the token with exactly this name; one of several near matches must be picked."""
    explanation, text = state.explanation, text.strip()
    if not text:
        return state
    features, data = explanation.features, explanation.model.data
    named = features.of_slot[data.featurizer.slots_named(text)]
    named = named[features.is_token[named]]
    if len(absent := named[~np.isin(named, explanation.present)]):
        return toggle_token(state, features.names[absent[0]])
    if len(named):
        raise NbxError(f"The row already has “{text}”.")
    matches = addable_tokens(state, text, 2)
    if len(matches) == 1:
        return toggle_token(state, matches[0])
    if matches:
        raise NbxError(f"Several {token_noun(data)}s contain “{text}”. Pick one from the list.")
    raise NbxError(f"The model has never seen “{text}”, so it would be ignored.")


def set_method(state: State, method: str) -> State:
    return settled(state.choosing(explanation=state.explanation.with_options(method=method)))


def type_threshold(state: State, text: str) -> State:
    """Set the threshold from a field. For a probability, 0.3, 30 and 30% are the same."""
    text = text.strip()
    number = _number(text.removesuffix("%"))
    if text and math.isnan(number):
        raise NbxError(f"The threshold is a number, such as 50 or 12.5; not {text!r}.")
    if text and state.model.capabilities.takes_threshold:
        number = number / 100 if text.endswith("%") or number >= 1 else number
        if not 0 < number < 1:
            raise NbxError(f"The threshold is between 0% and 100%, such as 50%; not {text!r}.")
    threshold, explanation = number if text else None, state.explanation
    if state.model.capabilities.takes_threshold:
        return edits.set_threshold(state, threshold)
    if "threshold" in state.model.capabilities.options:
        explanation = explanation.with_options(threshold=threshold)
    return settled(state.choosing(explanation=explanation))


def _number(text: str) -> float:
    try:
        return NumberNotation().read(text)
    except Unreadable:
        return math.nan


# From a feature to its training rows


def as_in_query(state: State, name: str) -> Lookup:
    """Look up the rows with the query's value; or with a token, even one that it lacks."""
    features = state.explanation.features
    feature = features.position(name)
    slot = state.explanation.slot_of(feature)
    if features.is_token[feature]:
        return Lookup(name)
    return Lookup(name, features.values[feature][0] if slot is None else features.value_of(slot))


def current_lookup(state: State) -> Lookup:
    """Return the lookup that the user chose, or else the prediction's main cause."""
    lookup, features = state.of(ExplainState).lookup, state.explanation.features
    if lookup and lists.slot_of(state.explanation.model.data, lookup) is not None:
        return lookup
    causes = (features.names[feature] for feature in state.picture.attribution.causes)
    return as_in_query(state, [*causes, *focus_names(state), features.names[0]][0])


def context(state: State) -> FeatureContext:
    lookup, model = current_lookup(state), state.explanation.model
    slot = lists.slot_of(model.data, lookup)
    assert slot is not None
    return FeatureContext(model.data, slot, lookup.holding, model.left_out)


def set_lookup(state: State, lookup: Lookup) -> State:
    """Show another side or value of a feature. The chosen label stays."""
    return _change_rows(state, lookup=lookup, rows_mode=None)


def look_up(state: State, lookup: Lookup, label: Label | None = None) -> State:
    state = navigation.reset_lists(set_lookup(state, lookup), ROWS_BEHIND)
    return reveal(choose_rows_label(state, label), "rows")


def open_rows(state: State, name: str, label: Label | None = None) -> State:
    return look_up(state, as_in_query(state, name), label)


def open_segment(state: State, name: str, label: Label | None) -> State:
    """Open the very rows that a segment counts: for an absent token, those that lack it."""
    is_absent = state.picture.attribution.is_absent[state.explanation.features.position(name)]
    holding = label is None or not is_absent
    return look_up(state, as_in_query(state, name)._replace(holding=holding), label)


def open_slot(state: State, slot: int) -> State:
    features = state.explanation.features
    return look_up(state, Lookup(features.names[features.of_slot[slot]], features.value_of(slot)))


def choose_rows_mode(state: State, mode: str) -> State:
    if mode in ("with", "without"):
        return set_lookup(state, current_lookup(state)._replace(holding=mode == "with"))
    return _change_rows(state, rows_mode=mode)


def choose_rows_label(state: State, label: Label | None) -> State:
    return _change_rows(state, rows_label=label)


def choose_rows_side(state: State, sign: int) -> State:
    return _change_rows(state, rows_side=sign)


def _change_rows(state: State, **changes: Any) -> State:
    return navigation.turn_to(state.updating(ExplainState, **changes), ROWS_BEHIND, 0)


def find_cause(state: State) -> State:
    """Open the rows that push a wrong prediction away from the row's own label."""
    state = compare_with(state, state.truth) if state.truth in state.model.labels else state
    state = navigation.reset_lists(state, ROWS_BEHIND)
    return reveal(_change_rows(state, rows_mode="influence", rows_side=None), "rows")


# Downloads


def _about_the_row(state: State, ending: str, content: str) -> State:
    row = state.explanation.row
    name = row and re.sub(r"\W+", "-", f"row {row.id}").strip("-")[:40]
    return state.offering(f"{name}-{ending}" if name else ending, content)


def save_report(state: State) -> State:
    return _about_the_row(state, "report.html", documents.report(state.picture_with_edits))


def figure(state: State) -> str:
    return documents.figure(
        state.picture_with_edits, with_rows=state.of(ExplainState).tab == "around"
    )


def save_figure(state: State) -> State:
    return _about_the_row(state, "figure.svg", figure(state))


def save_json(state: State) -> State:
    numbers = as_public(state.explanation).to_dict(focus_names(state), state.pair)
    return _about_the_row(state, "explanation.json", json.dumps(numbers, indent=2))
