"""Labelled rows to test a model on."""

from nbx_widgets.data.edits.labels import LabelBook
from nbx_widgets.data.schema.phrases import listed
from nbx_widgets.errors import NbxError
from nbx_widgets.public.explainer import Explainer
from nbx_widgets.questions.performance import TestSet

from .companion import read_companion
from .labels import integers_if_lossless
from .sources import TableSource


def read_test_rows(source: TableSource, model: Explainer) -> TestSet:
    data, label = model.data, model.data.label_column
    table = read_companion(source, data, [label, *data.encoder.columns])
    if lacking := [name for name in (*data.encoder.essential, label) if name not in table.frame]:
        raise NbxError(
            f"The test set lacks columns that the training data has: {listed(lacking)}. "
            "Add them, or name them so in its first row."
        )
    frame = table.as_values()
    if table.origin is not None:
        frame[label] = integers_if_lossless(table.frame[label])
    first = frame[label].iloc[0]
    if not table.has_header and LabelBook.of(data).find(first) >= len(data.labels):
        raise NbxError(
            f"The test set starts with {str(first)!r}, which is neither a label nor the column "
            f"{label!r}. Name its columns in the first row: {listed(table.frame.columns)}."
        )
    return TestSet(model, frame, table.row_name, table.notes)
