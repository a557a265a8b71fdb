"""The prediction, one figure for how far to trust it, and its main reasons."""

from nbx_widgets.charts.verdict import agreement, confidence_now, sentence, trust, verdict
from nbx_widgets.ui.state import edits, questions
from nbx_widgets.ui.state.explaining import TYPING
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import link
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el


def render(state: State) -> Node:
    if state.is_on(TYPING):  # an old verdict must never stand beside a new text
        return el(".waiting", el("p.answer", "Type a row, and press Enter"))
    explanation, said = state.explanation, state.picture.verdict
    cut_off, chance = state.rule.cut_off, confidence_now(explanation, state.rule)
    needs_person = cut_off and state.model.labels and (chance is None or chance < cut_off)
    return el(
        "",
        el(
            ".bar.headline",
            el("span.badge", "What if") if explanation.before else None,
            el("p.answer", said.answer),
            _comparison(state),
            el("span.badge.person", "Needs a person") if needs_person else None,
        ),
        el(
            "p.sentence",
            el("b.confidence", trust(explanation, state.rule)),
            " ",
            sentence(said.reason),
        ),
        aria_live="polite",
    )


def _comparison(state: State) -> Child:
    """With what it was before a change, or else with the row's own label."""
    explanation, rule, said = state.explanation, state.rule, state.picture.verdict
    if explanation.before:
        was = verdict(explanation.before, rule).answer
        return el("span.muted.before", "as before" if was == said.answer else f"before: {was}")
    unedited = edits.before_edits(state)
    was = verdict(unedited, rule).answer if unedited else said.answer
    edited = el("span.muted.before", f"before your edits: {was}") if was != said.answer else None
    if state.truth is None:
        return edited
    is_wrong, text = agreement(explanation, state.truth, rule)
    if not is_wrong:
        look, sign = ("right", "✓ ") if state.model.labels else ("muted", "")
        return el(f"span.agreement.{look}", sign + text), edited
    has_rows = state.model.data.has_rows
    cause = link("Which rows caused it?", Do(questions.find_cause)) if has_rows else None
    return el("span.agreement.wrong", f"✕ {text}"), cause, edited
