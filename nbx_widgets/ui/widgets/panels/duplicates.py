"""Training rows that the model cannot tell apart, those with different labels first."""

from nbx_widgets.charts.verdict import TWIN_HINT
from nbx_widgets.charts.wording import counted
from nbx_widgets.questions.duplicates import Twins
from nbx_widgets.ui.state import review
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button, page
from nbx_widgets.ui.widgets.elements import Do, Node, el
from nbx_widgets.ui.widgets.rows import row_card


def render(state: State) -> Node:
    groups = review.duplicates(state)
    if not groups:
        return el("p.empty", "No two training rows have the same features.")
    start, stop, pager = page(state, "duplicates", len(groups), review.TWIN_GROUPS_A_PAGE)
    clashes = sum(group.disagree for group in groups)
    title = f"{counted(len(groups), 'group')} of twins, {clashes:,} with different labels"
    return el(
        ".stack",
        el(".bar", el("h3", title), el("span.spacer"), pager),
        el("p.small", TWIN_HINT),
        (_group(state, group) for group in groups[start:stop]),
    )


def _group(state: State, group: Twins) -> Node:
    data, rows = state.model.data, group.rows.tolist()
    start, stop, pager = page(state, f"twins of {rows[0]}", len(rows), 3)
    if group.disagree:
        title, thin = el("h3.wrong", f"{len(rows):,} rows with different labels"), None
    else:
        title = el("h3", f"{len(rows):,} rows with the same label")
        thin = button("Keep only the first", Do(review.remove_twins, rows[0]))
    return el(
        ".stack.twins",
        el(".bar", title, thin, el("span.spacer"), pager),
        (row_card(state, row) for row in rows[start:stop]),
        key=data.id_of(rows[0]),
    )
