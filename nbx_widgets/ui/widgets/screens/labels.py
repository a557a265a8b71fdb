"""The screen for a model that gives each label a score."""

from collections.abc import Callable, Iterator, Sequence

from nbx_widgets.charts.wording import counted
from nbx_widgets.report import corrected
from nbx_widgets.ui.state import downloads, uploads, work
from nbx_widgets.ui.state.session import Unasked
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import file_button
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.ui.widgets.panel import Panel, Plain, box
from nbx_widgets.ui.widgets.panels import (
    duplicates,
    edit_list,
    influence,
    picker,
    selector,
    summary,
    suspects,
    top_features,
    trace,
    training_rows,
    verdict,
    what_if,
    why_not,
)
from nbx_widgets.ui.widgets.panels.compare import ComparePanel
from nbx_widgets.ui.widgets.panels.graph import GraphPanel
from nbx_widgets.ui.widgets.screen import Heading, Offer
from nbx_widgets.ui.widgets.surface import Dispatch
from nbx_widgets.ui.widgets.tabs import Tabs

_WAIT = "Copies of the model are being trained, to hold rows out. This list follows."
_CORRECTED = "Every row and column, with your edits"


class LabelScreen:
    def __init__(self, do: Dispatch) -> None:
        query = Plain(do, "picker", picker.render)
        sentence = Plain(do, "prediction", verdict.render)
        record = Plain(do, "track-record", verdict.render_record)
        switches = Plain(do, "switches", what_if.render)
        graph, features = GraphPanel(do), Plain(do, "selector", selector.render)
        tabs = Tabs(
            do,
            {
                "compare": ("Compare labels", ComparePanel(do)),
                "rows": ("Training rows", Plain(do, "context", training_rows.render)),
                "trace": ("Data trace", Plain(do, "trace", trace.render)),
                "why-not": ("Why not?", Plain(do, "why-not", why_not.render)),
                "influence": ("Influential rows", _on_rows(do, "influence", influence.render)),
                "suspects": ("Suspect labels", _on_record(do, "suspects", suspects.render)),
                "top": ("Top features", Plain(do, "top", top_features.render)),
                "duplicates": ("Duplicates", _on_edits(do, "duplicates", duplicates.render)),
                "edits": ("Edits", _on_edits(do, "edits", edit_list.render)),
            },
            banner=Plain(do, "outcomes", edit_list.render_outcome),
        )
        folds = Plain(lambda action: do(Unasked(action)), "folds", summary.render_folds)
        # After an edit, the held-out record takes longest, so what needs it is drawn last.
        self._panels: list[Panel] = [
            graph,
            sentence,
            switches,
            features,
            record,
            query,
            tabs,
            folds,
        ]
        self.widget = box(
            "screen",
            query.widget,
            box("verdict", sentence.widget, record.widget),
            switches.widget,
            box("main", graph.widget, features.widget),
            tabs.widget,
            folds.widget,
        )

    def show(self, state: State) -> None:
        for panel in self._panels:
            panel.show(state)

    def hide(self) -> None:
        for panel in self._panels:
            panel.hide()

    def heading(self, state: State) -> Heading:
        return summary.heading(state)

    def offers(self, state: State) -> Sequence[Offer]:
        offers = [
            Offer(
                "Report (HTML)",
                "One page to send or print. It quotes some training rows",
                Do(downloads.save_report),
            ),
            Offer(
                "Figure (SVG)", "The graph and the gains, for a paper", Do(downloads.save_figure)
            ),
            Offer("Numbers (JSON)", "This explanation, for programs", Do(downloads.save_json)),
        ]
        if not state.edit_obstacle:
            offers += _corrected_data(state)
        return [
            *offers,
            Offer(
                "Work in progress", "Query, focus and edits, to open later", Do(downloads.save_work)
            ),
        ]

    def uploads(self, state: State) -> Child:
        def card(title: str, purpose: str, do: Do) -> Node:
            return file_button((el("b", title), el("span.muted", purpose)), do, "card")

        test = card(
            "Add a test set", "Labelled rows that edits never touch", Do(uploads.receive_test_set)
        )
        saved = card("Open saved work", "From Export, on this same data", Do(work.open_work))
        return [saved, None if state.edit_obstacle else test]


def _corrected_data(state: State) -> Iterator[Offer]:
    data, guarded = state.model.data, downloads.guarded_cells(state)
    excel = csv = _CORRECTED
    if left_out := corrected.other_sheets(data):
        excel = f"This sheet, with your edits. It leaves out {counted(left_out, 'other sheet')}"
    if guarded:
        csv += f". {counted(guarded, 'cell')} that Excel would run will start with an apostrophe"
    yield Offer("Corrected data (Excel)", excel, Do(downloads.save_excel))
    yield Offer("Corrected data (CSV)", csv, Do(downloads.save_csv))
    form, exact = corrected.exact_format(data), Do(downloads.save_exact_copy)
    if form != "CSV":
        yield Offer(f"Exact copy ({form})", "Your file with your edits, for programs", exact)
    elif guarded:
        yield Offer("Exact copy (CSV)", "No apostrophes. For programs, not for Excel", exact)


def _on_rows(do: Dispatch, name: str, render: Callable[[State], Node]) -> Plain:
    """A panel that needs the training rows, and otherwise says so."""
    return Plain(
        do, name, lambda s: render(s) if s.model.data.has_rows else el("p.empty", s.obstacle)
    )


def _on_record(do: Dispatch, name: str, render: Callable[[State], Node]) -> Plain:
    """A panel that needs them held out."""
    return Plain(
        do, name, lambda s: render(s) if s.has_record else el("p.empty", s.obstacle or _WAIT)
    )


def _on_edits(do: Dispatch, name: str, render: Callable[[State], Node]) -> Plain:
    """A panel that needs the training rows in memory too."""
    return Plain(
        do, name, lambda s: el("p.empty", s.edit_obstacle) if s.edit_obstacle else render(s)
    )
