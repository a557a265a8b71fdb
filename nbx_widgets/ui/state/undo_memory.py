"""Keeping the undo history within memory. Each edit in it holds a model of its own."""

from collections.abc import Sequence

from nbx_widgets.models.model import Model
from nbx_widgets.ui.state.memo import remembered

BUDGET = 400_000_000  # bytes
_BYTES_A_ROW = 150  # its code, its twins and its held-out record
_BYTES_A_FEATURE = 300  # its places in the lists and dictionaries of names


def steps_within_budget(current: Model, past: Sequence[Model]) -> int:
    """How many of the latest steps may stay, given each one's model. The last edit always may."""
    spent, later = 0, current
    for kept, model in enumerate(reversed(past)):
        if model is not later:
            spent += _size(model, shares_rows=model.data.matrix is later.data.matrix)
            if spent > BUDGET and later is not current:
                return kept
            later = model
    return len(past)


def _size(model: Model, shares_rows: bool) -> int:
    """About how many bytes a model has to itself."""
    data, matrix = model.data, model.data.weights
    columns = remembered(data, "bytes", data.frame.memory_usage)
    size: int = model.nbytes + _BYTES_A_ROW * len(data.codes)
    if shares_rows:
        return size + int(columns.get(data.label_column, 0))
    size += matrix.data.nbytes + matrix.indices.nbytes + _BYTES_A_FEATURE * len(data.features)
    return int(size + columns.sum())
