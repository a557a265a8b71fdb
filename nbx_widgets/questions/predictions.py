"""Predictions for many rows, each with its confidence and its reasons."""

from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.data.encoder import numbers_in
from nbx_widgets.data.matrices import blocks, by_feature
from nbx_widgets.data.ranking import top_two
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.models.model import Model

from .confidence import confidence
from .reasons import reasons
from .record import Record, Rule


def predict(model: Model, rows: pd.DataFrame, *, says_absent: bool = False) -> pd.DataFrame:
    """For a table that `read_later_rows` gave. With `says_absent`, such a token is "no pay"."""
    encoder = model.data.encoder
    inputs = encoder.read_all(rows)
    answers = [_answers(model, inputs[own]) for own in blocks(len(rows), model.row_width)]
    pairs, outputs, leads, features = (np.concatenate(part) for part in zip(*answers, strict=True))
    names = _names(model, inputs, features, says_absent)
    if not model.labels:
        return _table(model, {"predicted": outputs, "reasons": names}, rows)

    def numbers_of(feature: int) -> Floats:
        name = model.features.columns[feature]
        return numbers_in(encoder.columns[name], rows[name])

    columns = {
        "predicted": model.label_index[pairs[:, 0]],
        "probability": outputs,
        "confidence": confidence(model, leads, inputs, numbers_of),
        "contender": model.label_index[pairs[:, 1]],
        "reasons": names,
    }
    return _table(model, columns, rows)


def _table(model: Model, columns: dict[str, Any], rows: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(columns, rows.index)
    table.attrs = {} if model.is_exact else {"is_exact": False}  # of the reasons
    return table


def decide(model: Model, rows: pd.DataFrame, record: Record, rule: Rule) -> pd.DataFrame:
    """As `predict`, for the rows' record under a rule. Each reason speaks for the decision."""
    if not model.labels:
        return predict(model, rows, says_absent=True)
    inputs, contenders, features = model.data.encoder.read_all(rows), [], []
    for own in blocks(len(rows), model.row_width):
        pairs = pairs_of(model, model.scores(inputs[own]))
        pairs = np.where((pairs[:, 0] == record.predicted[own])[:, None], pairs, pairs[:, ::-1])
        contenders.append(pairs[:, 1])
        features.append(reasons(model, inputs[own], pairs, only_for=True))
    columns = {
        "predicted": model.label_index[record.predicted],
        "probability": record.probability,
        "confidence": record.confidence,
        "contender": model.label_index[np.concatenate(contenders)],
        "reasons": _names(model, inputs, np.concatenate(features), says_absent=True),
    }
    if rule.cut_off:
        columns["needs a person"] = np.where(rule.needs_person(record.confidence), "yes", "no")
    return _table(model, columns, rows)


def pairs_of(model: Model, scores: Floats) -> Ints:
    """Each row's favourite and contender; for a number, zeros."""
    return top_two(scores) if model.labels else np.zeros((len(scores), 2), dtype=np.intp)


def _answers(model: Model, inputs: Sparse) -> tuple[Ints, Floats, Floats, Ints]:
    """The pairs, the favourite's probability or the number, the leads and the reasons."""
    scores, link = model.scores(inputs), model.scale.link
    pairs, every = pairs_of(model, scores), np.arange(len(scores))
    first, second = scores[every, pairs[:, 0]], scores[every, pairs[:, 1]]
    outputs = np.full(len(scores), np.nan) if model.labels else first
    if link:
        outputs = link(scores)[every, pairs[:, 0]]
    return pairs, outputs, np.maximum(first - second, 0), reasons(model, inputs, pairs)


def _names(
    model: Model, inputs: Sparse, features: Ints, says_absent: bool
) -> "np.ndarray[tuple[int], np.dtype[np.object_]]":
    known = model.features
    names = np.array(known.names, dtype=object)[features]
    if says_absent and len(features):
        held = by_feature(inputs, np.ones(inputs.nnz), model.data.encoder.owners, len(known))
        is_absent = held[np.arange(len(features))[:, None], features].toarray() == 0
        is_absent &= known.is_token[features]
        names[is_absent] = "no " + names[is_absent]
    counts = (features >= 0).sum(axis=1).tolist()
    lists = (own[:count] for own, count in zip(names.tolist(), counts, strict=True))
    return np.fromiter(lists, object, len(counts))
