"""For a number: how large the errors are, and the predictions against the truth."""

import numpy as np

from nbx_widgets.analysis.trade_offs import Band, error_bands
from nbx_widgets.ui.state import view
from nbx_widgets.ui.state.scoring import Scope
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import card, link, meter
from nbx_widgets.ui.widgets.elements import Do, Node, el
from nbx_widgets.ui.widgets.plot import plot
from nbx_widgets.views import plots
from nbx_widgets.views.chart import padded, tick_text
from nbx_widgets.views.ticks import round_ticks


def sizes(state: State, scope: Scope) -> Node:
    reach = float(np.quantile(np.abs(scope.record.errors), 0.95))
    bands = error_bands(scope.record, round_ticks(*padded([-reach, reach]), 10))
    most = max(band.score.total for band in bands)

    def line(band: Band) -> Node:
        near, far = sorted((abs(band.low), abs(band.high)))
        size = (
            f"over {tick_text(near)}" if np.isinf(far) else f"{tick_text(near)} to {tick_text(far)}"
        )
        name, rows = f"Too {'high' if band.low >= 0 else 'low'} by {size}", band.score.total
        do = Do(
            view.open_list, scope.rows(name, band=("errors", band.low, band.high), order="surest")
        )
        count = link(f"{rows:,}", do) if rows else "0"
        return el("tr", el("td", name), el("td.number", count), el("td.long", meter(rows / most)))

    heading = el("tr", el("th", "The prediction is"), el("th.number", "Rows"), el("th.long"))
    return card("errors", "How far off it is", None, el("table.facts", heading, map(line, bands)))


def against_actual(scope: Scope) -> Node:
    count = len(scope.record)
    drawn = len(plots.evenly(np.arange(count)))
    remark = el("p.remark", f"Drawn: {drawn:,} of {count:,} rows.") if drawn < count else None
    picture = plot(plots.against_actual(scope.record))
    return card("scatter", "Predicted against actual", None, picture, remark)
