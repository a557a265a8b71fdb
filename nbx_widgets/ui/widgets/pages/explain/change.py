"""What would change it? The fewest changes to the row, or some training rows to remove."""

from collections.abc import Mapping, Sequence

from nbx_widgets.data.types import Label
from nbx_widgets.ui.state import edits, lookup, questions, view, what_if
from nbx_widgets.ui.state.rows import Lookup
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button, label_select, more_link, switch
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.views.wording import counted, label_name, shortened, token_noun, value_text

_MOST_CHIPS = 60
_MOST_LOCKS = 24


def render(state: State) -> Child:
    label, explanation = questions.wanted_label(state), state.explanation
    choice = label_select(state, "Wanted label", label, Do(view.pick, "wanted"))
    who = "this copy of your model" if explanation.model.is_copy else "the model"
    top = el(".bar", el("h3", f"To make {who} say"), choice)
    if label != explanation.favourite:
        in_row = el(".stack", el("h3", "Change the row"), _answer(state, label), _limits(state))
        return top, el(".halves", in_row, _in_training_rows(state, label))
    if not explanation.before:
        return top, el("p.empty", f"{label} is the prediction already. Pick another.")
    changes = what_if.changes_of(state)
    return top, el(
        ".stack.answer-found",
        el("p", f"With your changes, {_named(state, label)} wins."),
        _values(state.original.query.cells, changes.cells),
        _tokens(state, "Added", changes.add),
        _tokens(state, "Removed", changes.remove),
    )


def _named(state: State, label: Label) -> str:
    return label_name(state.explanation, label)


def _longer(state: State, text: str = "Search longer") -> Child:
    if questions.is_patient(state):
        return None
    return button(text, Do(questions.search_longer), data_working="Searching")


def _answer(state: State, label: Label) -> Child:
    answer, noun = questions.why_not(state), token_noun(state.model.data)
    if answer.outcome == "impossible":
        how = f"No removal of {noun}s" if state.is_on("removals-only") else "No change"
        where = " to the columns that may change" if questions.locked_columns(state) else ""
        return el("p", f"{how}{where} makes {_named(state, label)} win.")
    if answer.outcome == "unproven":
        unproven = el("p", "The search found no such change, but could not rule one out.")
        return unproven, el(".bar", _longer(state))
    count = counted(len(answer.add) + len(answer.remove) + len(answer.changes), "change")
    proof = "No fewer would do." if answer.minimal else "It works, but fewer might do."
    return [
        el("p", el("b", count), f" would make {_named(state, label)} win. {proof}"),
        _values(state.explanation.query.cells, answer.changes),
        _tokens(state, "Add", answer.add),
        _tokens(state, "Remove", answer.remove),
        el(
            ".bar",
            button("Try it as a what-if", Do(questions.apply_why_not), "button.primary"),
            None if answer.minimal else _longer(state),
        ),
    ]


def _limits(state: State) -> Child:
    data, is_only = state.model.data, state.is_on("removals-only")
    text = f"Only by removing {token_noun(data)}s"
    has_tokens = data.features.is_token.any()
    only = switch(text, Do(view.flip, "removals-only"), is_only) if has_tokens else None
    columns, locked = list(data.encoder.columns), questions.locked_columns(state)
    if len(columns) == 1 or is_only:
        return only
    # Of many columns, those that the answer uses are the ones worth locking.
    used = {*locked, *questions.why_not(state).changes}
    most = len(columns) if state.is_on("all-locks") else _MOST_LOCKS
    shown = [name for at, name in enumerate(columns) if at < most or name in used]
    more = more_link(state, "all-locks", f"All {len(columns):,} columns")
    locks = (
        switch(
            shortened(name, 30),
            Do(questions.toggle_lock, name),
            name not in locked,
            f"Untick to keep {name} as it is.",
        )
        for name in shown
    )
    return el(
        ".chips.locks",
        el("span.muted", "May change:"),
        locks,
        more if len(columns) > _MOST_LOCKS else None,
    ), only


def _values(before: Mapping[str, object], cells: Mapping[str, object]) -> Child:
    def shown(cell: object) -> str:
        return shortened(value_text(cell), 40)

    return [
        el("p", el("b", name), f": {shown(before.get(name))} → {shown(cell)}")
        for name, cell in cells.items()
    ]


def _tokens(state: State, verb: str, names: Sequence[str]) -> Child:
    chips = (
        button(name, Do(lookup.look_up, Lookup(name)), "chip", title="See its training rows")
        if state.model.data.has_rows
        else el("span.chip", name)
        for name in names[:_MOST_CHIPS]
    )
    rest = f"and {len(names) - _MOST_CHIPS:,} more" if len(names) > _MOST_CHIPS else None
    return el(".chips", el("span.muted", f"{verb}:"), chips, rest) if names else None


def _in_training_rows(state: State, label: Label) -> Node | None:
    if not questions.can_try_removing(state):
        return None
    return el(".stack.flip", el("h3", "Or change the training rows"), _flip(state, label))


def _flip(state: State, label: Label) -> Child:
    if state.model.trainer and not questions.is_patient(state):  # each try takes a new fit
        return el(".bar", _longer(state, "Find rows to remove"))
    flip = questions.flip(state)
    if flip.timed_out:
        return el("p", "The search for rows to remove ran out of time."), el(".bar", _longer(state))
    if not flip.rows:
        return el("p", f"No set of rows was found whose removal makes {_named(state, label)} win.")
    ids = ", ".join(map(str, flip.rows[:6])) + (", …" if len(flip.rows) > 6 else "")
    caveat = " A smaller set may exist." if len(flip.rows) > 1 else ""
    count = el("b", counted(len(flip.rows), "row"))
    remove = button(
        "Remove them", Do(edits.remove_rows, *flip.rows), title="Undo brings them back."
    )
    return el("p", "Without ", count, f" ({ids}), {_named(state, label)} wins.{caveat}"), el(
        ".bar", remove
    )
