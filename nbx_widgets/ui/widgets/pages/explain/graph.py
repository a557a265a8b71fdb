"""What stands around the explanation graph: its two forms, its help and its options."""

from collections.abc import Iterator

from nbx_widgets.analysis.explanations.labels import Explanation
from nbx_widgets.analysis.explanations.outputs import OutputExplanation
from nbx_widgets.ui.state import focus, view, what_if
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import link, notes, popup, select, spacer, switch, tabs
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.views import methods
from nbx_widgets.views.graph import TOP_LABELS
from nbx_widgets.views.units import units_of
from nbx_widgets.views.wording import counted, number_text

_FORMS = {True: "All labels", False: "For and against"}
_HINTS = {
    "split": "Light: its prior, which is larger for a rare label. Dark: its count of rows.",
    "zoom": "Cut “everything else” short, so that the features in focus can be seen.",
    "as_paper": "The five features that speak most for the prediction against all labels together.",
}
_THRESHOLD_HINT = "The value at which you would act. Empty it to have none."


def toolbar(state: State) -> Node:
    picture, do = state.picture, Do(focus.set_look, "stacked")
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


def more_labels(state: State) -> Child:
    graph, count = state.picture.graph, len(state.model.labels)
    if graph is None or count <= TOP_LABELS + 1:
        return None
    is_all = state.choices.look.all_labels
    text = "Fewer labels" if is_all else counted(count - len(graph.drawn), "more label")
    return link(text, Do(focus.set_look, "all_labels", not is_all), key="more")


def _options(state: State) -> Iterator[Child]:
    look, graph, explanation = state.choices.look, state.picture.graph, state.explanation

    def toggle(text: str, name: str, is_on: bool) -> Node:
        return switch(text, Do(focus.set_look, name, not is_on), is_on, _HINTS[name])

    if graph and graph.explanation.evidence.tally:
        yield toggle("Split prior and count", "split", look.split)
    if graph and graph.can_zoom:
        yield toggle("Zoom", "zoom", graph.is_zoomed(look))
    if state.picture.has_terms:
        yield toggle("The paper's focus", "as_paper", look.as_paper)
    if len(state.model.data):
        order = "by-information"
        yield switch("List features by information", Do(view.flip, order), state.is_on(order))
    if isinstance(explanation, OutputExplanation) and "method" in what_if.settings_of(state):
        titles = ((name, method.title) for name, method in methods.METHODS.items())
        choice = select("Method", titles, explanation.method, Do(what_if.set_method))
        yield el("label.value", "Method", choice)
        yield el("p.remark", methods.METHODS[explanation.method].question)
    if state.model.takes_threshold or "threshold" in what_if.settings_of(state):
        yield _threshold(state)


def _threshold(state: State) -> Node:
    title, threshold = "Threshold", getattr(state.explanation, "threshold", None)
    text = "" if threshold is None else number_text(threshold)
    if state.model.takes_threshold:
        title, threshold = f"Threshold for {state.model.labels[1]}", state.model.threshold
        text = "" if threshold is None else f"{number_text(100 * threshold)}%"
    do = Do(what_if.type_threshold)
    field = el(
        "input.input.short", value=text, change=do, placeholder="none", aria_label="Threshold"
    )
    return el("label.value", title, field, title=_THRESHOLD_HINT)


def _how_to_read(state: State) -> Iterator[str]:
    explanation = state.picture.pushes.explanation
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
    if isinstance(explanation, Explanation):
        units = units_of(explanation)
        yield f"Lengths are in {units.name}: {units.meaning}. {units.prior_hint}"
        yield "“no pay” means that the row lacks the word “pay”, which is evidence too."
        yield (
            "In the paper's terms, the head start is the prior, everything else is the residual, "
            "and the gap between two labels is a gain. Both greys are drawn less their smallest "
            "value, and so is an absent feature."
        )
    if isinstance(explanation, OutputExplanation):
        yield f"{methods.baseline_hint(explanation)} {methods.method_text(explanation)}"
    if reason := state.choices.base.why_estimated:
        yield (
            f"{reason} So the bars are estimates, from its answers when parts of this row are "
            "swapped for those of other rows, and words are left out. They still add up."
        )
    yield "The bars say what this model does with a value, not what causes what in the world."
