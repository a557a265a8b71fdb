"""The edits to the training data, each revertible, and what they did."""

from nbx_widgets.charts.edits import FLATTERY, effect_summary, prediction_change, record_change
from nbx_widgets.charts.verdict import has_record_now, held_out_hint
from nbx_widgets.charts.wording import counted
from nbx_widgets.ui.state import downloads, edits, uploads, view
from nbx_widgets.ui.state.state import NEW_ROW, State
from nbx_widgets.ui.widgets.controls import button, file_button, hinted, page
from nbx_widgets.ui.widgets.elements import Do, Node, el
from nbx_widgets.ui.widgets.rows import form_button, row_form

_PAGE = 10
_DRIFT = "Training again changes this model even with no edit, so “before” is such a copy."


def render(state: State) -> Node:
    steps, test = state.choices.steps, state.choices.test
    start, stop, pager = page(state, "edits", len(steps), _PAGE)

    def line(number: int) -> Node:
        step = steps[number]
        return el(
            ".bar.nowrap.edit",
            el("span.number.muted", f"{number + 1}."),
            el("span.grows", step.text),
            el("span.badge", "suggested", title=FLATTERY) if step.edit.suggested else None,
            el("span.fixed", f"test rows: {effect_summary(step.effect)}") if step.effect else None,
            button("Revert", Do(edits.revert, number)),
            key=number,
        )

    remarks = [note for note in test.notes if note not in test.warnings] if test else []
    if test:
        right, total = edits.results(test, state.model).score
        honesty = f"Test set: right on {right:,} of {counted(total, 'row')}. Edits never touch it."
    else:
        honesty = FLATTERY
    return el(
        ".stack",
        el(
            ".bar",
            form_button(state, "Add a row", NEW_ROW, "A new training row, starting from the query"),
            file_button("Upload a test set", Do(uploads.receive_test_set)),
            button("Save the work", Do(downloads.save_work), title="Download it, to go on later"),
            button("Revert all", Do(edits.revert_all), disabled=not steps),
            el("span.spacer"),
            pager,
        ),
        row_form(state, NEW_ROW),
        el("p.small", honesty),
        el("ul.notes", (el("li", note) for note in remarks)) if remarks else None,
        [line(len(steps) - 1 - at) for at in range(start, stop)]
        or el(
            "p.empty",
            "No edits yet. Any list of rows has Edit and Remove. Your file never changes.",
        ),
    )


def render_outcome(state: State) -> Node:
    """Before and after. It stands over every tab, as the graph may have scrolled away."""
    choices, before = state.choices, edits.before_edits(state)
    # A test set that was misread would give a wrong score, so that is said over every tab.
    warnings = [el("span.wrong", note) for note in choices.test.warnings] if choices.test else []
    if before is None:
        return el(".edit-outcome", warnings, role="status") if warnings else el("")
    base, model, test = choices.base, choices.model, choices.test
    hint = f"{held_out_hint(model)} {FLATTERY}"
    is_flattered = test is None and any(step.edit.suggested for step in choices.steps)
    on_test = None
    if test:
        was, now = edits.results(test, base.refitted), edits.results(test, model)
        change = f"{record_change(was.score, now.score)}: {effect_summary(now.since(was))}"
        on_test = el("span", el("span.muted", "Test set: "), change)
    return el(
        ".edit-outcome",
        button(counted(len(choices.steps), "edit"), Do(view.reveal, "edits"), "link"),
        el(
            "span",
            el("span.muted", "Their effect on this prediction: "),
            prediction_change(before, state.explanation),
        ),
        el(
            "span",
            el("span.muted", hinted("Held out", hint), ": "),
            record_change(base.held_out.overall, model.held_out.overall),
        )
        if has_record_now(base) and has_record_now(model)
        else None,
        on_test,
        el("span.muted", _DRIFT, title=base.drift) if base.drift else None,
        warnings,
        el("span.muted", FLATTERY) if is_flattered and state.view.tab != "edits" else None,
        role="status",
    )
