"""The waterfall from the baseline to one row's output."""

from nbx_widgets.charts.networks import sentences
from nbx_widgets.charts.networks.drawing import BEFORE
from nbx_widgets.charts.networks.waterfall import Step, Waterfall, waterfall
from nbx_widgets.ui.state import view
from nbx_widgets.ui.state.networks import focus
from nbx_widgets.ui.state.networks.state import NetworkState
from nbx_widgets.ui.widgets.controls import button, hinted, swatch
from nbx_widgets.ui.widgets.elements import Do, Node, el
from nbx_widgets.ui.widgets.figure import row_names
from nbx_widgets.ui.widgets.panel import box
from nbx_widgets.ui.widgets.range_figure import RangeFigure
from nbx_widgets.ui.widgets.surface import Dispatch, Surface

_HOW_TO_READ = (
    "Read from the top. Each bar starts where the one above it ends, and moves the output right "
    "(up) or left (down). The last one ends at the model's output for this row.",
    "Hover over a bar for its numbers. Click it to see that feature among the training rows.",
    "The bars say what this model does with a value, not what causes what in the world.",
)


class WaterfallPanel:
    _chart: Waterfall

    def __init__(self, dispatch: Dispatch) -> None:
        self._dispatch = dispatch
        self._top, self._steps, self._foot = (
            Surface(dispatch, name) for name in ("toolbar", "names", "legend")
        )
        self.figure = RangeFigure(
            dispatch, lambda _segment, row: self._chart.steps[row].caption, self._open
        )
        chart = box("chart", self._steps, self.figure.widget)
        self.widget = box("graph", self._top, chart, self._foot)

    def show(self, state: NetworkState) -> None:
        chart = self._chart = waterfall(state.explanation, state.focus)
        height = min(max(300 // len(chart.steps), 24), 44)
        heading = el("span", "Feature and value"), el("span", "Contribution")
        self._top.show(_toolbar(state))
        self._steps.show(row_names(heading, map(_name, chart.steps), height))
        self.figure.draw(chart.drawing, height)
        self._foot.show(_legend(chart))

    def hide(self) -> None:
        self.figure.is_shown = False
        vars(self).pop("_chart", None)

    def _open(self, row: int) -> None:
        if name := self._chart.steps[row].feature:
            self._dispatch(Do(focus.look_up, name))


def _toolbar(state: NetworkState) -> Node:
    is_helping, warning = state.is_on("help"), sentences.warning(state.explanation)
    lines = [*_HOW_TO_READ, sentences.baseline_hint(state.explanation)]
    if state.model.explains_lead:
        lines.append("Log-odds: at a lead of 0.7 one label is twice as likely, at 2.3 ten times.")
    how = button("How to read this", Do(view.flip, "help"), "link", aria_expanded=is_helping)
    return el(
        "",
        el(".bar", el("h2", "Why this prediction"), how),
        el("ul.notes", (el("li", line) for line in lines)) if is_helping else None,
        warning and el("p.caution", f"⚠ {warning}", role="status"),
    )


def _name(step: Step) -> Node:
    content = (
        el("span.name", step.name),
        step.was and el("span.was", step.was),
        el("span.number", step.amount),
    )
    hint = "\n".join(step.caption)
    if step.feature is None:
        style = ".label-row.favourite" if step.kind == "point" else ".label-row"
        return el(style, content, title=hint, key=f"{step.kind} {step.name}")
    return button(content, Do(focus.look_up, step.feature), "label-row", title=hint)


def _legend(chart: Waterfall) -> Node:
    explanation = chart.explanation
    keys = (el("span.key", swatch(colour), meaning) for colour, meaning in chart.keys)
    caveat = sentences.sign_caveat(explanation)
    error = hinted(sentences.error_text(explanation), sentences.ERROR_HINT)
    return el(
        "",
        el(
            ".keys",
            keys,
            el("span.key", f"{BEFORE} before the change") if explanation.before else None,
        ),
        el("p.remark", sentences.equation(explanation), " ", error),
        caveat and el("p.remark", caveat),
    )
