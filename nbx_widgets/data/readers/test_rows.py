"""Labelled rows to test a model on."""

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.labels import LabelBook
from nbx_widgets.data.schema.phrases import listed
from nbx_widgets.data.test_set import TestSet
from nbx_widgets.errors import NbxError

from .companion import read_companion
from .labels import integers_if_lossless
from .sources import TableSource


def read_test_rows(source: TableSource, data: Dataset) -> TestSet:
    label = data.label_column
    table = read_companion(source, data, [label, *data.encoder.headings])
    needed = (*data.encoder.essential, label)
    if lacking := [name for name in needed if name not in data.encoder.table_of(table.frame[:0])]:
        raise NbxError(
            f"The test set lacks columns that the training data has: {listed(lacking)}. "
            "Add them, or name them so in its first row."
        )
    frame = table.as_values()
    if table.origin is not None:
        frame[label] = integers_if_lossless(table.frame[label])
    first = frame[label].iloc[0]
    if data.labels and not table.has_header and LabelBook.of(data).find(first) >= len(data.labels):
        raise NbxError(
            f"The test set starts with {str(first)!r}, which is neither a label nor the column "
            f"{label!r}. Name its columns in the first row: {listed(table.frame.columns)}."
        )
    return TestSet(data, frame, table.row_name, table.notes, table.name)
