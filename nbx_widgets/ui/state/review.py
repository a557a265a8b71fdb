"""Going through the training rows: suspect labels, mistakes and duplicates."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nbx_widgets.analysis.duplicates import twin_groups
from nbx_widgets.analysis.nearest import nearest
from nbx_widgets.analysis.suspects import Suspects, ranked_suspects
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.filters import filtered
from nbx_widgets.data.schema.phrases import listed
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.ui.state import edits, lists, thorough, view
from nbx_widgets.ui.state.edit import Edit
from nbx_widgets.ui.state.memo import remembered
from nbx_widgets.ui.state.rows import RowList, Rows
from nbx_widgets.ui.state.state import File, State
from nbx_widgets.views.report import review_sheet
from nbx_widgets.views.wording import counted

PAGE = 12
RECENT = 20
_SIMILAR = 3


class Queue(NamedTuple):
    """Rows that await a decision, and by row what the other rows suggest for it."""

    rows: Rows
    suggested: Floats  # a label's code, or a number; NaN for nothing
    ranking: Suspects | None = None

    def suggestion(self, data: Dataset, row: int) -> Any:
        value = self.suggested[row]
        return None if np.isnan(value) else data.labels[int(value)] if data.labels else float(value)


def queues(state: State) -> dict[str, str]:
    """The titles of those that this model has."""
    model, titles = state.model, {}
    if not model.held_out_obstacle:
        titles["suspects"] = "Suspect labels" if model.labels else "Suspect values"
    if model.data.has_rows and (model.labels or not titles):
        titles["mistakes"] = "Mistakes" if model.labels else "Largest misses"
    return titles | ({} if model.edit_obstacle else {"duplicates": "Duplicates"})


def open_queue(state: State) -> str:
    offered = queues(state)
    return str(state.pick("queue") if state.pick("queue") in offered else next(iter(offered)))


def choose_queue(state: State, name: str) -> State:
    return move_to(view.pick(view.forget(state, "page in review"), "queue", name), 0)


def move_to(state: State, place: int) -> State:
    return view.pick(state, "cursor", place).viewing(popup=None)


def search(state: State, text: str) -> State:
    return move_to(view.search(view.forget(state, "page in review"), "review", text), 0)


def queue(state: State) -> Queue:
    name, model, data = open_queue(state), state.model, state.data
    record, ranked, suggested = None, None, np.full(len(data.codes), np.nan)
    if name == "duplicates":
        rows, suggested = remembered(data, "repeats", lambda: _repeats(data))
    else:
        record = lists.record_of(state, "training")
        if name == "suspects":
            ranked = thorough.ranking(state) or remembered(
                model, "suspects", lambda: ranked_suspects(model)
            )
            rows = ranked.rows
            suggested[rows] = np.where(ranked.is_doubted, ranked.suggested, np.nan)
        else:
            asked = RowList("", only="wrong" if model.labels else None, order="surest")
            rows, suggested[record.rows] = lists.found(state, asked).rows, record.predicted
    decided = {row for edit in state.work if edit.kind != "add" for row in edit.rows}
    is_open = (data.codes >= 0) & ~data.frame.index.isin(decided)
    if name == "duplicates":  # a twin that got its twins' label is still a twin
        kept = [edit.rows[0] for edit in state.work if edit.kind == "keep"]
        is_open = ~data.frame.index.isin(kept)
    rows, text = rows[is_open[rows]], state.search("review")
    if text.strip() and not lists.problem_with(data, text):
        rows = rows[np.isin(rows, filtered(data, rows, text))]
    start, seen = state.pick("page in review", (0, rows[:0]))
    others = rows[~np.isin(rows, seen)]
    rows = np.concatenate([others[:start], seen[np.isin(seen, rows)], others[start:]])
    return Queue(Rows(queues(state)[name], None, rows, record), suggested, ranked)


def decide(state: State, decision: Callable[..., State], *value: object) -> State:
    """A decision ranks all rows anew, but those that the user sees must stay as they stand."""
    start = state.pick("cursor", 0) // PAGE * PAGE
    seen = queue(state).rows.rows[start : start + PAGE]
    return decision(view.pick(state, "page in review", (start, seen)), *value)


def labelled_by(state: State) -> Dataset:
    """The data whose labels a queue's suggestions are codes of."""
    return state.data if open_queue(state) == "duplicates" else state.model.data


def _repeats(data: Dataset) -> tuple[Ints, Floats]:
    """In each group of twins: those that go against its commonest label, or all but the first."""
    rows, suggested = list[int](), np.full(len(data.codes), np.nan)
    for group in twin_groups(data):
        truths = data.truths[group.rows]
        commonest = Counter(truths.tolist()).most_common(1)[0][0]
        if group.disagree:
            suggested[group.rows] = commonest
        rows += (group.rows[truths != commonest] if group.disagree else group.rows[1:]).tolist()
    return np.array(rows, dtype=np.intp), suggested


def plain_repeats(found: Queue) -> Ints:
    rows = found.rows.rows
    return rows[np.isnan(found.suggested[rows])]


def remove_repeats(state: State) -> State:
    rows = plain_repeats(queue(state))
    return edits.remove_rows(state, *state.data.ids_of(rows).tolist()) if len(rows) else state


def similar_rows(state: State, row: int) -> Ints:
    data = state.data
    return remembered(
        data, ("like", row), lambda: nearest(data, data.query_of(row), row, _SIMILAR)[0]
    )


def decisions(state: State) -> list[bool]:
    """For each row that the user has decided on, in order: whether they changed it."""
    own = (edit for edit in state.work if len(edit.rows) == 1 and edit.kind != "add")
    return [edit.kind != "keep" for edit in own]


def rows_to_send(state: State) -> dict[int, Any]:
    """By position, what is suggested for each. Suspects end where the model agrees."""
    found, labelled = queue(state), labelled_by(state)
    rows = found.rows.rows[: review_sheet.MOST_ROWS].tolist()
    every = {row: found.suggestion(labelled, row) for row in rows}
    if not every:
        raise NbxError("This list has no rows to send. Choose another one.")
    doubted = {row: own for row, own in every.items() if own is not None}
    return doubted if doubted and open_queue(state) == "suspects" else every


def apply_sheet(state: State, file: File) -> State:
    data = state.data
    answers, made = review_sheet.read(file.content, file.name, data), []
    for row, label in answers.decisions.items():
        if label is review_sheet.REMOVE:
            made.append(Edit("remove", (data.id_of(row),)))
        elif label != data.label_of(row):
            made.append(Edit("change", (data.id_of(row),), label))
        elif Edit("keep", (data.id_of(row),)) not in state.work:
            made.append(Edit("keep", (data.id_of(row),)))
    kinds = Counter(edit.kind for edit in made)
    lines = [
        f"{file.name}: {counted(kinds['change'], 'row')} relabelled, {kinds['remove']:,} removed "
        f"and {kinds['keep']:,} kept."
    ]
    if answers.outdated:
        rows = listed(answers.outdated)
        lines.append(f"Left alone, as they have changed here since the sheet was made: {rows}.")
        lines += [] if answers.decisions else ["Or was the sheet made for other data?"]
    if answers.unknown:
        lines.append(
            f"Left alone, as their answer is not one of the choices: {listed(answers.unknown)}."
        )
    return edits.make(state, *made).telling(" ".join(lines))
