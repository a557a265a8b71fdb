"""The question to ask: a method, a threshold, and for a softmax the two labels."""

from nbx_widgets.charts.networks.sentences import METHODS
from nbx_widgets.charts.networks.units import Units, number_text
from nbx_widgets.charts.wording import percent
from nbx_widgets.ui.state.networks import asking
from nbx_widgets.ui.state.networks.state import NetworkState
from nbx_widgets.ui.widgets.controls import button, hinted, select
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el

_THRESHOLD_HINT = (
    "Explain why the output is above or below a value of your choice, such as the point at which "
    "you would act. Empty it to explain the output itself."
)


def render(state: NetworkState) -> Node:
    if "method" not in state.model.setting_names:
        return el("")
    current = state.explanation.method
    choices = (
        button(
            method.title,
            Do(asking.set_method, name),
            role="radio",
            aria_checked=name == current,
            title=method.question,
        )
        for name, method in METHODS.items()
    )
    return el(
        ".bar",
        el("h2.lead-in", "Method"),
        el(".segmented", choices, role="radiogroup", aria_label="Method"),
        el("span.question", METHODS[current].question),
        el("span.spacer"),
        _labels(state) if state.model.explains_lead else None,
        _threshold(state),
    )


def _threshold(state: NetworkState) -> Node:
    threshold, text = state.explanation.threshold, ""
    if threshold is not None:
        is_probability = Units.of(state.explanation).is_probability
        text = f"{number_text(100 * threshold)}%" if is_probability else number_text(threshold)
    field = el(
        "input.input.short",
        value=text,
        change=Do(asking.set_threshold),
        placeholder="none",
        aria_label="Threshold",
    )
    return el("label.value", hinted("Threshold", _THRESHOLD_HINT), field)


def _labels(state: NetworkState) -> Child:
    chances = state.explanation.chances.items()
    options = [(label, f"{label} ({percent(chance)})") for label, chance in chances]
    first, second = (
        select(name, options, label, Do(asking.set_label, side))
        for side, (name, label) in enumerate(
            zip(("First label", "Second label"), state.explanation.labels or (), strict=True)
        )
    )
    is_chosen = state.original.settings.labels is not None
    follow = button("Top two", Do(asking.follow_prediction), "link") if is_chosen else None
    return el("span.value.pair", "Compare", first, "with", second, follow)
