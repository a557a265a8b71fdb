"""Suspect labels, to review one by one, beside the held-out confusion matrix."""

from nbx_widgets.charts import palette
from nbx_widgets.charts.confusion import confusion
from nbx_widgets.charts.verdict import because, held_out_hint
from nbx_widgets.charts.wording import counted, shortened, signed
from nbx_widgets.public.explanations import Explanation
from nbx_widgets.ui.state import edits, review, view
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button, hinted, page, switch
from nbx_widgets.ui.widgets.elements import Do, Node, el
from nbx_widgets.ui.widgets.rows import row_card

_PAGE = 4
_SCORE_HINT = (
    "Suspect score: how strongly the other rows speak for another label. "
    "Below 0 they agree with the label. It orders your review; it is not a verdict."
)


def render(state: State) -> Node:
    return el(".halves", _list(state), _matrix(state))


def _list(state: State) -> Node:
    ranked, cell = review.suspects(state), review.confusion_cell(state)
    start, stop, pager = page(state, "suspects", len(ranked.rows), _PAGE)
    if cell:
        title = f"Labelled {cell[0]}, predicted {cell[1]}"
        other = button("All suspects", Do(review.open_cell, None))
    else:
        title, done = "The most doubtful labels first", len(review.reviewed(state))
        hint = "List the rows that you kept or relabelled too."
        other = switch(
            f"Show {done:,} reviewed", Do(view.flip, "reviewed"), state.is_on("reviewed"), hint
        )
    state.model.data.prefetch(ranked.rows[start:stop])
    cards = [
        _card(state, int(ranked.rows[at]), int(ranked.suggested[at]), float(ranked.scores[at]))
        for at in range(start, stop)
    ]
    return el(
        ".stack.suspect-list",
        el(".bar", el("h3", title), other if cell or done else None, el("span.spacer"), pager),
        cards or el("p.empty", "No row is left here."),
    )


def _card(state: State, row: int, code: int, score: float) -> Node:
    model = state.model
    row_id, given, suggested = model.data.id_of(row), model.data.label_of(row), model.labels[code]
    reason = because(Explanation.of_row(model, row, held_out=True), suggested, given)
    opening = "The other rows suggest " if score > 0 else "The other rows agree. Next best is "
    note = [
        el("span.muted", hinted(f"score {signed(score)}", _SCORE_HINT)),
        el("span.badge", "reviewed") if row_id in review.reviewed(state) else None,
        el("p.suggestion", opening, el("b", str(suggested)), f"{reason if score > 0 else ''}."),
    ]
    actions = [
        button(
            f"Accept “{shortened(str(suggested), 16)}”",
            Do(edits.relabel, row_id, suggested, True),
            title=f"Relabel as {suggested}",
        ),
        button(
            f"Keep “{shortened(str(given), 16)}”",
            Do(review.keep, row_id),
            title="The label is right",
            disabled=row_id in state.choices.kept,
        ),
    ]
    return row_card(state, row, note=note, actions=None if state.edit_obstacle else actions)


def _matrix(state: State) -> Node:
    labels = state.model.labels
    table, chosen = confusion(state.model.held_out, len(labels)), review.confusion_cell(state)
    shown = [labels[code] for code in table.labels]

    def cell(down: int, across: int) -> Node:
        count, pair = int(table.counts[down, across]), (shown[down], shown[across])
        if not count:
            return el("td")
        colour = palette.FOR if down == across else palette.AGAINST
        hint = f"{counted(count, 'row')} labelled {pair[0]}, predicted {pair[1]}"
        content = button(
            f"{count}" if count < 10_000 else f"{count // 1000}k",
            Do(review.open_cell, pair),
            "count",
            title=hint,
            aria_label=hint,
            aria_pressed=pair == chosen,
            style=f"background:{colour}{round(20 + 130 * table.shades[down, across]):02x}",
        )
        return el("td", content)

    places = range(len(shown))
    has_room = len(shown) <= 4  # for names over the columns, and not numbers
    tops = [shortened(str(shown[at]), 14) if has_room else f"{at + 1}" for at in places]
    sides = [str(shown[at]) if has_room else f"{at + 1} {shown[at]}" for at in places]
    heading = el("tr", el("th.side"), (el("th", tops[at], title=shown[at]) for at in places))
    rows = (
        el(
            "tr",
            el("th.side", sides[down], title=shown[down], scope="row"),
            (cell(down, across) for across in places),
        )
        for down in places
    )
    part = f" These are the {len(shown)} most mixed-up of {len(labels):,} labels."
    return el(
        ".stack",
        el("h3", hinted("Held-out confusion matrix", held_out_hint(state.model))),
        el(
            "p.small",
            "Down: the given label. Across: the predicted one. Click a count to list its rows.",
            part if len(shown) < len(labels) else None,
        ),
        el(".scrolls", el("table.confusion", heading, rows, style=f"--labels:{len(shown)}")),
    )
