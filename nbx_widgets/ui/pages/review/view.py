"""The Review page: a queue with a key for each decision, and the edits with their effect."""

from collections.abc import Callable, Iterator
from typing import Any, Literal

from nbx_widgets.analysis.performance import error_text, fixed_and_broken, number_performance
from nbx_widgets.data.edits.edit import Edit, without_keeps
from nbx_widgets.data.filters import parse
from nbx_widgets.errors import counted
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.models.validation import refitted, validation_of
from nbx_widgets.ui.kit.controls import (
    button,
    cautions,
    corrected_offers,
    empty,
    file_button,
    keyed,
    link,
    more_link,
    offer,
    page_of,
    pager,
    popup,
    search_box,
    spacer,
    switch,
    tabs,
)
from nbx_widgets.ui.kit.elements import Child, Do, Node, el
from nbx_widgets.ui.kit.table import is_editable, label_menu, label_text, summary_with_words
from nbx_widgets.ui.pages.review import actions, settling, thorough, to_label
from nbx_widgets.ui.pages.review.actions import ReviewState
from nbx_widgets.ui.pages.review.queues import Candidates, Queue
from nbx_widgets.ui.state import downloads, edits, explaining, labelling, lists, navigation
from nbx_widgets.ui.state.state import NEW_ROW, RowList, State, edit_text
from nbx_widgets.views.attribution import digits_for
from nbx_widgets.views.wording import amount, row_summary, telling_columns
from nbx_widgets.work.review_sheet import MOST_ROWS

JOBS = [actions.SEARCHING]

_RECENT = 20  # decisions
_WAIT = "Copies of the model are being trained, to hold rows out. This list follows."
_FEW = 2  # changes among the recent decisions; from there on, reviewing finds little
_EDITS_A_PAGE = 6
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
    if not (actions.queues(state) or labelling.is_offered(state)):
        return el(
            "section.card", empty("There is nothing to review: this model has no training rows.")
        )
    if labelling.is_chosen(state):
        return el(".review", _queue(state), _label_list(state))
    side = None if state.model.data.why_not_editable else _edit_list(state)
    return el(".review", _queue(state), side)


def _queue(state: State) -> Node:
    queue = actions.open_queue(state)
    titles = {each.name: each.title_for(state.model) for each in actions.queues(state)}
    if labelling.is_offered(state):
        titles = {labelling.NAME: "To label"} | titles
    if unsettled := len(settling.groups(state)):
        titles[settling.NAME] = f"To settle ({unsettled:,})"
    is_settling = unsettled and state.view.queue == settling.NAME
    is_labelling = not is_settling and (labelling.is_chosen(state) or not actions.queues(state))
    name = settling.NAME if is_settling else labelling.NAME if is_labelling else queue.name
    choice = tabs("underlined", titles, name, Do(actions.choose_queue))
    progress = to_label.progress(state) if is_labelling else _progress(state)
    top = el(".bar.ruled", choice, spacer(), progress)
    if is_labelling:
        return el("section.card.queue", top, to_label.render(state))
    if is_settling:
        return el("section.card.queue", top, settling.render(state))
    if not queue.is_ready(state.model):
        return el("section.card.queue", top, empty(_WAIT))
    found, text = actions.pending(state), state.search(actions.SEARCH)
    rows, problem = found.rows, lists.problem_with(state.data, text) if text.strip() else None
    cursor = min(state.of(ReviewState).cursor, max(len(rows) - 1, 0))
    start = cursor // actions.PAGE * actions.PAGE
    stop, words = (
        min(start + actions.PAGE, len(rows)),
        parse(state.data, "" if problem else text).words,
    )
    state.data.prefetch(rows[start:stop])

    return el(
        "section.card.queue",
        top,
        el(
            ".bar.tools",
            el("span.muted.grows", queue.about),
            _thoroughness(state) if queue.has_thorough_ranking else None,
            _bulk_removal(queue, found),
            search_box(state, actions.SEARCH, "Search or filter", Do(actions.search)),
        ),
        cautions([problem, *found.notes]),
        el(".items", (_item(state, found, at, cursor, words.split()) for at in range(start, stop))),
        None if len(rows) else empty("No row is left to review here."),
        pager(
            start,
            stop,
            len(rows),
            Do(actions.move_to, start - actions.PAGE),
            Do(actions.move_to, stop),
        ),
        _arrows(cursor, len(rows)),
    )


