"""Where this row's value of one feature lies among the training rows."""

from nbx_widgets.charts.networks.spread import Bin, histogram
from nbx_widgets.charts.wording import counted
from nbx_widgets.ui.state import view
from nbx_widgets.ui.state.networks.state import NetworkState
from nbx_widgets.ui.widgets.controls import meter, select
from nbx_widgets.ui.widgets.elements import Do, Node, el

_MOST_OFFERED = 500


def render(state: NetworkState) -> Node:
    if not len(state.model.data):
        return el("p.empty", "This model came without training rows. Pass X to see them.")
    features = state.model.features
    name = state.view.feature or [*state.original.focus, features.names[0]][0]
    chart = histogram(state.explanation, features.position(name))
    offered = (
        features.names if len(features) <= _MOST_OFFERED else dict.fromkeys([name, *state.focus])
    )
    options = ((each, each) for each in offered)
    chooser = select("Feature to look up", options, name, Do(view.set_option, "feature"))
    heading = el("th", name), el("th", "Training rows", colspan=2), el("th", chart.outcome_title)
    return el(
        "",
        el(".bar", chooser, el("p.place-among", chart.sentence)),
        el("table.grid.histogram", el("tr", heading), map(_bin, chart.bins)),
        el("p.remark", f"Not shown: {counted(chart.hidden, 'rarer value')}.")
        if chart.hidden
        else None,
    )


def _bin(each: Bin) -> Node:
    return el(
        "tr.own" if each.is_own else "tr",
        el("td", each.name, el("span.badge", "this row") if each.is_own else None),
        el("td", f"{each.rows:,}"),
        el("td", meter(each.length)),
        el("td", each.outcome),
    )
