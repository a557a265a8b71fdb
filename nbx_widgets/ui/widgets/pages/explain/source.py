"""The data trace: each raw source, the features taken from it, and their union."""

from collections.abc import Sequence

from nbx_widgets.ui.state import edits, lookup
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button, cautions, link
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.views.trace import DataTrace, Stretch, Taken, TracedSource, data_trace
from nbx_widgets.views.wording import counted

_MOST_CHIPS, _MOST_SOURCES = 300, 200


def render(state: State) -> Child:
    trace, changes = data_trace(state.picture.pushes), state.explanation.changes
    known = [taken for taken in trace.union if taken.slot is not None]
    known.sort(key=lambda taken: -trace.gains.get(taken.slot or 0, 0.0))
    together = el(
        "p.raw",
        f"{counted(len(known), 'feature')} from all sources.",
        f" The what-if adds {', '.join(changes.add)}." if changes and changes.add else None,
    )
    rest = len(trace.sources) - _MOST_SOURCES
    return (
        cautions([trace.problem]),
        (_source(state, trace, source) for source in trace.sources[:_MOST_SOURCES]),
        el("p.muted", f"And {counted(rest, 'more column')}.") if rest > 0 else None,
        el(".source.union", el("h3", "Together"), together, _chips(state, trace, known, True)),
    )


def _source(state: State, trace: DataTrace, source: TracedSource) -> Node:
    text: Child = [_stretch(trace, stretch) for stretch in source.stretches]
    title: Child = source.title
    if source.url:
        address = {"href": source.url, "target": "_blank", "rel": "noopener noreferrer"}
        title = el("a", f"{source.title} ↗", **address)
    return el(
        ".source",
        el("", el("h3", title), _ignore(state, source.title)),
        el("p.raw", text if source.stretches else el("span.muted", "(empty)")),
        el("p.muted", "Not used by the model.")
        if source.taken is None
        else _chips(state, trace, source.taken, False),
    )


def _ignore(state: State, column: str) -> Child:
    if not edits.can_ignore_column(state, column):
        return None
    hint = f"Take all of {column} out of the model, as for a leak"
    do = Do(edits.ignore_column, column)
    return link("Ignore this column", do, title=hint, aria_label=f"Ignore the column {column}")


def _stretch(trace: DataTrace, stretch: Stretch) -> Child:
    style, colour, hint = trace.shade(stretch)
    if colour:
        return el(f"span.{style}", stretch.text, style=f"background:{colour}", title=hint)
    return el("span.unknown", stretch.text, title=hint) if style else stretch.text


def _chips(state: State, trace: DataTrace, features: Sequence[Taken], with_gains: bool) -> Node:
    def chip(taken: Taken) -> Node:
        if taken.slot is None:
            return el("span.chip.ignored", taken.name, el("span.muted", "ignored"))
        gain = trace.gains.get(taken.slot)
        note = el("span.muted", "off" if gain is None else trace.axis.change(gain))
        content = el("span.name", taken.name), note if with_gains else None
        if not state.model.data.has_rows:
            return el("span.chip", content)
        do = Do(lookup.open_slot, taken.slot)
        return button(content, do, "chip", title=f"{taken.name}: see its training rows")

    rest = len(features) - _MOST_CHIPS
    return el(
        ".chips",
        map(chip, features[:_MOST_CHIPS]),
        el("span.muted", f"and {rest:,} more") if rest > 0 else None,
        None if features else el("span.muted", "No features."),
    )
