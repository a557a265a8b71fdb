"""Labelled rows to test a model on."""

import pandas as pd

from ..core.dataset import Dataset
from ..core.label_edits import LabelBook
from ..errors import NbxError
from .companion import read_companion
from .labels import integers_if_lossless
from .phrases import listed
from .sources import TableSource


def read_test_rows(
    source: TableSource, data: Dataset, *, decimal: str | None = None
) -> pd.DataFrame:
    """The rows under the data's names for the columns, as `TestSet` takes them."""
    features, label = data.encoder.columns, data.label_column
    columns = list(dict.fromkeys([*data.column_names, *features]))
    needed = [name for name in columns if name == label or name in features]
    numbers = {name for name, column in features.items() if column.kind == "number"}
    table = read_companion(source, [columns, needed], decimal).as_written(set(columns) - numbers)
    if lacking := [name for name in needed if name not in table.frame.columns]:
        raise NbxError(
            f"The test set lacks columns that the training data has: {listed(lacking)}. "
            "Add them, or name them so in its first row."
        )
    frame = table.frame.copy(deep=False)
    if not isinstance(source, pd.DataFrame):
        frame[label] = integers_if_lossless(frame[label])
    first = frame[label].iloc[0]
    if not table.has_header and LabelBook(data.labels).code(first) >= len(data.labels):
        raise NbxError(
            f"The test set starts with {str(first)!r}, which is neither a label nor the column "
            f"{label!r}. Name its columns in the first row: {listed(table.frame.columns)}."
        )
    return frame
