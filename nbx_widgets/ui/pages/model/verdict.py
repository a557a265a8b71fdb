"""The top of the Model page: the verdict, the findings, and how the score grew with the labels."""

from collections.abc import Sequence
from functools import partial

from nbx_widgets.analysis.checks.finding import Finding
from nbx_widgets.analysis.confidence import FEWEST_ROWS
from nbx_widgets.analysis.expected import curve_steps_left, learning_curve
from nbx_widgets.analysis.performance import is_mostly_unlabelled
from nbx_widgets.models.validation import validation_of
from nbx_widgets.ui.kit.controls import button, link, plot
from nbx_widgets.ui.kit.elements import Child, Do, el
from nbx_widgets.ui.kit.findings import findings_list
from nbx_widgets.ui.pages.model import actions
from nbx_widgets.ui.state import edits, findings, labelling
from nbx_widgets.ui.state.state import State
from nbx_widgets.views.assessment import CHECKED, assessment, learning_plot

_FEW_CHECKS = "Checked for lack of skill and confused labels. Other checks need a table in memory."
_FEW_ROWS = f"Most checks take {FEWEST_ROWS} labelled rows."


def verdict_card(state: State) -> Child:
    model, found = state.model, findings.standing(state)
    if not model.data.has_rows or validation_of(model).steps_left:
        return None
    sentences = assessment(model, state.cut_off, found)
    status = "Looking for problems…" if found is None else None
    if found == []:
        status = f"Checked for {CHECKED}." if not model.data.edit_obstacle else _FEW_CHECKS
        status = status if len(model.data) >= FEWEST_ROWS else _FEW_ROWS
    text = el(
        ".stack.grows",
        (el("p.assessment-text", sentence) for sentence in sentences),
        el("p.remark", status) if status else None,
    )
    return el(
        "section.card.assessment",
        el(".bar", text, _progress(state)),
        findings_list(state, partial(_remedy, state)),
        aria_label="Verdict",
    )


def _remedy(state: State, group: Sequence[Finding]) -> Child:
    first = group[0]
    if first.remedy and edits.can_ignore(state):
        text = "Ignore it" if len(group) == 1 else "Ignore them"
        return button(
            text, Do(findings.ignore, first.key), "button.primary", data_working="Training"
        )
    if first.kind == "weak slice":
        return button("See the slice", Do(actions.see_slice, first.subject))
    if isinstance(first.subject, tuple) and edits.can_ignore(state):
        sizes = dict(zip(state.model.labels, state.model.data.sizes, strict=True))
        rarer, commoner = sorted(first.subject, key=sizes.__getitem__)
        hint = f"If they mean the same: rename “{rarer}” to “{commoner}”"
        return button("Merge them", Do(edits.rename, rarer, str(commoner)), title=hint)
    if first.kind == "duplicates":
        return button("Review them", Do(findings.review_duplicates))
    if first.kind == "no skill" and actions.model_choices(state):
        return button("Try other models", Do(actions.show_comparison))
    return None


def _progress(state: State) -> Child:
    model = state.model
    if not is_mostly_unlabelled(model) or curve_steps_left(model):
        return None
    if (curve := learning_curve(model, state.choices.learnt)) is None:
        return None
    advice = (
        "More labels have stopped helping." if curve.has_levelled else "More labels still help."
    )
    more = link("Label more rows", Do(labelling.open_tab)) if labelling.is_offered(state) else None
    return el(
        ".progress",
        el(".bar", el("b", advice), el("span.control", more)),
        plot(learning_plot(curve)),
    )
