"""Suspect labels, mistakes and duplicates, as one kind of list with a key for each decision."""

from typing import Any

from nbx_widgets.data.filters import parse
from nbx_widgets.ui.state import edits, explaining, lists, review, thorough, training
from nbx_widgets.ui.state.review import PAGE, RECENT, Queue
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets import label_chip
from nbx_widgets.ui.widgets.controls import (
    button,
    cautions,
    empty,
    link,
    pager,
    popup,
    search_box,
    spacer,
    switch,
    tabs,
)
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.ui.widgets.row_text import summary_with_words
from nbx_widgets.views.axis import digits_for
from nbx_widgets.views.wording import amount, counted, row_summary, telling_columns

_ABOUT = {
    "suspects": "Rows that the other rows disagree with, the most doubtful first.",
    "mistakes": "Rows that the model gets wrong, its worst mistakes first.",
    "duplicates": "Rows that repeat another one; first those that differ in their label.",
}
_WAIT = "Copies of the model are being trained, to hold rows out. This list follows."
_FEW = 2  # changes among the recent decisions; from there on, reviewing finds little


def render(state: State) -> Node:
    name = review.open_queue(state)
    titles = tabs("underlined", review.queues(state), name, Do(review.choose_queue))
    top = el(".bar.ruled", titles, spacer(), _progress(state))
    if name != "duplicates" and not training.has_training_record(state.model):
        return el("section.card.queue", top, empty(_WAIT))
    found, text = review.queue(state), state.search("review")
    rows, problem = found.rows.rows, lists.problem_with(state.data, text) if text.strip() else None
    cursor = min(state.pick("cursor", 0), max(len(rows) - 1, 0))
    start = cursor // PAGE * PAGE
    stop, words = min(start + PAGE, len(rows)), parse(state.data, "" if problem else text).words
    state.data.prefetch(rows[start:stop])
    repeats = len(review.plain_repeats(found)) if name == "duplicates" else 0
    return el(
        "section.card.queue",
        top,
        el(
            ".bar.tools",
            el("span.muted.grows", _ABOUT[name]),
            _thoroughness(state) if name == "suspects" else None,
            link(f"Remove the {counted(repeats, 'plain repeat')}", Do(review.remove_repeats))
            if repeats
            else None,
            search_box(state, "review", "Search or filter", Do(review.search)),
        ),
        cautions([problem, *(found.ranking.notes if found.ranking else ())]),
        el(".items", (_item(state, found, at, cursor, words.split()) for at in range(start, stop))),
        None if len(rows) else empty("No row is left to review here."),
        pager(start, stop, len(rows), Do(review.move_to, start - PAGE), Do(review.move_to, stop)),
        _arrows(cursor, len(rows)),
    )


def _thoroughness(state: State) -> Child:
    if left := thorough.steps_left(state):
        stop = link("Stop", Do(thorough.switch, False), key="thorough")
        return el("span.muted", f"Searching: {counted(left, 'step')} to go", role="status"), stop
    if not (thorough.is_on(state) or thorough.is_possible(state)):
        return None
    hint = "Train several kinds of model and ask them all. It takes longer, and mostly finds more."
    is_on = thorough.is_on(state)
    return switch("Thorough ranking", Do(thorough.switch, not is_on), is_on, hint)


def _progress(state: State) -> Child:
    made = review.decisions(state)
    text = f"{len(made):,} reviewed; you changed {sum(made):,}"
    if len(made) > RECENT:
        text = f"{len(made):,} reviewed; you changed {sum(made[-RECENT:])} of the last {RECENT}"
    if len(made) >= RECENT and sum(made[-RECENT:]) <= _FEW:
        text += ", so you could stop here"
    return el("span.muted.progress", text, role="status") if made else None


def _arrows(cursor: int, count: int) -> Node:
    """Only keys press these."""
    moves = {"arrowup": cursor - 1, "arrowdown": cursor + 1}
    own = (
        button("", Do(review.move_to, to), data_key=key, key=key, data_repeats=True, tabindex=-1)
        for key, to in moves.items()
        if 0 <= to < count
    )
    return el(".unseen", own, aria_hidden=True)


