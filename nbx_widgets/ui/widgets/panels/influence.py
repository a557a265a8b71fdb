"""The training rows that push a prediction hardest each way, and a set that flips it."""

from nbx_widgets.charts.units import units_of
from nbx_widgets.charts.wording import counted, shortened, signed
from nbx_widgets.ui.state import edits, focus, questions
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button, hinted, label_select, page
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.ui.widgets.rows import row_card

_PAGE = 4
_HINT = "Influence: how much of the gap between the two labels would go if this row were removed."
_METHODS = {
    "closed form": "",
    "estimate": "These are estimates: remove a row to see what really happens. ",
    "nearest rows": "These are the nearest rows of each label: this model has no better measure. ",
}


def render(state: State) -> Node:
    first, second = state.pair
    choices = (
        label_select(state, "First label", first, Do(focus.set_first)),
        label_select(state, "Second label", second, Do(focus.set_second)),
    )
    return el(
        "",
        el(".bar.equation", _flip(state)),
        el(
            "p.small.remark",
            _METHODS[questions.influence(state).method],
            "Marked: the rarest features that a row shares with the query.",
        ),
        el(
            ".halves",
            _side(state, "pushing", choices[0], 1),
            _side(state, "pulling", choices[1], -1),
        ),
    )


def _flip(state: State) -> Child:
    if state.edit_obstacle:
        return el("span.muted", state.edit_obstacle)
    if state.model.trainer and not questions.is_patient(state):  # each try takes a new fit
        search = Do(questions.search_longer)
        return button(
            "Find rows whose removal flips this prediction", search, data_working="Searching"
        )
    flip = questions.flip(state)
    if flip.timed_out:
        longer = button("Search longer", Do(questions.search_longer), data_working="Searching")
        text = "The search for rows whose removal flips this prediction ran out of time."
        return [text, None if questions.is_patient(state) else longer]
    if not flip.rows:
        return "No set of rows was found whose removal flips this prediction."
    ids = ", ".join(map(str, flip.rows[:6])) + (", …" if len(flip.rows) > 6 else "")
    caveat = " A smaller set may exist." if len(flip.rows) > 1 else ""
    without = "Without ", el("b", counted(len(flip.rows), "row")), f" ({ids}), "
    return [
        el("span.grows", without, f"the prediction becomes {flip.favourite}.{caveat}"),
        button(
            "Try it", Do(edits.remove_rows, *flip.rows), title="Remove them. Undo brings them back."
        ),
    ]


def _side(state: State, name: str, choice: Node, sign: int) -> Node:
    data, (label, other) = state.model.data, state.pair[::sign]
    found = questions.influential_rows(state, sign, (state.view.pages.get(name, 0) + 1) * _PAGE)
    start, stop, pager = page(state, name, found.total, _PAGE)
    data.prefetch(found.rows[start:stop])

    def card(row: int, size: float) -> Node:
        relabel = button(
            f"Relabel as {shortened(str(other), 18)}",
            Do(edits.relabel, data.id_of(row), other),
            title=f"Relabel as {other}",
        )
        note = el("b.influence-size", _size(state, size))
        can_relabel = data.label_of(row) == label and not state.edit_obstacle
        shared = questions.shared_with_query(state, row)
        return row_card(state, row, shared, note=note, actions=relabel if can_relabel else None)

    shown = zip(found.rows[start:stop].tolist(), found.sizes[start:stop].tolist(), strict=True)
    return el(
        f".stack.{name}",
        el(".bar.nowrap", el("h3.fixed", "Towards"), choice, el("span.spacer"), pager),
        [card(row, size) for row, size in shown] or el("p.empty", "No row pushes this way."),
    )


def _size(state: State, size: float) -> Node:
    influence, units = questions.influence(state), units_of(state.explanation)
    if influence.method == "nearest rows":
        return hinted(f"similarity {size:.2f}", "1 for a row that is just like the query.")
    about = "" if influence.is_exact else "about "
    return hinted(f"{about}{signed(size)} {units.name}", f"{_HINT} {units.meaning.capitalize()}.")
