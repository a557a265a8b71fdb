"""Keeping the undo history within memory. Each edit in it holds a model of its own."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from nbx_widgets.models.naive_bayes.counting import count_model
from nbx_widgets.public.explainer import Explainer

from .memo import remembered

BUDGET = 500_000_000  # bytes
_BYTES_A_FEATURE = 300  # its places in the lists and dictionaries of names


def steps_within_budget(current: Explainer, past: Sequence[Explainer]) -> int:
    """How many of the latest steps may stay, given each one's model. The last edit always may."""
    spent, later = 0, current
    for kept, model in enumerate(reversed(past)):
        if model is not later:
            spent += _size(model, shares_rows=model.data.matrix is later.data.matrix)
            if spent > BUDGET and later is not current:
                return kept
            later = model
    return len(past)


def _size(model: Explainer, shares_rows: bool) -> int:
    """About how many bytes a model has to itself."""
    data, matrix = model.data, model.data.weights
    columns = remembered(data, "bytes", data.frame.memory_usage)
    size: int = data.codes.nbytes + count_model(model).table.nbytes
    if shares_rows:
        return size + int(columns.get(data.label_column, 0))
    size += matrix.data.nbytes + matrix.indices.nbytes + _BYTES_A_FEATURE * len(data.features)
    return int(size + columns.sum())


def drop_caches(models: Iterable[Explainer]) -> None:
    """What a model has worked out is larger than the model, and can be worked out again."""
    for model in models:
        for part in (model, model.model, model.data):
            for name in list(vars(part)):
                if isinstance(getattr(type(part), name, None), cached_property):
                    del vars(part)[name]
