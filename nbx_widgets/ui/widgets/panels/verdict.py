"""The prediction in a sentence, with the model's record on leads like this one."""

from nbx_widgets.charts import verdict
from nbx_widgets.charts.wording import row_summary
from nbx_widgets.ui.state import edits, focus, lookup, questions
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button
from nbx_widgets.ui.widgets.elements import Do, Node, el
from nbx_widgets.ui.widgets.rows import twin_notice


def render(state: State) -> Node:
    explanation = state.explanation
    headline, reason = verdict.verdict(explanation)
    badges = [
        el("span.badge", "What if") if explanation.before else None,
        el("span.badge", "Edited data") if state.choices.steps else None,
    ]
    return el(
        "",
        _subject(state),
        el("p.sentence", badges, el("b", headline), f": {reason}", aria_live="polite"),
    )


def render_record(state: State) -> Node:
    explanation = state.explanation
    return el("p.record", verdict.track_record(explanation), title=verdict.record_hint(explanation))


def _subject(state: State) -> Node:
    original, row = state.original, state.original.row
    is_wrong = questions.missed_label(state) is not None
    lead, edit = None, button("Edit this row", Do(edits.open_own_form), "link")
    if row and is_wrong and not state.model.data.has_rows:
        lead = button("Compare the two", Do(focus.compare_with, row.label), "link")
    elif is_wrong:
        lead = button("Find the rows behind it", Do(questions.find_cause), "link")
    return el(
        ".subject",
        el(
            "span.standing.wrong" if is_wrong else "span.standing",
            verdict.standing(state.explanation),
            title=verdict.held_out_hint(state.model) if row and row.held_out else None,
        ),
        lead,
        edit if row and row.label is not None and not state.edit_obstacle else None,
        twin_notice(state, row.position) if row else None,
        button(
            row_summary(state.model.data, original.query.cells, 200),
            Do(lookup.trace_row, None),
            "link.name",
            title="Open the data trace",
            key="trace",
        ),
    )
