"""An uploaded table before it is used: as data, as a test set, or as rows to predict."""

from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.io.labels import likely_marks
from nbx_widgets.io.roles import match_column
from nbx_widgets.io.table import Table
from nbx_widgets.ui.state import uploads, view
from nbx_widgets.ui.state.draft import Draft
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button, cautions, notes, page, select, spacer, switch
from nbx_widgets.ui.widgets.drawers.data import unsaved
from nbx_widgets.ui.widgets.drawers.reading_options import reading_options
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.views.wording import counted, number_text, shortened

_KINDS = {
    "text": "Text",
    "tokens": "List of tokens",
    "category": "Category",
    "number": "Number",
    "date": "Date or time",
    "id": "Name of the row",
    "identifier": "Leave out",
}
_KIND_HINT = (
    "Check what each column is. Text: each word counts. List of tokens: keywords with a separator "
    "between. Category: one of a few values. Number or date: has an order."
)
_PURPOSES = {
    "data": ("", "Explain this data"),
    "test": (" as a test set", "Use as the test set"),
    "new": (" to predict", "Predict these rows"),
}
_SEPARATORS = {";": "semicolon", ",": "comma", "|": "bar |", " ": "space"}
_PREVIEW_ROWS, _COLUMNS_A_PAGE, _LABELS_SHOWN = 5, 25, 8


def render(state: State, draft: Draft) -> tuple[str, Child]:
    use, action = _PURPOSES[draft.purpose]
    if draft.table is None:
        return draft.name + use, [cautions([draft.problem]), reading_options(draft)]
    table, columns = draft.examples, list(draft.table.frame.columns)
    start, stop, pager = page(state, "columns", len(columns), _COLUMNS_A_PAGE)
    size = f"{counted(len(table.frame), 'row')}, {counted(len(columns), 'column')}"
    is_open, is_data = state.is_on(uploads.READING), draft.purpose == "data"
    options = button("How the file is read", Do(view.flip, uploads.READING), aria_expanded=is_open)
    confirm = button(
        action, Do(uploads.open_draft), "button.primary", data_working="Reading the rows"
    )
    return draft.name + use, [
        el(".bar", el("span.muted", size), _sheet(table), options),
        reading_options(draft) if is_open else None,
        _as_data(state, draft) if is_data else _beside_data(state, draft),
        el(".bar", confirm, spacer(), pager),
        el("p.remark", _KIND_HINT) if is_data else None,
        el(
            ".scrolls", el("table.preview", (_column(state, draft, n) for n in columns[start:stop]))
        ),
    ]


def _as_data(state: State, draft: Draft) -> Child:
    columns = [(None, "Choose…"), *((name, name) for name in draft.examples.frame.columns)]
    label = select("Column to predict", columns, draft.label, Do(uploads.set_label))
    summary, doubts = _to_predict(draft)
    is_same = uploads.is_same_data(state, draft)
    return [
        notes([*draft.examples.notes, *draft.doubts]),
        el(
            ".bar",
            el("label.value", el("b", "Column to predict"), label),
            _number_switch(draft),
            None if draft.predicts_number else _likely_marks(draft),
            _separator(draft),
        ),
        summary,
        cautions(doubts),
        unsaved(state, "only those that fit the new columns can stay")
        if is_same
        else unsaved(state),
    ]


def _to_predict(draft: Draft) -> tuple[Child, list[str]]:
    """What the column holds, and what speaks against it."""
    if not draft.predicts_number:
        counts, doubts = draft.label_counts if draft.label is not None else ({}, [])
        return _label_counts(counts), doubts
    numbers, doubts = draft.targets
    if doubts:
        return None, doubts
    span = f"from {number_text(numbers.min())} to {number_text(numbers.max())}"
    return el("p.muted.label-counts", f"{counted(len(numbers), 'number')}, {span}."), []


def _number_switch(draft: Draft) -> Child:
    if not (draft.may_be_number or draft.predicts_number):
        return None
    do = Do(uploads.amend, "is_number", not draft.predicts_number)
    hint = "Predict an amount, such as a price. Unticked, each different value is a label."
    return switch("A number, not labels", do, draft.predicts_number, hint)


def _beside_data(state: State, draft: Draft) -> Child:
    rows, remarks, warnings = uploads.trial(state, draft)
    labels = rows.labels if rows is not None and state.data.labels else None
    counts = None if labels is None else labels.map(cell_text).value_counts()
    own = {} if counts is None else {str(label): int(size) for label, size in counts.items()}
    return [notes(remarks), _label_counts(own), cautions(warnings)]


def _label_counts(counts: dict[str, int]) -> Child:
    chips = [
        el("span.chip", el("span.name", shortened(label, 40)), el("span.muted", f"{size:,}"))
        for label, size in list(counts.items())[:_LABELS_SHOWN]
    ]
    more = f"and {len(counts) - len(chips):,} more" if len(counts) > len(chips) else None
    title = el("span.muted", f"{counted(len(counts), 'label')}:")
    return el(".chips.label-counts", title, chips, more) if counts else None


def _sheet(table: Table) -> Child:
    if len(table.sheets) < 2:
        return None
    sheets = ((name, name) for name in table.sheets)
    choice = select("Sheet", sheets, table.sheet, Do(uploads.reread, "sheet"))
    return el("label.value", "Sheet", choice)


def _likely_marks(draft: Draft) -> Child:
    if draft.label is None or not (marks := likely_marks(draft.label_cells)):
        return None
    is_on, text = bool(draft.options.get("missing_labels")), ", ".join(marks)
    return switch(
        f"No label: {shortened(text, 50)}",
        Do(uploads.set_missing_labels, "" if is_on else text),
        is_on,
        "Rows with these marks can be explained, but the model does not learn from them.",
    )


def _separator(draft: Draft) -> Child:
    if "tokens" not in draft.kinds.values():
        return None
    do = Do(uploads.amend, "separator")
    choice = select("Between tokens", _SEPARATORS.items(), draft.separator, do)
    return el("label.value", "Between tokens", choice)


def _column(state: State, draft: Draft, name: str) -> Node:
    role: Child = el("b", "To predict")
    if draft.purpose != "data":
        role = _role_beside_data(state, draft, name)
    elif name != draft.label:
        do = Do(uploads.set_kind, name)
        role = select(f"Kind of {name}", _KINDS.items(), draft.kinds[name], do)
    cells = map(cell_text, draft.examples.frame[name].head(_PREVIEW_ROWS).tolist())
    is_out = name != draft.label and draft.kinds.get(name) == "identifier"
    return el(
        "tr.muted" if is_out else "tr",
        el("th", name, scope="row", title=name),
        el("td.kind", role),
        (el("td", shortened(text, 80), title=shortened(text, 600)) for text in cells),
        key=name,
    )


def _role_beside_data(state: State, draft: Draft, name: str) -> str:
    data, known = state.data, state.data.encoder.columns
    own = match_column([*known, data.label_column], name)
    if own in known:
        return _KINDS[known[str(own)].kind]
    if own is not None and draft.purpose == "test":
        return "To predict"
    is_placed = not draft.examples.has_header and uploads.trial(state, draft).rows is not None
    return "By its place" if is_placed else "Not used"
