"""Each label's probability, and the explanation graph beside it."""

from nbx_widgets.charts.graph import TOP_LABELS, Graph, Key, explanation_graph
from nbx_widgets.charts.units import BITS, outcome, outcome_heading
from nbx_widgets.data.types import Label
from nbx_widgets.questions.explanations.labels import Explanation
from nbx_widgets.ui.state import edits, focus, lookup, view
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import PRESENCE_HINT, button, meter, swatch, switch
from nbx_widgets.ui.widgets.elements import Do, Node, el
from nbx_widgets.ui.widgets.figure import BarFigure, row_names
from nbx_widgets.ui.widgets.panel import box
from nbx_widgets.ui.widgets.surface import Dispatch, Surface

_SPLIT_HINT = (
    "Split each feature in two. Light: its prior, which is larger for a rare label. "
    "Dark: its count, which grows with the rows that have it."
)
_ZOOM_HINT = "Cut long residuals short, so that the focus features can be seen."


class GraphPanel:
    _graph: Graph

    def __init__(self, dispatch: Dispatch) -> None:
        self._dispatch = dispatch
        self._toolbar, self._names, self._legend = (
            Surface(dispatch, name) for name in ("toolbar", "names", "legend")
        )
        self.figure = BarFigure(
            dispatch,
            "stacked",
            BITS.graph_axis,
            lambda segment, row: self._graph.caption(segment, row),
            self._open,
        )
        chart = box("chart", self._names, self.figure.widget)
        self.widget = box("graph", self._toolbar, chart, self._legend)

    def show(self, state: State) -> None:
        row = state.explanation.row
        graph = self._graph = explanation_graph(
            state.explanation,
            state.choices.focus,
            split=state.is_on("split"),
            cut=state.view.cut,
            all_labels=state.is_on("all-labels"),
            pinned=[*state.pair, state.original.favourite, row.label if row else None],
        )
        height = min(max(256 // len(graph.drawn), 32), 84)
        self._toolbar.show(_toolbar(state, graph))
        self._names.show(_names(state, graph, height))
        colours = [segment.colour for segment in graph.segments]
        self.figure.retitle(graph.units.graph_axis)
        self.figure.show(graph.lengths, colours, graph.extent, height, graph.marks())
        # A key below many bars would be out of sight.
        self._legend.layout.order = "-1" if len(graph.drawn) > TOP_LABELS else None
        self._legend.show(_legend(state, graph))

    def hide(self) -> None:
        self.figure.is_shown = False
        vars(self).pop("_graph", None)

    def _open(self, segment: int, row: int) -> None:
        key, label = self._graph.segments[segment].key, self._graph.labels[row]
        if key is None:
            self._dispatch(Do(focus.compare_with, label))
        else:
            name = self._graph.explanation.features.names[key.feature]
            self._dispatch(Do(lookup.open_rows, name, label))


def _toolbar(state: State, graph: Graph) -> Node:
    count, is_helping = len(state.model.labels), state.is_on("help")
    every = switch(
        f"All {count:,} labels",
        Do(view.flip, "all-labels"),
        state.is_on("all-labels"),
        "Draw the less likely labels too.",
    )
    zoom = switch("Zoom", Do(view.set_option, "cut", not graph.is_cut), graph.is_cut, _ZOOM_HINT)
    split = switch(
        "Split prior and count", Do(view.flip, "split"), state.is_on("split"), _SPLIT_HINT
    )
    return el(
        "",
        el(
            ".bar",
            el("h2", "Why this prediction"),
            button("How to read this", Do(view.flip, "help"), "link", aria_expanded=is_helping),
            el("span.spacer"),
            zoom if graph.can_cut else None,
            split if state.explanation.evidence.tally else None,
            every if count > TOP_LABELS else None,
        ),
        el("ul.notes", (el("li", line) for line in _how_to_read(graph))) if is_helping else None,
    )


def _how_to_read(graph: Graph) -> list[str]:
    explanation = graph.explanation
    if explanation.gains_are_odds:
        scale = "a bar that is one bit longer is twice as likely, and ten bits a thousand times"
    else:
        scale = "they are differences between the model's own scores"
    if explanation.evidence.tally:
        segment = (
            "more of that label's training rows are like the query. Hover for the counts; "
            "click to see those rows"
        )
    else:
        segment = "the model takes it as more evidence for that label"
    return [
        f"Each label has a bar, and the longest bar wins. Only differences count: {scale}.",
        f"A numbered segment is one focus feature. It is longer where {segment}.",
        f"{' '.join(grey.hint for grey in graph.greys)} Grey is drawn less its smallest value.",
        PRESENCE_HINT,
    ]


def _names(state: State, graph: Graph, height: int) -> Node:
    explanation = state.explanation
    before = explanation.before or edits.before_edits(state)
    given = explanation.row.label if explanation.row else None
    rows = []
    for label, code in zip(graph.labels, graph.drawn, strict=True):
        gauge = meter(explanation.shares[code]) if explanation.has_probabilities else None
        content = (
            el("span.wrapped", str(label)),
            el("span.badge", "given") if label == given else None,
            el("span.was", _chance(before, label)) if before else gauge,
            el("span.probability", outcome(explanation, label)),
        )
        is_favourite = label == explanation.favourite
        hint = f"{label}{', the label in the data' if label == given else ''}. Click to compare."
        style = "label-row.favourite" if is_favourite else "label-row"
        rows.append(button(content, Do(focus.compare_with, label), style, title=hint))
    figures = "Before → after" if before else outcome_heading(explanation)
    heading = el("span", "Label"), el("span", figures)
    return row_names(heading, rows, height)


def _chance(explanation: Explanation, label: Label) -> str:
    return outcome(explanation, label) if label in explanation.labels else "new"


def _legend(state: State, graph: Graph) -> Node:
    def entry(key: Key) -> Node:
        name = state.model.features.names[key.feature]
        content = swatch(key.colour, str(key.number)), el("span.name", key.name), key.presence
        return el(
            "span.key",
            button(content, Do(lookup.open_rows, name), "bare", title=f"{key.name}: see its rows"),
            button(
                "×",
                Do(focus.toggle_focus, name),
                "bare.muted",
                aria_label=f"Take {name} out of focus",
                title="Take out of focus",
            ),
            key=name,
        )

    remarks = graph.remarks()
    if state.is_on("split"):
        remarks.append("Light: feature prior. Dark: count.")
    return el(
        "",
        el(
            ".keys",
            map(entry, graph.keys),
            (el("span.key", swatch(g.colour), g.name, title=g.hint) for g in graph.greys),
        ),
        el("p.remark", " ".join(remarks)),
    )
