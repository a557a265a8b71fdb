"""Actions that hand the user a file."""

import json
import re
from collections.abc import Callable
from dataclasses import replace

from nbx_widgets.report import corrected, html, svg

from .base import File, StateT
from .memo import remembered
from .state import State
from .work import work_json


def offering(state: StateT, title: str, ending: str, content: bytes | str) -> StateT:
    """The name has an ending of its own, so the browser never offers to overwrite the input."""
    stem = re.sub(r"\W+", "-", re.sub(r"(\.[a-z]\w{1,6}){1,2}$", "", title)).strip("-")[:80]
    raw = content.encode() if isinstance(content, str) else content
    return replace(state, download=File(f"{stem or 'data'}-{ending}", raw))


def _named(state: State, ending: str, content: bytes | str) -> State:
    return offering(state, state.model.data.name, ending, content)


def save_work(state: State) -> State:
    return replace(_named(state, "work.json", work_json(state)), saved=state.work)


def save_csv(state: State) -> State:
    return _corrected(state, "corrected", corrected.to_csv(state.model.data))


def save_excel(state: State) -> State:
    return _corrected(state, "corrected", corrected.to_excel(state.model.data))


def save_exact_copy(state: State) -> State:
    return _corrected(state, "corrected-exact", corrected.exact_copy(state.model.data))


def _corrected(state: State, ending: str, copy: corrected.Copy) -> State:
    return replace(_named(state, ending + copy.suffix, copy.content), saved=state.work)


def guarded_cells(state: State) -> int:
    data = state.model.data
    return remembered(data, "guarded cells", lambda: corrected.guarded_cells(data))


def save_report(state: State) -> State:
    return _named(state, "report.html", _as_on_screen(html.report, state))


def save_figure(state: State) -> State:
    return _named(state, "figure.svg", _as_on_screen(svg.figure, state))


def _as_on_screen(draw: Callable[..., str], state: State) -> str:
    return draw(
        state.explanation,
        state.choices.focus,
        pair=state.pair,
        all_labels=state.is_on("all-labels"),
        cut=state.view.cut,
        edits=[step.text.removesuffix(".") for step in state.choices.steps],
    )


def save_json(state: State) -> State:
    return _named(state, "explanation.json", json.dumps(state.explanation.to_dict(), indent=2))
