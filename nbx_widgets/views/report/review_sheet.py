"""A workbook in which a colleague reviews labels. docs/reference.md describes the format."""

import hashlib
import io
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import xlsxwriter

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.labels import LabelBook
from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.data.schema.notation import read_cell
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.errors import NbxError
from nbx_widgets.io.formats import read_table
from nbx_widgets.io.table import Reading, Table
from nbx_widgets.views.wording import LINE_BREAK

VERSION = 1
MOST_ROWS = 300
REMOVE = "(remove this row)"
_DECISION, _LABEL = "Your decision", "Label now"
_KEY = re.compile(r"nbx review (\d+):([0-9a-f]{12}):(.*)", re.DOTALL)
_MOST_COLUMNS, _LONGEST_CELL = 40, 8000
_HELP = "Choose the right label, even if it is the one that the row has. Leave it empty to skip."


class Answers(NamedTuple):
    decisions: dict[int, Any]  # by position: a label, a number or REMOVE
    outdated: list[str]  # the ids of rows that are gone, or are not as the sheet shows them
    unknown: list[str]  # those whose answer is no label, with that answer


def write(data: Dataset, suggestions: Mapping[int, Any]) -> bytes:
    """The rows at these positions. Users' text is written as text, so none of it can run."""
    columns = list(data.featurizer.columns.values())[:_MOST_COLUMNS]
    headings = ["Row", _DECISION, _LABEL, "Suggested", *(each.name for each in columns), "Key"]
    widths = [10, 30, 26, 26, *(70 if each.kind in ("text", "tokens") else 14 for each in columns)]
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet, choices = book.add_worksheet("Review"), book.add_worksheet("Choices")
        plain = {"text_wrap": True, "valign": "top"}
        open_cell = book.add_format(plain | {"bg_color": "#fff6e0", "border": 4, "num_format": "@"})
        wrapped, bold = book.add_format(plain), book.add_format({"bold": True, "bottom": 1})
        for place, heading in enumerate(headings):
            sheet.write_string(0, place, heading, bold)
            is_key = place == len(widths)
            sheet.set_column(place, place, 9 if is_key else widths[place], None, {"hidden": is_key})
        for line, (row, suggested) in enumerate(suggestions.items(), 1):
            cells, row_id = data.cells_of(row), data.id_of(row)
            shown = [row_id, None, data.label_of(row), suggested]
            shown += [cells.get(column.name) for column in columns]
            shown.append(f"nbx review {VERSION}:{_fingerprint(data, row)}:{row_id}")
            for place, cell in enumerate(shown):
                text = LINE_BREAK.sub("\n", cell_text(cell))[:_LONGEST_CELL]
                sheet.write_string(line, place, text, open_cell if place == 1 else wrapped)
        for line, choice in enumerate([*data.labels, REMOVE]):
            choices.write_string(line, 0, cell_text(choice))
        rule = {"validate": "list", "source": f"=Choices!$A$1:$A${len(data.labels) + 1}"}
        hint = _HELP if data.labels else "Type the right number, or choose to remove the row."
        typing = {"input_message": hint, "show_error": bool(data.labels)}
        sheet.data_validation(1, 1, max(len(suggestions), 1), 1, rule | typing)
        sheet.freeze_panes(1, 2)
        sheet.autofilter(0, 0, len(suggestions), len(headings) - 1)
        choices.hide()
    return file.getvalue()


def read(content: bytes, name: str, data: Dataset) -> Answers:
    """Rows may have been sorted or deleted, and columns moved or added."""
    answers, book = Answers({}, [], []), LabelBook.of(data)
    table = read_table(content, Reading(keep_every_row=True), name=name, heading=_DECISION)
    for key, answer, shown in _lines(table):
        if int(key[1]) > VERSION:
            raise NbxError(f"{name} was made by a newer nbx_widgets. Upgrade to open it.")
        row = -1
        with suppress(NbxError):
            row = data.position(key[3])
        is_as_it_was = row >= 0 and data.codes[row] >= 0 and _fingerprint(data, row) == key[2]
        if not cell_text(answer).strip():  # some people type over the row's label instead
            label = _decision(data, book, shown) if is_as_it_was and data.labels else None
            if label is not None and label != data.label_of(row):
                answers.decisions[row] = label
        elif not is_as_it_was:
            answers.outdated.append(key[3])
        elif (decision := _decision(data, book, answer)) is None:
            answers.unknown.append(f"{key[3]} ({cell_text(answer)[:40]})")
        else:
            answers.decisions[row] = decision
    if not any(answers):
        raise NbxError(f"{name} has no decisions. Fill in “{_DECISION}”, and save the file.")
    return answers


def _lines(table: Table) -> list[tuple[re.Match[str], object, object]]:
    """Each row's key, its answer, and the label that it shows."""
    frame = table.frame
    keys = next(
        (cells for _, cells in frame.items() if cells.astype(str).map(_KEY.match).any()), None
    )
    column = next((name for name in frame.columns if fold(name) == fold(_DECISION)), None)
    if keys is None or column is None:
        raise NbxError(
            f"{table.name} is not a review sheet: it lacks “{_DECISION}” or the hidden column "
            "“Key”. Download one from the Review page, and keep its columns."
        )
    shown = frame[_LABEL].tolist() if _LABEL in frame else [None] * len(frame)
    lines = zip(map(_KEY.match, keys.astype(str)), table.values(column), shown, strict=True)
    return [(key, answer, label) for key, answer, label in lines if key]


def _decision(data: Dataset, book: LabelBook, answer: object) -> Any:
    """Read an answer; None if it cannot be understood."""
    if data.labels and 0 <= (code := book.find(answer)) < len(data.labels):
        return data.labels[code]
    if fold(cell_text(answer)) in (REMOVE, "remove"):
        return REMOVE
    with suppress(NbxError):
        number = read_cell(NumberNotation(), answer, _DECISION)
        return None if data.labels or math.isnan(number) else number
    return None


def _fingerprint(data: Dataset, row: int) -> str:
    """Hash the row's label and cells. Which columns are features may change meanwhile."""
    cells = data.cells_of(row) | {data.label_column: data.label_of(row)}
    text = "\x1f".join(" ".join(cell_text(cell).split()) for cell in cells.values())
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
