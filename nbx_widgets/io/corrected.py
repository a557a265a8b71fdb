"""The corrected data: what the edits changed in the user's table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from nbx_widgets.data.columns import joint_of
from nbx_widgets.data.dataset import REMOVED, Dataset
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.search import OUTPUT_MARK
from nbx_widgets.data.types import Floats, Ints, Label
from nbx_widgets.io.copies.revision import Cells, Revision, tuples
from nbx_widgets.io.roles import prediction_column
from nbx_widgets.io.table import LoadedData, Table


def revision_of(data: Dataset) -> Revision:
    """Compare the data with the table that it was read from."""
    kept = _kept_rows(data)
    frame = data.rows_as_written(kept)
    if isinstance(data, LoadedData) and data.source.origin:
        new = [data.label_column, *frame.columns.difference(data.unedited.columns, sort=False)]
        new = [name for name in new if name not in data.examples.frame.columns]
        revision = _with_edits(Revision(data.examples, frame.drop(columns=new)), data, kept)
        revision = revision.with_columns(frame[new]) if new else revision
    else:
        frame = _with_ids(frame, data) if data.id_column is None else frame
        revision = Revision(Table(frame, data.name), frame)
    return replace(
        revision,
        notations={name: data.notation_of(name) for name in frame.columns},
        joints={name: joint_of(column) for name, column in data.featurizer.columns.items()},
    )


def with_predictions(
    data: Dataset, rows: Ints, labels: Sequence[Label], confidences: Floats
) -> Revision:
    """Add a model's answers for some rows, in columns of their own or in place of earlier ones."""
    predicted, chances = np.full((2, len(data.codes)), None)
    predicted[rows] = labels
    chances[rows] = [None if np.isnan(each) else each for each in confidences.round(3).tolist()]
    columns = {prediction_column(data.label_column): predicted, f"confidence{OUTPUT_MARK}": chances}
    return revision_of(replace(data, frame=data.frame.assign(**columns)))


def columns_in_use(data: Dataset) -> set[str]:
    """Name the columns that a copy has even if they were hidden."""
    names = (*data.featurizer.headings, *data.featurizer.columns, data.label_column, data.id_column)
    return {name for name in names if name is not None}


def _with_edits(revision: Revision, data: LoadedData, kept: Ints) -> Revision:
    place_of, table = revision.row_places, revision.table
    count = len(place_of)
    changed: dict[int, Cells] = {}
    for name in revision.frame.columns:
        old, new = (frame[name].iloc[:count] for frame in (data.unedited, data.frame))
        if not old.equals(new):
            for place, was, now in zip(place_of, old.tolist(), new.tolist(), strict=True):
                if was is not now and cell_text(was) != cell_text(now):
                    changed.setdefault(place, {})[name] = now
    removed = {place_of[row] for row in np.flatnonzero(data.codes[:count] == REMOVED).tolist()}
    added = data.frame.iloc[kept[kept >= count]]
    return replace(
        revision,
        removed=removed,
        changed={place: cells for place, cells in changed.items() if place not in removed},
        added=[dict(zip(added.columns, row, strict=True)) for row in tuples(added)],
        private=table.hidden_columns - columns_in_use(data),
        read_from=table.origin.format if table.origin else None,
    )


def _kept_rows(data: Dataset) -> Ints:
    """Find the rows to write. One from a file of queries is kept only once it has a label."""
    is_kept = data.codes != REMOVED
    queries = np.array(data.queries, dtype=np.intp)
    is_kept[queries] = data.codes[queries] >= 0
    return np.flatnonzero(is_kept)


def _with_ids(frame: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """Put the index in front of the columns, unless it only counted the rows."""
    index = data.source.frame.index if isinstance(data, LoadedData) else data.frame.index
    if index.name in frame.columns:
        return frame
    if index.name is None and index.to_flat_index().equals(pd.RangeIndex(len(index))):
        return frame
    levels = pd.DataFrame(
        [dict(enumerate(key if isinstance(key, tuple) else [key])) for key in frame.index],
        dtype=object,
    )
    names: list[str] = []
    for level in range(levels.shape[1]):
        title = index.names[level] if level < index.nlevels else None
        name = "id" if title is None else str(title)
        while name in names or name in frame.columns:
            name = f"row {name}"
        names.append(name)
    return pd.concat([levels.set_axis(names, axis=1), frame.reset_index(drop=True)], axis=1)
