"""The size and the hidden columns of the sheets in an .xls file.

Calamine tells neither, and lays out every sheet as soon as it opens such a file. The records are
described in Microsoft's [MS-XLS], and the file that holds them in [MS-CFB].
"""

from collections.abc import Iterator
from struct import unpack_from
from typing import NamedTuple

import numpy as np

from nbx_widgets.errors import NbxError
from nbx_widgets.io import limits

_END, _PASSWORD, _CONTINUE, _COLUMNS, _SHEET = 0x0A, 0x2F, 0x3C, 0x7D, 0x85
_STRINGS, _STRING_CELL, _NUMBER_RUN = 0xFC, 0xFD, 0xBD
_CELLS = {_STRING_CELL, _NUMBER_RUN, 0x06, 0xD6, 0x203, 0x204, 0x205, 0x27E}
_LAST_SECTOR = 0xFFFFFFFA  # higher numbers end a chain
_SHORT_STREAM, _SHORT_SECTOR = 4096, 64


class XlsSheet(NamedTuple):
    rows: int
    columns: int
    filled: int
    hidden: list[range]  # columns, counted from 0


def measure_sheets(raw: bytes, name: str) -> list[XlsSheet]:
    """Measure the sheets in the workbook's order, and refuse more text than the limit allows."""
    stream = _workbook_stream(raw, name)
    starts, string_parts, previous = [], [], None
    for kind, body in _records(stream, 0):
        if kind == _PASSWORD:
            raise ValueError("it is encrypted")
        previous = previous if kind == _CONTINUE else kind
        if previous == _STRINGS:
            string_parts.append(body)
        elif kind == _SHEET:
            starts.append(unpack_from("<I", body)[0])
    if len(set(starts)) < len(starts):
        raise ValueError("two sheets start at one place")
    lengths = list(_string_lengths(string_parts))
    sheets, characters = [], 0
    for start in starts:
        rows = columns = filled = 0
        hidden = []
        for kind, body in _records(stream, start):
            if kind in _CELLS:
                row, column = unpack_from("<HH", body)
                count = (len(body) - 6) // 6 if kind == _NUMBER_RUN else 1
                rows, columns = max(rows, row + 1), max(columns, column + count)
                filled += count
                if kind == _STRING_CELL and (at := unpack_from("<I", body, 6)[0]) < len(lengths):
                    characters += lengths[at]
            elif kind == _COLUMNS:
                first, last, width, _, flags = unpack_from("<5H", body)
                if flags & 1 or not width:
                    hidden.append(range(first, last + 1))
        limits.UNPACKED_MB.check(characters / limits.MEGABYTE, name)
        sheets.append(XlsSheet(rows, columns, filled, hidden))
    return sheets


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Yield the kind and the body of each record, up to the end of that part of the workbook."""
    while at + 4 <= len(stream):
        kind, size = unpack_from("<HH", stream, at)
        if kind == _END:
            return
        yield kind, stream[at + 4 : at + 4 + size]
        at += 4 + size


def _string_lengths(parts: list[bytes]) -> Iterator[int]:
    """Yield the bytes that each shared string takes. One may run on through several records."""
    data, ends = b"".join(parts), iter(np.cumsum(list(map(len, parts))).tolist())
    at, end = 8, 0
    while at + 3 <= len(data):
        left, flags = unpack_from("<HB", data, at)
        at, formatting = at + 3, 0
        if flags & 8:  # runs of rich text
            at, formatting = at + 2, 4 * unpack_from("<H", data, at)[0]
        if flags & 4:  # phonetic hints
            at, formatting = at + 4, formatting + unpack_from("<I", data, at)[0]
        start = at
        while end < at:
            end = next(ends)
        while left > (fitting := (end - at) >> (flags & 1)):
            # Each record says anew whether a character takes one byte or two.
            left, flags, at = left - fitting, data[end], end + 1
            end = next(ends)
        at += left << (flags & 1)
        yield at - start
        at += formatting


def _workbook_stream(raw: bytes, name: str) -> bytes:
    """Take the workbook out of the small file system that old Office files are."""
    size = 1 << min(unpack_from("<H", raw, 30)[0], 12)
    directory, _, _, short_table, _, more_tables = unpack_from("<6I", raw, 48)
    sectors = memoryview(raw)[size:]
    tables = list(unpack_from("<109I", raw, 76))
    while more_tables < _LAST_SECTOR and len(tables) < len(raw) // size:
        *listed, more_tables = unpack_from(f"<{size // 4}I", sectors, more_tables * size)
        tables += listed
    links = b"".join(sectors[at * size : (at + 1) * size] for at in dict.fromkeys(tables))
    entries, streams = _chain(sectors, size, links, directory), dict[str, tuple[int, int]]()
    for at in range(0, len(entries) - 127, 128):
        title = entries[at : at + 64].decode("utf-16-le", errors="replace").partition("\0")[0]
        streams.setdefault(title, unpack_from("<II", entries, at + 116))
    if "WordDocument" in streams:
        raise NbxError(f"{name} is a Word document, not a table. Copy its table into a workbook.")
    if (found := streams.get("Workbook") or streams.get("Book")) is None:
        raise ValueError("it is encrypted, or holds no workbook")
    start, length = found
    if length < _SHORT_STREAM:  # these share the first entry's stream, in smaller sectors
        shared = _chain(sectors, size, links, unpack_from("<I", entries, 116)[0])
        links = _chain(sectors, size, links, short_table)
        sectors, size = memoryview(shared), _SHORT_SECTOR
    return _chain(sectors, size, links, start)[:length]


def _chain(sectors: memoryview, size: int, links: bytes, at: int) -> bytes:
    """Join a stream's sectors. `links` holds the number of the one that follows each."""
    pieces = {}
    while at < _LAST_SECTOR and at not in pieces:
        pieces[at] = sectors[at * size : (at + 1) * size]
        (at,) = unpack_from("<I", links, 4 * at)
    return b"".join(pieces.values())
