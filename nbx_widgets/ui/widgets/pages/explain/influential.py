"""The training rows that weigh most in a prediction, and what retraining without them does."""

from nbx_widgets.data.types import RowId
from nbx_widgets.ui.state import edits, questions, view
from nbx_widgets.ui.state.rows import Rows
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button, link, spacer, tabs
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.ui.widgets.table import Column, Marks, row_table
from nbx_widgets.views.influence import meaning, size_text, title, trial_text
from nbx_widgets.views.wording import counted


def render(state: State, name: str, modes: Node, marks: Marks | None) -> Node:
    influence, pushes = questions.influence(state), state.picture.pushes
    names = [f"Towards {label}" for label in state.pair or ()] or ["Raise it", "Lower it"]
    titles = {1: el("span.name", names[0]), -1: el("span.name", names[1])}
    # A forest's number is a mean of its rows' numbers, which mostly have one sign.
    signs = [own for own in titles if state.pair or len(questions.influential_rows(state, own)[0])]
    sign = state.pick("behind side") if state.pick("behind side") in signs else [*signs, 1][0]
    rows, sizes = questions.influential_rows(state, sign)
    by_row = dict(zip(rows.tolist(), sizes.tolist(), strict=True))
    sides = tabs("pills", titles, sign, Do(view.reorder, name, "behind side"))
    top = questions.top_rows(state, sign) if questions.can_try_removing(state) else ()
    about = el("span.small.muted", meaning(influence, pushes))
    return row_table(
        state,
        name,
        Rows("The most influential rows", None, rows),
        [
            Column(
                title(influence), lambda row: size_text(influence, pushes, by_row[row]), look="size"
            )
        ],
        tools=modes,
        lead=(
            el(
                ".bar.counts",
                sides if len(signs) > 1 else None,
                about,
                spacer(),
                _offer(state, top),
            ),
            _outcome(state, top),
        ),
        marks=marks,
        is_brief=True,
    )


def _offer(state: State, rows: tuple[RowId, ...]) -> Child:
    if not rows or questions.trial_of(state, rows):
        return None
    return link(
        f"Retrain without the top {len(rows)}" if rows[1:] else "Retrain without it",
        Do(questions.try_removing, *rows),
        title="To see what really happens. Your data stays as it is.",
        data_working="Training",
    )


def _outcome(state: State, rows: tuple[RowId, ...]) -> Child:
    if (trial := questions.trial_of(state, rows)) is None:
        return None
    text = trial_text(trial.before, trial.after, state.pair)
    return el(
        ".bar.trial",
        el("span.grows", el("b", f"Retrained without the top {counted(len(rows), 'row')}: "), text),
        button("Remove them", Do(edits.remove_rows, *rows), title="Undo brings them back."),
        role="status",
    )
