"""Predictions beside the rows that they are for, or as JSON for a program."""

import json
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.schema.notation import Notation, only_mark
from nbx_widgets.data.schema.numbers import NumberNotation, marks_shown
from nbx_widgets.data.types import plain_id
from nbx_widgets.io.copies.revision import Revision
from nbx_widgets.io.corrected import columns_in_use
from nbx_widgets.io.roles import match_column
from nbx_widgets.io.table import Table

VERSION = 1


def rows_to_send(table: Table, data: Dataset) -> Revision:
    """Take the rows that were predicted, as they came."""
    told = {name: heading for heading, name in table.reading.matched if heading in table.frame}
    headings = {
        name: told.get(name) or match_column(table.frame.columns, name)
        for name in columns_in_use(data)
    }
    return Revision(
        table,
        table.frame,
        private=table.hidden_columns - set(headings.values()),
        is_sent_on=True,
        read_from=table.origin.format if table.origin else None,
        notations=_number_notations(table, data, headings),
    )


def _number_notations(
    table: Table, data: Dataset, headings: Mapping[str, str | None]
) -> dict[str, Notation]:
    """Find how a file writes the model's numbers. Its decimal mark may not be the data's."""
    if not (table.origin and table.origin.text):
        return {}
    notations = {
        heading: notation
        for name in data.featurizer.columns
        if isinstance(notation := data.notation_of(name), NumberNotation)
        and (heading := headings[name])
    }
    marks = {name: marks_shown(map(str, table.frame[name].unique())) for name in notations}
    usual = only_mark(set().union(*marks.values()))
    return {
        name: replace(notation, mark=only_mark(marks[name]) or usual or notation.mark)
        for name, notation in notations.items()
    }


def beside(rows: Revision, predictions: pd.DataFrame) -> Revision:
    """Add predictions as columns, after all the others."""
    columns = predictions
    if "reasons" in predictions:
        columns = predictions.assign(reasons=predictions["reasons"].map("; ".join))
    if not predictions.attrs.get("is_exact", True):
        columns = columns.rename(columns={"reasons": "reasons (estimated)"})
    return rows.with_columns(columns, shares={"probability", "confidence"})


def to_json(predictions: pd.DataFrame) -> str:
    known = predictions.astype(object).where(predictions.notna(), None)
    pairs = zip(predictions.index.tolist(), known.to_dict("records"), strict=True)
    rows = [{"id": plain_id(row_id), **cells} for row_id, cells in pairs]
    document = {"version": VERSION, **predictions.attrs, "predictions": rows}
    return json.dumps(document, indent=2, default=str) + "\n"
