"""The work in progress as a file. docs/reference.md describes the format."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any, get_args

from nbx_widgets.data.edits.frame import fresh_ids
from nbx_widgets.data.encoder import notation_of
from nbx_widgets.data.query import Changes
from nbx_widgets.data.readers.loaded import LoadedData
from nbx_widgets.data.schema.cells import Unreadable, cell_text
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.test_set import TestSet
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.models.additive import AdditiveModel
from nbx_widgets.models.naive_bayes.bernoulli import NaiveBayes
from nbx_widgets.models.naive_bayes.counting import CountingModel
from nbx_widgets.public.explanations import Explanation
from nbx_widgets.ui.state.base import File
from nbx_widgets.ui.state.draft import Draft
from nbx_widgets.ui.state.edit import Edit, EditKind
from nbx_widgets.ui.state.edits import moved_to, replayed
from nbx_widgets.ui.state.focus import MAX_FOCUS
from nbx_widgets.ui.state.state import State

from .identity import identity_of
from .matching import Match, match

FORMAT, VERSION = "nbx_widgets work", 1


def is_work(file: File) -> bool:
    return f'"{FORMAT}"'.encode() in file.content[:200]


def work_json(state: State) -> bytes:
    choices, row, model = state.choices, state.original.row, state.model
    cells, changes = state.original.query.cells, state.explanation.changes or Changes()
    edits = (replace(s.edit, cells=_plain(model, s.edit.cells)) for s in choices.steps)
    work = {
        "format": FORMAT,
        "version": VERSION,
        "data": identity_of(choices.base.data),
        "edits": list(map(asdict, edits)),
        "kept": sorted(choices.kept, key=str),
        "row": row.id if row else None,
        "query": _plain(model, {name: cells.get(name) for name in model.data.encoder.columns}),
        "what_if": asdict(replace(changes, cells=_plain(model, changes.cells))),
        "focus": choices.focus,
        "compared": [choices.first, choices.second],
    }
    return json.dumps(work, indent=1, default=str).encode()


def _plain(model: AdditiveModel, cells: Mapping[str, object]) -> dict[str, str]:
    """Numbers are stored with a decimal point and no unit, whatever their column's notation."""
    texts = {name: cell_text(cell) for name, cell in cells.items()}
    for name, cell in cells.items():
        notation = notation_of(model.data.encoder.columns.get(name))
        if isinstance(notation, NumberNotation) and isinstance(cell, str):
            with suppress(Unreadable):  # the name of a bin
                texts[name] = notation.for_programs(cell)
    return texts


def open_work(state: State, file: File) -> State:
    """Restore saved work, as one step that can be undone."""
    with _reading(file) as work:
        base, source = state.choices.base, state.view.source
        found = match(work["data"], base.data, source is not None, file.name)
        if found.data is not base.data:
            state = _on_other_reading(state, found)
        state = _restored(state, work, _Names(found))
    return replace(state.viewing(menu=None), saved=state.work)


@contextmanager
def _reading(file: File) -> Iterator[dict[str, Any]]:
    if not is_work(file):
        raise NbxError(f"{file.name} is not saved work. That comes from Export, as a .json file.")
    try:
        work = json.loads(file.content)
        if work["version"] > VERSION:
            raise NbxError(f"{file.name} was saved by a newer nbx_widgets. Upgrade to open it.")
        yield work
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise NbxError(f"{file.name} is damaged. Open another copy of it.") from None


def _on_other_reading(state: State, found: Match) -> State:
    """The dashboard anew, as Undo cannot reach across a change of data."""
    base, test = state.choices.base, state.choices.test
    assert isinstance(base, CountingModel)
    assert isinstance(base.counts, NaiveBayes)
    assert isinstance(found.data, LoadedData)
    state.check_saved()
    model = CountingModel.trained_on(found.data, base.counts.smoothing)
    kept: TestSet | None = None
    with suppress(NbxError):  # it may lack a column that is read now
        kept = test and test.read_for(model.data)
    fresh = State.opening(model, Explanation.of_row(model, 0), kept)
    return fresh.viewing(source=state.view.source and Draft.of(found.data))


