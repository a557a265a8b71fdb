"""What-if: switch tokens off, add some, change a value; see before and after."""

from collections.abc import Iterator

from nbx_widgets.charts.units import outcome, units_of
from nbx_widgets.charts.wording import amount, shortened
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.types import Label
from nbx_widgets.questions.explanations.labels import Explanation
from nbx_widgets.ui.state import view, what_if
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button, combo, result, select
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el

_BRIEF_CHARACTERS = 330  # about three lines of switches
_BRIEF_FIELDS = 8
_MOST = 500
_SUGGESTIONS = 8


def render(state: State) -> Node:
    features, is_open = state.model.features, state.is_on("all-switches")
    tokens, columns = what_if.own_tokens(state).tolist(), list(features.values)
    changes = what_if.changes_of(state)
    shown_columns = columns[: _MOST if is_open else _BRIEF_FIELDS]
    room = _BRIEF_CHARACTERS - 26 * len(shown_columns)
    shown: list[int] = []
    for token in tokens[:_MOST]:
        room -= min(len(features.names[token]), 40) + 6
        if is_open or room > 0 or len(shown) < 3 or features.names[token] in changes.remove:
            shown.append(token)
    if len(tokens) - len(shown) <= 1:  # a link to one switch is as long as the switch
        shown = tokens
    hidden = len(tokens) - len(shown) + len(columns) - len(shown_columns)
    more = "Show fewer" if is_open else f"+ {hidden:,} more"
    add = combo(state, "tokens", "+ Add a token", _suggestions(state), Do(what_if.add_typed_token))
    return el(
        ".what-if",
        el("h2.lead-in", "What if", title="Change the query and see what the model would say."),
        el(
            ".chips",
            (_value(state, feature) for feature in shown_columns),
            (_switch(state, features.names[token], "") for token in shown),
            (_switch(state, name, "added") for name in changes.add),
            _ignored(state.explanation, is_open),
            button(more, Do(view.flip, "all-switches"), "link") if hidden or is_open else None,
            add if features.is_token.any() else None,
        ),
        _outcome(state),
    )


def _switch(state: State, name: str, style: str) -> Node:
    is_on = name not in what_if.changes_of(state).remove
    return button(
        (
            el("span.mark", "+" if style else "✓" if is_on else "✕", aria_hidden=True),
            shortened(name, 40),
        ),
        Do(what_if.toggle_token, name),
        f"chip.{style}",
        role="switch",
        aria_checked=is_on,
        aria_label=name,
        title=f"{name}: click to switch it {'off' if is_on else 'on again'}",
    )


def _value(state: State, feature: int) -> Node:
    explanation, features = state.explanation, state.model.features
    name, slot = features.names[feature], explanation.slot_of(feature)
    cell = cell_text(explanation.query.cells.get(name))
    do = Do(what_if.set_cell, name)
    value = None if slot is None else features.value_of(slot)
    if state.model.data.encoder.columns[name].kind == "category":
        options = [(text, text) for text in features.values[feature]]
        if value is None:
            options.insert(0, (cell, f"{cell or 'missing'} (ignored)"))
        control = select(name, options, cell if value is None else value, do)
    else:
        hint = f"Counts as: {value}" if value else "Ignored"
        control = el(
            "input.input",
            value=cell,
            change=do,
            aria_label=name,
            title=hint,
            placeholder="missing",
            style=f"min-width:{min(len(cell), 26) + 3}ch",
        )
    is_changed = name in what_if.changes_of(state).cells
    return el("label.value.changed" if is_changed else "label.value", name, control, key=name)


def _ignored(explanation: Explanation, is_open: bool) -> Iterator[Node]:
    ignored = explanation.ignored
    shown = ignored[: _MOST if is_open else 4]
    hint = "The model has never seen this in its training rows, so it plays no part."
    for token in shown:
        yield el("span.chip.ignored", shortened(token, 40), el("i", "ignored"), title=hint)
    if rest := ignored[len(shown) :]:
        yield el("span.chip.ignored", f"{len(rest):,} more ignored", title=", ".join(rest[:_MOST]))


def _suggestions(state: State) -> Child:
    tokens, total = what_if.addable_tokens(state, state.search("tokens"), _SUGGESTIONS)
    if not total:
        return el("p.empty", "No other known token matches.")
    names = [state.model.features.names[token] for token in tokens]
    rest = total - len(names)
    return [
        (result(el("span.name", name), Do(what_if.add_token, name), title=name) for name in names),
        el("p.empty", f"Type to search {rest:,} more.") if rest else None,
    ]


def _outcome(state: State) -> Node:
    after, before = state.explanation, state.explanation.before
    if before is None:
        action = "Click a token" if len(what_if.own_tokens(state)) else "Make a change"
        return el("p.outcome.muted", f"{action} to see before and after.")

    def line(label: Label) -> Node:
        was, now = (outcome(e, label) for e in (before, after))
        name = el("td.name", str(label), title=str(label))
        return el("tr", name, el("td.before", was), el("td.after", now))

    labels = dict.fromkeys([before.favourite, after.favourite])
    rival = before.contender if len(labels) == 1 else after.favourite
    leads = (amount(e.total_gain(before.favourite, rival), 1) for e in (before, after))
    units = units_of(after)
    lead = el(
        "tr",
        el("td.name.muted", f"its lead, in {units.name}"),
        (el("td.muted", text) for text in leads),
        title=f"The lead of {before.favourite} over {rival}: {units.meaning}.",
    )
    reset = button("Reset", Do(what_if.reset), "link")
    heading = el("tr", el("th.name", reset), el("th", "Before"), el("th", "After"))
    return el("table.outcome", heading, map(line, labels), lead if len(labels) == 1 else None)
