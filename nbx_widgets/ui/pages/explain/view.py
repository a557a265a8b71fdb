"""The Explain page: its layout, the verdict, the tools around the graph, and the focus selector."""

from collections.abc import Callable, Iterator, Mapping

from nbx_widgets.analysis.predictions import needs_person
from nbx_widgets.data.information import PERCENTILES, information, information_tiers
from nbx_widgets.errors import counted
from nbx_widgets.models.validation import is_copy
from nbx_widgets.ui.kit.controls import (
    button,
    empty,
    label_select,
    link,
    notes,
    offer,
    popup,
    search_box,
    select,
    spacer,
    switch,
    tabs,
)
from nbx_widgets.ui.kit.elements import Child, Do, Node, el
from nbx_widgets.ui.kit.figure import ChartView, box
from nbx_widgets.ui.kit.surface import Dispatch, Surface
from nbx_widgets.ui.pages.explain import actions
from nbx_widgets.ui.pages.explain.actions import ExplainState
from nbx_widgets.ui.pages.explain.row import row_panel
from nbx_widgets.ui.pages.explain.tabs import (
    around_tab,
    change_tab,
    compare_tab,
    more_gains,
    source_tab,
)
from nbx_widgets.ui.pages.explain.training_rows import rows_tab
from nbx_widgets.ui.state import explaining, findings, lists
from nbx_widgets.ui.state.state import State
from nbx_widgets.views import attribution as methods
from nbx_widgets.views import palette
from nbx_widgets.views.chart import Chart, Line, Segment
from nbx_widgets.views.graph import TOP_LABELS
from nbx_widgets.views.verdict import agreement, confidence_now, sentence, trust, verdict
from nbx_widgets.views.wording import CHANGED, feature_name, label_name, number_text, shortened

_GRAPH_HEIGHT = 204  # that the lines share, while they are few
_COPY = "Trained here, with your edits or without this row. Your own model may answer otherwise."
_FORMS = {True: "All labels", False: "For and against"}
_HINTS = {
    "split": "Light: its prior, which is larger for a rare label. Dark: its count of rows.",
    "zoom": "Cut “everything else” short, so that the features in focus can be seen.",
    "as_paper": "The five features that speak most for the prediction against all labels together.",
}
_THRESHOLD_HINT = "The value at which you would act. Empty it to have none."
_LISTED = 24
_INFORMATION_HINT = (
    "How much a feature says about the label over all the training rows, whatever this row is. "
    "A darker shade means a higher percentile."
)

_TABS: dict[str, tuple[str, Callable[[State], Child]]] = {
    "rows": ("Training rows", rows_tab),
    "compare": ("Compare labels", compare_tab),
    "change": ("What would change it?", change_tab),
    "around": ("Twenty rows", around_tab),
    "source": ("Source", source_tab),
}


