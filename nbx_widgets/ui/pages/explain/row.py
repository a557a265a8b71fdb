"""The row on Explain: how to choose it, and its words and fields, which are what-if controls."""

from collections.abc import Iterator

import numpy as np

from nbx_widgets.analysis.attribution import Attribution
from nbx_widgets.data.columns import holds_tokens
from nbx_widgets.data.filters import parse
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.models.pipelines.black_box import REST
from nbx_widgets.models.validation import validation_of
from nbx_widgets.ui.kit.controls import (
    button,
    cautions,
    cell_fields,
    finder,
    link,
    popup,
    result,
    search_box,
    select,
    spacer,
)
from nbx_widgets.ui.kit.elements import Child, Do, Node, el
from nbx_widgets.ui.kit.table import label_chip, label_text, summary_with_words
from nbx_widgets.ui.pages.explain import actions
from nbx_widgets.ui.state import lists, navigation
from nbx_widgets.ui.state.explaining import ROW_SEARCH
from nbx_widgets.ui.state.state import State
from nbx_widgets.views.trace import DataTrace, TextRun, shading, stretches, tint
from nbx_widgets.views.verdict import held_out_note
from nbx_widgets.views.wording import shortened, token_noun, value_text

_FIELDS, _MOST_FIELDS = 10, 300
_MOST_STRETCHES, _MOST_UNPLACED = 1500, 24
_SHORT = 120  # characters; such a text is written large
_RESULTS = 8


def row_panel(state: State) -> Node:
    if state.view.is_typing:
        return el("", _form(state))
    row, new_row_name = state.explanation.row, state.choices.new_row_name
    title = (
        f"{'Test row' if row.is_test else 'Row'} {row.id}"
        if row
        else new_row_name or "Your own row"
    )
    reset = (
        link("Reset the what-if", Do(actions.reset_changes)) if state.explanation.before else None
    )
    trace = shading(state.picture.attribution)
    return el(
        "",
        _picker(state),
        el(".bar.subject", el("h2.name", title, title=title), _name(state), spacer(), reset),
        el(".cells", _texts(state, trace), _values(state, trace)),
        _key(state),
        _label(state),
    )


def _name(state: State) -> Child:
    """Show what else the file calls the row, such as its gene."""
    data, position = state.data, state.explanation.position
    column = lists.naming_column(state)
    if position is None or column is None:
        return None
    name = cell_text(data.cells_of(position, [column]).get(column))
    return el("span.muted.name.alias", name, title=f"{column}: {name}")


def _form(state: State) -> Node:
    """Draw the form for a typed row. It starts with the values on screen, and any typed text."""
    data, cells = state.model.data, state.explanation.query.cells
    is_typed = not (state.explanation.row or state.choices.new_row_name)
    kept = {
        name: cells.get(name)
        for name, column in data.featurizer.columns.items()
        if is_typed or not holds_tokens(column.kind)
    }
    return el(
        "form.typing",
        el("h2", "Type your own row"),
        el(".fields", cell_fields(data, kept)),
        el("button.button.primary", "Explain it", type="submit"),
        button("Cancel", Do(actions.toggle_typing), data_escape=True),
        submit=Do(actions.explain_typed),
        data_draft=True,
        data_keep=f"row {state.choices.work_id}",
    )


