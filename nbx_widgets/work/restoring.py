"""Saved work, made again on a model. None of this needs a screen."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from nbx_widgets.data.columns import notation_of
from nbx_widgets.data.edits.edit import Edit, resolve
from nbx_widgets.data.edits.rows import fresh_ids
from nbx_widgets.data.features import Changes
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.io.new_rows import read_test_rows
from nbx_widgets.models.built_in.choices import PAPERS, built_in, choice_of, choices_for, like
from nbx_widgets.models.model import Model
from nbx_widgets.models.validation import edited
from nbx_widgets.work.identity import Match, match
from nbx_widgets.work.record import File, Work, read_work, reporting_damage


class Restored(NamedTuple):
    work: Work  # with the ids, labels and columns of the models' data
    base: Model  # the one that the work chose, with its test set and threshold
    model: Model  # the same, after the edits


def open_work(file: File, model: Model) -> Restored:
    """Make the work in a file again on an unedited model, or raise if it is for other data."""
    work = read_work(file)
    with reporting_damage(file):
        found = match(work.data, model.data, file.name)
        return restore(work, on_matched_data(model, found), found)


def on_matched_data(model: Model, found: Match) -> Model:
    """Train the same built-in model on the reading that the work fits, if that is another one."""
    if found.data is model.data:
        return model
    other = like(model, found.data)
    with suppress(NbxError):  # the test set may lack a column that is read now
        return other.using(test=model.test and model.test.read_for(other.data, found.columns))
    return other


def restore(work: Work, base: Model, found: Match) -> Restored:
    """Apply the work's test set, model, edits and threshold to a model of the matched data."""
    work = _Translation(found, work.edits).of(work)
    if work.test:
        base = base.using(test=read_test_rows(work.test.read(), base.data))
    # Work that names no model was made when naive Bayes was the default.
    name = work.model or (PAPERS if base.why_chosen else None)
    if choice_of(base) not in (None, name) and name in choices_for(base.data):
        base = built_in(base.data, name).used_like(base)
    work = replace(work, edits=resolve(base.data, work.edits))
    model = edited(base, work.edits)
    is_edited = model is not base
    if base.capabilities.takes_threshold or model.capabilities.takes_threshold:
        base = base.using(threshold=work.threshold)
    return Restored(work, base, model.used_like(base) if is_edited else base)


class _Translation:
    """A dictionary from what a file calls rows, labels and columns to what the data calls them."""

    def __init__(self, found: Match, edits: Sequence[Edit]) -> None:
        self._found, index = found, found.data.frame.index
        # Ids are looked up by their JSON, which has no dates or tuples.
        ids = {row: row for row in index.tolist()} | dict(found.ids)
        self._ids = {json.dumps(saved, default=str): row for saved, row in ids.items()}
        # An added row may get another id this time.
        added = [json.dumps(edit.rows[0]) for edit in edits if edit.kind == "add"]
        self._ids |= dict(zip(added, fresh_ids(index, len(added)), strict=True))

    def of(self, work: Work) -> Work:
        known = set(self._ids.values())
        edits = filter(None, map(self._edit, work.edits))
        row = None if work.row is None else self._row(work.row)
        what_if = Changes(
            tuple(map(self._feature, work.what_if.add)),
            tuple(map(self._feature, work.what_if.remove)),
            self._cells(work.what_if.cells),
        )
        if row is None and work.row is not None:
            row, what_if = self._found.data.id_of(0), Changes()
        return replace(
            work,
            # A kept row may be one of a file of queries, which is not open now.
            edits=tuple(edit for edit in edits if edit.kind != "keep" or edit.rows[0] in known),
            row=row,
            query=self._cells(work.query),
            what_if=what_if,
            focus=work.focus and tuple(map(self._feature, work.focus)),
            compared=(self._label(work.compared[0]), self._label(work.compared[1])),
        )

    def _edit(self, edit: Edit) -> Edit | None:
        """Drop an edit that only made up for a misreading, by removing a header row."""
        rows = tuple(row for row in map(self._row, edit.rows) if row is not None)
        if edit.rows and not rows:
            return None
        if edit.kind == "ignore column":
            feature = self._found.columns.get(str(edit.feature), edit.feature)
        else:
            feature = self._feature(edit.feature)
        columns = self._found.data.featurizer.columns
        cells = {name: cell for name, cell in self._cells(edit.cells).items() if name in columns}
        return replace(edit, rows=rows, label=self._label(edit.label), cells=cells, feature=feature)

    def _row(self, saved: Any) -> RowId | None:
        """Return None for what was only taken for a row then, such as the header."""
        key = json.dumps(saved)
        return self._ids.get(key, key if isinstance(saved, list) else saved)

    def _label(self, saved: Label | None) -> Label | None:
        return self._found.labels.get(saved, saved)

    def _feature(self, saved: Any) -> Any:
        """A token that two columns share has its column in its name."""
        for old, new in self._found.columns.items():
            if isinstance(saved, str) and saved.endswith(f" ({old})"):
                return f"{saved.removesuffix(f'({old})')}({new})"
        column = self._found.columns.get(saved)
        return column if column in self._found.data.features.positions else saved

    def _cells(self, saved: Mapping[str, Any]) -> dict[str, Any]:
        cells = {self._found.columns.get(name, name): cell for name, cell in saved.items()}
        for name, cell in cells.items():
            notation = notation_of(self._found.data.featurizer.columns.get(name))
            if isinstance(notation, NumberNotation) and notation.mark == ",":
                with suppress(ValueError):
                    cells[name] = notation.write(float(cell))
        return cells
