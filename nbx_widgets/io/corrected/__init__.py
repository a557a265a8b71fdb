"""The corrected data: the user's file with their edits, or its table in another format."""

from pathlib import PurePath
from typing import NamedTuple

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.io.corrected import delimited, workbook
from nbx_widgets.io.loaded import LoadedData
from nbx_widgets.io.table import Format

_SUFFIXES = {"CSV": ".csv", "Parquet": ".parquet", "JSON": ".jsonl", "ARFF": ".arff"}
_TEXT_SUFFIXES = {"CSV": (".tsv", ".tab", ".txt"), "JSON": (".json", ".ndjson")}


class Copy(NamedTuple):
    suffix: str
    content: bytes


def own_format(data: Dataset) -> Format | None:
    origin = data.source.origin if isinstance(data, LoadedData) else None
    return origin.format if origin else None


def to_csv(data: Dataset) -> Copy:
    """A cell that a spreadsheet would run gets a leading apostrophe, which `load` takes off."""
    return Copy(_suffix(data, "CSV"), delimited.write(data, guard=True))


def guarded_cells(data: Dataset) -> int:
    """How many cells `to_csv` changes."""
    return delimited.count_guarded(data)


def to_excel(data: Dataset) -> Copy:
    return Copy(".xlsx", workbook.write(data))


def other_sheets(data: Dataset) -> int:
    """How many sheets of the data's workbook `to_excel` leaves out."""
    return len(data.source.sheets[1:]) if isinstance(data, LoadedData) else 0


def exact_format(data: Dataset) -> Format:
    """That of the data's file. A workbook's exact copy is `to_excel`, so it gets CSV here."""
    own = own_format(data)
    return "CSV" if own is None or own == "Excel" else own


def exact_copy(data: Dataset) -> Copy:
    """For programs: no cell is guarded."""
    form = exact_format(data)
    if form == "CSV" or not isinstance(data, LoadedData):
        return Copy(_suffix(data, "CSV"), delimited.write(data, guard=False))
    from nbx_widgets.io.corrected import (
        records,
        weka,  # their libraries are slow to import
    )

    write = {"Parquet": records.write_parquet, "JSON": records.write_json, "ARFF": weka.write}[form]
    return Copy(_suffix(data, form), write(data))


def _suffix(data: Dataset, form: Format) -> str:
    if isinstance(data, LoadedData) and own_format(data) == form:
        suffix = PurePath(data.source.name.lower().removesuffix(".gz")).suffix
        if suffix in _TEXT_SUFFIXES.get(form, ()):
            return suffix
    return _SUFFIXES[form]
