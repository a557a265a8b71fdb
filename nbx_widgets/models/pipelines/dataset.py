"""A fitted model's featurizer, made from its steps, and its X and y as a Dataset."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.dataset import REMOVED, UNLABELLED, UNNAMED_LABEL, Dataset
from nbx_widgets.data.features import Features
from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.data.types import Floats, Ints, Label, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.io.labels import label_cells, warn_of_other_order
from nbx_widgets.models.pipelines.columns import (
    BagColumn,
    ExactCategoryColumn,
    MissingValue,
    NumberColumn,
    VectorisedColumn,
)
from nbx_widgets.models.pipelines.featurizer import (
    FittedTokenColumn,
    InputRange,
    NotFiniteError,
    PipelineFeaturizer,
    RawColumn,
    Transformers,
)
from nbx_widgets.models.pipelines.lineage import InputFormat, InputSpec, Lineage, Origin

_TOKENS = "tokens"


def featurizer_of(
    steps: Sequence[Any],
    reads: InputSpec,
    input_format: InputFormat,
    lineage: Lineage,
    origins: Sequence[Origin],
    table: pd.DataFrame | None,
) -> PipelineFeaturizer:
    """Make the featurizer of a fitted model. `table` is X, which gives numbers their bins."""
    columns: list[RawColumn]
    names = input_format.names
    if input_format.form == "matrix":
        columns = [BagColumn(_TOKENS, names, _times(reads, *lineage.thresholds.values()))]
        outputs: list[tuple[int, str | None]] = [(0, names[o.column]) for o in origins]
        unread = []
    else:
        codes = {o.column: (*code, o.is_raw) for o, code in zip(origins, reads.codes, strict=False)}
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
        if not isinstance(column := columns[place], FittedTokenColumn)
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
    return PipelineFeaturizer(
        {columns[place].name: columns[place] for place in read},
        features,
        slots,
        Transformers(
            input_format, columns, steps, reads.threshold, moves_zero, reads.gaps != "never"
        ),
        [features.names[keys[key]] for key in outputs],
        is_gathered=bool(values) or moves_zero or len(keys) < len(outputs),
        coupled=frozenset(columns[place].name for place in coupled),
        allowed=InputRange(above=-1, below=highest) if reads.codes else None,
    )


def _times(reads: InputSpec, *thresholds: float) -> int:
    return math.floor(max(0, reads.threshold or 0, *thresholds)) + 1


def _column(
    place: int,
    name: str,
    reads: InputSpec,
    lineage: Lineage,
    codes: dict[int, tuple[int, int, bool]],
    table: pd.DataFrame | None,
) -> RawColumn:
    """Make a raw column. `codes` has each one's count of values, typical value and rawness."""
    if place in lineage.vectorisers:
        times = _times(reads, lineage.thresholds.get(place, 0))
        return VectorisedColumn(name, lineage.vectorisers[place], times)
    count, typical, is_raw = codes.get(place, (0, 0, False))
    gap = MissingValue(lineage.imputed[place]) if place in lineage.imputed else None
    missing = [gap.mark] if gap else []
    if place in lineage.categories:
        values, is_closed = lineage.categories[place]
        is_time = values.dtype.kind in "mM"
        known = (pd.Series(values) if is_time else values).tolist()
        fill, dtype = known[min(typical, len(known) - 1)], values.dtype if is_time else object
        return ExactCategoryColumn(
            name, [*known, *missing], is_closed or place in codes, fill, gap, dtype=dtype
        )
    if is_raw:
        return ExactCategoryColumn(
            name, [*range(count), *missing], True, typical, gap, truncates=True
        )
    cells = pd.Series([], dtype=float) if table is None else table[name]
    if gap is None and (reads.gaps == "always" or (reads.gaps == "as in X" and cells.hasnans)):
        gap = MissingValue(np.nan)
    return NumberColumn.of_cells(name, cells, gap)


_NUMBERED = "The index of X repeats, so rows are named “row 0”, “row 1” and so on."


@dataclass(frozen=True, eq=False, repr=False)
class RowsOfX(Dataset):
    """Data whose rows count as training rows even without a y, as they give the typical row."""

    def __len__(self) -> int:
        return int((self.codes != REMOVED).sum())

    @classmethod
    def of(cls, data: Dataset) -> "RowsOfX":
        return cls(**{part.name: getattr(data, part.name) for part in fields(Dataset)})


def pipeline_of(data: Dataset) -> PipelineFeaturizer:
    assert isinstance(data.featurizer, PipelineFeaturizer)
    return data.featurizer


