"""Old workbooks, built here record by record as [MS-XLS] and [MS-CFB] describe them."""

from struct import pack

import pytest

import nbx_widgets as nbx
from tests.io.files import rows_of

END, FREE, TABLE = 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFD
ROWS = [["text", "salary", "label"], ["win cash", "10", "spam"], ["team lunch", "20", "ham"]]


def record(kind, body=b""):
    return pack("<HH", kind, len(body)) + body


def shared_strings(strings):
    """Each string starts a record, and a long one runs on through more."""
    records = record(0xFC, pack("<II", len(strings), len(strings)))
    for text in strings:
        for at in range(0, len(text), 4_000):
            length = b"" if at else pack("<H", len(text))
            records += record(0x3C, length + b"\1" + text[at : at + 4_000].encode("utf-16-le"))
    return records


def start(part):
    return record(0x809, pack("<HH12x", 0x600, part))


def office_file(stream, title="Workbook"):
    def entry(name, kind, first, size):
        encoded = f"{name}\0".encode("utf-16-le")
        child = 1 if kind == 5 else FREE
        return pack(
            "<64sHBB3I36xIQ", encoded, len(encoded), kind, 1, FREE, FREE, child, first, size
        )

    def chain(first, count):
        return [*range(first + 1, first + count), END]

    def table(links, sectors):
        return pack(f"<{len(links)}I", *links).ljust(512 * sectors, b"\xff")

    count, is_short = -(-len(stream) // 512), len(stream) < 4096
    tables = count // 120 + 1
    first = tables + 2
    links = [TABLE] * tables + [END, END] + chain(first, count)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    header += pack("<8I", tables, tables, 0, 4096, tables + 1, 1, END, 0)
    root = entry("Root Entry", 5, *((first, count * 512) if is_short else (END, 0)))
    entries = root + entry(title, 2, 0 if is_short else first, len(stream))
    return b"".join(
        [
            header + table(range(tables), 1)[: 4 * 109],
            table(links, tables),
            entries.ljust(512, b"\0"),
            table(chain(0, -(-len(stream) // 64)) if is_short else [], 1),
            stream.ljust(512 * count, b"\0"),
        ]
    )


def xls(rows, more_cells=(), hidden=()):
    cells = [(row, at, text) for row, texts in enumerate(rows) for at, text in enumerate(texts)]
    cells += more_cells
    numbers = {text: at for at, text in enumerate(dict.fromkeys(text for *_, text in cells))}
    strings = shared_strings(list(numbers)) + record(0x0A)
    sheet = start(0x10) + b"".join(record(0x7D, pack("<6H", c, c, 999, 0, 1, 0)) for c in hidden)
    sheet += b"".join(record(0xFD, pack("<3HI", r, c, 0, numbers[text])) for r, c, text in cells)
    listed = record(0x85, pack("<IHBB4s", len(start(5)) + 16 + len(strings), 0, 4, 0, b"Data"))
    return office_file(start(5) + listed + strings + sheet + record(0x0A))


@pytest.mark.parametrize("text", ["short", "long " * 3_000])
def test_cells_and_hidden_columns(write, text):
    rows = [*ROWS, [text, "30", "ham"]]
    assert rows_of(xls(rows)) == rows
    assert list(nbx.load(write(xls(rows, hidden=[1])), "label").frame) == ["text", "label"]


def test_rows_that_share_a_long_string_are_refused():
    with pytest.raises(nbx.NbxError, match="1,000 MB when unpacked"):
        rows_of(xls([["text", "label"], *[["x" * 32_000, "a"]] * 20_000]))


def test_one_long_string_among_many_rows_is_fine():
    assert len(rows_of(xls([["text", "label"], ["x" * 32_000, "b"], *[["y", "a"]] * 20_000]))) > 9


def test_a_stray_far_cell_is_refused():
    with pytest.raises(nbx.NbxError, match="stretch it to row 65,536 and column 256"):
        rows_of(xls(ROWS, [(65_535, 255, "x")]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (office_file(b"text" * 9, "WordDocument"), "is a Word document"),
        (office_file(b"text" * 9, "EncryptedPackage"), "without a password"),
        (xls(ROWS)[:700], "Cannot read"),
    ],
    ids=range(3),
)
def test_other_office_files_are_named(content, message):
    with pytest.raises(nbx.NbxError, match=message):
        rows_of(content)
