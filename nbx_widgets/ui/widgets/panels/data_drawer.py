"""The Data drawer: the demos, and an upload with its preview."""

from nbx_widgets.charts.wording import counted, shortened
from nbx_widgets.data.readers import limits
from nbx_widgets.data.readers.labels import likely_marks
from nbx_widgets.data.readers.table import Table
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.demos import DEMOS
from nbx_widgets.ui.state import uploads, view
from nbx_widgets.ui.state.base import AnyState
from nbx_widgets.ui.state.draft import Draft
from nbx_widgets.ui.widgets.controls import button, drawer, file_button, page, select, switch
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.ui.widgets.reading_options import reading_options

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
    "Text: each word is a feature. List of tokens: keywords with a separator between. "
    "Category: one of a few values. Number or date: cut into up to five ranges."
)
_SEPARATORS = {";": "semicolon", ",": "comma", "|": "bar |", " ": "space"}
_PREVIEW_ROWS, _COLUMNS_A_PAGE = 5, 25


def render(state: AnyState, other_uploads: Child) -> Node:
    draft = state.view.draft
    content = _choices(state, other_uploads) if draft is None else _preview(state, draft)
    return drawer("Data", _unsaved(state), content)


def _unsaved(state: AnyState) -> Child:
    if not state.has_unsaved_edits:
        return None
    hint = "Let other data replace the edits."
    return el(
        ".bar",
        el("span.wrong", "Your edits are not saved, and other data would replace them."),
        button("Download them", Do(view.open_menu, "export")),
        switch("Discard", Do(view.flip, "discard"), state.is_on("discard"), hint),
    )


def _choices(state: AnyState, other_uploads: Child) -> Child:
    own = (
        el("b", "Open your own file"),
        el("span.muted", "CSV, TSV, Excel, Parquet, JSON Lines or ARFF"),
    )
    demos = (
        button(
            (el("b", demo.title), el("span.muted", demo.about)),
            Do(uploads.open_demo, name),
            "card",
            data_working="Opening the demo",
        )
        for name, demo in DEMOS.items()
    )
    purpose = el("span.muted", "Another label, or other features")
    columns = button((el("b", "Change the columns"), purpose), Do(uploads.change_columns), "card")
    most = limits.FILE_MB, limits.UNPACKED_MB, limits.ROWS, limits.FEATURES, limits.LABELS
    return [
        el(
            ".cards",
            file_button(own, Do(uploads.receive), "card.primary"),
            columns if state.view.source else None,
            other_uploads,
        ),
        el("p.small", f"Up to {', '.join(map(str, most))}. Your file is never changed."),
        el("h3", "Or try a demo"),
        el(".cards", demos),
    ]


def _preview(state: AnyState, draft: Draft) -> Child:
    another = button("Choose another file", Do(uploads.discard_draft))
    if draft.table is None:
        problem = el("p.wrong", draft.problem, role="alert")
        return [el(".bar", el("h3", draft.name), another), problem, reading_options(draft)]
    table, columns = draft.examples, list(draft.table.frame.columns)
    start, stop, pager = page(state, "columns", len(columns), _COLUMNS_A_PAGE)
    labels = [(None, "Choose…"), *((name, name) for name in columns)]
    size = f"{counted(len(table.frame), 'row')}, {counted(len(columns), 'column')}"
    notes, is_open = [*table.notes, *draft.doubts], state.is_on(uploads.READING)
    options = button("How the file is read", Do(view.flip, uploads.READING), aria_expanded=is_open)
    return [
        el(".bar", el("h3", table.name), el("span.muted", size), _sheet(table), options),
        reading_options(draft) if is_open else None,
        el("ul.notes", (el("li", note) for note in notes)) if notes else None,
        el(
            ".bar",
            el(
                "label.value",
                el("b", "Column to predict"),
                select("Column to predict", labels, draft.label, Do(uploads.set_label)),
            ),
            _likely_marks(draft),
            _separator(draft),
            button(
                "Explain this data",
                Do(uploads.open_draft),
                "button.primary",
                data_working="Counting the rows",
            ),
            another,
            el("span.spacer"),
            pager,
        ),
        el("p.small", f"Check what each column is. {_KIND_HINT}"),
        el(".scrolls", el("table.preview", (_column(draft, name) for name in columns[start:stop]))),
    ]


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
    choice = select(
        "Between tokens", _SEPARATORS.items(), draft.separator, Do(uploads.set_separator)
    )
    return el("label.value", "Between tokens", choice)


def _column(draft: Draft, name: str) -> Node:
    kind: Child = el("b", "To predict")
    if name != draft.label:
        kind = select(
            f"Kind of {name}", _KINDS.items(), draft.kinds[name], Do(uploads.set_kind, name)
        )
    cells = map(cell_text, draft.examples.frame[name].head(_PREVIEW_ROWS).tolist())
    is_out = name != draft.label and draft.kinds[name] == "identifier"
    return el(
        "tr.muted" if is_out else "tr",
        el("th", name, scope="row", title=name),
        el("td.kind", kind),
        (el("td", shortened(text, 80), title=shortened(text, 600)) for text in cells),
        key=name,
    )
