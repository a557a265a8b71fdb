"""Following a feature into the training rows, and a row into its sources."""

from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import Label
from nbx_widgets.errors import NbxError
from nbx_widgets.public.explanations import Explanation
from nbx_widgets.questions.context import FeatureContext

from .focus import focus_names
from .state import Lookup, State
from .view import reveal, search


def as_in_query(state: State, name: str) -> Lookup:
    """The rows that share the query's value: for an absent token, those that lack it."""
    features = state.model.features
    feature = features.position(name)
    slot = state.explanation.slot_of(feature)
    if features.is_token[feature]:
        return Lookup(name, None, holding=slot is not None)
    return Lookup(name, features.values[feature][0] if slot is None else features.value_of(slot))


def current_lookup(state: State) -> Lookup:
    names = [*focus_names(state), *state.explanation.focus, state.model.features.names[0]]
    return state.view.lookup or as_in_query(state, names[0])


def context(state: State) -> FeatureContext:
    lookup, features, row = current_lookup(state), state.model.features, state.explanation.row
    feature = features.position(lookup.feature)
    offset = 0 if lookup.value is None else features.values[feature].index(lookup.value)
    without = row.position if row and row.held_out else None
    slot = int(features.first_slots[feature]) + offset
    return FeatureContext(state.model.data, slot, lookup.holding, without)


def look_up(state: State, lookup: Lookup, label: Label | None = None) -> State:
    state = search(state, "lookup", "")
    return reveal(
        state.viewing(
            lookup=lookup, lookup_label=label, pages={**state.view.pages, "context": 0, "groups": 0}
        ),
        "rows",
    )


def open_rows(state: State, name: str, label: Label | None = None) -> State:
    return look_up(state, as_in_query(state, name), label)


def matching_features(state: State, text: str, count: int) -> list[str]:
    """Features whose name holds `text`: that very name first, then the most informative."""
    features = state.model.features
    found = features.search(text)
    best = found[largest(state.model.information[found], count)]
    exact = features.of_slot[state.model.data.encoder.slots_named(text.strip())]
    return [features.names[feature] for feature in dict.fromkeys([*exact, *best])][:count]


def open_found(state: State, text: str) -> State:
    names = matching_features(state, text, 1)
    if not names:
        raise NbxError(f"No feature contains “{text.strip()}”.")
    return open_rows(state, names[0])


def open_slot(state: State, slot: int, label: Label | None = None) -> State:
    features = state.model.features
    name = features.names[features.of_slot[slot]]
    return look_up(state, Lookup(name, features.value_of(slot)), label)


def trace_row(state: State, row: int | None) -> State:
    """Show a row's trace; None goes back to the query's."""
    traced = None if row is None else Explanation.of_row(state.model, row)
    return reveal(state.viewing(traced=traced), "trace")
