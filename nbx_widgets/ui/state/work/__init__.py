"""The work in progress as a file. docs/reference.md describes the format."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any, get_args

from nbx_widgets.analysis.explanations.base import AnyExplanation, test_position
from nbx_widgets.data.edits.frame import fresh_ids
from nbx_widgets.data.encoder import notation_of
from nbx_widgets.data.query import Changes
from nbx_widgets.data.schema.cells import Unreadable, cell_text
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.io.loaded import LoadedData
from nbx_widgets.io.new_rows import read_test_rows
from nbx_widgets.models.built_in.auto import PAPERS
from nbx_widgets.models.built_in.choices import choice_of, like
from nbx_widgets.models.model import Model
from nbx_widgets.public.explanations import explanation_type
from nbx_widgets.ui.state import edits, model_choice, view, what_if
from nbx_widgets.ui.state.draft import Draft
from nbx_widgets.ui.state.edit import Edit, EditKind, steps_of
from nbx_widgets.ui.state.explaining import TYPING, of_row, opening
from nbx_widgets.ui.state.focus import settled
from nbx_widgets.ui.state.memo import remembered
from nbx_widgets.ui.state.state import File, State, new_sitting
from nbx_widgets.ui.state.work.identity import identity_of
from nbx_widgets.ui.state.work.matching import Match, match, moved
from nbx_widgets.ui.state.work.place import back_at, place_of
from nbx_widgets.views.picture import MOST_IN_FOCUS
from nbx_widgets.views.wording import counted

FORMAT, VERSION = "nbx_widgets work", 2


def is_work(file: File) -> bool:
    return f'"{FORMAT}"'.encode() in file.content[:200]


def work_json(state: State, source: Mapping[str, Any] | None = None) -> bytes:
    choices, row, model = state.choices, state.original.row, state.model
    cells, changes = state.original.query.cells, state.explanation.changes or Changes()
    made = [replace(edit, cells=_plain(model, edit.cells)) for edit in state.work]
    work = {
        "format": FORMAT,
        "version": VERSION,
        "data": identity_of(choices.base.data),
        "edits": list(map(asdict, made)),
        "row": row.id if row else None,
        "query": _plain(model, {name: cells.get(name) for name in model.data.encoder.columns}),
        "what_if": asdict(replace(changes, cells=_plain(model, changes.cells))),
        "focus": choices.focus,
        "compared": [choices.first, choices.second],
        "cut_off": choices.cut_off,
        "threshold": choices.base.threshold,
        "model": choice_of(choices.base),
        "place": place_of(state),
        "source": source,
        "test": choices.test_source and _packed(choices.test_source),
    }
    return json.dumps(work, default=str).encode()


def _packed(draft: Draft) -> dict[str, Any]:
    content = remembered(draft, "base64", lambda: b64encode(draft.content).decode())
    return {"name": draft.name, "options": draft.options, "content": content}


def decisions_in(work: Mapping[str, Any]) -> dict[str, Any]:
    """All of it that is more than a place on the screen."""
    data = [work["data"][name] for name in ("sha256", "label_column", "columns")]
    return {"data": data} | {name: work[name] for name in ("edits", "test", "cut_off", "threshold")}


def _plain(model: Model, cells: Mapping[str, object]) -> dict[str, str]:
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
    with reading(file) as work:
        base, source = state.choices.base, state.view.source
        found = match(work["data"], base.data, source is not None, file.name)
        state.check_saved()
        if found.data is not base.data:
            state = _on_other_reading(state, found)
        opened = _restored(_with_saved_test_set(state, work["test"]), work, _Names(found))
        opened = back_at(opened, work["place"]).amending(sitting=new_sitting())
    opened = replace(opened, past=(*state.past, state.archived()), saved=opened.work)
    return view.open_drawer(opened, None).telling(
        f"Opened {file.name}, with {counted(len(opened.work), 'decision')}."
    )


def carried_over(state: State, fresh: State, columns: Mapping[str, str]) -> State:
    """The work and the test set, on another reading of the same file."""
    before, now = state.choices.base.data, fresh.data
    assert isinstance(before, LoadedData)
    assert isinstance(now, LoadedData)
    work, names = json.loads(work_json(state)), _Names(moved(before, now, columns))
    # Of the row on screen, a column or a value may be gone.
    work |= {"query": {}, "what_if": asdict(Changes()), "focus": None}
    work["model"] = state.choices.chosen_model or choice_of(fresh.model)
    work["row"] = before.id_of(0) if work["row"] is None else work["row"]
    try:
        carried = _restored(_with_test_set(fresh, state, columns), work, names)
    except NbxError as error:
        if state.has_unsaved_edits and not state.is_on("discard"):
            raise NbxError(
                f"An edit does not fit these columns. {error} Revert it, or tick “Discard”."
            ) from None
        carried = _with_test_set(fresh, state, columns)
    carried = view.open_page(replace(carried, past=(), saved=state.saved), state.view.page)
    if lost := len(state.work) - len(carried.work):
        fate = "The work as it was is still saved" if state.saving.where else "They are gone"
        return carried.telling(f"{lost:,} of your edits no longer apply. {fate}.")
    return carried.amending(sitting=state.choices.sitting)


def _with_test_set(fresh: State, state: State, columns: Mapping[str, str]) -> State:
    if (test := state.model.test) is None:
        return fresh
    try:
        carried = edits.using(fresh, test=test.read_for(fresh.data, columns))
        return replace(carried.amending(test_source=state.choices.test_source), past=fresh.past)
    except NbxError as error:  # it may lack a column that is read now
        return fresh.telling(f"{error} It is no longer used.")


def _with_saved_test_set(state: State, saved: Mapping[str, Any] | None) -> State:
    if saved is None:
        return state
    draft = Draft(saved["name"], b64decode(saved["content"]), "test").read_with(**saved["options"])
    if draft.table is None:
        raise NbxError(draft.problem)
    test = read_test_rows(draft.table, state.choices.base.data)
    return edits.using(state, test=test).amending(test_source=draft)


@contextmanager
def reading(file: File) -> Iterator[dict[str, Any]]:
    if not is_work(file):
        raise NbxError(f"{file.name} is not saved work. That comes from Export, as a .json file.")
    try:
        work = json.loads(file.content)
        if work["version"] > VERSION:
            raise NbxError(f"{file.name} was saved by a newer nbx_widgets. Upgrade to open it.")
        yield _from_version_1(work) if work["version"] == 1 else work
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise NbxError(f"{file.name} is damaged. Open another copy of it.") from None


def _from_version_1(work: dict[str, Any]) -> dict[str, Any]:
    """It had no rules, place or test set, and listed the kept rows apart from the edits."""
    kept = [{"kind": "keep", "rows": [row_id]} for row_id in work["kept"]]
    lacking = dict.fromkeys(("cut_off", "threshold", "place", "source", "test"))
    return work | lacking | {"edits": work["edits"] + kept}


def _on_other_reading(state: State, found: Match) -> State:
    """The dashboard anew, as Undo cannot reach across a change of data."""
    base = state.choices.base
    assert isinstance(found.data, LoadedData)
    model = like(base, found.data)
    fresh = _with_test_set(opening(model), state, found.columns)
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
    # Work that names no model was made when naive Bayes was the default.
    name = work.get("model") or (PAPERS if state.choices.base.why_chosen else None)
    if name is not None and name in model_choice.choices(state):
        state = model_choice.switch(state, name)
    data, made = state.choices.base.data, list[Edit | None]()
    added: dict[str, RowId] = {}  # an added row may get another id this time
    unused_ids = iter(fresh_ids(data.frame.index, len(work["edits"])))
    for saved in work["edits"]:
        if saved["kind"] == "add":
            added[json.dumps(saved["rows"][0])] = next(unused_ids)
        made.append(_edit(saved, names, added))
    known = {*data.frame.index.tolist(), *added.values()}
    # A kept row may be one of a file of queries, which is not open now.
    kept = [edit for edit in made if edit and (edit.kind != "keep" or edit.rows[0] in known)]
    state = edits.retrain(edits.with_steps(state, tuple(steps_of(data, kept))))
    model, labels = state.model, {str(label): label for label in state.model.labels}
    first, second = (
        None if label is None else labels.get(str(names.label(label))) for label in work["compared"]
    )
    row = None if work["row"] is None else names.row(work["row"], added)
    state = view.switched(state, TYPING, False).amending(
        explanation=_explanation(model, row, work, names),
        outsider=None,
        focus=tuple(map(names.feature, (work["focus"] or ())[:MOST_IN_FOCUS])),
        is_focus_chosen=work["focus"] is not None,
        first=first,
        second=second,
    )
    cut_off, threshold = (_share(work[name]) for name in ("cut_off", "threshold"))
    state = what_if.set_cut_off(settled(state), cut_off)
    is_set = threshold == state.model.threshold
    return state if is_set else what_if.set_threshold(state, threshold)


def _share(saved: float | None) -> float | None:
    if saved is not None and not 0 < saved < 1:
        raise ValueError
    return saved


def _edit(saved: dict[str, Any], names: _Names, added: Mapping[str, RowId]) -> Edit | None:
    """None for one that only made up for a misreading, by removing a header row."""
    edit = Edit(**saved)
    if edit.kind not in get_args(EditKind):
        raise ValueError
    rows = tuple(row for own in edit.rows if (row := names.row(own, added)) is not None)
    is_column = edit.kind == "ignore column"
    feature = names.found.columns.get(str(edit.feature), edit.feature)
    feature = feature if is_column else names.feature(edit.feature)
    if edit.rows and not rows:
        return None
    label, columns = names.label(edit.label), names.found.data.encoder.columns
    cells = {name: cell for name, cell in names.cells(edit.cells).items() if name in columns}
    return replace(edit, rows=rows, label=label, cells=cells, feature=feature)


def _explanation(
    model: Model, row_id: RowId | None, work: dict[str, Any], names: _Names
) -> AnyExplanation:
    kind: type[AnyExplanation] = explanation_type(model)
    try:
        row = None if row_id is None else model.data.position(row_id)
    except NbxError:  # it came from a file of queries, which is not open now
        row = None
    if row is not None:
        explanation = of_row(model, row)
    elif work["row"] is not None and row_id is None:
        return of_row(model, 0)
    elif row_id is not None and (place := test_position(model, row_id)) is not None:
        explanation = kind.of_test_row(model, place)
    else:
        explanation = kind.of(model, names.cells(work["query"]))
    saved, known = work["what_if"], model.features.positions
    add, remove = (
        tuple(name for name in map(names.feature, saved[side]) if name in known)
        for side in ("add", "remove")
    )
    changes = Changes(add, remove, names.cells(saved["cells"]))
    return explanation.changed(changes) if changes else explanation
