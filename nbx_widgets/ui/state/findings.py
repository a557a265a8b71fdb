"""Findings on screen: working them out between clicks, and the actions that answer them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nbx_widgets.analysis.checks.checkup import checking, findings, known_findings, merged
from nbx_widgets.analysis.checks.finding import Finding
from nbx_widgets.analysis.new_kinds import new_kinds
from nbx_widgets.io.new_rows import NewRows
from nbx_widgets.models.model import Model
from nbx_widgets.models.validation import validation_of
from nbx_widgets.ui.state import edits, lists, navigation
from nbx_widgets.ui.state.state import Job, Lookup, PageState, RowList, Source, State


class _Running(NamedTuple):
    model: Model
    steps: Iterator[int]
    left: int


@dataclass(frozen=True, eq=False)
class FindingsState(PageState):
    running: _Running | None = None


def _subjects(state: State) -> list[NewRows | None]:
    """List what the open page's findings are about: rows, or with None the model."""
    model, new, page = state.model, state.view.new_rows, state.view.page
    if not model.data.has_rows:
        return []
    can_compare = not model.data.edit_obstacle
    if page == "predict":
        return [new.read] if new and can_compare else []
    return [None, model.test] if model.test is not None and can_compare else [None]


def _unchecked(state: State) -> list[NewRows | None]:
    return [rows for rows in _subjects(state) if known_findings(state.model, rows) is None]


def _running(state: State) -> _Running | None:
    running = state.of(FindingsState).running
    return running if running and running.model is state.model else None


def _steps_left(state: State) -> int:
    """Check only for a page that shows findings, so that edits elsewhere stay quick."""
    if state.view.page not in ("model", "predict") or state.view.drawer or state.view.listed:
        return 0
    running = _running(state)
    return sum(running.left if rows is None and running else 1 for rows in _unchecked(state))


def _step(state: State) -> State:
    model, rows = state.model, _unchecked(state)[0]
    if rows is not None:
        findings(model, rows)
        return state
    steps = running.steps if (running := _running(state)) else checking(model)
    fits = next(steps, None)
    running = None if fits is None else _Running(model, steps, fits + 1)
    return state.updating(FindingsState, running=running)


CHECKING = Job("Looking for problems", _steps_left, _step)


def check_now(state: State) -> None:
    validation_of(state.model).finish()
    for rows in _subjects(state):
        findings(state.model, rows)


def every_finding(state: State) -> list[Finding] | None:
    """Return the open page's findings, dismissed or not; None until they are worked out."""
    if _unchecked(state):
        return None
    return [finding for rows in _subjects(state) for finding in findings(state.model, rows)]


def standing(state: State) -> list[Finding] | None:
    found = every_finding(state)
    if found is None:
        return None
    return [finding for finding in found if finding.key not in state.choices.dismissed]


def group_of(state: State, key: str) -> list[Finding]:
    """Find what a button was about. After a second click that was on its way, that is nothing."""
    return next((group for group in merged(standing(state) or ()) if group[0].key == key), [])


def dismiss(state: State, key: str) -> State:
    keys = [each for finding in group_of(state, key) for each in finding.keys_to_dismiss]
    return state.choosing(dismissed=tuple(dict.fromkeys([*state.choices.dismissed, *keys])))


def bring_back(state: State) -> State:
    here = {key for finding in every_finding(state) or () for key in finding.keys_to_dismiss}
    return state.choosing(dismissed=tuple(k for k in state.choices.dismissed if k not in here))


def ignore(state: State, key: str) -> State:
    """Take leaks out and train again, as one step: the truer score is the point."""
    remedies = [finding.remedy for finding in group_of(state, key) if finding.remedy]
    if not (remedies := [edit for edit in remedies if edit not in state.work]):
        return edits.retrain(state)
    made = edits.make(state, *remedies)
    return replace(edits.retrain(made), past=made.past)


def see_rows(state: State, key: str) -> State:
    if not (group := group_of(state, key)):
        return state
    first, features = group[0], state.model.features
    source: Source = "training" if lists.has_training_record(state.model) else "all"
    if first.is_about_new_rows:
        source = "new" if state.view.page == "predict" else "test"
    subject = (
        " and ".join(map(str, first.subject)) if isinstance(first.subject, tuple) else first.subject
    )
    title = first.kind.capitalize() + (f": {subject}" if subject else "")
    asked = RowList(title, source, among=frozenset(first.rows.tolist()))
    if first.kind == "leak" and (feature := features.positions.get(str(subject))) is not None:
        asked = asked._replace(lookup=Lookup(str(subject)) if features.is_token[feature] else None)
    return navigation.open_list(state, asked)


def shows_new_kind(state: State) -> bool:
    """Tell whether Explain shows one of the rows to predict that are of a new kind."""
    new, name, data = state.view.new_rows, state.choices.new_row_name, state.model.data
    if new is None or state.explanation.before:
        return False
    rows = [row for kind in new_kinds(data, new.read) for row in kind.rows.tolist()]
    if new.positions is not None:
        return state.explanation.position in new.positions[rows].tolist()
    table = new.read.as_table(data)
    return any(
        name == f"Row {row_id} of {table.name}" for row_id in table.ids_of(np.array(rows, int))
    )


def review_duplicates(state: State) -> State:
    return navigation.go_to(state, "review").viewing(queue="duplicates")
