"""The focus selector: every feature, searchable, shaded by its information percentile."""

from collections.abc import Mapping

from nbx_widgets.data.information import PERCENTILES
from nbx_widgets.ui.state import focus, lookup
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button, empty, label_select, link, search_box
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.views import palette
from nbx_widgets.views.wording import CHANGED, label_name, shortened

_LISTED = 24
_INFORMATION_HINT = (
    "How much a feature says about the label over all the training rows, whatever this row is. "
    "A darker shade means a higher percentile."
)


def render(state: State) -> Node:
    places = {name: place for place, name in enumerate(state.choices.focus) if name is not None}
    listed = [_feature(state, places, at) for at in focus.listed_features(state, _LISTED)]
    tiers = (el(f"span.tier-{tier}", str(tier)) for tier in PERCENTILES)
    legend = el(".bar.tiers", "Information percentile", tiers, title=_INFORMATION_HINT, tabindex=0)
    reset = link("Reset", Do(focus.default_focus), title="Focus on the reasons again")
    row = state.explanation.row
    subject = row.id if row else state.choices.outsider  # another row's list starts at the top
    return el(
        "",
        el(
            ".bar.nowrap",
            el("h2.fixed", "In focus"),
            reset if state.choices.is_focus_chosen else None,
            search_box(state, "features", "Find a feature"),
        ),
        el(".bar.nowrap.small.muted.measure", _measure(state)),
        el(".features", listed or empty("No feature matches."), key=f"features of {subject}"),
        legend if state.model.data.sizes.any() else None,
    )


def _measure(state: State) -> Child:
    """What the numbers are, with the label that they are measured against."""
    pushes, pair = state.picture.pushes, state.pair
    if state.is_on("by-information"):
        return "Information, in bits"
    if pair is None or pushes.axis.is_probability:
        return el("span.name", f"Effect on {pushes.axis.subject}")
    is_own = pair[0] == state.explanation.favourite
    title = "Gain over" if is_own else f"{shortened(str(pair[0]), 14)} over"
    if len(state.model.labels) == 2:
        return el("span.name", f"{title} {label_name(state.explanation, pair[1])}")
    return el("span.fixed", title), label_select(
        state, "Compared label", pair[1], Do(focus.compare, 1)
    )


def _feature(state: State, places: Mapping[str, int], feature: int) -> Node:
    pushes, model = state.picture.pushes, state.explaining_model
    name, shown = model.features.names[feature], pushes.name(feature)
    tier, information = int(model.information_tiers[feature]), model.information[feature]
    tick = el("span.tick", "✓" * (name in places))
    if name in places and state.picture.graph:
        colour = palette.FOCUS[places[name]]
        style = f"background:{colour};color:{palette.ink(colour)}"
        tick = el("span.tick", str(places[name] + 1), style=style)
    percentile = f"at least the {tier}th percentile" if tier else "below the 50th percentile"
    amount = pushes.axis.change(pushes.quoted[feature])
    content = (
        el("span.wrapped", shown + CHANGED * (feature in pushes.changed)),
        el("span.number", f"{information:.3f}" if state.is_on("by-information") else amount),
    )
    toggle = Do(focus.toggle_focus, name)
    has_rows = len(model.data.typical_positions) > 0
    hint = shown + f". Information: {percentile}. Click for its training rows." * has_rows
    return el(
        f".feature.tier-{tier}",
        button(
            tick,
            toggle,
            "focus-tick",
            role="checkbox",
            aria_checked=name in places,
            aria_label=f"Draw {shown}",
            title="Take it out of the graph" if name in places else "Draw it in the graph",
        ),
        button(
            content,
            Do(lookup.open_rows, name) if has_rows else toggle,
            "bare",
            title=hint,
            key="name",
        ),
        key=name,
    )
