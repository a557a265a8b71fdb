"""To settle: decisions that conflict, or whose row has changed, gone or cannot be told."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from nbx_widgets.data.edits.edit import resolve
from nbx_widgets.data.types import RowId
from nbx_widgets.ui.kit.controls import button, link, page_of, spacer
from nbx_widgets.ui.kit.elements import Child, Do, Node, el
from nbx_widgets.ui.kit.table import label_text
from nbx_widgets.ui.state import edits
from nbx_widgets.ui.state.state import State
from nbx_widgets.views.wording import joined, row_summary, shortened, value_text
from nbx_widgets.work.decisions import Decision, overruling, to_settle
from nbx_widgets.work.record import excerpt_of

NAME = "settle"
_PAGE = 6
_WHY = {
    "conflict": "These decisions on it differ.",
    "changed": "This row has changed since it was decided on.",
    "ambiguous": "Its row cannot be told from others.",
    "gone": "Its row is not in this file.",
}
_IF_BACK = " If the row comes back, so does the decision."


def groups(state: State) -> list[list[Decision]]:
    return to_settle(state.choices.waiting)


def _without(state: State, settled: Collection[Decision]) -> tuple[Decision, ...]:
    """Leave out these very decisions. An equal one may be about an equal row."""
    gone = set(map(id, settled))
    return tuple(each for each in state.choices.waiting if id(each) not in gone)


def _group_named(state: State, name: str) -> list[Decision]:
    """A second click may come after the group has gone, and must not hit the next one."""
    return next((group for group in groups(state) if _name_of(group) == name), [])


def _name_of(group: Sequence[Decision]) -> str:
    return str(id(group[0]))


def use(state: State, name: str, side: int, row: RowId) -> State:
    """Apply one of a group's decisions to a row."""
    if not (group := _group_named(state, name)):
        return state
    decision = group[side]
    made = [replace(edit, rows=(row,)) for edit in decision.edits]
    if not decision.is_removal:
        # The row may have another label by now than the one that was kept, or left as it was.
        made = [replace(made[-1], kind="change", label=decision.label, cells=decision.cells)]
    made = list(resolve(state.data, made) or resolve(state.data, [made[-1].as_keep()]))
    waiting = overruling(_without(state, [decision]), decision.rows if decision.is_held else ())
    return edits.set_work(state, (*state.work, *made), waiting)


def use_rename(state: State, name: str, side: int) -> State:
    if not (group := _group_named(state, name)):
        return state
    others = [each.waiting("overruled") for each in group if each is not group[side]]
    return edits.with_rename(state, group[side].edits[0], [*_without(state, group), *others])


def drop(state: State, name: str) -> State:
    group = _group_named(state, name)
    if group and group[0].is_held:
        return edits.set_work(state, state.work, overruling(state.choices.waiting, group[0].rows))
    renames = (each.waiting("overruled") for each in group if each.is_rename)
    return edits.set_work(state, state.work, (*_without(state, group), *renames))


def drop_gone(state: State) -> State:
    gone = [each for each in state.choices.waiting if each.reason == "gone"]
    return edits.set_work(state, state.work, _without(state, gone))


def render(state: State) -> Child:
    every = groups(state)
    start, stop, pager = page_of(state, NAME, len(every), _PAGE)
    gone = sum(group[0].reason == "gone" for group in every)
    bulk = link(f"Drop the {gone:,} whose rows are gone", Do(drop_gone)) if gone > 1 else None
    about = el("span.muted.grows", "None of these decisions is applied until you choose.")
    return (
        el(".bar.tools", about, bulk),
        el(".items", (_item(state, group) for group in every[start:stop])),
        pager,
    )


