"""A file or a DataFrame as a Table. A file's content decides its format, whatever its extension."""

import gzip
import io
import re
import zlib
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from nbx_widgets.data.schema.cells import as_pandas, column_name
from nbx_widgets.errors import NbxError
from nbx_widgets.io import limits
from nbx_widgets.io.formats.delimited import read_delimited
from nbx_widgets.io.formats.structured import read_arff, read_json_lines, read_parquet
from nbx_widgets.io.formats.workbook import read_workbook
from nbx_widgets.io.table import Reading, Table, TextFile

TableSource: TypeAlias = str | PathLike[str] | pd.DataFrame | Table


def table_of(source: object, reading: Reading | None = None, heading: str | None = None) -> Table:
    """Read anything that `load` takes for a table."""
    if isinstance(source, str | PathLike):
        return read_table(Path(source).expanduser(), reading, heading=heading)
    source = as_pandas(source)
    if not isinstance(source, Table | pd.DataFrame):
        kind = type(source)
        library = kind.__module__.partition(".")[0]
        raise NbxError(
            "load takes a file's path, a pandas, polars or Dask DataFrame, or a sparse matrix, "
            f"not {kind.__name__}{'' if library == 'builtins' else f' from {library}'}."
        )
    if reading and reading.given:
        option = next(iter(reading.given))
        raise NbxError(f"{option} describes a file, but the data is already read. Leave it out.")
    if isinstance(source, Table):
        return source
    frame = source.set_axis(list(map(column_name, source.columns)), axis=1)
    if frame.empty:
        raise NbxError("The data has no rows. It needs at least two, with different labels.")
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise NbxError(f"Two columns are named {twice!r}. Rename one.")
    limits.check_shape(*frame.shape, "The data")
    return Table(frame, "Your data")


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
    """Read a file's bytes, unpacked and within the limits."""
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
    if raw.startswith(_WORKBOOKS):
        return read_workbook(raw, name, reading, heading)
    if raw.startswith(_PARQUET) and b"\0" in raw[:1000]:
        return read_parquet(raw, name)
    _refuse_other_file(raw, name)
    text = TextFile.of(raw, name, reading.encoding)
    if _ARFF.match(text.opening):
        table = read_arff(text)
    elif _JSON.match(text.opening):
        table = read_json_lines(text)
    else:
        table = read_delimited(text, reading, heading)
    return table.noting(*text.notes)


# Files that are no tables, known by their first bytes.
_CHOOSE = "Choose a file of rows and columns, such as CSV or Excel."
_EXPORT = "Save its table as CSV or Parquet."
_MARKUP = rb"(?:\xef\xbb\xbf)?\s*"
_PICKLE = rb"\x80(?:[\x02\x03][c}\](]|[\x04\x05])"
_OTHER_FILES = [
    (rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP", "a picture", _CHOOSE),
    (rb"BM....\0\0\0\0|\0\0\0.ftyp(?:hei[cx]|avif)", "a picture", _CHOOSE),
    (_MARKUP + rb"(?:<[?!][^>]*+>\s*+)*+<svg[\s>]", "an SVG picture", _CHOOSE),
    (_MARKUP + rb"(?i:<!doctype html|<html[\s>])", "a web page", _EXPORT),
    (_MARKUP + rb"<\?xml\s", "an XML document", _EXPORT),
    (rb"%PDF-\d", "a PDF document", _EXPORT),
    (rb"SQLite format 3\0", "an SQLite database", _EXPORT),
    (rb"\x93NUMPY", "a NumPy array", _EXPORT),
    (rb"\x89HDF\r\n", "an HDF5 file", _EXPORT),
    (rb"ARROW1\0\0", "an Arrow or Feather file", _EXPORT),
    (
        _PICKLE,
        "a saved model or another Python object (pickle or joblib)",
        "Opening one runs its code, so it is never read here. Choose the model's training data.",
    ),
    (
        rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]",
        "an archive",
        "Unpack it, and open the file inside.",
    ),
]


def _refuse_other_file(raw: bytes, name: str) -> None:
    opening = raw[:4_000]
    with suppress(zlib.error):  # as joblib packs
        opening = zlib.decompressobj().decompress(opening, 100) or opening
    for pattern, what, advice in _OTHER_FILES:
        if re.match(pattern, opening, re.DOTALL):
            raise NbxError(f"{name} is {what}, not a table. {advice}")