def _thoroughness(state: State) -> Child:
    is_on, left = state.choices.is_thorough, actions.SEARCHING.steps_left(state)
    if left and not thorough.finished(state):
        stop = link("Stop", Do(actions.switch_thorough, False), key="thorough")
        return el("span.muted", f"Searching: {counted(left, 'step')} to go", role="status"), stop
    if not (is_on or (thorough.is_possible(state) and not state.is_behind)):
        return None
    status = None
    if left:
        status = el("span.muted", "Updating…", role="status")
    elif thorough.is_outdated(state):
        status = link("Rank again", Do(thorough.start), key="rank again")
    hint = "Train several kinds of model and ask them all. It takes longer, and mostly finds more."
    return status, switch("Thorough ranking", Do(actions.switch_thorough, not is_on), is_on, hint)


def _progress(state: State) -> Child:
    made = actions.decisions(state)
    text = f"{len(made):,} reviewed; you changed {sum(made):,}"
    if len(made) > _RECENT:
        text = f"{len(made):,} reviewed; you changed {sum(made[-_RECENT:])} of the last {_RECENT}"
    if len(made) >= _RECENT and sum(made[-_RECENT:]) <= _FEW:
        text += ", so you could stop here"
    return el("span.muted.progress", text, role="status") if made else None


def _arrows(cursor: int, count: int) -> Node:
    """Draw the unseen buttons that the arrow keys press."""
    moves = {"arrowup": cursor - 1, "arrowdown": cursor + 1}
    buttons = (
        button("", Do(actions.move_to, to), data_key=key, key=key, data_repeats=True, tabindex=-1)
        for key, to in moves.items()
        if 0 <= to < count
    )
    return el(".unseen", buttons, aria_hidden=True)


def _summary(state: State, row: int, length: int) -> str:
    return row_summary(state.model, state.data.cells_of(row, telling_columns(state.model)), length)


def _item(state: State, found: Candidates, place: int, cursor: int, words: list[str]) -> Node:
    data, row = state.data, int(found.rows[place])
    suggested = found.suggestion(row)
    is_open, row_id = place == cursor, data.id_of(row)
    text = _summary(state, row, 700) if is_open else None
    text_or_match = summary_with_words(state, row, words) if words or not is_open else text
    heading = el(".item-text", text_or_match)
    change = el(
        ".bar.change",
        el("span.chip", label_text(state, row)),
        _suggestion(state, suggested, row in found.excused),
        el("span.muted.small.row-id", f"row {row_id}"),
    )
    if not is_open:
        return el(".item", heading, change, click=Do(actions.move_to, place), key=row)
    do = Do(explaining.open_row, actions.as_walk(state, found), row)
    explain = button(keyed("Explain", "E"), do, data_key="e", key="explain")
    return el(
        ".item.open",
        heading,
        change,
        el(".bar.decisions", _decisions(state, found, row, suggested), explain),
        _evidence(state, row),
        key=row,
        aria_current=True,
        data_in_sight=True,
    )


def _steadily(do: Do) -> Do:
    return Do(actions.decide, do)