class _Names:
    """From what the file calls a row, a label or a column to what the data calls it."""

    def __init__(self, found: Match) -> None:
        self.found = found

    @cached_property
    def _ids(self) -> dict[str, RowId | None]:
        """By their JSON, which has no dates or tuples."""
        own = {row_id: row_id for row_id in self.found.data.frame.index.tolist()}
        return {
            json.dumps(saved, default=str): now
            for saved, now in (own | dict(self.found.ids)).items()
        }

    def row(self, saved: Any, added: Mapping[Any, RowId]) -> RowId | None:
        """None for what was taken for a row then, such as the header."""
        key = json.dumps(saved)
        return added.get(key, self._ids.get(key, key if isinstance(saved, list) else saved))

    def label(self, saved: Label | None) -> Label | None:
        return self.found.labels.get(saved, saved)

    def feature(self, saved: Any) -> Any:
        """A token that two columns share has its column in its name."""
        for old, new in self.found.columns.items():
            if isinstance(saved, str) and saved.endswith(f" ({old})"):
                return f"{saved.removesuffix(f'({old})')}({new})"
        column = self.found.columns.get(saved)
        return column if column in self.found.data.features.positions else saved

    def cells(self, saved: Mapping[str, Any]) -> dict[str, Any]:
        cells = {self.found.columns.get(name, name): cell for name, cell in saved.items()}
        for name, cell in cells.items():
            notation = notation_of(self.found.data.encoder.columns.get(name))
            if isinstance(notation, NumberNotation) and notation.mark == ",":
                with suppress(ValueError):
                    cells[name] = notation.write(float(cell))
        return cells


def _restored(state: State, work: dict[str, Any], names: _Names) -> State:
    base, edits = state.choices.base, list[Edit]()
    added: dict[str, RowId] = {}  # an added row may get another id this time
    unused_ids = iter(fresh_ids(base.data.frame.index, len(work["edits"])))
    for saved in work["edits"]:
        if saved["kind"] == "add":
            added[json.dumps(saved["rows"][0])] = next(unused_ids)
        edits += filter(None, [_edit(saved, names, added)])
    model, steps = replayed(base, edits, state.choices.test)
    known, labels = model.features.positions, {str(label): label for label in model.labels}
    first, second = (
        None if label is None else labels.get(str(names.label(label))) for label in work["compared"]
    )
    focus = map(names.feature, work["focus"][:MAX_FOCUS])
    row = None if work["row"] is None else names.row(work["row"], added)
    kept = frozenset(names.row(saved, added) for saved in work["kept"])
    return moved_to(
        state,
        model,
        steps,
        explanation=_explanation(model, row, work, names),
        focus=tuple(name if name in known else None for name in focus),
        first=first,
        second=second,
        kept=kept & frozenset(model.data.frame.index.tolist()),
    )


def _edit(saved: dict[str, Any], names: _Names, added: Mapping[str, RowId]) -> Edit | None:
    """None for one that only made up for a misreading, by removing a header row."""
    edit = Edit(**saved)
    if edit.kind not in get_args(EditKind):
        raise ValueError
    rows = tuple(row for own in edit.rows if (row := names.row(own, added)) is not None)
    feature = names.feature(edit.feature)
    if edit.rows and not rows:
        return None
    label, cells = names.label(edit.label), names.cells(edit.cells)
    return replace(edit, rows=rows, label=label, cells=cells, feature=feature)


def _explanation(
    model: AdditiveModel, row_id: RowId | None, work: dict[str, Any], names: _Names
) -> Explanation:
    try:
        row = None if row_id is None else model.data.position(row_id)
    except NbxError:  # it came from a file of queries, which is not open now
        row = None
    if row is not None:
        explanation = Explanation.of_row(model, row)
    elif work["row"] is not None and row_id is None:
        return Explanation.of_row(model, 0)
    else:
        explanation = Explanation.of(model, names.cells(work["query"]))
    saved, known = work["what_if"], model.features.positions
    add, remove = (
        tuple(name for name in map(names.feature, saved[side]) if name in known)
        for side in ("add", "remove")
    )
    changes = Changes(add, remove, names.cells(saved["cells"]))
    return explanation.changed(changes) if changes else explanation
