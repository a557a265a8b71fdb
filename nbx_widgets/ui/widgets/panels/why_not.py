"""Why not another label: what stands in its way, and the fewest changes that would make it win."""

import math
from collections.abc import Sequence

from nbx_widgets.charts.gains import gain_graph
from nbx_widgets.charts.units import advantage, units_of
from nbx_widgets.charts.verdict import ruling, verdict
from nbx_widgets.charts.wording import counted, signed
from nbx_widgets.data.types import Label
from nbx_widgets.questions.why_not.search import WhyNot
from nbx_widgets.ui.state import lookup, questions, view, what_if
from nbx_widgets.ui.state.state import Lookup, State
from nbx_widgets.ui.widgets.controls import (
    PRESENCE_HINT,
    button,
    hinted,
    label_select,
    meter,
    switch,
)
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el

_OBSTACLES = 8
_MOST_CHIPS = 60


def render(state: State) -> Node:
    label = questions.wanted_label(state)
    only = switch(
        "Only by removing tokens",
        Do(view.flip, "removals-only"),
        state.is_on("removals-only"),
        "Leave out changes that add a token.",
    )
    choice = label_select(state, "Wanted label", label, Do(view.set_option, "wanted"))
    controls = el(".bar", el("h3", "Why not"), choice, only)
    if label == state.explanation.favourite:
        if not state.explanation.before:
            return el("", controls, el("p.equation", f"{label} is the favourite. Pick another."))
        reset = button("Reset the what-if", Do(what_if.reset))
        changes = what_if.changes_of(state)
        result = el("p.equation", f"With your changes, {label} wins. ", reset)
        made = _tokens("Added", changes.add), _tokens("Removed", changes.remove)
        return el(".stack", controls, result, el("p", str(verdict(state.explanation))), made)
    return el("", controls, el(".halves", _obstacles(state, label), _remedy(state, label)))


def _obstacles(state: State, label: Label) -> Node:
    explanation, favourite = state.explanation, state.explanation.favourite
    rows = gain_graph(explanation, favourite, label, 0, _OBSTACLES, only_for=True).rows
    strongest = max([row.gain for row in rows if math.isfinite(row.gain)], default=1)
    lines = (
        button(
            (
                el("span.name", row.name),
                el("span.muted", row.presence, title=PRESENCE_HINT),
                meter(min(row.gain / strongest, 1)),
                el("span.number", signed(row.gain)),
            ),
            Do(lookup.open_rows, state.model.features.names[row.feature], favourite),
            "group",
            title=f"{row.name}: see its training rows",
        )
        for row in rows
    )
    title, units = el("h3", "What stands in its way"), units_of(explanation)
    gap = explanation.total_gain(favourite, label)
    if math.isinf(gap):
        return el(".stack", title, el("p", f"{ruling(explanation, label)}."), el("", lines))
    prior = signed(explanation.gain_parts(favourite, label).prior)
    start = el("p.muted", f"The {units.prior_legend} gives {favourite} {prior} {units.name}.")
    lead = f"{favourite} is {advantage(explanation, gap)} {label}"
    in_bits: Child = [": ", hinted(f"{gap:,.2f} bits", units.gain_hint)]
    return el(
        ".stack",
        title,
        el("p", lead, in_bits if explanation.gains_are_odds else None, "."),
        el("", lines),
        start if explanation.has_prior else None,
    )


def _remedy(state: State, label: Label) -> Node:
    answer = questions.why_not(state)
    return el(".stack", el("h3", "What would make it win"), _answer(state, label, answer))


def _answer(state: State, label: Label, answer: WhyNot) -> Child:
    longer = None
    if not questions.is_patient(state):
        longer = button("Search longer", Do(questions.search_longer), data_working="Searching")
    if not state.model.features.is_token.any():
        return el("p", "This model has no tokens to switch. Try other values under “What if”.")
    if answer.outcome == "impossible":
        how = "No removal" if state.is_on("removals-only") else "No change"
        return el("p", f"{how} of tokens makes {label} the favourite.")
    if answer.outcome == "unproven":
        return [
            el("p", "The search found no such change, but could not rule one out."),
            el("", longer),
        ]
    count = counted(len(answer.add) + len(answer.remove), "change")
    proof = "No fewer would do." if answer.minimal else "It works, but fewer might do: not proven."
    return [
        el("p", el("b", count), f" to the query would make {label} the favourite. {proof}"),
        _tokens("Add", answer.add),
        _tokens("Remove", answer.remove),
        el(
            ".bar",
            button("Try it as a what-if", Do(questions.apply_why_not), "button.primary"),
            None if answer.minimal else longer,
        ),
    ]


def _tokens(verb: str, names: Sequence[str]) -> Child:
    chips = (
        button(name, Do(lookup.look_up, Lookup(name, None)), "chip", title="See its training rows")
        for name in names[:_MOST_CHIPS]
    )
    rest = f"and {len(names) - _MOST_CHIPS:,} more" if len(names) > _MOST_CHIPS else None
    return el(".chips", el("span.muted", f"{verb}:"), chips, rest) if names else None
