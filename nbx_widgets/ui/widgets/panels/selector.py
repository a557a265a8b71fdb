"""The focus selector: every feature, searchable, shaded by its information content."""

from collections.abc import Sequence

from nbx_widgets.charts.graph import Key, focus_keys
from nbx_widgets.charts.units import true_gains, units_of
from nbx_widgets.charts.wording import presence, shortened, signed
from nbx_widgets.data.information import PERCENTILES
from nbx_widgets.ui.state import focus, lookup, view
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import (
    PRESENCE_HINT,
    button,
    focus_tick,
    hinted,
    page,
    search_box,
    select,
)
from nbx_widgets.ui.widgets.elements import Do, Node, el

_PAGE = 9
_INFORMATION_HINT = (
    "Information: how much a feature says about the label over all the training rows, "
    "whatever the query. A darker shade and more dots mean a higher percentile."
)


def render(state: State) -> Node:
    keys, order = focus_keys(state.explanation, state.choices.focus), state.view.feature_order
    number = state.view.pages.get("features", 0)
    listed, total = focus.listed_features(state, (number + 1) * _PAGE)
    start, stop, pager = page(state, "features", total, _PAGE)
    orders = [("gain", "Sort by gain"), ("information", "Sort by information")]
    sort, is_rated = Do(view.reorder, "features", "feature_order"), len(state.model.data) > 0
    first, second = state.pair
    gain_hint = (
        f"{units_of(state.explanation).gain_hint} Plus speaks for {first}, minus for {second}."
    )
    return el(
        "",
        el(
            ".bar",
            el("h2", "Focus features"),
            el("span.muted", f"{len(keys)} (up to {focus.MAX_FOCUS})"),
            el("span.spacer"),
            button(
                "Back to default",
                Do(focus.default_focus),
                "link",
                disabled=focus.has_default_focus(state),
            ),
        ),
        el(
            ".bar.nowrap",
            search_box(state, "features", "Search all features"),
            select("Sort the features", orders, order, sort) if is_rated else None,
        ),
        el(
            ".features",
            el(
                ".features-heading.small",
                el("span.fixed", "Tick to draw"),
                hinted(f"Gain for {shortened(str(first), 26)}", gain_hint)
                if order == "gain"
                else hinted("Information", _INFORMATION_HINT),
            ),
            (_row(state, keys, feature) for feature in listed[start:stop].tolist()),
            None if total else el("p.empty", "No feature matches."),
        ),
        el(
            ".bar.small",
            hinted("(P) present, (A) absent", PRESENCE_HINT),
            el("span.spacer"),
            pager,
        ),
        el(
            ".bar.small.tiers",
            hinted("Information percentile", _INFORMATION_HINT),
            (el(f"span.tier-{tier}", f"{_dots(tier)} {tier}") for tier in PERCENTILES),
        )
        if is_rated
        else None,
    )


def _dots(tier: int) -> str:
    return "•" * sum(tier >= percentile for percentile in PERCENTILES)


def _row(state: State, keys: Sequence[Key], feature: int) -> Node:
    model, explanation = state.model, state.explanation
    name, shown = model.features.names[feature], explanation.describe(feature)
    tier, information = int(model.information_tiers[feature]), model.information[feature]
    gain = true_gains(explanation, *state.pair)[feature]
    content = (
        focus_tick(keys, feature),
        el("span.wrapped", shown),
        el("span.muted", presence(explanation, feature)),
        el("span.dots", _dots(tier), aria_hidden=True),
        el(
            "span.number",
            signed(gain) if state.view.feature_order == "gain" else f"{information:.3f}",
        ),
    )
    percentile = f"at or above the {tier}th percentile" if tier else "below the 50th percentile"
    (first, second), unit = state.pair, units_of(explanation).name
    hint = f"{shown}\nGain {signed(gain)} {unit} for {first} over {second}"
    hint += f"\nInformation {information:.3f} bits, {percentile}" if len(model.data) else ""
    is_ticked = name in state.choices.focus
    return el(
        f".feature.tier-{tier}",
        button(
            content,
            Do(focus.toggle_focus, name),
            "bare",
            role="checkbox",
            aria_checked=is_ticked,
            title=hint,
        ),
        button("rows", Do(lookup.open_rows, name), "link", aria_label=f"Training rows for {name}"),
        key=name,
    )
