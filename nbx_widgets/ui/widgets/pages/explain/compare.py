"""What stands around the two lower charts: the feature gains, and twenty rows at a time."""

from nbx_widgets.analysis.explanations.outputs import OutputExplanation
from nbx_widgets.ui.state import focus
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import label_select, link, spacer, swatch, switch
from nbx_widgets.ui.widgets.elements import Child, Do, el
from nbx_widgets.views import palette, stacks
from nbx_widgets.views.chart import Chart
from nbx_widgets.views.gains import least_gain
from nbx_widgets.views.look import Look

_MOST_LINES = 768
_BASELINE_HINT = "All rows have the same baseline. Leave it out, and their differences stand out."


def render(state: State) -> Child:
    least = el(
        "input.input.short",
        type="number",
        min=0,
        step=min(least_gain(state.picture.pushes, Look()), 0.1),
        value=f"{least_gain(state.picture.pushes, state.choices.look):g}",
        change=Do(focus.set_least_gain),
        aria_label="Smallest gain",
    )
    gains = state.picture.gains
    pair = None if state.picture.pushes.axis.is_probability else _pair(state)  # it has one output
    return (
        el(".bar", pair, spacer(), el("label.value", "Smallest gain", least)),
        None if gains.lines else [el("p.remark", remark) for remark in gains.remarks],
    )


def _pair(state: State) -> Child:
    first, second = state.pair or (None, None)
    return (
        swatch(palette.FOR) if state.picture.has_terms else None,
        label_select(state, "First label", first, Do(focus.compare, 0)),
        el("span.muted", "against"),
        swatch(palette.AGAINST) if state.picture.has_terms else None,
        label_select(state, "Second label", second, Do(focus.compare, 1)),
    )


def more_gains(state: State, chart: Chart) -> Child:
    if not chart.is_paired:
        return None
    most, fewest = state.choices.look.gain_lines, Look().gain_lines
    more = link("Show more", Do(focus.set_look, "gain_lines", 4 * most), key="more")
    fewer = link("Show fewer", Do(focus.set_look, "gain_lines", fewest))
    return more if len(
        chart.lines
    ) == most < _MOST_LINES else None, fewer if most > fewest else None


def render_around(state: State) -> Child:
    explanation, is_on = state.explanation, state.choices.look.from_baseline
    assert isinstance(explanation, OutputExplanation)
    do = Do(focus.set_look, "from_baseline", not is_on)
    return el(
        ".bar",
        el("span.muted", "The rows around this one, each with its parts. Click one to explain it."),
        spacer(),
        _pair(state) if explanation.model.explains_lead else None,
        switch("Start at the baseline", do, is_on, _BASELINE_HINT)
        if stacks.shares_baseline(explanation)
        else None,
    )
