"""The prediction, one figure for how far to trust it, and its main reasons."""

from nbx_widgets.analysis.predictions import needs_person
from nbx_widgets.ui.state import edits, questions
from nbx_widgets.ui.state.explaining import TYPING
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import link
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.views.verdict import agreement, confidence_now, sentence, trust, verdict

_COPY = "Trained here, with your edits or without this row. Your own model may answer otherwise."


def render(state: State) -> Node:
    if state.is_on(TYPING):  # an old verdict must never stand beside a new text
        return el(".waiting", el("p.answer", "Type a row, and press Enter"))
    explanation, said = state.explanation, state.picture.verdict
    is_sent = needs_person(confidence_now(explanation) or 0.0, state.cut_off)
    return el(
        "",
        el(
            ".bar.headline",
            el("span.badge", "What if") if explanation.before else None,
            el("span.badge", "A copy of your model", title=_COPY)
            if explanation.model.is_copy
            else None,
            el("p.answer", said.answer),
            _comparison(state),
            el("span.badge.person", "Needs a person") if is_sent else None,
        ),
        el(
            "p.sentence",
            el("b.confidence", trust(explanation)),
            " ",
            sentence(said.reason),
        ),
        aria_live="polite",
    )


def _comparison(state: State) -> Child:
    """With what it was before a change, or else with the row's own label."""
    explanation, said = state.explanation, state.picture.verdict
    if explanation.before:
        was = verdict(explanation.before).answer
        return el("span.muted.before", "as before" if was == said.answer else f"before: {was}")
    unedited = edits.before_edits(state)
    was = verdict(unedited).answer if unedited else said.answer
    edited = el("span.muted.before", f"before your edits: {was}") if was != said.answer else None
    if state.truth is None:
        return edited
    is_wrong, text = agreement(explanation, state.truth)
    if not is_wrong:
        look, sign = ("right", "✓ ") if state.model.labels else ("muted", "")
        return el(f"span.agreement.{look}", sign + text), edited
    has_rows = state.model.data.has_rows
    cause = link("Which rows caused it?", Do(questions.find_cause)) if has_rows else None
    return el("span.agreement.wrong", f"✕ {text}"), cause, edited