class ExplainWidget:
    def __init__(self, do: Dispatch) -> None:
        self._row, self._verdict, self._toolbar, self._selector, self._strip, self._panel = (
            Surface(do, name)
            for name in ("query", "verdict", "toolbar", "selector", "strip", "panel")
        )
        self._why, self._detail = ChartView(do, _target), ChartView(do, _target)
        self._lower = box("lower", self._strip, self._panel)
        why = box("graph", self._toolbar, self._why.widget)
        self.widget = box("explain", self._row, self._verdict, why, self._selector, self._lower)

    def show(self, state: State) -> None:
        self.widget.layout.display = None
        chart = state.picture.why
        height = min(max(_GRAPH_HEIGHT // len(chart.lines), 32 if state.picture.graph else 23), 48)
        self._why.show(chart, height, _more_labels(state))
        self._toolbar.show(_toolbar(state))
        self._row.show(row_panel(state))
        self._selector.show(_selector(state))
        self._verdict.show(_verdict(state))
        self._show_tab(state)

    def _show_tab(self, state: State) -> None:
        titles = {name: title for name, (title, _) in _TABS.items() if _is_offered(state, name)}
        chosen = state.of(ExplainState).tab
        current = chosen if chosen in titles else next(iter(titles))
        self._panel.show(el("", _TABS[current][1](state), key=current))
        if chart := _chart_of(state, current):
            # A figure takes a browser long to set up, so this one waits until it is needed.
            self._lower.children = self._strip, self._panel, self._detail.widget
            self._detail.show(chart, 28 if chart.is_paired else 22, more_gains(state, chart))
        else:
            self._detail.hide()
        self._detail.widget.layout.display = None if chart else "none"
        reveals, do = state.view.reveals, Do(actions.reveal)
        self._strip.show(tabs("underlined.ruled", titles, current, do, data_reveal=reveals))

    def hide(self) -> None:
        self.widget.layout.display = "none"
        self._why.hide()
        self._detail.hide()
        for surface in (self._row, self._verdict, self._toolbar, self._selector, self._panel):
            surface.show(el(""))


def _is_offered(state: State, tab: str) -> bool:
    """Whether the model can do what a tab needs."""
    data, picture = state.model.data, state.picture
    offered = {
        "rows": len(data.typical_positions) > 0,
        "compare": bool(data.labels),
        "change": bool(data.labels),
        "around": picture.has_rows_around,
    }
    return offered.get(tab, True)


def _chart_of(state: State, tab: str) -> Chart | None:
    if tab == "compare" and state.picture.gains.lines:
        return state.picture.gains
    return state.picture.rows_around if tab == "around" else None


def _target(line: Line, layer: Segment | None) -> Do | None:
    if feature := (layer and layer.feature) or line.feature:
        return Do(_look_up, feature, line.label)
    if line.label is not None:
        return Do(_compare_with, line.label)
    return None if line.row is None else Do(_open_row, line.row)


def _look_up(state: State, feature: str, label: object) -> State:
    if not _is_offered(state, "rows"):
        return state.telling(
            "This model came without its training rows, so there are none to show."
        )
    return actions.open_segment(state, feature, label)


def _compare_with(state: State, label: object) -> State:
    return actions.reveal(actions.compare_with(state, label), "compare")


def _open_row(state: State, position: int) -> State:
    row = state.explanation.row
    every = lists.TEST_ROWS if row and row.is_test else lists.EVERY_ROW
    return explaining.open_row(state, lists.found(state, every), position)


def exports(state: State) -> Iterator[Node]:
    purpose = "On this row, to send or print. It quotes some training rows"
    yield offer("Report (HTML)", purpose, Do(actions.save_report))
    yield offer("Figure (SVG)", "The verdict and the graphs", Do(actions.save_figure))
    yield offer("Numbers (JSON)", "This explanation, for programs", Do(actions.save_json))


def _verdict(state: State) -> Node:
    if state.view.is_typing:  # an old verdict must never stand beside a new text
        return el(".waiting", el("p.answer", "Type a row, and press Enter"))
    explanation, said = state.explanation, state.picture.verdict
    chance, record = confidence_now(explanation), trust(explanation)
    if findings.shows_new_kind(state):
        chance, record = None, "It is of a new kind, so how often it is right is not known."
    is_sent = needs_person(chance or 0.0, state.cut_off)
    return el(
        "",
        el(
            ".bar.headline",
            el("span.badge", "What if") if explanation.before else None,
            el("span.badge", "A copy of your model", title=_COPY)
            if is_copy(explanation.model)
            else None,
            el("p.answer", said.answer),
            _comparison(state),
            el("span.badge.person", "Needs a person") if is_sent else None,
        ),
        el(
            "p.sentence",
            el("b.confidence", record),
            " ",
            sentence(said.reason),
        ),
        aria_live="polite",
    )


def _comparison(state: State) -> Child:
    """Compare the answer with what it was before a change, or else with the row's label."""
    explanation, said = state.explanation, state.picture.verdict
    if explanation.before:
        was = verdict(explanation.before).answer
        return el("span.muted.before", "as before" if was == said.answer else f"before: {was}")
    unedited = actions.before_edits(state)
    was = verdict(unedited).answer if unedited else said.answer
    edited = el("span.muted.before", f"before your edits: {was}") if was != said.answer else None
    if state.truth is None:
        return edited
    is_wrong, text = agreement(explanation, state.truth)
    if not is_wrong:
        look, sign = ("right", "✓ ") if state.model.labels else ("muted", "")
        return el(f"span.agreement.{look}", sign + text), edited
    has_rows = state.model.data.has_rows
    cause = link("Which rows caused it?", Do(actions.find_cause)) if has_rows else None
    return el("span.agreement.wrong", f"✕ {text}"), cause, edited


def _toolbar(state: State) -> Node:
    picture, do = state.picture, Do(actions.set_look, "stacked")
    forms = tabs("segmented", _FORMS, picture.graph is not None, do) if picture.has_terms else None
    is_estimate = not state.explanation.is_exact
    options = "Options", el("span.caret", aria_hidden=True)
    return el(
        ".bar.card-top",
        el("h2", "Why"),
        forms,
        el("span.badge", "estimate", title=state.choices.base.why_estimated)
        if is_estimate
        else None,
        spacer(),
        popup(state, "help", "How to read this", lambda: notes(_how_to_read(state)), "link"),
        popup(state, "options", options, lambda: el(".options", _options(state)), "link.muted"),
    )


def _more_labels(state: State) -> Child:
    graph, count = state.picture.graph, len(state.model.labels)
    if graph is None or count <= TOP_LABELS + 1:
        return None
    is_all = state.choices.look.all_labels
    text = "Fewer labels" if is_all else counted(count - len(graph.drawn), "more label")
    return link(text, Do(actions.set_look, "all_labels", not is_all), key="more")


def _options(state: State) -> Iterator[Child]:
    look, graph, explanation = state.choices.look, state.picture.graph, state.explanation

    def toggle(text: str, name: str, is_on: bool) -> Node:
        return switch(text, Do(actions.set_look, name, not is_on), is_on, _HINTS[name])

    if graph and graph.terms.tally:
        yield toggle("Split prior and count", "split", look.split)
    if graph and graph.can_zoom:
        yield toggle("Zoom", "zoom", graph.is_zoomed(look))
    if state.picture.has_terms:
        yield toggle("The paper's focus", "as_paper", look.as_paper)
    if len(state.model.data):
        is_on = state.of(ExplainState).by_information
        yield switch("List features by information", Do(actions.toggle_feature_order), is_on)
    if "method" in state.model.capabilities.options:
        titles = ((name, method.title) for name, method in methods.METHODS.items())
        choice = select("Method", titles, explanation.settings.method, Do(actions.set_method))
        yield el("label.value", "Method", choice)
        yield el("p.remark", methods.METHODS[explanation.settings.method].question)
    if state.model.capabilities.takes_threshold or "threshold" in state.model.capabilities.options:
        yield _threshold(state)


def _threshold(state: State) -> Node:
    title, threshold = "Threshold", state.explanation.settings.threshold
    text = "" if threshold is None else number_text(threshold)
    if state.model.capabilities.takes_threshold:
        title, threshold = f"Threshold for {state.model.labels[1]}", state.model.threshold
        text = "" if threshold is None else f"{number_text(100 * threshold)}%"
    do = Do(actions.type_threshold)
    field = el(
        "input.input.short", value=text, change=do, placeholder="none", aria_label="Threshold"
    )
    return el("label.value", title, field, title=_THRESHOLD_HINT)


def _how_to_read(state: State) -> Iterator[str]:
    attribution, axis = state.picture.attribution, state.picture.axis
    if state.picture.graph:
        yield "Each label has a bar, and the longest wins. Only their differences count."
        yield (
            "A colour is one feature in focus. It is longer where that feature speaks more for the "
            "label. Where its name does not fit, it has the number that it has in the list."
        )
    else:
        yield (
            "Read from the top. Each bar starts where the one above it ends, and pushes right or "
            "left. The last one ends at the model's answer for this row."
        )
    yield "Point at a bar for its numbers. Click it for the training rows behind it."
    if attribution.terms:
        yield f"Lengths are in {axis.unit}: {axis.meaning}. {methods.base_hint(attribution)}"
        if attribution.base_kind != "whole text":
            yield "“no pay” means that the row lacks the word “pay”, which is evidence too."
        yield (
            "In the paper's terms, the head start is the prior, everything else is the residual, "
            "and the gap between two labels is a gain. Both greys are drawn less their smallest "
            "value, and so is an absent feature."
        )
    else:
        yield f"{methods.base_hint(attribution)} {methods.method_text(attribution)}"
    if attribution.base_kind == "whole text":
        yield (
            "The model reads each word in the light of the others, so the same word can count "
            "otherwise in another text. Click a word to see what the model says without it."
        )
    if reason := state.choices.base.why_estimated:
        yield (
            f"{reason} So the bars are estimates, from its answers when parts of this row are "
            "swapped for those of other rows, and words are left out. They still add up."
        )
    yield "The bars say what this model does with a value, not what causes what in the world."


def _selector(state: State) -> Node:
    places = {name: place for place, name in enumerate(state.choices.focus) if name is not None}
    listed = [_feature(state, places, at) for at in actions.listed_features(state, _LISTED)]
    tiers = (el(f"span.tier-{tier}", str(tier)) for tier in PERCENTILES)
    legend = el(".bar.tiers", "Information percentile", tiers, title=_INFORMATION_HINT, tabindex=0)
    reset = link("Reset", Do(actions.default_focus), title="Focus on the reasons again")
    row = state.explanation.row
    subject = row.id if row else state.choices.new_row_name  # another row's list starts at the top
    return el(
        "",
        el(
            ".bar.nowrap",
            el("h2.fixed", "In focus"),
            reset if state.choices.is_focus_chosen else None,
            search_box(state, "features", "Find a feature"),
        ),
        el(".bar.nowrap.small.muted.measure", _measure(state)),
        el(".features", listed or empty("No feature matches."), key=f"features of {subject}"),
        legend if state.model.data.sizes.any() else None,
    )


def _measure(state: State) -> Child:
    """Say what the numbers are, and which label they are measured against."""
    axis, pair = state.picture.axis, state.pair
    if state.of(ExplainState).by_information:
        return "Information, in bits"
    if pair is None or axis.is_probability:
        return el("span.name", f"Effect on {axis.subject}")
    is_predicted = pair[0] == state.explanation.favourite
    title = "Gain over" if is_predicted else f"{shortened(str(pair[0]), 14)} over"
    if len(state.model.labels) == 2:
        return el("span.name", f"{title} {label_name(state.explanation, pair[1])}")
    return el("span.fixed", title), label_select(
        state, "Compared label", pair[1], Do(actions.compare, 1)
    )


def _feature(state: State, places: Mapping[str, int], feature: int) -> Node:
    attribution, model = state.picture.attribution, state.explaining_model
    name, shown = model.features.names[feature], feature_name(state.explanation, feature)
    tier, bits = int(information_tiers(model.data)[feature]), information(model.data)[feature]
    tick = el("span.tick", "✓" if name in places else None)
    if name in places and state.picture.graph:
        colour = palette.FOCUS[places[name]]
        style = f"background:{colour};color:{palette.ink(colour)}"
        tick = el("span.tick", str(places[name] + 1), style=style)
    percentile = f"at least the {tier}th percentile" if tier else "below the 50th percentile"
    amount = state.picture.axis.change(attribution.true_parts[feature])
    content = (
        el("span.wrapped", shown + CHANGED if feature in attribution.changed else shown),
        el("span.number", f"{bits:.3f}" if state.of(ExplainState).by_information else amount),
    )
    toggle = Do(actions.toggle_focus, name)
    has_rows = len(model.data.typical_positions) > 0
    hint = (
        f"{shown}. Information: {percentile}. Click for its training rows." if has_rows else shown
    )
    return el(
        f".feature.tier-{tier}",
        button(
            tick,
            toggle,
            "focus-tick",
            role="checkbox",
            aria_checked=name in places,
            aria_label=f"Draw {shown}",
            title="Take it out of the graph" if name in places else "Draw it in the graph",
        ),
        button(
            content,
            Do(actions.open_rows, name) if has_rows else toggle,
            "bare",
            title=hint,
            key="name",
        ),
        key=name,
    )