def _texts(state: State, trace: DataTrace) -> Iterator[Node]:
    original, changes = state.original, actions.changes_of(state)
    data, features = original.model.data, original.features
    columns = [
        name for name, column in data.featurizer.columns.items() if holds_tokens(column.kind)
    ]
    texts = {name: stretches(data, name, original.query.cells.get(name)) for name in columns}
    length = sum(len(part.text) for parts in texts.values() for part in parts)
    for name, parts in texts.items():
        words = [_word(state, trace, part) for part in parts[:_MOST_STRETCHES]]
        yield el(
            ".words.large" if length <= _SHORT and not features.values else ".words",
            el("p.small.muted", name) if len(data.featurizer.columns) > 1 else None,
            el(
                "p",
                words or el("span.muted", "(empty)"),
                " …" if len(parts) > len(words) else None,
                dir="auto",
            ),
            key=name,
        )
    # Such as pairs of words, which have no one place in the text.
    placed = {part.slot for parts in texts.values() for part in parts}
    slots = [at for at in original.query.slots.tolist() if at not in placed]
    slots = [at for at in slots if features.is_token[features.of_slot[at]]]
    slots = [at for at in slots if features.tokens[features.of_slot[at]] != REST]  # has no switch
    slots.sort(key=lambda slot: -abs(trace.gains.get(slot, np.inf)))
    added = [int(features.first_slots[features.position(name)]) for name in changes.add]
    for title, listed in (("Also counted:", slots[:_MOST_UNPLACED]), ("Added:", added)):
        if listed:
            words = [
                [_word(state, trace, TextRun(features.describe(at), at)), " "] for at in listed
            ]
            yield el(".words", el("p", el("span.small.muted", title), " ", words), key=title)


def _word(state: State, trace: DataTrace, stretch: TextRun) -> Child:
    style, colour, hint = trace.shade(stretch)
    if stretch.slot is None:
        return el("span.unknown", stretch.text, title=hint) if style else stretch.text
    features, is_on = state.explanation.features, style != "off"
    name = features.names[features.of_slot[stretch.slot]]
    # No button, as a long token has to wrap like the text around it.
    return el(
        f"span.word.{style}",
        stretch.text,
        click=Do(actions.toggle_token, name),
        role="switch",
        aria_checked=is_on,
        style=f"background:{colour}" if colour else None,
        title=f"{name}: {hint}" if is_on else "Taken out. Click to put it back.",
        key=name,
    )


def _values(state: State, trace: DataTrace) -> Child:
    features, changed = state.explanation.features, actions.changes_of(state).cells
    valued, is_open = features.valued.tolist(), state.is_expanded("all-fields")
    if len(valued) <= _FIELDS + 2:
        return el(".values", (_value(state, trace, feature) for feature in valued))
    sizes = np.abs(Attribution.of(state.original).parts)
    ranked = sorted(valued, key=lambda feature: -sizes[feature])
    shown = [
        feature
        for at, feature in enumerate(ranked[:_MOST_FIELDS])
        if is_open or at < _FIELDS or features.names[feature] in changed
    ]
    more = "Only those that count most" if is_open else f"{len(valued) - len(shown):,} more columns"
    return el(
        ".values",
        (_value(state, trace, feature) for feature in shown),
        link(more, Do(navigation.toggle_expanded, "all-fields"), key="more"),
    )


def _value(state: State, trace: DataTrace, feature: int) -> Node:
    explanation, features = state.explanation, state.explanation.features
    name, slot = features.names[feature], explanation.slot_of(feature)
    cell, column = (
        explanation.query.cells.get(name),
        explanation.model.data.featurizer.columns[name],
    )
    do = Do(actions.set_cell, name)
    if column.kind == "category":
        options = [(text, text) for text in features.values[feature]]
        value = cell_text(cell) if slot is None else features.value_of(slot)
        unknown = [(value, f"{value or 'missing'} (unknown)")] if slot is None else []
        control = select(name, [*unknown, *options], value, do)
    else:
        text = value_text(cell) if cell_text(cell) else ""
        control = el("input.input", value=text, change=do, aria_label=name, placeholder="missing")
    style, colour, hint = trace.shade(TextRun(name, slot, slot is None))
    is_changed = name in actions.changes_of(state).cells
    if is_changed:
        hint += f". It was {value_text(state.original.query.cells.get(name))}."
    title = el(f"span.{style}", name, style=f"background:{colour}" if colour else None)
    return el(
        "label.value-field.changed" if is_changed else "label.value-field",
        el("span.name", title, title=f"{name}: {hint}"),
        control,
        key=name,
    )


