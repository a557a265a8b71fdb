"""The choice of data: a file of one's own, what goes with it, or a demo."""

from nbx_widgets.demos import DEMOS
from nbx_widgets.io import limits
from nbx_widgets.ui.state import downloads, uploads, view, work
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button, described, file_button, notes, switch
from nbx_widgets.ui.widgets.earlier_work import earlier_list
from nbx_widgets.ui.widgets.elements import Child, Do, el
from nbx_widgets.views.summary import data_summary


def render(state: State) -> Child:
    own = described("Open your own file", "CSV, TSV, Excel, Parquet, JSON Lines or ARFF")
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
        unsaved(state),
        el(
            ".choices",
            file_button(own, Do(uploads.receive, "data"), "choice.primary"),
            button(columns, Do(uploads.change_columns), "choice") if state.view.source else None,
            file_button(test, Do(uploads.receive, "test"), "choice"),
            button(removal, Do(uploads.remove_test_set), "choice") if in_use else None,
            file_button(saved, Do(work.open_work), "choice"),
        ),
        el("p.remark", f"Up to {', '.join(map(str, most))}. Your file is never changed."),
        earlier_list(state),
        el("h3", "Or try a demo"),
        el(".choices", demos),
    ]


def unsaved(state: State, text: str = "other data or work would replace them") -> Child:
    if not state.has_unsaved_edits:
        return None
    return el(
        ".bar",
        el("span.wrong", f"Your edits are not saved, and {text}."),
        button("Download them", Do(downloads.save_work)),
        switch("Discard", Do(view.flip, "discard"), state.is_on("discard")),
    )