def _summary(state: State, row: int, length: int) -> str:
    return row_summary(state.model, state.data.cells_of(row, telling_columns(state.model)), length)


def _item(state: State, found: Queue, place: int, cursor: int, words: list[str]) -> Node:
    data, row = state.data, int(found.rows.rows[place])
    suggested = found.suggestion(review.labelled_by(state), row)
    is_open, row_id = place == cursor, data.id_of(row)
    text = _summary(state, row, 700) if is_open else None
    text_or_match = summary_with_words(state, row, words) if words or not is_open else text
    heading = el(".item-text", text_or_match)
    change = el(
        ".bar.change",
        el("span.chip", label_chip.label_text(state, row)),
        _suggestion(state, suggested, bool(found.ranking and row in found.ranking.excused)),
        el("span.muted.small.row-id", f"row {row_id}"),
    )
    if not is_open:
        return el(".item", heading, change, click=Do(review.move_to, place), key=row)
    actions = el(".bar.decisions", _decisions(state, found, row, suggested), _explain(found, row))
    return el(
        ".item.open",
        heading,
        change,
        actions,
        _evidence(state, row),
        key=row,
        aria_current=True,
        data_in_sight=True,
    )


def _suggestion(state: State, suggested: Any, is_excused: bool) -> Child:
    data = state.data
    if is_excused:
        return el("span.muted", "the model cannot tell")
    if suggested is None:
        is_twin = review.open_queue(state) == "duplicates"
        return el("span.muted", "repeats an earlier row" if is_twin else "the model agrees")
    if data.labels:
        return el("span.muted", "→", aria_hidden=True), el("b.suggested", str(suggested))
    digits = digits_for(float(data.truths[data.training_positions].std()))
    return el("span.muted", "expected"), el("b.suggested", amount(suggested, digits))


def _steadily(do: Do) -> Do:
    return Do(review.decide, do)


def _keyed(text: str, key: str) -> Child:
    return text, el("kbd", key, aria_hidden=True)


def _decisions(state: State, found: Queue, row: int, suggested: Any) -> Child:
    if not label_chip.is_editable(state, row):
        return None
    row_id = state.data.id_of(row)
    accept = Do(edits.relabel, row_id, suggested, True)
    # A predicted number is no correction: it would only teach the model what it says already.
    can_accept = suggested is not None and bool(state.data.labels)
    # Where the model is as likely wrong as the row, accepting is not the main button.
    is_weak = review.open_queue(state) == "mistakes" or bool(found.ranking and found.ranking.notes)
    look = "button" if is_weak else "button.primary"

    def decide(text: str, key: str, do: Do, hint: str, look: str = "button") -> Node:
        return button(
            _keyed(text, key), _steadily(do), look, data_key=key.lower(), title=hint, key=text
        )

    return (
        decide("Accept", "A", accept, f"Relabel as {suggested}", look) if can_accept else None,
        decide("Keep", "K", Do(edits.keep, row_id), "The row is right as it is"),
        popup(
            state,
            ("review", row),
            _keyed("Other", "O"),
            lambda: label_chip.menu(state, row, _steadily),
            data_key="o",
        ),
        decide("Remove", "R", Do(edits.remove_rows, row_id), "Take it out of the training data"),
    )


def _explain(found: Queue, row: int) -> Node:
    do = Do(explaining.open_row, found.rows, row)
    return button(_keyed("Explain", "E"), do, data_key="e", key="explain")


def _evidence(state: State, row: int) -> Child:
    if state.model.edit_obstacle:
        return None
    lines = (
        el(
            ".bar.nowrap.similar",
            el("span.name", _summary(state, other, 240)),
            el("span.chip", label_chip.label_text(state, other)),
        )
        for other in review.similar_rows(state, row).tolist()
    )
    return el(".evidence", el("p", "Most like it:"), lines)