def _key(state: State) -> Child:
    explanation, sides = state.explanation, state.picture.axis.sides
    has_tokens, noun = explanation.features.is_token.any(), token_noun(explanation.model.data)
    advice = (
        f"Click a {noun} to take it out." if has_tokens else "Change a value to see its effect."
    )
    keys = (
        el(f"span.{style}", shortened(side, 70), style=f"background:{tint(sign)}", title=side)
        for style, side, sign in zip(("for", "against"), sides, (0.6, -0.6), strict=True)
    )
    add = popup(state, "add", f"+ Add a {noun}", lambda: _additions(state, noun), "link")
    return el(".keys.shade-key", keys), el(
        ".bar", el("span.small.muted", advice), add if has_tokens else None
    )


def _additions(state: State, noun: str) -> Node:
    names = actions.addable_tokens(state, state.search("popup"), 8)
    results = [result(name, Do(actions.toggle_token, name)) for name in names]
    nothing = el("p.empty", f"The model knows no other such {noun}.")
    return finder(state, f"Find a {noun}", results or nothing, Do(actions.add_typed_token))


def _label(state: State) -> Child:
    position, truth = state.explanation.position, state.truth
    if position is None and truth is None:
        return None
    chip = (
        el("span.chip", value_text(truth))
        if position is None
        else label_chip(state, "own", position)
    )
    return el(
        ".own-label",
        el("p.small.muted", "Label in your file" if state.model.labels else "Value in your file"),
        chip,
        el("p.remark.standing", held_out_note(state.explanation), " ", _other_view(state)),
    )


def _other_view(state: State) -> Child:
    """Link from the user's model to the copy of it that has not seen the row, and back."""
    model, row = state.model, state.explanation.row
    if not (
        model.is_prefit and row and row.position is not None and validation_of(model).stands_in
    ):
        return None
    if row.held_out:
        return link("Back to your model", Do(actions.ask_copy, False), key="view")
    if not validation_of(model).can_hold_out(row.position):
        return None
    return link(
        "See a copy that has not", Do(actions.ask_copy, True), key="view", data_working="Training"
    )


def _picker(state: State) -> Child:
    typing_link = link("Type your own", Do(actions.toggle_typing))
    if not len(state.data.frame) and state.model.test is None:
        return el(".bar", typing_link)
    walk, place = actions.walk_of(state), actions.place_in_walk(state)
    offered = {asked: asked.title for asked in lists.walks(state)}
    current = walk.asked if walk.asked in offered else None
    options = [*offered.items(), *([] if current else [(None, walk.title)])]
    count = f"{'–' if place is None else f'{place + 1:,}'} of {len(walk.rows):,}"
    search = el(
        "form.combo",
        search_box(state, ROW_SEARCH, "Find a row"),
        el(".popup.results", _results(state)) if state.search(ROW_SEARCH).strip() else None,
        submit=Do(actions.explain_found),
    )
    return (
        el(".bar.nowrap", search, _step("‹", "Previous row", -1), _step("›", "Next row", 1)),
        el(
            ".bar.nowrap.small.walk",
            select("Rows to step through", options, current, Do(actions.choose_walk)),
            el("span.muted.place", count),
            spacer(),
            typing_link,
        ),
    )


def _step(sign: str, name: str, direction: int) -> Node:
    do = Do(actions.step, direction)
    return button(sign, do, "button.icon", aria_label=name, title=name, data_repeats=True)


def _results(state: State) -> Child:
    data, text = state.data, state.search(ROW_SEARCH)
    if problem := lists.problem_with(data, text):
        return cautions([problem])
    found, words = actions.search_results(state, text), parse(data, text).words.split()
    data, rows = state.table_of(found), found.rows
    data.prefetch(rows[:_RESULTS])
    results = [
        result(
            (
                el("b.row-id", str(data.id_of(row))),
                el("span.name.grows", summary_with_words(state, row, words, data)),
                el("span.chip", label_text(state, row) if found.table is None else "test row"),
            ),
            Do(actions.explain_result, row),
        )
        for row in rows[:_RESULTS].tolist()
    ]
    rest = f"And {len(rows) - _RESULTS:,} more. Press Enter to step through them all."
    more = el("p.empty", rest) if len(rows) > _RESULTS else None
    return results or el("p.empty", "No row matches."), more
