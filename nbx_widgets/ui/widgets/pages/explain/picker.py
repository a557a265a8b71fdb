"""Choosing the row: search, or step through a list."""

from nbx_widgets.data.filters import parse
from nbx_widgets.ui.state import explaining, lists, view
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import (
    button,
    cautions,
    link,
    result,
    search_box,
    select,
    spacer,
)
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.ui.widgets.label_chip import label_text
from nbx_widgets.ui.widgets.row_text import summary_with_words

_RESULTS = 8


def render(state: State) -> Child:
    own = link("Type your own", Do(view.flip, explaining.TYPING))
    if not len(state.data.frame) and state.model.test is None:
        return el(".bar", own)
    walk, place = explaining.walk_of(state), explaining.place_in_walk(state)
    offered = {asked: asked.title for asked in lists.walks(state)}
    current = walk.asked if walk.asked in offered else None
    options = [*offered.items(), *([] if current else [(None, walk.title)])]
    count = f"{'–' if place is None else f'{place + 1:,}'} of {len(walk.rows):,}"
    search = el(
        "form.combo",
        search_box(state, "find", "Find a row"),
        el(".popup.results", _results(state)) if state.search("find").strip() else None,
        submit=Do(explaining.explain_found),
    )
    return (
        el(".bar.nowrap", search, _step("‹", "Previous row", -1), _step("›", "Next row", 1)),
        el(
            ".bar.nowrap.small.walk",
            select("Rows to step through", options, current, Do(explaining.choose_walk)),
            el("span.muted.place", count),
            spacer(),
            own,
        ),
    )


def _step(sign: str, name: str, direction: int) -> Node:
    do = Do(explaining.step, direction)
    return button(sign, do, "button.icon", aria_label=name, title=name, data_repeats=True)


def _results(state: State) -> Child:
    data, text = state.data, state.search("find")
    if problem := lists.problem_with(data, text):
        return cautions([problem])
    found, words = explaining.search_results(state, text), parse(data, text).words.split()
    data, rows = state.table_of(found), found.rows
    data.prefetch(rows[:_RESULTS])
    results = [
        result(
            (
                el("b.row-id", str(data.id_of(row))),
                el("span.name.grows", summary_with_words(state, row, words, data)),
                el("span.chip", label_text(state, row) if found.table is None else "test row"),
            ),
            Do(explaining.explain_result, row),
        )
        for row in rows[:_RESULTS].tolist()
    ]
    rest = f"And {len(rows) - _RESULTS:,} more. Press Enter to step through them all."
    return results or el("p.empty", "No row matches."), el("p.empty", rest) if rows[
        _RESULTS:
    ].size else None
