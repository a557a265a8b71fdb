"""The files that the Export drawer offers."""

import json
from collections.abc import Callable

from nbx_widgets.report.networks import documents
from nbx_widgets.ui.state.downloads import offering

from .rows import drawn_rows
from .state import FROM_BASELINE, NetworkState


def save_report(state: NetworkState) -> NetworkState:
    return _as_on_screen(state, "report.html", documents.report)


def save_figure(state: NetworkState) -> NetworkState:
    return _as_on_screen(state, "figure.svg", documents.figure)


def save_json(state: NetworkState) -> NetworkState:
    content = json.dumps(state.explanation.to_dict(), indent=2)
    return offering(state, state.model.data.name, "explanation.json", content)


def _as_on_screen(state: NetworkState, ending: str, draw: Callable[..., str]) -> NetworkState:
    rows, from_baseline = drawn_rows(state), state.is_on(FROM_BASELINE)
    content = draw(state.explanation, state.focus, rows=rows, from_baseline=from_baseline)
    return offering(state, state.model.data.name, ending, content)
