"""A workbook in which a colleague reviews labels. docs/reference.md describes the format."""

import hashlib
import io
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import xlsxwriter

from nbx_widgets.data.columns import notation_of, number_in
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.edit import Edit, name_after, timestamp
from nbx_widgets.data.edits.labels import LabelBook
from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.data.schema.notation import read_cell
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.errors import NbxError
from nbx_widgets.io.formats import read_table
from nbx_widgets.io.table import LoadedData, Reading, Table
from nbx_widgets.views.wording import LINE_BREAK
from nbx_widgets.work.decisions import Decision, by_row
from nbx_widgets.work.record import File, quoted_cells

VERSION = 1
MOST_ROWS = 300
REMOVE = "(remove this row)"
_DECISION, _LABEL, _NAME = "Your decision", "Label now", "Your name"
_KEY = re.compile(r"nbx review (\d+):([0-9a-f]{12}):(.*)", re.DOTALL)
_MOST_COLUMNS, _LONGEST_CELL = 40, 8000
_HELP = "Choose the right label, even if it is the one that the row has. Leave it empty to skip."
_HELP_TO_LABEL = "Choose a label, or type a new one. Leave it empty to skip."
_HELP_FOR_NUMBERS = "Type the right number, or choose to remove the row."


def write(data: Dataset, suggestions: Mapping[int, Any]) -> bytes:
    """The rows at these positions. Users' text is written as text, so none of it can run."""
    columns = list(data.featurizer.columns.values())[:_MOST_COLUMNS]
    headings = ["Row", _DECISION, _LABEL, "Suggested", *(each.name for each in columns)]
    headings += [_NAME, "Key"]
    widths = [
        10,
        30,
        26,
        26,
        *(70 if each.kind in ("text", "tokens") else 14 for each in columns),
        16,
    ]
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet, choices = book.add_worksheet("Review"), book.add_worksheet("Choices")
        plain = {"text_wrap": True, "valign": "top"}
        open_cell = book.add_format(plain | {"bg_color": "#fff6e0", "border": 4, "num_format": "@"})
        wrapped, bold = book.add_format(plain), book.add_format({"bold": True, "bottom": 1})
        for place, heading in enumerate(headings):
            sheet.write_string(0, place, heading, bold)
            is_key = place == len(widths)
            sheet.set_column(place, place, 9 if is_key else widths[place], None, {"hidden": is_key})
        for line, (row, suggested) in enumerate(suggestions.items(), 1):
            cells, row_id = data.cells_of(row), data.id_of(row)
            shown = [row_id, None, data.label_of(row), suggested]
            shown += [cells.get(column.name) for column in columns]
            key = _fingerprint(cells, data.label_column, data.label_of(row))
            shown += [None, f"nbx review {VERSION}:{key}:{row_id}"]
            for place, cell in enumerate(shown):
                is_open = place == 1 or (line, headings[place]) == (1, _NAME)
                sheet.write_string(line, place, _shown(cell), open_cell if is_open else wrapped)
        for line, choice in enumerate([*data.labels, REMOVE]):
            choices.write_string(line, 0, cell_text(choice))
        rule = {"validate": "list", "source": f"=Choices!$A$1:$A${len(data.labels) + 1}"}
        is_labelling = any(data.label_of(row) is None for row in suggestions)
        hint = _HELP_TO_LABEL if is_labelling else _HELP
        hint = _HELP_FOR_NUMBERS if data.predicts_number else hint
        typing = {"input_message": hint, "show_error": hint == _HELP}
        sheet.data_validation(1, 1, max(len(suggestions), 1), 1, rule | typing)
        sheet.freeze_panes(1, 2)
        sheet.autofilter(0, 0, len(suggestions), len(headings) - 1)
        choices.hide()
    return file.getvalue()


class _Line(NamedTuple):
    fingerprint: str
    row_id: str
    answer: object
    label: object  # as the sheet shows it, unless that was typed over
    cells: Mapping[str, object]
    name: str


class SheetAnswers(NamedTuple):
    decisions: list[Decision]
    unused: list[str]  # the id of each row with something that could not be understood, and that


def sheet_decisions(file: File, base: Dataset, data: Dataset, made: Sequence[Edit]) -> SheetAnswers:
    """Read a filled-in sheet. `data` is `base` after the edits that are `made`.

    Rows may have been sorted or deleted, and columns moved or added.
    """
    table = read_table(
        file.content, Reading(keep_every_row=True), name=file.name, heading=_DECISION
    )
    reader, answers = _Reader(base, data, made, file.name), SheetAnswers([], [])
    lines = _lines(table, data)
    name = next((line.name for line in lines if line.name), "")  # one entry serves for all rows
    for line in lines:
        signed = line._replace(name=line.name or name)
        answers.decisions.extend(reader.decisions(signed, answers.unused))
    if not any(answers):
        raise NbxError(f"{file.name} has no decisions. Fill in “{_DECISION}”, and save the file.")
    if not any(map(reader.knows, lines)):
        raise NbxError(f"{file.name} has no row of this data. Open the data that it was made from.")
    return answers


