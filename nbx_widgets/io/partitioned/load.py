"""Two passes over a Dask DataFrame: one learns the labels and the vocabulary, one counts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.columns import column_of
from nbx_widgets.data.encoder import Column, Encoder
from nbx_widgets.data.types import Kind
from nbx_widgets.data.vocabulary import Encoded, combine, learn_spellings
from nbx_widgets.errors import NbxError, listed
from nbx_widgets.io import limits
from nbx_widgets.io.labels import check_ids, check_labels, read_labels
from nbx_widgets.io.partitioned.cluster import Persisted, compute, merged, partitions, shared, task
from nbx_widgets.io.partitioned.data import PartitionedData, RemoteMatrix
from nbx_widgets.io.partitioned.partitions import Partitions
from nbx_widgets.io.partitioned.tasks import (
    Roles,
    Uses,
    count_uses,
    encode_partition,
    merge_uses,
    name_columns,
    summarise,
    unchanged,
)
from nbx_widgets.io.roles import ColumnNames, named_kinds
from nbx_widgets.io.table import Table

# Loading takes two passes: one learns the labels and the vocabulary, and one counts

_NUMBERED = "The index repeats, so the rows are counted from 1. To name them otherwise, pass id."


def columns_of(
    outline: Table,
    named: Mapping[Kind, ColumnNames],
    label: str,
    options: Mapping[str, Any],
) -> list[Column]:
    """Make the feature columns, and refuse what only a table in memory can have."""
    if options["missing_labels"] is not None:
        raise NbxError(
            "missing_labels cannot be applied to a Dask DataFrame. Empty those labels in Dask."
        )
    if options["queries"] is not None:
        raise NbxError(
            "queries cannot be applied to a Dask DataFrame. Add them to it as rows without a label."
        )
    if all(names is None for names in named.values()):
        raise NbxError(
            "A Dask DataFrame's columns are not inferred. Name its feature columns as text, "
            f"tokens or categories. Choose from: {listed(outline.frame.columns)}."
        )
    kinds = named_kinds(outline, named, label)
    if numbers := [repr(name) for name, kind in kinds.items() if kind in ("number", "date")]:
        raise NbxError(
            f"A Dask DataFrame cannot have number columns ({listed(numbers)}) or dates, as their "
            "bins need every value in one place. Cut them into ranges first, and name them as "
            "categories."
        )
    tokenizer, separator = options["tokenizer"], options["separator"]
    return [column_of(name, kind, tokenizer, separator) for name, kind in kinds.items()]


def load_partitioned(
    source: Any,
    names: Sequence[Any],
    label: str,
    id_column: str | None,
    features: Sequence[Column],
) -> PartitionedData:

    roles = shared(Roles(names, label, id_column, features))
    frames = [task(name_columns, frame, roles) for frame in partitions(source)]
    all_uses = merged(merge_uses, [task(count_uses, frame, roles) for frame in frames])
    uses, *surveys = compute([all_uses, *(task(summarise, frame, roles) for frame in frames)])

    starts = np.cumsum([0, *(len(survey.labels) for survey in surveys)])
    if not starts[-1]:
        raise NbxError("The data has no rows. It needs at least two, with different labels.")
    cells: pd.Series[Any] = pd.concat([survey.labels for survey in surveys if len(survey.labels)])
    # Dask starts the index again in each partition that it reads from a file.
    is_numbered = id_column is None and cells.index.has_duplicates
    ids = pd.RangeIndex(1, len(cells) + 1) if is_numbered else cells.index
    check_ids(ids, id_column)
    labels = read_labels(cells)
    notes = [*labels.notes, *check_labels(labels, label)]
    if is_numbered:
        notes.insert(0, _NUMBERED)
    encoder, more_notes = _encoder(features, uses, len(labels.labels))

    frames = [
        task(unchanged, frame, roles, survey.fingerprint)
        for frame, survey in zip(frames, surveys, strict=True)
    ]
    known = shared(encoder), shared(labels.labels)
    encoded = Persisted([task(encode_partition, frame, roles, *known) for frame in frames])
    parts = Partitions(frames, encoded, starts, is_numbered)
    return PartitionedData(
        pd.DataFrame(index=ids),
        label,
        labels.labels,
        labels.codes,
        RemoteMatrix(len(encoder.features.of_slot)),
        encoder,
        id_column=id_column,
        notes=(*notes, *more_notes),
        names=names,
        parts=parts,
        table=parts.count(),
    )


def _encoder(features: Sequence[Column], uses: Uses, label_count: int) -> tuple[Encoder, list[str]]:
    parts = []
    for column, counter in zip(features, uses, strict=True):
        spelling_of, notes = learn_spellings(column, +counter)
        no_rows = sparse.csr_array((0, len(spelling_of)), dtype=bool)
        parts.append(Encoded(column, list(spelling_of.values()), no_rows, notes))
    limits.check_model(sum(len(part.spellings) for part in parts), label_count)
    return combine(parts)[0], [note for part in parts for note in part.notes]
