"""Which data a work file was saved for, and whether that is the data on screen."""

import hashlib
import json
from typing import Any

import numpy as np

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.encoder import notation_of
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.io.loaded import LoadedData
from nbx_widgets.ui.state.memo import remembered

Identity = dict[str, Any]


def identity_of(data: Dataset) -> Identity:
    separators = (getattr(column, "separator", None) for column in data.encoder.columns.values())
    return {
        "name": data.name,
        "training_rows": len(data),
        "label_column": data.label_column,
        "id_column": data.id_column,
        "separator": next(filter(None, separators), None),
        "columns": {name: column.kind for name, column in data.encoder.columns.items()},
        "sha256": remembered(data, "digest", lambda: _digest(data)),
        "options": data.told if isinstance(data, LoadedData) else {},
    }


def difference(saved: Identity, own: Identity) -> str | None:
    """What the saved data has that this has not."""
    kinds = ", ".join(f"{column} ({kind})" for column, kind in list(saved["columns"].items())[:12])
    reasons = {
        "training_rows": f"{saved['training_rows']:,} training rows, not {own['training_rows']:,}",
        "label_column": f"the label {saved['label_column']!r}, not {own['label_column']!r}",
        "columns": f"the feature columns {kinds}",
        "id_column": f"its rows named by {saved['id_column'] or 'their number'}",
        "separator": f"{saved['separator']!r} between tokens",
        "sha256": "other ids, labels or cells",
    }
    return next((reason for key, reason in reasons.items() if saved[key] != own[key]), None)


def _digest(data: Dataset) -> str:
    """Of the training rows as written, not of their features, which a later release may refine.

    Saved work holds it, so what goes into it can never change.
    """
    if data.edit_obstacle:  # the rows are elsewhere, so their counts stand for them
        named = json.dumps([data.labels, data.features.names], default=str).encode()
        return hashlib.sha256(named + data.count().astype("<i8").tobytes()).hexdigest()
    rows = np.flatnonzero(data.codes >= 0)
    frame, digest = data.frame.iloc[rows], hashlib.sha256()
    truths = [data.labels[code] for code in data.codes[rows].tolist()] if data.labels else None
    columns = [frame.index.tolist(), truths or data.truths[rows].tolist()]
    for name in sorted(data.encoder.columns.keys() & set(frame.columns)):
        cells, notation = frame[name], notation_of(data.encoder.columns[name])
        if isinstance(notation, NumberNotation) and isinstance(data, LoadedData):
            is_written = cells.dtype.kind == "O" and data.plain_numbers(name) is None
            cells = notation.respelled(cells, notation.plain) if is_written else cells
        columns.append(cells.tolist())
    for column in columns:
        texts = (str(cell) if isinstance(cell, bytes) else cell_text(cell) for cell in column)
        digest.update(json.dumps([" ".join(text.split()) for text in texts]).encode())
    if not data.encoder.columns.keys() <= set(frame.columns):  # a matrix has no cells
        held = data.weights[rows]
        for part in (held.indptr, held.indices, held.data):
            digest.update(part.astype("<f8").tobytes())
    return digest.hexdigest()
