"""The user's file with a `Revision` made in it, or its table in another format.

In the file's own format, whatever no change touches is copied as it stands.
"""

from pathlib import PurePath
from typing import Literal, NamedTuple

from nbx_widgets.errors import listed
from nbx_widgets.io.copies import delimited, structured
from nbx_widgets.io.copies.new_workbook import new_workbook
from nbx_widgets.io.copies.revision import Revision
from nbx_widgets.io.copies.workbook import WorkbookCopy, is_xlsx
from nbx_widgets.io.table import Format

Form = Literal["xlsx", "csv", "exact"]
_SUFFIXES = {"CSV": ".csv", "Parquet": ".parquet", "JSON": ".jsonl", "ARFF": ".arff"}
_TEXT_SUFFIXES = {"CSV": (".tsv", ".tab", ".txt"), "JSON": (".json", ".ndjson")}


class Copy(NamedTuple):
    suffix: str
    content: bytes
    text: str | None = None  # the same for standard output, unless the format is binary


def copy_as(form: Form, revision: Revision) -> Copy:
    return {"xlsx": to_excel, "csv": to_csv, "exact": exact_copy}[form](revision)


def to_csv(revision: Revision) -> Copy:
    """Write CSV for spreadsheets.

    A cell that one would run gets a leading apostrophe, which `load` takes off.
    """
    return _delimited(revision, guard=True)


def to_excel(revision: Revision) -> Copy:
    """Write the user's own workbook, or else a new one. No text becomes a formula."""
    if content := _own_workbook(revision):
        book = WorkbookCopy(content, revision)
        return Copy(book.suffix, book.content())
    return Copy(".xlsx", new_workbook(revision))


def exact_copy(revision: Revision) -> Copy:
    """Write the data for programs: in its file's format, and with no cell guarded."""
    form, file = exact_format(revision), revision.table.origin
    is_unchanged = not (revision.has_edits or revision.new_columns)
    if file and file.format == form and is_unchanged:
        return Copy(_suffix(revision, form), file.content)
    if file is None or form == "CSV":
        return _delimited(revision, guard=False)
    if file.text is None:
        return Copy(".parquet", structured.parquet_copy(revision, file.content))
    write = structured.json_copy if form == "JSON" else structured.arff_copy
    text = write(revision, file.text)
    return Copy(_suffix(revision, form), file.text.encoded(text), text)


def exact_format(revision: Revision) -> Format:
    """The format that `exact_copy` writes. A workbook gets CSV, as `to_excel` is its copy."""
    file = revision.table.origin
    return "CSV" if file is None or file.format == "Excel" else file.format


def guarded_cells(revision: Revision) -> int:
    """Count the cells to which `to_csv` adds an apostrophe."""
    return delimited.guarded_cells(revision)


def cautions(form: Form, revision: Revision) -> list[str]:
    """Say what a copy will lack of the user's workbook, in a sentence each."""
    found, file = [], revision.table.origin
    is_from_workbook = form == "xlsx" and file is not None and file.format == "Excel"
    is_left_out = revision.is_sent_on or not is_from_workbook
    if hidden := sorted(revision.private):
        fate, noun = "Leaves out" if is_left_out else "Holds", "columns" if hidden[1:] else "column"
        found.append(f"{fate} the hidden {noun} {listed(hidden, 3)}.")
    if form == "xlsx" and (content := _own_workbook(revision)):
        return [*found, *WorkbookCopy(content, revision).cautions()]
    if is_from_workbook:
        found.append("Values only: no other sheets, formulas or formatting.")
        if file and not is_xlsx(file.content) and not revision.is_sent_on:
            found.append("To keep those, save your file as .xlsx and open that.")
    return found


def _own_workbook(revision: Revision) -> bytes | None:
    file = revision.table.origin
    # A hidden column's values may also be in a formula's result, a chart or a pivot table.
    if file is None or not revision.fits_file or (revision.is_sent_on and revision.private):
        return None
    return file.content if file.format == "Excel" and is_xlsx(file.content) else None


def _delimited(revision: Revision, *, guard: bool) -> Copy:
    file = delimited.own_file(revision)
    if file is None:
        text = delimited.plain_csv(revision, guard=guard)
    else:
        text = delimited.edited_text(revision, *file, guard=guard)
    suffix = _suffix(revision, "CSV") if file else ".csv"
    # Without the mark, Excel guesses another encoding.
    is_marked = guard and not text.isascii()
    if file and not (is_marked and file[0].raw.isascii() and file[0].is_like_ascii):
        return Copy(suffix, file[0].encoded(text), text)
    return Copy(suffix, text.encode("utf-8-sig" if is_marked else "utf-8", "replace"), text)


def _suffix(revision: Revision, form: Format) -> str:
    suffix = PurePath(revision.table.name.lower().removesuffix(".gz")).suffix
    return suffix if suffix in _TEXT_SUFFIXES.get(form, ()) else _SUFFIXES[form]
