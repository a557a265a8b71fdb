"""Saved work, made again on a model. None of this needs a screen."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from nbx_widgets.data.columns import notation_of
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.edit import Edit, resolve
from nbx_widgets.data.edits.rows import fresh_ids
from nbx_widgets.data.features import Changes
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.errors import NbxError, counted
from nbx_widgets.io.new_rows import read_test_rows
from nbx_widgets.io.table import LoadedData
from nbx_widgets.models.built_in.choices import PAPERS, as_saved, choice_of, like
from nbx_widgets.models.model import Model
from nbx_widgets.models.validation import edited
from nbx_widgets.work.carrying import Carrier, Difference
from nbx_widgets.work.decisions import (
    Decision,
    as_edits,
    by_row,
    combine,
    json_key,
    to_settle,
    waiting_among,
)
from nbx_widgets.work.fingerprints import Fingerprints, fingerprints_of
from nbx_widgets.work.identity import Match, keeps_choices, match, moved, other_data, readings_for
from nbx_widgets.work.record import File, Work, read_work, reporting_damage


class Fit(NamedTuple):
    """Work in the terms of the data that is open."""

    work: Work
    match: Match  # its `data` may be another reading of the same file
    difference: Difference | None = None  # from the file that the work was saved on
    done: int = 0  # decisions that the file has taken in since


class Restored(NamedTuple):
    work: Work
    base: Model  # the one that the work chose, with its test set and threshold
    model: Model  # the same, after the edits


def open_work(file: File, model: Model, given: Collection[str] = ()) -> tuple[Restored, Fit]:
    """Make the work in a file again on an unedited model, or raise if it is for other data.

    Of "model", "threshold" and "test", those that are `given` stay as the model has them.
    """
    work = read_work(file)
    with reporting_damage(file):
        fit = fit_work(work, model.data, file.name)
        kept: dict[str, Any] = {
            "model": choice_of(model),
            "threshold": model.threshold,
            "test": None,
        }
        work = replace(fit.work, **{name: kept[name] for name in kept.keys() & given})
        return restore(work, on_matched_data(model, fit.match)), fit


def fit_work(
    work: Work, data: Dataset, file_name: str, *, is_upload: bool = False, keeps_data: bool = False
) -> Fit:
    """Find the work's rows, labels and columns in unedited data.

    An upload is read again as the work says. Other data is too, as far as nobody named its
    columns, unless it `keeps_data`.
    """
    is_upload = is_upload and not keeps_data
    if work.rows is not None and fingerprints_of(data) is not None:
        fit = _carried(work, data, file_name, is_upload)
    else:
        found = match(work.data, data, file_name, is_upload)
        fit = Fit(_Translation(found, work.edits).of(work), found)
    reading = fit.match.data
    if reading is not data:
        assert isinstance(data, LoadedData)
        assert isinstance(reading, LoadedData)
        if keeps_data or not (is_upload or keeps_choices(data, reading)):
            found = moved(reading, data, {})
            fit = fit._replace(work=_Translation(found, fit.work.edits).of(fit.work), match=found)
    return fit._replace(work=_in_notation(fit.work, fit.match.data))


def translated(work: Work, found: Match) -> Work:
    """Move stored work to another reading of the very same file."""
    return _in_notation(_Translation(found, work.edits).of(work), found.data)


def _carried(work: Work, data: Dataset, file_name: str, is_upload: bool) -> Fit:
    assert work.rows is not None
    old = Fingerprints.from_stored(work.rows)
    for reading in readings_for(work.data, data, file_name, is_upload):
        carrier = Carrier(old, reading)
        if carrier.difference.same or not old.size:
            break
    else:
        reason, ids = "no row in common with this", work.data.id_column
        advice = (
            f". If only the ids differ, delete the column {ids!r} from this file" if ids else ""
        )
        raise other_data(work.data, file_name, reason + advice)

    def traced(decision: Decision) -> tuple[Decision, int | None]:
        is_placed = decision.rows and (decision.reason is None or decision.is_held)
        trace = work.traces.get(json_key(decision.rows[0])) if is_placed else None
        if trace is None or decision.is_held:
            return decision, trace and trace.position
        name = cell_text(decision.rows[0]) if old.has_ids else ""
        known = replace(decision, excerpt=trace.excerpt, old_cells=trace.old_cells, row_name=name)
        return known, trace.position

    before = [*by_row(work.edits), *work.waiting]
    carried = carrier.carry(list(map(traced, before)))
    done = sum(now.reason == "done" != was.reason for was, now in zip(before, carried, strict=True))
    decisions = combine(carried).decisions  # a row that has come back may have two
    edits, waiting = as_edits(reading, decisions), waiting_among(decisions)
    row, difference = work.row, carrier.difference
    if trace := work.traces.get(json_key(row)):
        row = carrier.row_now(trace.position)
    if row is None and work.row is not None:
        work, row = replace(work, what_if=Changes(), focus=None), reading.id_of(0)
    if difference.new or difference.changed or difference.gone or not carrier.is_appended:
        work = replace(work, place=None)  # it holds positions
    work = replace(work, edits=edits, waiting=waiting, row=row)
    return Fit(_Translation(Match(reading), edits).of(work), Match(reading), difference, done)


def fits(work: Work, data: Dataset) -> bool:
    """Tell, without reading the file again, whether work is likely for a version of this data."""
    if not {work.data.label_column, *work.data.columns} <= set(data.frame.columns):
        return False
    if work.rows is None or fingerprints_of(data) is None:
        return work.data.describes(data)
    kinds = {name: column.kind for name, column in data.featurizer.columns.items()}
    if kinds != work.data.columns:
        return data.label_column == work.data.label_column
    return Carrier(Fingerprints.from_stored(work.rows), data).difference.same > 0


def summary(fit: Fit) -> str | None:
    """Say how the file has changed, and what became of the decisions; None if it is as it was."""
    rows, pending = fit.difference, len(to_settle(fit.work.waiting))
    if rows is None or not (rows.new or rows.changed or rows.gone or fit.done):
        return None
    changed = "" if rows.changed is None else f"{rows.changed:,} changed, "
    carried = counted(len(by_row(fit.work.edits)), "decision")
    in_file = sum(decision.reason == "done" for decision in fit.work.waiting)
    done = f", {in_file:,} already in the file" if in_file else ""
    return (
        f"{counted(rows.new, 'new row')}, {changed}{rows.gone:,} gone; "
        f"{carried} carried over{done}, {pending:,} to settle."
    )


def on_matched_data(model: Model, found: Match) -> Model:
    """Train the same built-in model on the reading that the work fits, if that is another one."""
    if found.data is model.data:
        return model
    other = like(model, found.data)
    with suppress(NbxError):  # the test set may lack a column that is read now
        return other.using(test=model.test and model.test.read_for(other.data, found.columns))
    return other


def restore(work: Work, base: Model) -> Restored:
    """Apply the work's test set, model, edits and threshold to a model of the matched data."""
    if work.test:
        base = base.using(test=read_test_rows(work.test.read(), base.data))
    # Work that names no model was made when naive Bayes was the default.
    name = work.model or (PAPERS if base.why_chosen else None)
    if name and choice_of(base):
        base = as_saved(base, name, work.embedder)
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
        is_plain = index.inferred_type in ("integer", "string")
        ids = {} if is_plain else {row: row for row in index.tolist()}
        self._ids = {json_key(saved): row for saved, row in {**ids, **found.ids}.items()}
        # An added row may get another id this time.
        added = [json_key(edit.rows[0]) for edit in edits if edit.kind == "add"]
        self._ids |= dict(zip(added, fresh_ids(index, len(added)), strict=True))

    def of(self, work: Work) -> Work:
        index, added = self._found.data.frame.index, set(self._ids.values())

        def is_known(edit: Edit) -> bool:
            """A kept row may be one of a file of queries, which is not open now."""
            return edit.kind != "keep" or edit.rows[0] in index or edit.rows[0] in added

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
            edits=tuple(filter(is_known, edits)),
            waiting=tuple(map(self._decision, work.waiting)),
            row=row,
            query=self._cells(work.query),
            what_if=what_if,
            focus=work.focus and tuple(map(self._feature, work.focus)),
            compared=(self._label(work.compared[0]), self._label(work.compared[1])),
        )

    def _decision(self, decision: Decision) -> Decision:
        edits = tuple(self._edit(replace(edit, rows=())) or edit for edit in decision.edits)
        rows = tuple(row for row in map(self._row, decision.rows) if row is not None)
        reason = decision.reason if rows or decision.is_closed or not decision.rows else "gone"
        return replace(decision, edits=edits, rows=rows, reason=reason)

    def _edit(self, edit: Edit) -> Edit | None:
        """Drop an edit that only made up for a misreading, by removing a header row."""
        rows = tuple(row for row in map(self._row, edit.rows) if row is not None)
        if edit.rows and not rows:
            return None
        if edit.is_rename:
            return edit
        if edit.kind == "ignore column":
            feature = self._found.columns.get(str(edit.feature), edit.feature)
        else:
            feature = self._feature(edit.feature)
        columns = self._found.data.featurizer.columns
        cells = {name: cell for name, cell in self._cells(edit.cells).items() if name in columns}
        return replace(edit, rows=rows, label=self._label(edit.label), cells=cells, feature=feature)

    def _row(self, saved: Any) -> RowId | None:
        """Return None for what was only taken for a row then, such as the header."""
        key = json_key(saved)
        row: RowId | None = self._ids.get(key, key if isinstance(saved, list) else saved)
        return row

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
        return {self._found.columns.get(name, name): cell for name, cell in saved.items()}


def _in_notation(work: Work, data: Dataset) -> Work:
    """Write the work's plain numbers as the data's columns do."""

    def cells(saved: Mapping[str, Any]) -> dict[str, Any]:
        written = dict(saved)
        for name, cell in saved.items():
            notation = notation_of(data.featurizer.columns.get(name))
            if isinstance(notation, NumberNotation) and notation.mark == ",":
                with suppress(ValueError):
                    written[name] = notation.write(float(cell))
        return written

    def edits(saved: Sequence[Edit]) -> tuple[Edit, ...]:
        return tuple(
            replace(edit, cells=cells(edit.cells)) if edit.cells else edit for edit in saved
        )

    return replace(
        work,
        edits=edits(work.edits),
        waiting=tuple(replace(each, edits=edits(each.edits)) for each in work.waiting),
        query=cells(work.query),
        what_if=replace(work.what_if, cells=cells(work.what_if.cells)),
    )
