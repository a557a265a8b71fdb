"""A file as a table. Its content decides the format, so that any extension will do."""

import gzip
import io
import re
import zlib
from dataclasses import replace
from pathlib import Path

import pandas as pd

from nbx_widgets.errors import NbxError
from nbx_widgets.io import limits
from nbx_widgets.io.formats.other_files import refuse_other_file
from nbx_widgets.io.table import Reading, Table
from nbx_widgets.io.text import Text

_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ARFF = re.compile(r"(?:\s*+%[^\r\n]*+)*+\s*@relation\s", re.IGNORECASE)
_JSON = re.compile(r'(?:\s*+(?://|#|```)[^\r\n]*+)*+\s*(?:\[\s*)?\{\s*["}]')
_FORMATS_WITH = {
    "sheet": ("is not a workbook, so it has no sheets", {"Excel"}),
    "header_row": ("always names its columns", {"CSV", "Excel"}),
    "delimiter": ("is not delimited text", {"CSV"}),
    "encoding": ("is not a text file", {"CSV", "JSON", "ARFF"}),
}


def read_table(
    source: Path | bytes,
    reading: Reading | None = None,
    *,
    name: str | None = None,
    heading: str | None = None,
) -> Table:
    """Read delimited text, a workbook, Parquet, JSON Lines or ARFF, gzipped or not.

    Args:
        source: The file, or its content.
        reading: What the user has said about it.
        name: What messages call it.
        heading: The name of a column, if one is known, which helps to find the header.
    """
    reading = reading or Reading()
    name = name or (source.name if isinstance(source, Path) else "The file")
    table = _parse(content_of(source, name), name, reading, heading)
    assert table.origin is not None
    for option, (reason, formats) in _FORMATS_WITH.items():
        if option in reading.given and table.origin.format not in formats:
            raise NbxError(f"{name} {reason}. Leave {option} out.")
    if reading.header is False and table.has_header:
        raise NbxError(f"The format of {name} always names its columns. Leave header out.")
    if table.frame.empty:
        raise NbxError(f"{name} has no rows of data. Check that it was saved in full.")
    limits.check_shape(*table.frame.shape, name)
    numbered = table.frame.set_axis(pd.RangeIndex(1, len(table.frame) + 1))
    return replace(table, frame=numbered, origin=replace(table.origin, reading=reading))


def content_of(source: Path | bytes, name: str) -> bytes:
    """Unpacked, and within the limits."""
    if isinstance(source, Path):
        try:
            limits.FILE_MB.check(source.stat().st_size / limits.MEGABYTE, name)
            with source.open("rb") as stream:
                # A pipe has no size to check beforehand.
                source = stream.read(limits.FILE_MB.most * limits.MEGABYTE + 1)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise NbxError(f"Cannot open {source!s}: {reason}.") from None
        limits.FILE_MB.check(len(source) / limits.MEGABYTE, name)
    raw = _gunzip(source, name) if source.startswith(_GZIP) else source
    if not raw or raw.isspace():
        raise NbxError(f"{name} is empty. It needs a header line and rows.")
    return raw


def _gunzip(packed: bytes, name: str) -> bytes:
    try:
        unpacked = io.BytesIO()
        with gzip.open(io.BytesIO(packed)) as stream:
            while piece := stream.read(limits.MEGABYTE):
                unpacked.write(piece)
                limits.UNPACKED_MB.check(unpacked.tell() / limits.MEGABYTE, name)
        return unpacked.getvalue()
    except (OSError, EOFError, zlib.error) as error:
        raise NbxError(f"{name} is a damaged gzip file ({error}). Get a new copy.") from None


def _parse(raw: bytes, name: str, reading: Reading, heading: str | None) -> Table:
    """Each format imports its library on use."""
    if raw.startswith(_WORKBOOKS):
        from nbx_widgets.io.formats.workbook import read_workbook

        return read_workbook(raw, name, reading, heading)
    if raw.startswith(_PARQUET) and b"\0" in raw[:1000]:
        from nbx_widgets.io.formats.parquet import read_parquet

        return read_parquet(raw, name)
    refuse_other_file(raw, name)
    text = Text.of(raw, name, reading.encoding)
    if _ARFF.match(text.opening):
        from nbx_widgets.io.formats.weka import read_arff

        return read_arff(text).noting(*text.notes)
    if _JSON.match(text.opening):
        from nbx_widgets.io.formats.json_lines import read_json_lines

        return read_json_lines(text).noting(*text.notes)
    from nbx_widgets.io.formats.delimited import read_delimited

    return read_delimited(text, reading, heading).noting(*text.notes)