def _decisions(state: State, found: Candidates, row: int, suggested: Any) -> Child:
    if not is_editable(state, row):
        return None
    row_id = state.data.id_of(row)
    accept = Do(edits.relabel, row_id, suggested, True)
    # A predicted number is no correction: it would only teach the model what it says already.
    can_accept = suggested is not None and bool(state.data.labels)
    is_trusted = actions.open_queue(state).trusts_suggestions and not found.notes
    look = "button.primary" if is_trusted else "button"

    def decide(text: str, key: str, do: Do, hint: str, look: str = "button") -> Node:
        return button(
            keyed(text, key), _steadily(do), look, data_key=key.lower(), title=hint, key=text
        )

    return (
        decide("Accept", "A", accept, f"Relabel as {suggested}", look) if can_accept else None,
        decide("Keep", "K", Do(edits.keep, row_id), "The row is right as it is"),
        popup(
            state,
            ("review", row),
            keyed("Other", "O"),
            lambda: label_menu(state, row, _steadily),
            data_key="o",
        ),
        decide("Remove", "R", Do(edits.remove_rows, row_id), "Take it out of the training data"),
    )


def _evidence(state: State, row: int) -> Child:
    if state.model.data.why_not_editable:
        return None
    lines = (
        el(
            ".bar.nowrap.similar",
            el("span.name", _summary(state, other, 240)),
            el("span.chip", label_text(state, other)),
        )
        for other in actions.similar_rows(state, row).tolist()
    )
    return el(".evidence", el("p", "Most like it:"), lines)


def _bulk_removal(queue: Queue, found: Candidates) -> Child:
    if not queue.bulk_removal or not (count := len(actions.unsuggested(found))):
        return None
    do = Do(actions.remove_unsuggested, queue.name)
    return link(f"Remove the {counted(count, queue.bulk_removal)}", do)


def _suggestion(state: State, suggested: Any, is_excused: bool) -> Child:
    data = state.data
    if is_excused:
        return el("span.muted", "the model cannot tell")
    if suggested is None:
        return el("span.muted", actions.open_queue(state).without_suggestion)
    if data.labels:
        return el("span.muted", "→", aria_hidden=True), el("b.suggested", str(suggested))
    digits = digits_for(float(data.truths[data.training_positions].std()))
    return el("span.muted", "expected"), el("b.suggested", amount(suggested, digits))


def _edit_list(state: State) -> Node:
    made, count = state.work, len(without_keeps(state.work))
    start, stop, pager = page_of(state, "edits", len(made), _EDITS_A_PAGE)
    lines = [_edit_line(place, made[place]) for place in range(len(made))[::-1][start:stop]]
    has_labels = bool(state.data.labels)
    has_list = actions.open_queue(state).is_ready(state.model)
    return el(
        "section.card.edits",
        el(
            ".bar",
            el("h2", f"Your {counted(count, 'edit')}" if count else "No edits yet"),
            el("span.muted", f"{len(made) - count:,} kept") if len(made) > count else None,
            spacer(),
            link("Revert all", Do(edits.revert_all)) if len(made) > 1 else None,
        ),
        _effect(state) if count else el("p.muted", "Your file itself is never changed."),
        el("", lines),
        pager,
        _download(state, "Download corrected data", corrected_offers) if count else None,
        el(
            ".links",
            _sheet_links(f"The first {MOST_ROWS} rows of this list" if has_list else None),
            None
            if lists.has_test(state)
            else file_button("Add a test set", Do(navigation.preview_upload, "test"), "link"),
            link("Add a row", Do(edits.open_form, NEW_ROW)),
            _search_link("Relabel all that a search finds", lists.EVERY_ROW)
            if has_labels
            else None,
            more_link(state, "labels", "Rename or merge labels", "Hide the labels")
            if has_labels
            else None,
        ),
        to_label.label_lines(state) if state.is_expanded("labels") else None,
        _author(state),
    )


