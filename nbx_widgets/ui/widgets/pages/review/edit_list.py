"""The edits and decisions, each revertible; whether they helped; and where the work goes."""

from nbx_widgets.analysis.performance import number_performance
from nbx_widgets.analysis.trade_offs import fixed_and_broken
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.ui.state import downloads, edits, lists, review, training, uploads, view
from nbx_widgets.ui.state.rows import RowList
from nbx_widgets.ui.state.state import NEW_ROW, State
from nbx_widgets.ui.widgets.controls import cautions, file_button, link, page, popup, spacer
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.ui.widgets.offers import corrected_offers
from nbx_widgets.views.report.review_sheet import MOST_ROWS
from nbx_widgets.views.summary import error_text
from nbx_widgets.views.wording import counted

_PAGE = 6
_LEANING = (
    "Even these rows lean the model's way when you follow its suggestions. "
    "Only a test set shows whether edits helped."
)
_DRIFT = "Training again changes this model even with no edit, so “before” is such a copy."
_IGNORED = (
    "If what you ignored gives the answer away, or is not known in time, this score is lower "
    "and truer."
)
_FIXED = "No copy of this model can be trained here. Edits change the data, for you to train it on."


def render(state: State) -> Node:
    steps = state.choices.steps
    count = sum(step.edit.kind != "keep" for step in steps)
    start, stop, pager = page(state, "edits", len(steps), _PAGE)
    lines = [
        el(
            ".bar.nowrap.edit",
            el("span.grows", step.text),
            link("Revert", Do(edits.revert, step), aria_label=f"Revert: {step.text}"),
        )
        for step in steps[::-1][start:stop]
    ]
    has_list = review.open_queue(state) == "duplicates" or training.has_training_record(state.model)
    sheet = link(
        "Send a review sheet to a colleague",
        Do(downloads.save_review_sheet),
        title=f"The first {MOST_ROWS} rows of this list, for Excel, with a drop-down for the label",
        data_working="Writing the file",
    )
    download = "Download corrected data", el("span.caret", aria_hidden=True)
    return el(
        "section.card.edits",
        el(
            ".bar",
            el("h2", f"Your {counted(count, 'edit')}" if count else "No edits yet"),
            el("span.muted", f"{len(steps) - count:,} kept") if len(steps) > count else None,
            spacer(),
            link("Revert all", Do(edits.revert_all)) if len(steps) > 1 else None,
        ),
        _effect(state) if count else el("p.muted", "Your file itself is never changed."),
        el("", lines),
        pager,
        popup(
            state,
            "corrected",
            download,
            lambda: el(".results", corrected_offers(state)),
            "button.primary",
        )
        if count
        else None,
        el(
            ".links",
            sheet if has_list else None,
            file_button("Upload a filled-in review sheet", Do(review.apply_sheet), "link"),
            None
            if lists.has_test(state)
            else file_button("Add a test set", Do(uploads.receive, "test"), "link"),
            link("Add a row", Do(edits.open_form, NEW_ROW)),
        ),
    )


def _effect(state: State) -> Child:
    model, base, test = state.model, state.choices.base, state.model.test
    if model.held_out_obstacle:
        return el("p.muted", _FIXED)
    if model is base or not (judged := lists.judgement(state)):
        return el("p.muted", "Their effect shows once the model has been trained on them.")
    source, before, after = judged
    if not len(after):
        return el("p.muted", "No untouched row is left to judge them by. Add a test set.")
    rows = f"on the {counted(len(after), 'row')} that no edit touched"
    if source == "test":
        rows = f"on {test.name if test else 'the test rows'}"
    fixed, broken = fixed_and_broken(before, after)
    counts = [
        link(f"{len(own):,} {name}", Do(view.open_list, asked)) if len(own) else f"0 {name}"
        for name, own in (("fixed", fixed), ("broken", broken))
        for asked in [RowList(f"Rows {name} by your edits", source, only=name)]  # type: ignore[arg-type]
    ]
    detail = ["right ", rows, ": ", counts[0], ", ", counts[1]]
    # The rows that a leak got right were never the model's to lose.
    is_ignoring = any(edit.feature for edit in state.choices.learnt) and _is_worse(before, after)
    detail = ["right ", rows] if is_ignoring else detail
    return el(
        ".effect",
        el("p.figure-big", f"{_score(state, before)} → {_score(state, after)}"),
        el("p.muted", detail if model.labels else f"average error {rows}"),
        el("p.remark", "That is without the latest edits, until you retrain.")
        if state.is_behind
        else None,
        el("p.remark", _IGNORED) if is_ignoring else None,
        el("p.remark", _LEANING) if source != "test" and not is_ignoring else None,
        el("p.remark", _DRIFT) if source == "test" and base.refitted is not base else None,
        cautions(uploads.doubts_about(test, base) if test else ()),
        role="status",
    )


def _is_worse(before: Predictions, after: Predictions) -> bool:
    if before.labels:
        return after.score.right < before.score.right
    return bool(abs(after.errors).mean() > abs(before.errors).mean())


def _score(state: State, record: Predictions) -> str:
    if not state.model.labels:
        return error_text(number_performance(state.model, record).error)
    return f"{record.is_right.mean():.1%}"
