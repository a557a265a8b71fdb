"""Small tables for the readers' tests."""

import csv
import io

import openpyxl

from nbx_widgets.io.formats import read_table
from nbx_widgets.io.layout import examples
from nbx_widgets.io.table import Reading

MAIL = "text,label\nwin cash,spam\nteam lunch,ham\nteam win,ham\n"
PETS = [
    ["note", "weight", "kind"],
    ['Café, "naïve" and 5 € well spent', "1.5", "cat"],
    ["barks; at the post", "20", "dog"],
    ["sleeps all day long", "3.25", "cat"],
    ["NA", "", "None"],
]


def delimited(rows, **dialect):
    file = io.StringIO(newline="")
    csv.writer(file, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def read(content, label=None, **options):
    raw = content.encode() if isinstance(content, str) else content
    return examples(read_table(raw, Reading(**options)), label)


def rows_of(content, **options):
    """The header, then the rows."""
    frame = read(content, **options).frame
    return [list(frame.columns), *frame.to_numpy().tolist()]


def notes_of(read_or_loaded):
    return " ".join(read_or_loaded.notes)


def labels_of(data):
    return [data.label_of(row) for row in range(len(data.frame))]


def features_of(data, row):
    return sorted(map(data.features.describe, data.slots_of(row).tolist()))


def changed_workbook(rows, change):
    """A workbook of these rows, after `change` has been called on its sheet."""
    book = openpyxl.load_workbook(io.BytesIO(workbook(Data=rows)))
    change(book.active)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def hiding(rows, *letters):
    def hide(sheet):
        for letter in letters:
            sheet.column_dimensions[letter].hidden = True

    return changed_workbook(rows, hide)
