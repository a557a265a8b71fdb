"""Files that are no tables, known by their first bytes."""

import re
import zlib
from contextlib import suppress

from nbx_widgets.errors import NbxError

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


def refuse_other_file(raw: bytes, name: str) -> None:
    opening = raw[:4_000]
    with suppress(zlib.error):  # as joblib packs
        opening = zlib.decompressobj().decompress(opening, 100) or opening
    for pattern, what, advice in _OTHER_FILES:
        if re.match(pattern, opening, re.DOTALL):
            raise NbxError(f"{name} is {what}, not a table. {advice}")
