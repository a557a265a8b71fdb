"""The data trace: each raw source, the features taken from it, and their union."""

from collections.abc import Sequence

from nbx_widgets.charts.trace import DataTrace, Stretch, Taken, TracedSource, data_trace, tint
from nbx_widgets.charts.units import units_of
from nbx_widgets.charts.wording import counted, signed
from nbx_widgets.data.dataset import REMOVED
from nbx_widgets.ui.state import lookup, queries
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.ui.widgets.rows import edit_buttons, row_form, twin_notice

_MOST_CHIPS = 300
_OTHER_ROWS = "To trace training rows too, pass them: nbx.dashboard(fitted, X, y)."


def render(state: State) -> Node:
    other = state.view.traced
    explanation = other or state.explanation
    first, second = (other.favourite, other.contender) if other else state.pair
    trace, row = data_trace(state.model.data, explanation, first, second), explanation.row
    title = f"Row {row.id}" if row else "The typed query"
    if row and row.label is not None:
        title += f", labelled {row.label}"
    is_kept = row and state.model.data.codes[row.position] != REMOVED
    known = [taken for taken in trace.union if taken.slot is not None]
    added = explanation.changes.add if explanation.changes else ()
    hint = units_of(explanation).gain_hint
    union = el(
        ".source.union",
        el("h3", "Union"),
        el(
            "p.raw",
            f"{counted(len(known), 'feature')} from all sources together.",
            f" The what-if adds {', '.join(added)}." if added else None,
        ),
        _chips(
            trace, sorted(known, key=lambda taken: -trace.gains.get(taken.slot or 0, 0.0)), True
        ),
    )
    return el(
        "",
        el(
            ".bar",
            el("h3", title),
            twin_notice(state, row.position) if row else None,
            edit_buttons(state, row.position) if row and is_kept else None,
            button("Make it the query", Do(queries.explain_row, row.position))
            if other and row
            else None,
            button("Back to the query", Do(lookup.trace_row, None)) if other else None,
            el("span.spacer"),
            el("span.for", f"speaks for {first}", style=f"background:{tint(1)}", title=hint),
            el("span.against", f"speaks for {second}", style=f"background:{tint(-1)}", title=hint),
            el("span.unknown", "ignored", title="Unknown to the model, or switched off."),
        ),
        row_form(state, row.position) if row else None,
        el("p.problem", trace.problem, role="alert") if trace.problem else None,
        (_source(trace, source) for source in trace.sources),
        union,
        None if len(state.model.data) else el("p.muted", _OTHER_ROWS),
    )


def _source(trace: DataTrace, source: TracedSource) -> Node:
    text: Child = [_stretch(trace, stretch) for stretch in source.stretches]
    title: Child = source.title
    if source.url:
        title = el(
            "a", f"{source.title} ↗", href=source.url, target="_blank", rel="noopener noreferrer"
        )
    return el(
        ".source",
        el("h3", title),
        el("p.raw", text if source.stretches else el("span.muted", "(empty)")),
        el("p.muted", "Not used by the model.")
        if source.taken is None
        else _chips(trace, source.taken, False),
    )


def _stretch(trace: DataTrace, stretch: Stretch) -> Child:
    style, colour, hint = trace.shade(stretch)
    if colour:
        return el(f"span.{style}", stretch.text, style=f"background:{colour}", title=hint)
    return el("span.unknown", stretch.text, title=hint) if style else stretch.text


def _chips(trace: DataTrace, features: Sequence[Taken], with_gains: bool) -> Node:
    def chip(taken: Taken) -> Node:
        if taken.slot is None:
            return el("span.chip.ignored", taken.name, el("i", "ignored"))
        gain = trace.gains.get(taken.slot)
        note = el("i", "off" if gain is None else signed(gain)) if with_gains else None
        do = Do(lookup.open_slot, taken.slot)
        return button((taken.name, note), do, "chip", title="See its training rows")

    rest = len(features) - _MOST_CHIPS
    return el(
        ".chips",
        map(chip, features[:_MOST_CHIPS]),
        el("span.muted", f"and {rest:,} more") if rest > 0 else None,
        None if features else el("span.muted", "No features."),
    )
