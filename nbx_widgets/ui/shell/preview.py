"""The preview of an upload: how the file is read, and what each column is."""

from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.errors import Notice, counted
from nbx_widgets.io.labels import likely_marks
from nbx_widgets.io.new_rows import matched_columns
from nbx_widgets.io.roles import hidden_note
from nbx_widgets.io.table import Table
from nbx_widgets.models.built_in.choices import embedding_offer
from nbx_widgets.ui.kit.controls import (
    button,
    cautions,
    notes,
    page_of,
    select,
    spacer,
    switch,
)
from nbx_widgets.ui.kit.elements import Child, Do, Node, el
from nbx_widgets.ui.shell import saving, uploads
from nbx_widgets.ui.state.draft import Draft, has_predictions, new_column_name
from nbx_widgets.ui.state.state import State
from nbx_widgets.views.wording import number_text, shortened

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
_MOST_OFFERED = 100  # of the model's columns, in one list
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


def unsaved_warning(state: State, text: str = "other data or work would replace them") -> Child:
    if not state.has_unsaved_edits:
        return None
    return el(
        ".bar",
        el("span.wrong", f"Your edits are not saved, and {text}."),
        button("Download them", Do(saving.save_work)),
        switch("Discard", Do(uploads.toggle_discard), state.view.discards_edits),
    )


def render_preview(state: State, draft: Draft) -> tuple[str, Child]:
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
    if is_data and draft.awaits_labels:
        action = "Start labelling"
    elif is_data and draft.table and has_predictions(draft.table.frame):
        action = "Open this file"
    confirm = button(action, Do(_confirm), "button.primary", data_working="Reading the rows")
    shown = columns[start:stop]
    roles = _kinds(draft, shown) if is_data else _matches(state, draft, shown)
    return draft.name + use, [
        el(".bar", el("span.muted", size), _sheet(table), options),
        _reading_options(draft) if is_open else None,
        _as_data(state, draft) if is_data else _beside_data(state, draft),
        el(".bar", confirm, spacer(), pager),
        el("p.remark", _KIND_HINT) if is_data else None,
        el(".scrolls", el("table.preview", (_column(draft, name, roles[name]) for name in shown))),
    ]


def _confirm(state: State) -> State:
    if (draft := state.view.draft) and draft.purpose == "data":
        used = (name for name, kind in draft.kinds.items() if kind != "identifier")
        draft.examples.check_computed([str(draft.label), *used])
    return uploads.open_draft(state)


def _as_data(state: State, draft: Draft) -> Child:
    columns = [(None, "Choose…"), *((name, name) for name in draft.examples.frame.columns)]
    new = draft.label if draft.is_label_new else new_column_name(draft.examples)
    columns.append((new, "A new column: I have no labels yet"))
    name = el(
        "input.input", value=new, change=Do(uploads.name_label), aria_label="Its name", size=16
    )
    label = select("Column to predict", columns, draft.label, Do(uploads.set_label))
    summary, doubts = _to_predict(draft)
    hidden = [hidden_note(draft.hidden)] if draft.hidden else []
    is_same = uploads.is_same_data(state, draft)
    return [
        notes([*draft.examples.notes, *draft.doubts, *hidden]),
        el(
            ".bar",
            el("label.value", el("b", "Column to predict"), label),
            el("label.value", el("span.fixed", "Its name"), name) if draft.is_label_new else None,
            _number_switch(draft),
            None if draft.predicts_number else _likely_marks(draft),
            _separator(draft),
        ),
        summary,
        cautions(doubts),
        _by_meaning(draft) if draft.is_mostly_text else None,
        unsaved_warning(state, "only those that fit the new columns can stay")
        if is_same
        else unsaved_warning(state),
    ]


def _by_meaning(draft: Draft) -> Node:
    do = Do(uploads.amend, "by_meaning", not draft.by_meaning)
    return el(
        ".bar",
        switch("Read the texts for their meaning", do, draft.by_meaning),
        el("span.muted", "Often the best model, above all with few labels. ", embedding_offer()),
    )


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
    return [notes(remarks), _label_counts(sizes), cautions(map(_as_question, warnings))]


def _as_question(warning: str) -> str:
    """Pasted rows with other headings have to be mended, but here the user can match them."""
    if isinstance(warning, Notice) and warning.code == "no_feature_columns":
        return f"Say below which is which. The model reads: {warning.fields['needed']}."
    return warning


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


def _column(draft: Draft, name: str, role: Child) -> Node:
    cells = map(cell_text, draft.examples.frame[name].head(_PREVIEW_ROWS).tolist())
    is_out = name != draft.label and draft.kinds.get(name) == "identifier"
    mark = el("span.muted", " (hidden)") if name in draft.examples.hidden_columns else None
    return el(
        "tr.muted" if is_out else "tr",
        el("th", name, mark, scope="row", title=name),
        el("td.kind", role),
        (el("td", shortened(text, 80), title=shortened(text, 600)) for text in cells),
        key=name,
    )


def _kinds(draft: Draft, names: list[str]) -> dict[str, Child]:
    kinds = draft.kinds
    return {
        name: el("b", "To predict")
        if name == draft.label
        else select(f"Kind of {name}", _KINDS.items(), kinds[name], Do(uploads.set_kind, name))
        for name in names
    }


def _matches(state: State, draft: Draft, headings: list[str]) -> dict[str, Child]:
    """Say what each column is to the model. Unless the names settle that, the user chooses."""
    data, table = state.data, draft.examples
    if table.whole is not None:  # one text a line
        return dict.fromkeys(headings, _KINDS["text"])
    needed = [*([data.label_column] if draft.purpose == "test" else []), *data.featurizer.headings]
    matched = matched_columns(table, data, needed)
    offered, taken = needed, set(matched.values())
    if table.has_header and taken.issuperset(needed) and not table.reading.matched:
        roles = {name: _KINDS[column.kind] for name, column in data.featurizer.columns.items()}
        roles |= {data.label_column: "To predict"} if draft.purpose == "test" else {}
        return {name: roles.get(matched.get(name, ""), "Not used") for name in headings}
    if len(needed) > _MOST_OFFERED:
        offered = [name for name in needed if name not in taken][:_MOST_OFFERED]

    def choice(heading: str) -> Node:
        name = matched[heading] if matched.get(heading) in needed else ""
        options = {"": "Not used"} | {each: f"Use as “{each}”" for each in [*offered, name] if each}
        return select(f"Use {heading} as", options.items(), name, Do(_match, heading))

    return {heading: choice(heading) for heading in headings}


def _match(state: State, heading: str, name: str) -> State:
    """Say which of the model's columns a heading stands for. Only one can stand for each."""
    draft = state.view.draft
    told = draft.options.get("matched", ()) if draft else ()
    kept = [(old, "" if meant == name else meant) for old, meant in told if old != heading]
    read = uploads.reread(state, "matched", [*kept, (heading, name)])
    return state.viewing(draft=read.view.draft)  # on the same page of columns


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
