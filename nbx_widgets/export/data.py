"""The corrected data as a table, a CSV file and an Excel workbook."""

import csv
import io
import math
import re
from collections.abc import Iterator
from numbers import Real
from typing import Any

from ..core.dataset import Dataset
from ..core.formula_escape import escape_formula
from ..core.row_edits import joint_of
from ..errors import NbxError
from ..readers.cells import LISTS, cell_text

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_EXCEL_DIGITS = 15
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def to_csv(data: Dataset) -> bytes:
    """UTF-8. A cell that a spreadsheet would run gets a leading quote, which `load` takes off."""
    file = io.StringIO(newline="")
    csv.writer(file).writerows(
        [escape_formula(cell_text(cell)) for cell in row] for row in _rows(data)
    )
    return file.getvalue().encode("utf-8-sig")  # without the mark, Excel guesses another encoding


def to_excel(data: Dataset) -> bytes:
    """One sheet of numbers and text, and never a formula."""
    from xlsxwriter import Workbook  # only a download needs it

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Data")
        sheet.freeze_panes(1, 0)
        for line, row in enumerate(_rows(data)):
            if line >= EXCEL_ROWS or len(row) > EXCEL_COLUMNS:
                raise NbxError(
                    f"An Excel sheet holds {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns, "
                    "and this data has more. Download it as CSV."
                )
            for place, cell in enumerate(row):
                _write(sheet, line, place, cell)
    return file.getvalue()


def _rows(data: Dataset) -> Iterator[list[object]]:
    """The header, then the rows, with lists joined as their column will split them again."""
    frame, columns = data.to_frame(), data.encoder.columns
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    joints = [joint_of(columns[name]) if name in columns else "; " for name in frame.columns]
    yield list(frame.columns)
    for row in frame.itertuples(index=False, name=None):
        yield [
            joint.join(map(cell_text, cell)) if isinstance(cell, LISTS) else cell
            for cell, joint in zip(row, joints, strict=True)
        ]


def _write(sheet: Any, line: int, place: int, cell: object) -> None:
    text = cell_text(cell)
    if len(text) > EXCEL_CHARACTERS:
        raise NbxError(
            f"Line {line + 1:,} has a cell of {len(text):,} characters, and Excel holds "
            f"{EXCEL_CHARACTERS:,}. Download the data as CSV."
        )
    if line and _is_number(cell, text):
        sheet.write_number(line, place, float(text))
    elif text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and write it unescaped.
        sheet.write_rich_string(line, place, text[:1], text[1:2], text[2:])
    elif text:
        sheet.write_string(line, place, text)


def _is_number(cell: object, text: str) -> bool:
    """Whether a spreadsheet's number loses nothing: "007" and a 20-digit id stay text."""
    if isinstance(cell, str):
        short = bool(_PLAIN_NUMBER.fullmatch(text)) and sum(map(str.isdigit, text)) <= _EXCEL_DIGITS
        return short and cell_text(float(text)) == text
    if isinstance(cell, bool) or not isinstance(cell, Real):
        return False
    number = float(cell)
    return math.isfinite(number) and (isinstance(cell, float) or abs(number) < 10**_EXCEL_DIGITS)