def dataset_of(
    featurizer: PipelineFeaturizer,
    X: Any,
    table: pd.DataFrame | None,
    y: Any,
    labels: Sequence[Label],
) -> Dataset:
    """Make the data set. Ids are the index of X, or else that of y, or else positions."""
    first, input_format, notes = (
        featurizer.transformers.columns[0],
        featurizer.transformers.input_format,
        [],
    )
    if X is None:
        table = pd.DataFrame(columns=[column.name for column in featurizer.transformers.columns])
    elif table is None:
        assert isinstance(first, BagColumn)
        table = pd.DataFrame({first.name: np.fromiter(first.bags(input_format.matrix(X)), object)})
    indexed = [given for given in (X, y) if isinstance(given, pd.DataFrame | pd.Series)]
    if indexed and len(indexed[0]) == len(table):
        table = table.set_axis(indexed[0].index.to_flat_index())
    if table.index.has_duplicates:
        table, notes = table.set_axis([f"row {at}" for at in range(len(table))]), [_NUMBERED]
    given = label_cells(y, len(table))
    warn_of_other_order(X, y)
    label_column = _label_column(given, table, featurizer)
    codes, targets, cells = _truths(given, labels)
    frame = table.copy()
    if label_column not in frame:
        frame = pd.concat([frame, cells.set_axis(frame.index).rename(label_column)], axis=1)
    data = Dataset(frame, label_column, tuple(labels), codes, None, featurizer, targets=targets)
    return encoded(replace(data, notes=tuple(notes)), featurizer)


def encoded(data: Dataset, featurizer: PipelineFeaturizer) -> Dataset:
    """Read the same rows through another featurizer."""
    frame, transformers = data.frame, featurizer.transformers
    outputs = sparse.csr_array((0, len(featurizer.output_names)))
    try:
        if len(frame):
            outputs = transformers.transform(transformers.raw_table(frame, featurizer.columns))
    except NotFiniteError as error:
        name = featurizer.output_names[error.output]
        raise NbxError(
            f"{name!r} is missing or infinite in row "
            f"{data.id_of(error.row)!r}, and the model needs a finite number there. Fill it in."
        ) from None
    if featurizer.is_gathered:
        slots = _slots(featurizer, frame, outputs)
        return replace(data, featurizer=featurizer, matrix=slots, amounts=None, inputs=outputs)
    return replace(
        data, featurizer=featurizer, matrix=outputs.astype(bool), amounts=outputs, inputs=None
    )


def _truths(
    given: "pd.Series[Any]", labels: Sequence[Label]
) -> tuple[Ints, Floats | None, "pd.Series[Any]"]:
    """Return the rows' codes, their numbers if there are no labels, and their cells."""
    if labels:
        codes = _codes(given, labels)
        return codes, None, pd.Series([*labels, None], dtype=object).iloc[codes].infer_objects()
    numbers = pd.to_numeric(given, errors="coerce").to_numpy(float, copy=True, na_value=np.nan)
    if (given.notna().to_numpy() & ~np.isfinite(numbers)).any():
        raise NbxError(
            "This model predicts a number, so y must hold finite numbers. "
            "If that number is the logit of a label, end the network with a sigmoid."
        )
    return np.where(np.isnan(numbers), UNLABELLED, 0), numbers, pd.Series(numbers)


def _codes(cells: "pd.Series[Any]", labels: Sequence[Label]) -> Ints:
    known: dict[object, int] = {cell_text(label): code for code, label in enumerate(labels)}
    folded = {fold(cell_text(label)): code for code, label in enumerate(labels)}
    known |= {label: code for code, label in enumerate(labels)}
    codes = np.full(len(cells), UNLABELLED, dtype=np.intp)
    for row, label in enumerate(cells.tolist()):
        text = cell_text(label)
        code = known.get(label if pd.api.types.is_scalar(label) else text, known.get(text))
        if code is None and len(folded) == len(labels):
            code = folded.get(fold(text))
        if code is None and text:
            raise NbxError(
                f"y holds the label {label!r}, but the model's labels are "
                f"{', '.join(map(repr, labels[:20]))}. Pass y as it was given to fit."
            )
        codes[row] = UNLABELLED if code is None else code
    return codes


def _label_column(
    cells: "pd.Series[Any]", frame: pd.DataFrame, featurizer: PipelineFeaturizer
) -> str:
    """Name the label's column. X may hold the labels too, in a column that the model drops."""
    name = cells.name if isinstance(cells.name, str) else UNNAMED_LABEL
    while name in frame and (name in featurizer.columns or frame[name].tolist() != cells.tolist()):
        name += " (y)"
    return name


def _slots(featurizer: PipelineFeaturizer, frame: pd.DataFrame, outputs: Sparse) -> Sparse:
    features = featurizer.features
    entries = [featurizer.token_slots(outputs)]
    for name, column in featurizer.columns.items():
        if not isinstance(column, FittedTokenColumn):
            places = column.places(frame[name])
            rows = np.flatnonzero(places >= 0)
            entries.append((rows, features.first_slots[features.positions[name]] + places[rows]))
    rows, slots = (np.concatenate(part) for part in zip(*entries, strict=True))
    shape = len(frame), len(features.of_slot)
    return sparse.coo_array((np.ones(len(rows), dtype=bool), (rows, slots)), shape=shape).tocsr()
