"""The work in progress as a file. docs/reference.md describes the format."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any, get_args

import numpy as np

from ..core.dataset import Dataset
from ..core.explainer import Explainer
from ..core.explanation import Explanation
from ..core.query import Changes
from ..errors import NbxError
from ..readers.cells import cell_text
from .base import File
from .edit import Edit, EditKind
from .edits import moved_to, replayed
from .focus import MAX_FOCUS
from .memo import remembered
from .state import State

FORMAT, VERSION = "nbx_widgets work", 1
_NAMES = ("label_column", "id_column", "separator")


def is_work(file: File) -> bool:
    return f'"{FORMAT}"'.encode() in file.content[:200]


def work_json(state: State) -> bytes:
    choices, row, changes = state.choices, state.original.row, state.explanation.changes
    cells, columns = state.original.query.cells, state.model.data.encoder.columns
    work = {
        "format": FORMAT,
        "version": VERSION,
        "data": _identity(choices.base.data),
        "edits": [asdict(step.edit) for step in choices.steps],
        "kept": sorted(choices.kept, key=str),
        "row": row.id if row else None,
        "query": {name: cell_text(cells.get(name)) for name in columns},
        "what_if": asdict(changes or Changes()),
        "focus": choices.focus,
        "compared": [choices.first, choices.second],
    }
    return json.dumps(work, indent=1, default=str).encode()


def data_saved_for(file: File) -> dict[str, Any]:
    with _reading(file) as work:
        saved = work["data"]
        names = {key: saved[key] and str(saved[key]) for key in _NAMES}
        return {**names, "columns": {name: str(kind) for name, kind in saved["columns"].items()}}


def open_work(state: State, file: File) -> State:
    """Restore saved work, as one step that can be undone."""
    with _reading(file) as work:
        _check_identity(work["data"], _identity(state.choices.base.data), file.name)
        state = _restored(state, work)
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


def _restored(state: State, work: dict[str, Any]) -> State:
    edits = [Edit(**{**edit, "rows": tuple(edit["rows"])}) for edit in work["edits"]]
    if any(edit.kind not in get_args(EditKind) for edit in edits):
        raise ValueError
    model, steps = replayed(state.choices.base, edits, state.choices.test)
    data, known = model.data, model.features.positions
    labels = {str(label): label for label in model.labels}
    first, second = (
        None if label is None else labels.get(str(label)) for label in work["compared"]
    )
    return moved_to(
        state,
        model,
        steps,
        explanation=_explanation(model, work),
        focus=tuple(name if name in known else None for name in work["focus"][:MAX_FOCUS]),
        first=first,
        second=second,
        kept=frozenset(work["kept"]) & frozenset(data.frame.index.tolist()),
    )


def _explanation(model: Explainer, work: dict[str, Any]) -> Explanation:
    try:
        row = None if work["row"] is None else model.data.position(work["row"])
    except NbxError:  # it came from a file of queries, which is not open now
        row = None
    explanation = model.explain(work["query"]) if row is None else model.explain_position(row)
    saved = work["what_if"]
    changes = Changes(tuple(saved["add"]), tuple(saved["remove"]), saved["cells"])
    return model.what_if(explanation, changes) if changes else explanation


def _identity(data: Dataset) -> dict[str, Any]:
    separators = (getattr(column, "separator", None) for column in data.encoder.columns.values())
    return {
        "name": data.name,
        "training_rows": len(data),
        "label_column": data.label_column,
        "id_column": data.id_column,
        "separator": next(filter(None, separators), None),
        "columns": {name: column.kind for name, column in data.encoder.columns.items()},
        "sha256": remembered(data, "digest", lambda: _digest(data)),
    }


def _digest(data: Dataset) -> str:
    """Of the training rows as written, not of their features, which a later release may refine."""
    if data.edit_obstacle:  # the rows are elsewhere, so their counts stand for them
        named = json.dumps([data.labels, data.features.names], default=str).encode()
        return hashlib.sha256(named + data.count().astype("<i8").tobytes()).hexdigest()
    rows = np.flatnonzero(data.codes >= 0)
    frame, digest = data.frame.iloc[rows], hashlib.sha256()
    columns = [frame.index.tolist(), [data.labels[code] for code in data.codes[rows].tolist()]]
    columns += [frame[name].tolist() for name in sorted(data.encoder.columns) if name in frame]
    for cells in columns:
        digest.update(json.dumps([" ".join(cell_text(cell).split()) for cell in cells]).encode())
    if not data.encoder.columns.keys() <= set(frame.columns):  # a matrix has no cells
        held = data.weights[rows]
        for part in (held.indptr, held.indices, held.data):
            digest.update(part.astype("<f8").tobytes())
    return digest.hexdigest()


def _check_identity(saved: dict[str, Any], own: dict[str, Any], name: str) -> None:
    def kinds(columns: dict[str, str]) -> str:
        return ", ".join(f"{column} ({kind})" for column, kind in list(columns.items())[:12])

    reasons = {
        "training_rows": f"{saved['training_rows']:,} training rows, not {own['training_rows']:,}",
        "label_column": f"the label {saved['label_column']!r}, not {own['label_column']!r}",
        "columns": f"the feature columns {kinds(saved['columns'])}",
        "id_column": f"its rows named by {saved['id_column'] or 'their number'}",
        "separator": f"{saved['separator']!r} between tokens",
        "sha256": "other ids, labels or cells",
    }
    for key, reason in reasons.items():
        if saved[key] != own[key]:
            raise NbxError(
                f"{name} was saved for other data: “{saved['name']}”, which has {reason}. "
                "Open that data as it was before any edits, then this file."
            )
