"""Following a feature of the row on screen into the training rows."""

from nbx_widgets.analysis.context import FeatureContext
from nbx_widgets.data.types import Label
from nbx_widgets.ui.state import view
from nbx_widgets.ui.state.focus import focus_names
from nbx_widgets.ui.state.lists import slot_of
from nbx_widgets.ui.state.rows import Lookup
from nbx_widgets.ui.state.state import State


def as_in_query(state: State, name: str) -> Lookup:
    """The rows that share the query's value. Of an absent token, those that have it say more."""
    features = state.explanation.features
    feature = features.position(name)
    slot = state.explanation.slot_of(feature)
    if features.is_token[feature]:
        return Lookup(name)
    return Lookup(name, features.values[feature][0] if slot is None else features.value_of(slot))


def current_lookup(state: State) -> Lookup:
    """Until the user chooses, the prediction's main cause."""
    lookup, features = state.view.lookup, state.explanation.features
    if lookup and slot_of(state.explanation.model.data, lookup) is not None:
        return lookup
    causes = (features.names[feature] for feature in state.picture.pushes.causes)
    return as_in_query(state, [*causes, *focus_names(state), features.names[0]][0])


def context(state: State) -> FeatureContext:
    lookup, model = current_lookup(state), state.explanation.model
    slot = slot_of(model.data, lookup)
    assert slot is not None
    return FeatureContext(model.data, slot, lookup.holding, model.left_out)


def set_lookup(state: State, lookup: Lookup) -> State:
    """Another side or value of a feature; the chosen label stays."""
    return view.reorder(state.viewing(lookup=lookup), "behind", "behind mode", "feature")


def look_up(state: State, lookup: Lookup, label: Label | None = None) -> State:
    state = view.pick(view.forget(set_lookup(state, lookup), "behind"), "behind label", label)
    return view.reveal(state, "rows")


def open_rows(state: State, name: str, label: Label | None = None) -> State:
    return look_up(state, as_in_query(state, name), label)


def open_segment(state: State, name: str, label: Label | None) -> State:
    """The very rows that a segment counts: for an absent token, those that lack it too."""
    is_absent = state.picture.pushes.is_absent[state.explanation.features.position(name)]
    holding = label is None or not is_absent
    return look_up(state, as_in_query(state, name)._replace(holding=holding), label)


def open_slot(state: State, slot: int) -> State:
    features = state.explanation.features
    return look_up(state, Lookup(features.names[features.of_slot[slot]], features.value_of(slot)))
