"""The decisions as a table, for people to read."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.edit import Edit
from nbx_widgets.data.formula_escape import escape_formula
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.work.decisions import Decision, by_row
from nbx_widgets.work.record import excerpt_of

_HEADINGS = "row", "decision", "column", "old", "new", "suggested", "by", "at", "status", "excerpt"
_STATUS = {
    None: "applied",
    "conflict": "to settle: in conflict",
    "changed": "to settle: the row has changed",
    "ambiguous": "to settle: it cannot be told from other rows",
    "gone": "to settle: the row is gone",
    "done": "already in the file",
    "overruled": "overruled",
}


def changes_csv(data: Dataset, edits: Sequence[Edit], waiting: Sequence[Decision]) -> bytes:
    """Write a line for each cell or row that an edit is about. `data` is before any edit."""
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(_HEADINGS)
    for decision in [*by_row(edits), *waiting]:
        row = decision.rows[0] if len(decision.rows) == 1 else None
        is_in_file = row is not None and row in data.frame.index
        cells = data.cells_of(data.position(row), list(decision.cells)) if is_in_file else {}
        excerpt = excerpt_of(data, data.position(row)) if is_in_file else decision.excerpt
        name = decision.row_name if row is None else row
        label = data.label_of(data.position(row)) if is_in_file else None
        for edit in decision.edits:
            if edit.old_label is None:  # as where one edit labelled many rows
                edit = replace(edit, old_label=label)
            label = edit.label
            about = "yes" if edit.suggested else "", "; ".join(edit.by), edit.at
            for change in _changes(data, edit, cells):
                line = name, *change, *about, _STATUS[decision.reason], excerpt
                writer.writerow(escape_formula(cell_text(cell)) for cell in line)
            cells = cells | dict(edit.cells)
    text = file.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # or Excel would misread it


def _changes(data: Dataset, edit: Edit, old: Mapping[str, object]) -> Iterator[tuple[Any, ...]]:
    """Yield the decision, the column, the old value and the new one."""
    if edit.is_rename:
        yield edit.kind, data.label_column, edit.feature, edit.label
    elif edit.feature is not None:
        yield edit.kind, edit.feature, None, None
    elif edit.kind in ("keep", "remove"):
        kept = edit.old_label if edit.kind == "keep" else None
        yield edit.kind, data.label_column, edit.old_label, kept
    elif edit.label not in (None, edit.old_label):
        yield (
            "add" if edit.kind == "add" else "relabel",
            data.label_column,
            edit.old_label,
            edit.label,
        )
    for name, cell in edit.cells.items():
        yield edit.kind, name, old.get(name), cell
