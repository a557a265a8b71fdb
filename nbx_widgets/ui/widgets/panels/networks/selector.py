"""The focus selector: every feature with its contribution, searchable."""

from nbx_widgets.charts.networks.units import Units, feature_text
from nbx_widgets.ui.state.networks import focus
from nbx_widgets.ui.state.networks.state import NetworkState
from nbx_widgets.ui.widgets.controls import button, page, search_box
from nbx_widgets.ui.widgets.elements import Do, Node, el

_PAGE = 10


def render(state: NetworkState) -> Node:
    listed, units = focus.listed_features(state), Units.of(state.explanation)
    start, stop, pager = page(state, "features", len(listed), _PAGE)
    is_default = state.choices.focus is None
    return el(
        "",
        el(
            ".bar",
            el("h2", "Focus features"),
            el("span.muted", f"{len(state.focus)} of {len(state.model.features.names):,}"),
            el("span.spacer"),
            button("Back to the largest", Do(focus.default_focus), "link", disabled=is_default),
        ),
        search_box(state, "features", "Search all features"),
        el(
            ".features",
            el(".features-heading.small", "Tick to give it a bar", el("span", "Contribution")),
            [_row(state, units, feature) for feature in listed[start:stop]]
            or el("p.empty", "No feature matches."),
        ),
        pager,
    )


def _row(state: NetworkState, units: Units, feature: int) -> Node:
    name, text = state.model.features.names[feature], feature_text(state.explanation, feature)
    is_ticked = name in state.focus
    content = (
        el("span.tick", "✓" if is_ticked else "", aria_hidden=True),
        el("span.name", text),
        el("span.number", units.change(state.explanation.parts[feature])),
    )
    toggle = Do(focus.toggle_focus, name)
    return el(
        ".feature",
        button(content, toggle, "bare.switch", role="checkbox", aria_checked=is_ticked, title=text),
        button("rows", Do(focus.look_up, name), "link", aria_label=f"Training values of {name}"),
        key=name,
    )
