"""A file as a table. Its content decides the format, so that any extension will do."""

import gzip
import io
import re
import zlib
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..errors import NbxError
from . import limits
from .formats.text import Text
from .layout import Header
from .notation import respell_numbers
from .table import Table

__all__ = ["Table", "read_table"]

_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_ARCHIVES = (b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!\x1a")
_ARFF = re.compile(r"(?:\s*+%[^\r\n]*+)*+\s*@relation\s", re.IGNORECASE)
_JSON = re.compile(r'(?:\s*+(?://|#|```)[^\r\n]*+)*+\s*(?:\[\s*)?\{\s*"')


def read_table(
    source: Path | bytes,
    *,
    name: str | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    heading: str | None = None,
    one_column: bool = False,
) -> Table:
    """Read delimited text, a workbook, Parquet, JSON Lines or ARFF, gzipped or not.

    Args:
        source: The file, or its content.
        name: What messages call it.
        sheet: A workbook's sheet, by name or counted from 1.
        header: Whether the columns are named, if that is not to be worked out.
        decimal: "." or ",", if the numbers do not show which one is the decimal mark.
        heading: The name of a column, if one is known, which helps to find the header.
        one_column: Whether each line of a text file is one cell, whatever it holds.
    """
    if header is not None and not isinstance(header, bool):
        raise NbxError(f"header is True, False or left out, not {header!r}.")
    if decimal not in (None, ".", ","):
        raise NbxError(f"decimal is '.' or ',', not {decimal!r}.")
    name = name or (source.name if isinstance(source, Path) else "The file")
    raw = _content(source, name)
    table, is_delimited = _parse(
        raw, name, sheet, heading if header is None else header, one_column
    )
    if sheet is not None and not table.sheets:
        raise NbxError(f"{name} is not a workbook, so it has no sheets. Leave sheet out.")
    if header is False and table.has_header:
        raise NbxError(f"The format of {name} always names its columns. Leave header out.")
    if table.frame.empty:
        raise NbxError(f"{name} has no rows of data. Check that it was saved in full.")
    limits.check_shape(*table.frame.shape, name)
    numbered = table.frame.set_axis(pd.RangeIndex(1, len(table.frame) + 1))
    return respell_numbers(replace(table, frame=numbered), decimal, all_text=is_delimited)


def _content(source: Path | bytes, name: str) -> bytes:
    if isinstance(source, Path):
        try:
            limits.FILE_MB.check(source.stat().st_size / limits.MEGABYTE, name)
            with source.open("rb") as stream:
                # A pipe has no size to check beforehand.
                source = stream.read(limits.FILE_MB.most * limits.MEGABYTE + 1)
        except OSError as error:
            raise NbxError(f"Cannot open {source!s}: {error.strerror or error}.") from None
    limits.FILE_MB.check(len(source) / limits.MEGABYTE, name)
    raw = _gunzip(source, name) if source.startswith(_GZIP) else source
    if not raw or raw.isspace():
        raise NbxError(f"{name} is empty. It needs a header line and rows.")
    return raw


def _gunzip(packed: bytes, name: str) -> bytes:
    try:
        with gzip.open(io.BytesIO(packed)) as stream:
            # Seeking unpacks without keeping anything, so a bomb costs no memory.
            size = stream.seek(limits.UNPACKED_MB.most * limits.MEGABYTE + 1)
        limits.UNPACKED_MB.check(size / limits.MEGABYTE, name)
        return gzip.decompress(packed)
    except (OSError, EOFError, zlib.error) as error:
        raise NbxError(f"{name} is a damaged gzip file ({error}). Get a new copy.") from None


def _parse(
    raw: bytes, name: str, sheet: str | int | None, header: Header, one_column: bool
) -> tuple[Table, bool]:
    """The table, and whether it was delimited text. Each format imports its library on use."""
    if raw.startswith(_WORKBOOKS):
        from .formats.workbook import read_workbook

        return read_workbook(raw, name, sheet, header), False
    if raw.startswith(_PARQUET) and b"\0" in raw[:1000]:
        from .formats.parquet import read_parquet

        return read_parquet(raw, name), False
    if raw.startswith((_GZIP, *_OTHER_ARCHIVES)):
        raise NbxError(f"{name} is an archive. Unpack it, and open the file inside.")
    text = Text.of(raw, name)
    if _ARFF.match(text.opening):
        from .formats.weka import read_arff

        return read_arff(text).noting(*text.notes), False
    if _JSON.match(text.opening):
        from .formats.json_lines import read_json_lines

        return read_json_lines(text).noting(*text.notes), False
    from .formats.delimited import read_delimited

    return read_delimited(text, header, one_column=one_column).noting(*text.notes), True