def _item(state: State, group: Sequence[Decision]) -> Node:
    name, first = _name_of(group), group[0]
    if first.is_rename:
        return _rename_item(group)
    if first.is_held:
        row = first.rows[0]
        heading, leave = _row(state, row), "Leave the row as it is"
        sides = [
            _side(each, button("Use this", Do(use, name, side, row), aria_label=_use(each, row)))
            for side, each in enumerate(group)
        ]
    else:
        heading, leave = _row_as_it_was(first), "Drop the decision"
        sides = [_side(first, None)]
    candidates = [
        el(".bar.nowrap", button(f"Use it on row {row}", Do(use, name, 0, row)), _row(state, row))
        for row in (first.rows if first.reason == "ambiguous" else ())
    ]
    changed = next((each for each in group if each.reason == "changed"), None)
    why = _WHY[str((changed or first).reason)]
    why += _IF_BACK if first.reason == "gone" and first.was else ""
    return el(
        ".item.unsettled",
        heading,
        el("p.muted", why, _difference(state, changed) if changed else None),
        el(".bar.sides", sides, spacer(), link(leave, Do(drop, name))),
        candidates,
        key=name,
    )


def _rename_item(group: Sequence[Decision]) -> Node:
    name = _name_of(group)
    sides = [
        _side(each, button("Use this", Do(use_rename, name, side), aria_label=_what(each)))
        for side, each in enumerate(group)
    ]
    return el(
        ".item.unsettled",
        el(".bar", "The label", el("span.chip", group[0].edits[0].feature)),
        el("p.muted", _WHY["conflict"]),
        el(".bar.sides", sides, spacer(), link("Keep its name", Do(drop, name))),
        key=name,
    )


def _row(state: State, row_id: RowId) -> Node:
    row = state.data.position(row_id)
    text = row_summary(state.model, state.data.cells_of(row), 300)
    label = el("span.chip", label_text(state, row))
    return el(".bar.nowrap.grows", el("span.name.grows", text, title=text), label, _id(row_id))


def _id(row_id: RowId) -> Node:
    return el("span.muted.small.row-id", f"row {row_id}")


def _row_as_it_was(decision: Decision) -> Node:
    old, text = decision.edits[0].old_label, decision.excerpt or "a row"
    label = None if old is None else el("span.chip", value_text(old))
    name = _id(decision.row_name) if decision.row_name else None
    return el(".bar.nowrap", el("span.name.grows.muted", f"Was: {text}", title=text), label, name)


def _difference(state: State, decision: Decision) -> str:
    """Quote what differs in a changed row, as far as its excerpt shows."""
    data, old = state.choices.base.data, decision.edits[0].old_label
    row = data.position(decision.rows[0])
    was, now = (text.split(" · ") for text in (decision.excerpt, excerpt_of(data, row)))
    gone, new = [part for part in was if part not in now], [part for part in now if part not in was]
    if old is not None and old != data.label_of(row):
        gone, new = [*gone, f"label {value_text(old)}"], [*new, f"label {label_text(state, row)}"]
    if not (gone or new):
        return " The change is in a part that is not shown."
    return f" Was: {' · '.join(gone) or '(empty)'}. Now: {' · '.join(new) or '(empty)'}."


def _what(decision: Decision) -> str:
    if decision.is_rename:
        return f"Rename to {value_text(decision.label)}"
    if decision.is_removal:
        return "Remove the row"
    is_kept = decision.label == decision.edits[0].old_label
    parts = [f"{'Keep as' if is_kept else 'Relabel as'} {value_text(decision.label)}"]
    parts += [f"{name}: “{shortened(cell, 80)}”" for name, cell in decision.cells.items()]
    return "; ".join(parts)


def _use(decision: Decision, row: RowId) -> str:
    return f"Use this on row {row}: {_what(decision)}"


def _side(decision: Decision, choice: Child) -> Node:
    at = decision.edits[-1].at
    who = joined(decision.by) or decision.source or "Made here"
    about = f"{who}, {at[:10]}" if at else who
    return el(".side", el(".grows", el("b", _what(decision)), el("p.muted.small", about)), choice)
