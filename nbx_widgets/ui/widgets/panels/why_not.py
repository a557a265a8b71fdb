"""Why not another label: what stands in its way, and the fewest changes that would make it win."""

import math
from collections.abc import Mapping, Sequence

from nbx_widgets.charts.gains import gain_graph
from nbx_widgets.charts.units import advantage, units_of
from nbx_widgets.charts.verdict import ruling, verdict
from nbx_widgets.charts.wording import counted, shortened, signed
from nbx_widgets.data.schema.cells import MISSING, cell_text
from nbx_widgets.data.types import Label
from nbx_widgets.questions.explanations.labels import Explanation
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
_MOST_LOCKS = 24


def render(state: State) -> Node:
    label = questions.wanted_label(state)
    only = switch(
        "Only by removing tokens",
        Do(view.flip, "removals-only"),
        state.is_on("removals-only"),
        "Leave out changes that add a token.",
    )
    choice = label_select(state, "Wanted label", label, Do(view.set_option, "wanted"))
    controls = el(
        ".bar", el("h3", "Why not"), choice, only if state.model.features.is_token.any() else None
    )
    if label == state.explanation.favourite:
        if not state.explanation.before:
            return el("", controls, el("p.equation", f"{label} is the favourite. Pick another."))
        reset = button("Reset the what-if", Do(what_if.reset))
        changes = what_if.changes_of(state)
        result = el("p.equation", f"With your changes, {label} wins. ", reset)
        made = (
            _values(state.original, changes.cells),
            _tokens("Added", changes.add),
            _tokens("Removed", changes.remove),
        )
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
    return el(
        ".stack", el("h3", "What would make it win"), _answer(state, label, answer), _locks(state)
    )


def _locks(state: State) -> Child:
    columns, locked = list(state.model.data.encoder.columns), questions.locked_columns(state)
    if len(columns) == 1 or state.is_on("removals-only"):
        return None
    # Of many columns, those that the answer uses are the ones worth locking.
    used = {*locked, *questions.why_not(state).changes}
    shown = [name for at, name in enumerate(columns) if at < _MOST_LOCKS or name in used]
    chips = (
        switch(
            shortened(name, 30),
            Do(questions.toggle_lock, name),
            name not in locked,
            f"Untick to keep {name} as it is.",
        )
        for name in shown
    )
    return el(".chips.locks", el("span.muted", "May change:"), chips)


def _values(before: Explanation, cells: Mapping[str, object]) -> Child:
    def shown(cell: object) -> str:
        return shortened(cell_text(cell), 40) or MISSING

    return [
        el("p", el("b", name), f": {shown(before.query.cells.get(name))} → {shown(cell)}")
        for name, cell in cells.items()
    ]


def _answer(state: State, label: Label, answer: WhyNot) -> Child:
    longer = None
    if not questions.is_patient(state):
        longer = button("Search longer", Do(questions.search_longer), data_working="Searching")
    if answer.outcome == "impossible":
        how = "No removal of tokens" if state.is_on("removals-only") else "No change"
        where = " to the columns that may change" if questions.locked_columns(state) else ""
        return el("p", f"{how}{where} makes {label} the favourite.")
    if answer.outcome == "unproven":
        return [
            el("p", "The search found no such change, but could not rule one out."),
            el("", longer),
        ]
    count = counted(len(answer.add) + len(answer.remove) + len(answer.changes), "change")
    proof = "No fewer would do." if answer.minimal else "It works, but fewer might do: not proven."
    return [
        el("p", el("b", count), f" to the query would make {label} the favourite. {proof}"),
        _values(state.explanation, answer.changes),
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
