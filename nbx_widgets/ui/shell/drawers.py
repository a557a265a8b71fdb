"""What takes a page's place for a moment: the choice of data, a file's preview, a row's form."""

import time

from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.demos import DEMOS
from nbx_widgets.errors import counted
from nbx_widgets.io import limits
from nbx_widgets.io.labels import likely_marks
from nbx_widgets.io.roles import match_column
from nbx_widgets.io.table import Table
from nbx_widgets.ui.kit.controls import (
    button,
    cautions,
    cell_fields,
    described,
    file_button,
    link,
    notes,
    page_of,
    select,
    spacer,
    switch,
)
from nbx_widgets.ui.kit.elements import Child, Do, Node, el
from nbx_widgets.ui.shell import saving, uploads
from nbx_widgets.ui.state import edits, navigation
from nbx_widgets.ui.state.draft import Draft
from nbx_widgets.ui.state.state import NEW_ROW, State
from nbx_widgets.views.summary import data_summary
from nbx_widgets.views.wording import number_text, shortened
from nbx_widgets.work.storage import Earlier

_SPANS = {"day": 86_400, "hour": 3_600, "minute": 60}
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
_CHOICES: dict[str, tuple[str, dict[object, str]]] = {
    "delimiter": (
        "Between cells",
        {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar |", " ": "space"},
    ),
    "decimal": ("Decimal mark", {".": "point: 1.5", ",": "comma: 1,5"}),
    "day_first": ("01/02/2024 is", {True: "1 February", False: "January 2"}),
    "encoding": (
        "Encoding",
        {
            "utf-8": "UTF-8",
            "utf-16-le": "UTF-16",
            "cp1252": "Western European",
            "mac-roman": "Western European (Mac)",
            "cp1250": "Central European",
            "cp1257": "Baltic",
            "cp1251": "Cyrillic",
            "cp1253": "Greek",
            "cp1254": "Turkish",
            "cp1255": "Hebrew",
            "cp1256": "Arabic",
            "cp874": "Thai",
            "cp932": "Japanese",
            "gb18030": "Chinese, simplified",
            "cp950": "Chinese, traditional",
            "cp949": "Korean",
        },
    ),
}


def render(state: State) -> Node:
    if state.view.drawer == "row":
        title, content = _row_form(state)
    elif state.view.draft:
        title, content = _preview(state, state.view.draft)
    else:
        title, content = "Data", _data_choices(state)
    close = button("Close", Do(navigation.close_drawer), data_escape=True)
    top = el(".bar", el("h2.name", title), spacer(), close)
    return el("section.card.sheet", top, content, aria_label=title, key=title)


def _data_choices(state: State) -> Child:
    upload = described("Open your own file", "CSV, TSV, Excel, Parquet, JSON Lines or ARFF")
    in_use = state.model.test and f"In place of {state.model.test.name}"
    test = described("Add a test set", in_use or "Labelled rows that edits never touch")
    removal = described("Remove the test set", "Undo brings it back")
    saved = described("Open saved work", "From Export, on this same data")
    columns = described("Change the columns", "Another label, or other features")
    demos = (
        button(
            described(demo.title, demo.about),
            Do(uploads.open_demo, name),
            "choice",
            data_working="Opening the demo",
        )
        for name, demo in DEMOS.items()
    )
    most = limits.FILE_MB, limits.UNPACKED_MB, limits.ROWS, limits.FEATURES, limits.LABELS
    return [
        el("p.summary", el("b", state.data.name), f": {data_summary(state.model)}"),
        notes(state.data.notes),
        _unsaved(state),
        el(
            ".choices",
            file_button(upload, Do(uploads.open_file), "choice.primary"),
            button(columns, Do(uploads.change_columns), "choice") if state.view.source else None,
            file_button(test, Do(navigation.preview_upload, "test"), "choice"),
            button(removal, Do(uploads.remove_test_set), "choice") if in_use else None,
            file_button(saved, Do(saving.load_work), "choice"),
        ),
        el("p.remark", f"Up to {', '.join(map(str, most))}. Your file is never changed."),
        _earlier_list(state),
        el("h3", "Or try a demo"),
        el(".choices", demos),
    ]


def _unsaved(state: State, text: str = "other data or work would replace them") -> Child:
    if not state.has_unsaved_edits:
        return None
    return el(
        ".bar",
        el("span.wrong", f"Your edits are not saved, and {text}."),
        button("Download them", Do(saving.save_work)),
        switch("Discard", Do(uploads.toggle_discard), state.view.discards_edits),
    )


def earlier_text(earlier: Earlier) -> str:
    """Describe earlier work by its age, as the server may be in another time zone."""
    age = time.time() - earlier.time
    ago = (f"{counted(int(age // span), unit)} ago" for unit, span in _SPANS.items() if age >= span)
    data, size = earlier.work.data, len(earlier.work.edits)
    what = f"{counted(size, 'decision')} on {data.name}" if size else data.name
    return f"{what} (predicts {data.label_column}), saved {next(ago, 'just now')}"


def resume_button(earlier: Earlier, look: str = "button") -> Node:
    do = Do(uploads.resume, earlier.path.name)
    return button("Go on from there", do, look, data_working="Opening your work")


def _earlier_list(state: State) -> Child:
    if not state.saving.earlier:
        return None
    lines = (
        el(
            ".bar",
            resume_button(earlier),
            el("span", earlier_text(earlier)),
            _delete(state, earlier),
        )
        for earlier in state.saving.earlier
    )
    return el("h3", "Earlier work"), lines


def _delete(state: State, earlier: Earlier) -> Child:
    """Offer to delete work. It asks first, as Undo cannot bring a file back."""
    if state.view.deleting != earlier.path.name:
        return link("Delete", Do(uploads.ask_to_delete, earlier.path.name))
    return (
        link("Keep it", Do(uploads.ask_to_delete, None)),
        button("Delete for good", Do(uploads.delete, earlier.path.name)),
    )


def _preview(state: State, draft: Draft) -> tuple[str, Child]:
    use, action = _PURPOSES[draft.purpose]
    if draft.table is None:
        return draft.name + use, [cautions([draft.problem]), _reading_options(draft)]
    table, columns = draft.examples, list(draft.table.frame.columns)
    start, stop, pager = page_of(state, "columns", len(columns), _COLUMNS_A_PAGE)
    size = f"{counted(len(table.frame), 'row')}, {counted(len(columns), 'column')}"
    is_open, is_data = state.view.shows_reading_options, draft.purpose == "data"
    options = button(
        "How the file is read", Do(uploads.toggle_reading_options), aria_expanded=is_open
    )
    confirm = button(
        action, Do(uploads.open_draft), "button.primary", data_working="Reading the rows"
    )
    return draft.name + use, [
        el(".bar", el("span.muted", size), _sheet(table), options),
        _reading_options(draft) if is_open else None,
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
        _unsaved(state, "only those that fit the new columns can stay")
        if is_same
        else _unsaved(state),
    ]


def _to_predict(draft: Draft) -> tuple[Child, list[str]]:
    """Say what the column to predict holds, and what speaks against it."""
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
    rows, remarks, warnings = uploads.trial_reading(state, draft)
    labels = rows.labels if rows is not None and state.data.labels else None
    counts = None if labels is None else labels.map(cell_text).value_counts()
    sizes = {} if counts is None else {str(label): int(size) for label, size in counts.items()}
    return [notes(remarks), _label_counts(sizes), cautions(warnings)]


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
    data, known = state.data, state.data.featurizer.columns
    matched = match_column([*known, data.label_column], name)
    if matched in known:
        return _KINDS[known[str(matched)].kind]
    if matched is not None and draft.purpose == "test":
        return "To predict"
    is_placed = (
        not draft.examples.has_header and uploads.trial_reading(state, draft).rows is not None
    )
    return "By its place" if is_placed else "Not used"


def _reading_options(draft: Draft) -> Node:
    """Draw the options that apply to the file's format, as far as that is known."""
    table, options = draft.table, draft.options
    form = table.origin.format if table and table.origin else "CSV"
    header = "" if table is None else "none"
    if table and table.header_place is not None:
        header = str(table.header_place + 1)
    keeps = bool(options.get("keep_every_row"))
    marks = ", ".join(options.get("missing_labels", ()))

    controls = []
    if form in ("CSV", "Excel"):
        controls.append(_field("Header in row", header, "1, or none", Do(uploads.set_header)))
    if form == "CSV":
        controls.append(_choice(draft, "delimiter"))
    if form not in ("Excel", "Parquet"):
        controls.append(_choice(draft, "encoding"))
    if table and draft.purpose == "data":
        controls += [_choice(draft, "decimal"), _choice(draft, "day_first")]
        do = Do(uploads.set_missing_labels)
        controls.append(_field("Marks for no label", marks, "such as N/A, ?", do))
    if table and form in ("CSV", "Excel"):
        hint = "Also what looks like totals, footnotes or units."
        do = Do(uploads.reread, "keep_every_row", not keeps)
        controls.append(switch("Keep every row", do, keeps, hint))
    return el(".reading", controls)


def _choice(draft: Draft, option: str) -> Node:
    title, values = _CHOICES[option]
    options, current = {None: "automatic", **values}, draft.options.get(option)
    options.setdefault(current, str(current))  # from work that a program's options went into
    control = select(title, options.items(), current, Do(uploads.reread, option))
    return el("label", el("span.muted", title), control, key=title)


def _field(title: str, text: str, hint: str, do: Do) -> Node:
    box = el("input.input", value=text, change=do, aria_label=title, placeholder=hint, size=14)
    return el("label", el("span.muted", title), box, key=title)


def _row_form(state: State) -> tuple[str, Child]:
    """Draw the form for a training row. A new row starts as the one that is explained."""
    data, row = state.data, state.view.edited_row
    is_new, listing = row == NEW_ROW, f"nbx-labels-{id(data)}"
    cells = state.original.query.cells if is_new else data.cells_of(row)
    label = el(
        "input.input",
        name=edits.LABEL_FIELD,
        value="" if is_new else cell_text(data.label_of(row)),
        list=listing,
        autocomplete="off",
    )
    form = el(
        "form.typing",
        cell_fields(data, cells, edits.CELL_PREFIX),
        el("label.field.wide", el("span.muted", f"{data.label_column} (to predict)"), label),
        el("datalist", (el("option", value=str(name)) for name in data.labels), id=listing),
        el("button.button.primary", "Add the row" if is_new else "Apply", type="submit"),
        submit=Do(edits.submit_row, None if is_new else data.id_of(row)),
        data_draft=True,
    )
    return "A new training row" if is_new else f"Edit row {data.id_of(row)}", form
