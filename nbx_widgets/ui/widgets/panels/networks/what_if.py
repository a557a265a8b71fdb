"""What-if: change any value, and see the output before and after."""

from nbx_widgets.charts.networks.units import Units, label_text, value_text
from nbx_widgets.charts.wording import percent, shortened
from nbx_widgets.ui.state import view
from nbx_widgets.ui.state.networks import asking
from nbx_widgets.ui.state.networks.state import NetworkState
from nbx_widgets.ui.widgets.controls import button, page, search_box, select
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el

_BRIEF = 8
_PAGE = 80


def render(state: NetworkState) -> Node:
    names, is_open = state.model.inputs.names, state.is_on("all-values")
    extras: Child = None
    if len(names) <= _BRIEF:
        shown = list(names)
    elif is_open:
        text = state.search("values").replace(" ", "_").casefold()
        found = [name for name in names if text in name.replace(" ", "_").casefold()]
        start, stop, pager = page(state, "values", len(found), _PAGE)
        shown = found[start:stop]
        fewer = button("Show fewer", Do(view.flip, "all-values"), "link")
        extras = el(".bar.finder", search_box(state, "values", "Find a value"), fewer, pager)
    else:
        shown = list(dict.fromkeys([*state.original.focus[: _BRIEF - 1], *state.changes]))
        more = f"+ {len(names) - len(shown):,} more"
        extras = (
            button(more, Do(view.flip, "all-values"), "link") if len(shown) < len(names) else None
        )
    changes = state.changes
    fields = [_field(state, name, name in changes) for name in shown]
    return el(
        ".what-if",
        el("h2.lead-in", "What if", title="Change a value and see what the network would say."),
        el(".chips", (extras, fields) if is_open else (fields, extras)),
        _outcome(state),
    )


def _field(state: NetworkState, name: str, is_changed: bool) -> Node:
    inputs, explanation = state.model.inputs, state.explanation
    feature, text = inputs.positions[name], value_text(explanation.cells[name])
    if categories := inputs.categories.get(feature):
        values, code = list(categories.values), int(explanation.table_row[feature])
        if code == len(values):
            values.append(explanation.cells[name])
        options = ((value, value_text(value)) for value in values)
        control = select(name, options, values[code], Do(asking.set_value, name))
    else:
        do = Do(asking.set_number, name)
        control = el("input.input", value=text, size=len(text), change=do, aria_label=name)
    hint = f"{name} was {value_text(state.original.cells[name])}" if is_changed else name
    style = "label.value.changed" if is_changed else "label.value"
    return el(style, shortened(name, 30), control, title=hint, key=name)


def _outcome(state: NetworkState) -> Node:
    after, before = state.explanation, state.explanation.before
    if before is None:
        return el("p.outcome.muted", "Change a value to see its effect.")
    if before.labels:
        labels = list(dict.fromkeys([before.labels[0], after.favourite, before.favourite]))[:2]
        lines = [
            (label_text(k), percent(before.chances[k]), percent(after.chances[k])) for k in labels
        ]
    else:
        units = Units.of(before)
        lines = [(units.axis, units.amount(before.output), units.amount(after.output))]
    reset = button("Reset", Do(asking.reset), "link")
    return el(
        "table.outcome",
        el("tr", el("th.name", reset), el("th", "Before"), el("th", "After")),
        (
            el("tr", el("td.name", name, title=name), el("td.before", was), el("td.after", now))
            for name, was, now in lines
        ),
    )
