"""What takes a page's place for a moment: the choice of data, a file's preview, a row's form."""

import time
from pathlib import Path

from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.demos import DEMOS
from nbx_widgets.errors import counted
from nbx_widgets.io import limits
from nbx_widgets.ui.kit.controls import (
    button,
    cell_fields,
    described,
    file_button,
    link,
    notes,
    spacer,
)
from nbx_widgets.ui.kit.elements import Child, Do, Node, el
from nbx_widgets.ui.shell import earlier as earlier_work
from nbx_widgets.ui.shell import uploads
from nbx_widgets.ui.shell.preview import render_preview, unsaved_warning
from nbx_widgets.ui.state import edits, navigation
from nbx_widgets.ui.state.state import NEW_ROW, State
from nbx_widgets.views.summary import data_summary
from nbx_widgets.work.storage import Earlier

_SPANS = {"day": 86_400, "hour": 3_600, "minute": 60}


def render(state: State) -> Node:
    if state.view.drawer == "row":
        title, content = _row_form(state)
    elif state.view.draft:
        title, content = render_preview(state, state.view.draft)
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
    saved = described("Open saved work", "Yours or a colleague's; it adds to this work")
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
        unsaved_warning(state),
        el(
            ".choices",
            file_button(upload, Do(uploads.open_file), "choice.primary"),
            button(columns, Do(uploads.change_columns), "choice") if state.view.source else None,
            _back_to_first(state),
            file_button(test, Do(navigation.preview_upload, "test"), "choice"),
            button(removal, Do(uploads.remove_test_set), "choice") if in_use else None,
            file_button(saved, Do(earlier_work.open_work_file), "choice"),
        ),
        el("p.remark", f"Up to {', '.join(map(str, most))}. Your file is never changed."),
        _earlier_list(state),
        el("h3", "Or try a demo"),
        el(".choices", demos),
    ]


def earlier_text(earlier: Earlier) -> str:
    """Describe earlier work by its age, as the server may be in another time zone."""
    age = time.time() - earlier.time
    ago = (f"{counted(int(age // span), unit)} ago" for unit, span in _SPANS.items() if age >= span)
    data, size = earlier.work.data, earlier.work.size
    what = f"{counted(size, 'decision')} on {data.name}" if size else data.name
    return f"{what} (predicts {data.label_column}), saved {next(ago, 'just now')}"


def resume_button(earlier: Earlier, look: str = "button") -> Node:
    do = Do(earlier_work.resume, earlier.path.name)
    return button("Go on from there", do, look, data_working="Opening your work")


def damage_text(path: Path) -> str:
    return f"Some earlier work is damaged, and cannot be opened: {path}."


def _back_to_first(state: State) -> Child:
    if state.saving.first is None or not earlier_work.can_go_back(state):
        return None
    back = described(f"Back to {state.saving.first.data.name}", "What this dashboard began with")
    return button(back, Do(earlier_work.go_back), "choice")


def _earlier_list(state: State) -> Child:
    lines = [_earlier_line(state, earlier) for earlier in state.saving.earlier]
    lines += [
        el(".bar", el("span.wrong", damage_text(path)), _delete(state, path))
        for path in state.saving.damaged
    ]
    return (el("h3", "Earlier work"), lines) if lines else None


def _earlier_line(state: State, earlier: Earlier) -> Node:
    name, can_open = earlier.path.name, earlier_work.can_open(state, earlier)
    carry = link("Carry it over to this data", Do(earlier_work.carry, name))
    return el(
        ".bar",
        resume_button(earlier) if can_open else None,
        el("span", earlier_text(earlier)),
        None if can_open else el("span.muted", "It goes on when its program opens that data."),
        carry if earlier_work.can_carry(state, earlier) else None,
        link("Download", Do(earlier_work.download, name)),
        _delete(state, earlier.path),
    )


def _delete(state: State, path: Path) -> Child:
    """Offer to delete work. It asks first, as Undo cannot bring a file back."""
    if state.view.deleting != path.name:
        return link("Delete", Do(earlier_work.ask_to_delete, path.name))
    return (
        link("Keep it", Do(earlier_work.ask_to_delete, None)),
        button("Delete for good", Do(earlier_work.delete, path.name)),
    )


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