class _Reader:
    """Finds each line's row, whatever has been decided on it since the sheet was made."""

    def __init__(self, base: Dataset, data: Dataset, made: Sequence[Edit], source: str) -> None:
        self._base, self._data, self._source = base, data, source
        self._book = LabelBook(data)
        self._made = {each.rows[0]: each for each in by_row(made) if each.rows}
        self._renames = [edit for edit in made if edit.is_rename]
        self._now = timestamp()

    def _label(self, answer: object, *, may_be_new: bool = False) -> Any:
        """Read an answer; None if it cannot be understood."""
        data, book, text = self._data, self._book, cell_text(answer).strip()
        if 0 <= (code := book.find(answer)) < len(data.labels):
            return data.labels[code]
        if fold(text) in (REMOVE, "remove"):
            return REMOVE
        if not data.predicts_number:
            return book.labels[code] if may_be_new and code >= 0 else None
        with suppress(NbxError):
            number = read_cell(NumberNotation(), answer, _DECISION)
            return None if math.isnan(number) else number
        return None

    def find(self, line: _Line) -> tuple[int | None, dict[str, object]]:
        """Return the position of a line's row, and the cells that the sheet was made from."""
        with suppress(NbxError):
            row = self._data.position(line.row_id)
            mine = self._made.get(self._data.id_of(row))
            labels = [self._data.label_of(row)]
            labels += [self._base.label_of(row)] if row < len(self._base.codes) else []
            for edit in mine.edits if mine else ():
                labels += [edit.old_label, *edit.earlier_names]
            for version in (self._base, self._data):
                cells = version.cells_of(row) if row < len(version.codes) else {}
                for hashed, label in product((cells, _as_released(version, row, cells)), labels):
                    if _fingerprint(hashed, version.label_column, label) == line.fingerprint:
                        return row, cells | {version.label_column: label}
        rows = self._rows_by_fingerprint.get(line.fingerprint, [])  # the file may have been sorted
        if len(rows) != 1:
            return None, {}
        label = {self._base.label_column: self._base.label_of(rows[0])}
        return rows[0], self._base.cells_of(rows[0]) | label

    def knows(self, line: _Line) -> bool:
        """Tell whether the data has a line's row, be it changed or one of several equal rows."""
        if self.find(line)[0] is not None or line.fingerprint in self._rows_by_fingerprint:
            return True
        return bool(line.cells) and self._changed_row(line) is not None  # other data has ids too

    @cached_property
    def _rows_by_fingerprint(self) -> dict[str, list[int]]:
        data, rows = self._base, dict[str, list[int]]()
        for row, cells in enumerate(data.frame.to_dict("records")):
            sent = {str(name): cell for name, cell in cells.items()}
            rows.setdefault(_fingerprint(sent, data.label_column, data.label_of(row)), []).append(
                row
            )
        return rows

    def decisions(self, line: _Line, unused: list[str]) -> list[Decision]:
        row, sent = self.find(line)
        old = sent.get(self._data.label_column, self._label(line.label))
        typed = line.answer
        if not cell_text(typed).strip():  # some people type over the row's label instead
            is_retyped = cell_text(line.label).strip() and cell_text(line.label) != _shown(old)
            is_label = row is not None and not self._data.predicts_number
            typed = line.label if is_retyped and is_label else None
        label = None if typed is None else self._label(typed, may_be_new=old is None)
        if typed is not None and label is None:
            unused.append(f"{line.row_id} ({cell_text(typed)[:40]})")
        cells = self._retyped_cells(line, sent, unused) if row is not None else {}
        is_answered = label is not None and (label != old or typed is line.answer)
        by = (line.name,) if line.name else ()
        kept = old if self._data.predicts_number else self._label(old)
        edit = Edit("change", (), kept if label is None else label, cells, at=self._now, by=by)
        if label is REMOVE:
            edit = replace(edit, kind="remove", label=None, cells={})
        if row is None:
            return self._without_row(line, replace(edit, old_label=old), is_answered, unused)
        return [self._on_row(row, edit, sent)] if is_answered or cells else []

    def _on_row(self, row: int, edit: Edit, sent: Mapping[str, object]) -> Decision:
        row_id, base = self._data.id_of(row), self._base
        mine = self._made.get(row_id)
        if mine and mine.is_added_row:  # it is no row of the file, so this is one more edit to it
            edits = (*mine.edits, edit)
            return Decision(edits, (row_id,), source=self._source)
        if mine and edit.kind == "change":  # the colleague saw, and so agrees to, these cells
            seen = {
                name: cell for name, cell in mine.cells.items() if _is_same(cell, sent.get(name))
            }
            edit = replace(edit, cells=seen | edit.cells)
        edit = replace(edit, old_label=name_after(self._renames, base.label_of(row)))
        if edit.kind == "change" and edit.label == edit.old_label and not edit.cells:
            edit = edit.as_keep()
        return Decision((edit,), (row_id,), source=self._source)

    def _without_row(
        self, line: _Line, edit: Edit, is_answered: bool, unused: list[str]
    ) -> list[Decision]:
        base = self._base
        name = line.row_id if base.id_column else ""
        excerpt = quoted_cells(base, line.cells)
        decision = Decision((edit,), excerpt=excerpt, row_name=name, source=self._source)
        answers = [decision] if is_answered else []
        if rows := self._rows_by_fingerprint.get(line.fingerprint):
            return [each.waiting("ambiguous", *map(base.id_of, rows)) for each in answers]
        if (row := self._changed_row(line)) is None:
            return [each.waiting("gone") for each in answers]
        cells = base.cells_of(row)
        differing = self._retyped_cells(line, cells, unused)
        if _fingerprint(cells, base.label_column, edit.old_label) == line.fingerprint:
            # Only its label has changed, so the colleague typed whatever else differs.
            decision = replace(decision, excerpt=quoted_cells(base, cells))
            answers = [] if differing and edit.kind == "change" else answers
        elif _fingerprint(cells | differing, base.label_column, edit.old_label) == line.fingerprint:
            differing = {}  # the sheet's cells are as they were sent
        if differing and edit.kind == "change":  # where that is not known, both are offered
            answers.append(replace(decision, edits=(replace(edit, cells=differing),)))
        return [each.waiting("changed", base.id_of(row)) for each in answers]

    def _changed_row(self, line: _Line) -> int | None:
        with suppress(NbxError):
            row = self._base.position(line.row_id)
            cells = self._base.cells_of(row)
            is_alike = all(_is_same(cell, cells.get(name)) for name, cell in line.cells.items())
            if self._base.id_column or (line.cells and is_alike):
                return row
        return None

    def _retyped_cells(
        self, line: _Line, sent: Mapping[str, object], unused: list[str]
    ) -> dict[str, str]:
        cells = {}
        for name, cell in line.cells.items():
            column = self._data.featurizer.columns[name]
            if name not in sent or _is_same(cell, sent[name]):
                continue
            try:  # a spreadsheet may have written the same number or date in another way
                if notation_of(column) and number_in(column, cell) == number_in(column, sent[name]):
                    continue
            except NbxError:
                unused.append(f"{line.row_id} ({name}: {cell_text(cell)[:40]})")
                continue
            if len(cell_text(sent[name])) > _LONGEST_CELL:
                unused.append(f"{line.row_id} (its {name}, which the sheet shows only in part)")
            else:
                cells[name] = cell_text(cell)
        return cells


