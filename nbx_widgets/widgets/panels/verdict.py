"""The prediction in a sentence, with the model's record on leads like this one."""

from ...charts import verdict
from ...charts.wording import row_summary
from ...state import focus, lookup
from ...state.state import State
from ..controls import button
from ..elements import Do, Node, el


def render(state: State) -> Node:
    explanation = state.explanation
    headline, reason = verdict.verdict(explanation)
    what_if = el("span.badge", "What if") if explanation.before else None
    return el(
        "",
        _subject(state),
        el("p.sentence", what_if, el("b", headline), f": {reason}", aria_live="polite"),
    )


def render_record(state: State) -> Node:
    explanation = state.explanation
    record = verdict.track_record(explanation, state.model.held_out)
    return el("p.record", record, title=f"{verdict.lead_hint(explanation)} {verdict.HELD_OUT_HINT}")


def _subject(state: State) -> Node:
    original, row = state.original, state.original.row
    is_wrong = row is not None and row.label not in (None, original.favourite)
    summary = row_summary(state.model.data, row.position, 200) if row else ""
    return el(
        ".subject",
        el(
            "span.standing.wrong" if is_wrong else "span.standing",
            verdict.standing(original),
            title=verdict.HELD_OUT_HINT if row and row.held_out else None,
        ),
        button("Compare the two", Do(focus.compare_with, row.label), "link")
        if row and is_wrong
        else None,
        button(
            summary,
            Do(lookup.trace_row, None),
            "link.name",
            title="Open the data trace",
            key="trace",
        )
        if summary
        else None,
    )
