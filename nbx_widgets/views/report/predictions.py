"""Predictions beside the rows that they are for, as a spreadsheet or for a program."""

import csv
import io
import json
import math
from collections.abc import Iterator
from typing import Any

import pandas as pd
import xlsxwriter

from nbx_widgets.data.formula_escape import escape_formula
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.types import plain_id
from nbx_widgets.errors import NbxError
from nbx_widgets.io.table import Table

VERSION = 1
_WIDEST = 420  # pixels
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384


def to_csv(table: Table, predictions: pd.DataFrame) -> str:
    """A cell that a spreadsheet would run gets a leading quote."""
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    rows = _rows(table, table.frame, predictions)
    writer.writerows([escape_formula(cell_text(cell)) for cell in row] for row in rows)
    return file.getvalue()


def to_excel(table: Table, predictions: pd.DataFrame) -> bytes:
    if (
        len(predictions) >= _SHEET_ROWS
        or table.frame.shape[1] + predictions.shape[1] > _SHEET_COLUMNS
    ):
        raise NbxError("These predictions do not fit on an Excel sheet. Choose CSV.")
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Predictions")
        sheet.freeze_panes(1, 0)
        first = table.frame.shape[1]
        sheet.autofilter(0, 0, len(predictions), first + predictions.shape[1] - 1)
        for place, name in enumerate(predictions.columns, first):
            is_share = name in ("probability", "confidence")
            sheet.set_column(
                place, place, None, book.add_format({"num_format": "0.0%"} if is_share else {})
            )
        for at, row in enumerate(_rows(table, table.as_values(), predictions)):
            for place, cell in enumerate(row):
                if (
                    isinstance(cell, int | float)
                    and not isinstance(cell, bool)
                    and math.isfinite(cell)
                ):
                    sheet.write_number(at, place, cell)
                elif text := cell_text(cell):
                    sheet.write_string(at, place, text)
        sheet.autofit(_WIDEST)
    return file.getvalue()


def to_json(predictions: pd.DataFrame) -> str:
    known = predictions.astype(object).where(predictions.notna(), None)
    pairs = zip(predictions.index.tolist(), known.to_dict("records"), strict=True)
    rows = [{"id": plain_id(row_id), **cells} for row_id, cells in pairs]
    document = {"version": VERSION, **predictions.attrs, "predictions": rows}
    return json.dumps(document, indent=2, default=str) + "\n"


def _rows(table: Table, cells: pd.DataFrame, predictions: pd.DataFrame) -> Iterator[list[Any]]:
    """The header, and then every original column with the predictions after it."""
    headings = [table.headings.get(name, name) for name in cells.columns]
    for name in predictions.columns:
        if name == "reasons" and not predictions.attrs.get("is_exact", True):
            name = "reasons (estimated)"
        while name in headings:
            name += " (nbx)"
        headings.append(name)
    yield headings
    answers = predictions.assign(reasons=predictions["reasons"].map("; ".join))
    columns = [column.tolist() for frame in (cells, answers) for _, column in frame.items()]
    yield from map(list, zip(*columns, strict=True))