def _shown(cell: object) -> str:
    return LINE_BREAK.sub("\n", cell_text(cell))[:_LONGEST_CELL]


def _is_same(cell: object, sent: object) -> bool:
    return _shown(cell).split() == _shown(sent).split()


def _lines(table: Table, data: Dataset) -> list[_Line]:
    frame = table.frame
    keys = next(
        (cells for _, cells in frame.items() if cells.astype(str).map(_KEY.match).any()), None
    )
    column = next((name for name in frame.columns if fold(name) == fold(_DECISION)), None)
    if keys is None or column is None:
        raise NbxError(
            f"{table.name} is not a review sheet: it lacks “{_DECISION}” or the hidden column "
            "“Key”. Download one from the Review page, and keep its columns."
        )
    ours = {"Row", _DECISION, _LABEL, "Suggested", _NAME, "Key"}
    names = [name for name in data.featurizer.columns if name in frame and name not in ours]
    lines = []
    rows = zip(keys.astype(str), table.values(column), frame.to_dict("records"), strict=True)
    for text, answer, cells in rows:
        if key := _KEY.match(text):
            if int(key[1]) > VERSION:
                raise NbxError(f"{table.name} was made by a newer nbx_widgets. Upgrade to open it.")
            shown, name = {name: cells[name] for name in names}, cell_text(cells.get(_NAME)).strip()
            lines.append(_Line(key[2], key[3], answer, cells.get(_LABEL), shown, name))
    return lines


def _as_released(data: Dataset, row: int, cells: Mapping[str, object]) -> Mapping[str, object]:
    """Put hidden columns back in their places, as sheets of an earlier release hashed them too."""
    if not (isinstance(data, LoadedData) and data.source.hidden_columns):
        return cells
    whole = {**data.hidden_cells(np.array([row])).loc[row], **cells}
    return {name: whole[name] for name in data.source.frame.columns if name in whole}


def _fingerprint(cells: Mapping[str, object], label_column: str, label: object) -> str:
    """Hash a row's label and cells. Which columns are features may change meanwhile."""
    texts = (cell_text(cell) for cell in {**cells, label_column: label}.values())
    text = "\x1f".join(" ".join(text.split()) for text in texts)
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
