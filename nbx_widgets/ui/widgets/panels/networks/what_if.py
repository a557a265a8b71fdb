"""What-if: change any value, and see the output before and after."""

from nbx_widgets.charts.networks.units import Units, label_text, value_text
from nbx_widgets.charts.wording import percent, shortened
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.ui.state import view
from nbx_widgets.ui.state.networks import asking
from nbx_widgets.ui.state.networks.state import NetworkState
from nbx_widgets.ui.widgets.controls import button, page, search_box, select
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el

_BRIEF = 8
_PAGE = 80


def render(state: NetworkState) -> Node:
    features, names, is_open = (
        state.model.features,
        list(state.model.data.encoder.columns),
        state.is_on("all-values"),
    )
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
        focus = (
            features.columns[features.position(name)] for name in state.original.focus[: _BRIEF - 1]
        )
        shown = list(dict.fromkeys([*focus, *state.changes]))
        more = f"+ {len(names) - len(shown):,} more"
        extras = (
            button(more, Do(view.flip, "all-values"), "link") if len(shown) < len(names) else None
        )
    changes = state.changes
    fields = [_field(state, name, name in changes) for name in shown]
    return el(
        ".what-if",
        el("h2.lead-in", "What if", title="Change a value and see what the model would say."),
        el(".chips", (extras, fields) if is_open else (fields, extras)),
        _outcome(state),
    )


def _field(state: NetworkState, name: str, is_changed: bool) -> Node:
    column, cell = state.model.data.encoder.columns[name], state.explanation.query.cells[name]
    do = Do(asking.set_value, name)
    if column.kind == "category":
        current = column.pieces(cell)[0]
        values = dict.fromkeys([*state.model.data.encoder.slots[name], current])
        control = select(name, ((value, value) for value in values), current, do)
    else:
        text = value_text(cell) if column.kind == "number" else cell_text(cell)
        size = min(max(len(text), 1), 60)
        control = el("input.input", value=text, size=size, change=do, aria_label=name)
    hint = f"{name} was {value_text(state.original.query.cells[name])}" if is_changed else name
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
