"""The columns and the features of a fitted model, from its pipeline's lineage."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.naive_bayes import CategoricalNB

from nbx_widgets.data.features import Features
from nbx_widgets.data.types import Bools, Floats, Ints

from .encoder import Accepts, PipelineEncoder
from .intake import Intake
from .lineage import Lineage, Origin
from .matrix_column import BagColumn
from .text_column import VectorisedColumn
from .transformers import RawColumn, TokenColumn, Transformers
from .value_columns import Category, Gap, Measurement

_TOKENS = "tokens"


def encoder_of(
    steps: Sequence[Any],
    classifier: Any,
    intake: Intake,
    lineage: Lineage,
    origins: Sequence[Origin],
    table: pd.DataFrame | None,
) -> PipelineEncoder:
    """`table` is X, which gives numbers their bins."""
    columns: list[RawColumn]
    if intake.form == "matrix":
        columns = [BagColumn(_TOKENS, intake.names)]
        outputs: list[tuple[int, str | None]] = [(0, intake.names[o.column]) for o in origins]
        unread = []
    else:
        codes = _category_codes(classifier, origins)
        columns = [
            _column(place, name, lineage, codes, table) for place, name in enumerate(intake.names)
        ]
        outputs = [(origin.column, origin.token) for origin in origins]
        # These reach the classifier only through the length of the row, so they have no term.
        unread = [(at, None) for at in sorted(lineage.coupled - lineage.vectorisers.keys())]

    keys = {key: feature for feature, key in enumerate(dict.fromkeys([*outputs, *unread]))}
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
    threshold = getattr(classifier, "binarize", None)
    return PipelineEncoder(
        {columns[place].name: columns[place] for place in read},
        features,
        slots,
        Transformers(intake, columns, steps, threshold, moves_zero),
        [features.names[keys[key]] for key in outputs],
        is_gathered=bool(values) or moves_zero or len(keys) < len(outputs),
        is_coupled=bool(lineage.coupled),
        accepts=_known_codes(classifier) if isinstance(classifier, CategoricalNB) else None,
    )


def _category_codes(classifier: Any, origins: Sequence[Origin]) -> dict[int, tuple[int, int, bool]]:
    """For a CategoricalNB, by raw column: how many codes, a typical one, and if they are raw."""
    if not isinstance(classifier, CategoricalNB):
        return {}
    label = classifier.class_log_prior_.argmax()
    return {
        origin.column: (chances.shape[1], int(chances[label].argmax()), origin.is_raw)
        for origin, chances in zip(origins, classifier.feature_log_prob_, strict=True)
    }


def _column(
    place: int,
    name: str,
    lineage: Lineage,
    codes: dict[int, tuple[int, int, bool]],
    table: pd.DataFrame | None,
) -> RawColumn:
    if place in lineage.vectorisers:
        return VectorisedColumn(name, lineage.vectorisers[place])
    count, typical, is_raw = codes.get(place, (0, 0, False))
    gap = Gap(lineage.imputed[place]) if place in lineage.imputed else None
    missing = [gap.mark] if gap else []
    if place in lineage.categories:
        known, is_closed = lineage.categories[place]
        fill = known[min(typical, len(known) - 1)]
        return Category(name, [*known, *missing], is_closed or place in codes, fill, gap)
    if is_raw:
        return Category(name, [*range(count), *missing], True, typical, gap, truncates=True)
    return Measurement.of(name, pd.Series([], dtype=float) if table is None else table[name], gap)


def _known_codes(classifier: Any) -> Accepts:
    counts = np.array(classifier.n_categories_)

    def accepts(outputs: Ints, values: Floats) -> Bools:
        is_known: Bools = (values > -1) & (values < counts[outputs])
        return is_known

    return accepts
