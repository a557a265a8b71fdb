"""The columns and the features of a fitted model, from its pipeline's lineage."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.data.features import Features
from nbx_widgets.models.pipelines.encoder import Allowed, PipelineEncoder
from nbx_widgets.models.pipelines.input_format import InputFormat, Reads
from nbx_widgets.models.pipelines.lineage import Lineage, Origin
from nbx_widgets.models.pipelines.matrix_column import BagColumn
from nbx_widgets.models.pipelines.text_column import VectorisedColumn
from nbx_widgets.models.pipelines.transformers import RawColumn, TokenColumn, Transformers
from nbx_widgets.models.pipelines.value_columns import Category, Gap, Measurement

_TOKENS = "tokens"


def encoder_of(
    steps: Sequence[Any],
    reads: Reads,
    input_format: InputFormat,
    lineage: Lineage,
    origins: Sequence[Origin],
    table: pd.DataFrame | None,
) -> PipelineEncoder:
    """`table` is X, which gives numbers their bins."""
    columns: list[RawColumn]
    names = input_format.names
    if input_format.form == "matrix":
        columns = [BagColumn(_TOKENS, names, _times(reads, *lineage.thresholds.values()))]
        outputs: list[tuple[int, str | None]] = [(0, names[o.column]) for o in origins]
        unread = []
    else:
        codes = {o.column: (*own, o.is_raw) for o, own in zip(origins, reads.codes, strict=False)}
        columns = [_column(at, name, reads, lineage, codes, table) for at, name in enumerate(names)]
        outputs = [(origin.column, origin.token) for origin in origins]
        # These reach the model only through the length of the row, so they have no term.
        unread = [(at, None) for at in sorted(lineage.coupled - lineage.vectorisers.keys())]
    distinct = list(dict.fromkeys([*outputs, *unread]))
    if reads.prefers == "table" and any(token is None for _, token in distinct):
        distinct.sort(key=lambda key: key[0])  # in the order of the user's columns
    keys = {key: feature for feature, key in enumerate(distinct)}
    values = {
        feature: column.values
        for (place, _), feature in keys.items()
        if not isinstance(column := columns[place], TokenColumn)
    }
    tokens = [columns[place].name if token is None else token for place, token in keys]
    features = Features.named(tokens, [columns[place].name for place, _ in keys], values)
    read = sorted({place for place, _ in keys} | (lineage.coupled & lineage.vectorisers.keys()))
    slots: dict[str, dict[str, int]] = {columns[place].name: {} for place in read}
    for feature, first in enumerate(features.first_slots.tolist()):
        for slot, piece in enumerate(values.get(feature, [tokens[feature]]), first):
            slots[features.columns[feature]][piece] = slot
    moves_zero = lineage.moves_zero and bool(lineage.vectorisers)
    coupled = {0} if lineage.coupled and input_format.form == "matrix" else lineage.coupled
    highest = np.array([count for count, _ in reads.codes])
    return PipelineEncoder(
        {columns[place].name: columns[place] for place in read},
        features,
        slots,
        Transformers(
            input_format, columns, steps, reads.threshold, moves_zero, reads.gaps != "never"
        ),
        [features.names[keys[key]] for key in outputs],
        is_gathered=bool(values) or moves_zero or len(keys) < len(outputs),
        coupled=frozenset(columns[place].name for place in coupled),
        allowed=Allowed(above=-1, below=highest) if reads.codes else None,
    )


def _times(reads: Reads, *thresholds: float) -> int:
    return math.floor(max(0, reads.threshold or 0, *thresholds)) + 1


def _column(
    place: int,
    name: str,
    reads: Reads,
    lineage: Lineage,
    codes: dict[int, tuple[int, int, bool]],
    table: pd.DataFrame | None,
) -> RawColumn:
    """`codes` has, by raw column: how many whole values, a typical one, and if they are raw."""
    if place in lineage.vectorisers:
        times = _times(reads, lineage.thresholds.get(place, 0))
        return VectorisedColumn(name, lineage.vectorisers[place], times)
    count, typical, is_raw = codes.get(place, (0, 0, False))
    gap = Gap(lineage.imputed[place]) if place in lineage.imputed else None
    missing = [gap.mark] if gap else []
    if place in lineage.categories:
        values, is_closed = lineage.categories[place]
        is_time = values.dtype.kind in "mM"
        known = (pd.Series(values) if is_time else values).tolist()
        fill, dtype = known[min(typical, len(known) - 1)], values.dtype if is_time else object
        return Category(
            name, [*known, *missing], is_closed or place in codes, fill, gap, dtype=dtype
        )
    if is_raw:
        return Category(name, [*range(count), *missing], True, typical, gap, truncates=True)
    cells = pd.Series([], dtype=float) if table is None else table[name]
    if gap is None and (reads.gaps == "always" or (reads.gaps == "as in X" and cells.hasnans)):
        gap = Gap(np.nan)
    return Measurement.of(name, cells, gap)