def _label_list(state: State) -> Node:
    """Draw what stands beside the row to label."""
    labels, offers = (
        state.data.labels,
        exports if downloads.can_predict_the_rest(state) else corrected_offers,
    )
    score = link("How good is the model so far?", Do(navigation.go_to, "model"))
    return el(
        "section.card.edits",
        el("h2", counted(len(labels), "label") if labels else "No labels yet"),
        to_label.label_lines(state),
        None
        if labels
        else el("p.muted", "Name them as you go. You can rename and merge them later."),
        _download(state, "Download your file", offers) if state.work or labels[1:] else None,
        el(
            ".links",
            score if labels[1:] else None,
            _search_link("Label all that a search finds", lists.UNLABELLED_ROWS),
            _sheet_links("Rows to label"),
        ),
        _author(state),
    )


def exports(state: State) -> Iterator[Node]:
    if downloads.can_predict_the_rest(state):
        for form, title, purpose in downloads.labelled_choices(state):
            yield offer(title, purpose, Do(downloads.save_labelled, form))


def _download(state: State, text: str, offers: Callable[[State], Iterator[Node]]) -> Node:
    content = text, el("span.caret", aria_hidden=True)
    return popup(
        state, "corrected", content, lambda: el(".results", offers(state)), "button.primary"
    )


def _search_link(text: str, rows: RowList) -> Node:
    return link(text, Do(navigation.open_list, rows))


def _sheet_links(rows: str | None) -> Child:
    send = link(
        "Send a review sheet to a colleague",
        Do(actions.save_review_sheet),
        title=f"{rows}, for Excel, with a drop-down for the label",
        data_working="Writing the file",
    )
    upload = file_button("Upload a filled-in review sheet", Do(actions.apply_sheet), "link")
    return send if rows else None, upload


def _author(state: State) -> Node:
    field = el(
        "input.input",
        value=state.view.author or "",
        change=Do(actions.set_author),
        placeholder="optional",
        aria_label="Your name",
        maxlength=60,
    )
    hint = "It is saved with each decision from now on, so that colleagues see whose it is."
    return el("label.value.author", el("span.muted", "Your name"), field, title=hint)


def _edit_line(place: int, edit: Edit) -> Node:
    text, who = edit_text(edit), ", ".join(filter(None, [*edit.by, edit.at and edit.at[:10]]))
    revert = link("Revert", Do(edits.revert, place, edit), aria_label=f"Revert: {text}")
    return el(".bar.nowrap.edit", el("span.grows", text, title=who or None), revert)


def _effect(state: State) -> Child:
    model, base, test = state.model, state.choices.base, state.model.test
    if base.data.awaits_labels:  # there was no model before them
        return None
    if validation_of(model).obstacle:
        return el("p.muted", _FIXED)
    if model is base or not (judged := lists.before_and_after(state)):
        return el("p.muted", "Their effect shows once the model has been trained on them.")
    source, before, after = judged
    if not len(after):
        return el("p.muted", "No untouched row is left to judge them by. Add a test set.")
    rows = f"on the {counted(len(after), 'row')} that no edit touched"
    if source == "test":
        rows = f"on {test.name if test else 'the test rows'}"
    fixed, broken = fixed_and_broken(before, after)

    def count(name: Literal["fixed", "broken"], size: int) -> Child:
        asked = RowList(f"Rows {name} by your edits", source, only=name)
        return link(f"{size:,} {name}", Do(navigation.open_list, asked)) if size else f"0 {name}"

    detail = ["right ", rows, ": ", count("fixed", len(fixed)), ", ", count("broken", len(broken))]
    # The rows that a leak got right were never the model's to lose.
    is_ignoring = any("ignore" in edit.kind for edit in state.choices.learnt) and actions.is_worse(
        model, before, after
    )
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
        el("p.remark", _DRIFT) if source == "test" and refitted(base) is not base else None,
        cautions(lists.test_set_doubts(test, base) if test else ()),
        role="status",
    )


def _score(state: State, record: Predictions) -> str:
    if not state.model.labels:
        return error_text(number_performance(state.model, record).error)
    return f"{record.is_right.mean():.1%}"
