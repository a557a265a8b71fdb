"""Each label's record, and which labels are mixed up."""

from nbx_widgets.analysis.performance import label_performance
from nbx_widgets.data.types import Label
from nbx_widgets.ui.state import scoring, view
from nbx_widgets.ui.state.scoring import Scope
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button, card, empty, link, meter, more_link, tabs
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.views import palette
from nbx_widgets.views.confusion import confusion
from nbx_widgets.views.wording import counted, share, shortened

_BRIEF, _MOST_PAIRS = 6, 60
_FOUND = "Recall: of the rows with this label, the share that the model finds."
_RIGHT = "Precision: of the rows that the model gives this label, the share that have it."


def weakest(state: State, scope: Scope, in_full: bool) -> Node:
    table = label_performance(state.model, scope.record).by_label
    table = table.assign(answered=[int(size) for size in scope.answered])
    table = table[(table["rows"] > 0) | (table["answered"] > 0)]
    order = (table["recall"] + (table["rows"] == 0)).to_numpy().argsort(kind="stable")
    is_all = in_full or state.is_on("all-labels")

    def line(label: Label, rows: int, precision: float, recall: float, answered: int) -> Node:
        own = Do(view.open_list, scope.rows(f"Labelled {label}", given=label, order="least sure"))
        missed = scope.rows(
            f"Labelled {label}, but missed", given=label, only="wrong", order="surest"
        )
        false = scope.rows(f"Wrongly given {label}", predicted=label, only="wrong", order="surest")
        return el(
            "tr",
            el("td.text", link(str(label), own, title=str(label))),
            el("td.number", f"{rows:,}", click=own),
            _rate(recall, rows, Do(view.open_list, missed), "See those that it missed"),
            _rate(precision, answered, Do(view.open_list, false), "See the wrong ones"),
        )

    shown = table.iloc[order[: None if is_all else _BRIEF]].itertuples(name=None)
    heading = el(
        "tr",
        el("th.text", "Label"),
        el("th.number", "Rows"),
        el("th.rate", "Found", title=_FOUND, tabindex=0),
        el("th.rate", "Right when predicted", title=_RIGHT, tabindex=0),
    )
    more = more_link(state, "all-labels", f"All {len(table):,} labels")
    body = el("table.facts", heading, (line(*own) for own in shown))
    return card(
        "weakest",
        "Weakest labels",
        el("span.remark", scoring.rows_in_brief(state, scope)),
        body,
        more if len(table) > _BRIEF else None,
    )


def _rate(rate: float, total: int, do: Do, hint: str) -> Node:
    if not total:
        return el("td.rate.muted", "–")
    right = round(rate * total)
    content = meter(rate), share(right, total)
    return el("td.rate", button(content, do, "bare", title=f"{right:,} of {total:,}. {hint}."))


def mixed_up(state: State, scope: Scope, in_full: bool) -> Node:
    form, titles = state.pick("confusions", "list"), {"list": "List", "matrix": "Matrix"}
    forms = tabs("segmented", titles, form, Do(view.pick, "confusions"))
    ranked = _ranked(state, scope) if form == "list" or in_full else None
    matrix = _matrix(scope) if form == "matrix" or in_full else None
    return card("mixed-up", "Most often mixed up", forms, ranked, matrix)


def _cell_rows(scope: Scope, given: Label, predicted: Label) -> Do:
    title = f"Labelled {given}, predicted {predicted}"
    return Do(view.open_list, scope.rows(title, given=given, predicted=predicted, order="surest"))


def _ranked(state: State, scope: Scope) -> Child:
    pairs = label_performance(state.model, scope.record).confusions
    if pairs.empty:
        return empty("It makes no mistake on these rows.")
    shown = pairs.head(_MOST_PAIRS if state.is_on("all-pairs") else _BRIEF)

    def line(given: Label, predicted: Label, rows: int) -> Node:
        do = _cell_rows(scope, given, predicted)
        hint = f"{counted(rows, 'row')} labelled {given}, predicted {predicted}"
        names = (el("td.text", str(own), title=str(own), click=do) for own in (given, predicted))
        return el("tr", names, el("td.number", link(f"{rows:,}", do, aria_label=hint)))

    heading = el("tr", el("th", "In your file"), el("th", "Predicted"), el("th.number", "Rows"))
    lines = (line(*own) for own in shown.itertuples(index=False, name=None))
    more = more_link(state, "all-pairs", "More pairs") if len(pairs) > _BRIEF else None
    return el("table.facts", heading, lines), more


def _matrix(scope: Scope) -> Child:
    table, labels = confusion(scope.record), scope.record.labels
    shown = [labels[code] for code in table.labels]

    def cell(down: int, across: int) -> Node:
        count, pair = int(table.counts[down, across]), (shown[down], shown[across])
        if not count:
            return el("td")
        colour = palette.FOR if down == across else palette.AGAINST
        hint = f"{counted(count, 'row')} labelled {pair[0]}, predicted {pair[1]}"
        shade = f"background:{colour}{round(20 + 130 * table.shades[down, across]):02x}"
        text = f"{count}" if count < 10_000 else f"{count // 1000}k"
        do = _cell_rows(scope, *pair)
        return el("td", button(text, do, "count", title=hint, aria_label=hint, style=shade))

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
    key = "Down: the label in your file. Across: the predicted one."
    return (
        el(".scrolls", el("table.confusion", heading, rows, style=f"--labels:{len(shown)}")),
        el("p.remark", key, part if len(shown) < len(labels) else None),
    )
