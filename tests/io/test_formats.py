import csv
import datetime
import gzip
import json

import numpy as np
import pandas as pd
import pytest

import nbx_widgets as nbx
from tests.io.files import (
    PETS,
    delimited,
    features_of,
    labels_of,
    notes_of,
    read,
    rows_of,
    workbook,
)

ARFF = """% A comment
@RELATION 'pets'
@attribute\t'the note'\tstring
@ATTRIBUTE weight INTEGER
@attribute seen date "yyyy-MM-dd"
@attribute kind {cat, dog, 'big dog'}
@data
"""


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_any_separator_line_end_and_quoting(separator, end, quoting):
    content = delimited(PETS, delimiter=separator, lineterminator=end, quoting=quoting)
    assert rows_of(content) == PETS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_any_encoding_gzipped_or_not(encoding, pack):
    raw = pack(delimited(PETS).encode(encoding))
    assert rows_of(raw) == PETS
    assert ("Windows-1252" in notes_of(read(raw))) == (encoding == "cp1252")


@pytest.mark.parametrize("name", ["Baë Tödé-Toçsäfô", "ŽžŠš×÷", "é", "😀", "Гиро", "\x1b[1m°±²³"])
@pytest.mark.parametrize("before", [1, 300])
def test_valid_utf8_is_never_taken_for_another_encoding(name, before):
    content = "name,kind\n" + "Mr. Owen Harris Braund,cat\n" * before + f"{name},dog\n"
    assert rows_of(content)[-1] == [name, "dog"]


@pytest.mark.parametrize(("word", "encoding"), [("plain", "cp1252"), ("€€", "utf-8")])
def test_one_accent_at_the_end_of_a_large_file(word, encoding):
    content = "text,kind\n" + f"{f'{word} ' * 2_000},cat\n" * 1_500 + "café au lait,dog\n"
    assert rows_of(content.encode(encoding))[-1] == ["café au lait", "dog"]


@pytest.mark.parametrize(
    "rows",
    [
        [["tags", "y"], *[["a;b;c", "p"], ["a;c;d", "q"]] * 30],
        [["text", "y"], ["Dear all,\n" + "one; more line\n" * 80, "p"], ["short", "q"]],
        [["text", "y"], ["word " * 60_000, "p"], ["short", "q"]],
        [["text", "y"], *[["no quotes here", "p"]] * 60, ['late, and "quoted"', "q"]],
    ],
    ids=["token lists", "many lines", "long cell", "late quotes"],
)
def test_what_cells_hold_does_not_change_the_separator(rows):
    assert rows_of(delimited(rows)) == rows


@pytest.mark.parametrize(
    ("content", "last"),
    [
        ('y\ttext\np\t"Hi there\nq\tsaid "no\np\tbye" now\n', ["p", 'bye" now']),
        ('y\ttext\np\t"Hi there\nq\tbye"\n', ["q", 'bye"']),
        ('y,text\np,nail\nq,a 5" nail\n', ["q", 'a 5" nail']),
        ('y,text\np,nail\nq,"a \\"b\\", c"\n', ["q", 'a "b", c']),
        ('y, text\np, nail\nq, "a, b"\n', ["q", "a, b"]),
        ("y,text\np,nail\0\0\nq\0,screw\n", ["q", "screw"]),
        ("a  b y\n1  2 p\n3 40 q\n5  6 p\n", ["5", "6", "p"]),
    ],
)
def test_untidy_text_loses_no_row(content, last):
    rows = rows_of(content)
    assert (len(rows), rows[-1]) == (content.count("\n"), last)


def test_excels_separator_line():
    assert rows_of("sep=;\n" + delimited(PETS, delimiter=";")) == PETS


def parquet_with_a_damaged_name():
    content = pd.DataFrame({"zone": ["a"]}).to_parquet()
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    return content[:footer] + content[footer:].replace(b"zone", b"zo%e", 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"text,label\n", "no rows"),
        (b'y,text\np,"open\nq,"b" c,d\n', "stray quote .* line 2"),
        (b"y,text\np,fine\nq,a, b\np,fine\n", "Row 3 .* 3 cells"),
        (gzip.compress(b"a,b\n1,2\n")[:-9], "damaged gzip"),
        (workbook(Data=PETS)[:900], "as a workbook"),
        (b"PAR1\0\0\0\0", "damaged Parquet"),
        (parquet_with_a_damaged_name(), "damaged Parquet"),
        (b"a,b\n\x81\x8d", "not text"),
        (b'{"a": 1}\n{"a": 2\n', "Line 2 .* not valid JSON"),
        (b'{"a": 1}\n[2]\n', "Row 2 .* not an object"),
        ((ARFF + "a,1,?,cat\nb,2,?,fish\n").encode(), "row 2 .* not declared"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_its_cause(content, message):
    with pytest.raises(nbx.NbxError, match=message):
        read(content)


def test_a_workbook_gives_what_its_csv_gives():
    typed = [[note, float(n) if n[:1].isdigit() else n or None, y] for note, n, y in PETS]
    assert rows_of(workbook(Data=typed)) == PETS


def test_a_workbooks_dates_and_truth_values():
    rows = [["day", "paid"], [datetime.datetime(2024, 2, 1), True], [None, False]]
    assert rows_of(workbook(Data=rows))[1:] == [["2024-02-01", "True"], ["", "False"]]


def test_sheets_go_by_name_or_number_and_a_cover_is_passed_over():
    other = [["a", "b"], ["1", "x"], ["2", "y"]]
    raw = workbook(Cover=[["Pets of 2024"]], Pets=PETS, Other=other)
    assert rows_of(raw) == PETS
    assert "The others are: Cover, Other" in notes_of(read(raw))
    assert rows_of(raw, sheet="other") == rows_of(raw, sheet=3) == other
    with pytest.raises(nbx.NbxError, match="Did you mean 'Pets'"):
        read(raw, sheet="Pet")
    with pytest.raises(nbx.NbxError, match="not a workbook"):
        read(delimited(PETS), sheet="Pets")


@pytest.mark.parametrize(
    "layout",
    [
        lambda records: "\n".join(map(json.dumps, records)),
        lambda records: "```json\n" + "\r\n\r\n".join(map(json.dumps, records)) + "\n```\n",
        lambda records: json.dumps(records, indent=2, ensure_ascii=False),
    ],
)
def test_json_lines_and_arrays(layout):
    records = [{k: v for k, v in zip(PETS[0], row, strict=True) if v} for row in PETS[1:]]
    assert rows_of(layout(records)) == PETS


def test_json_keeps_lists_and_long_ids_and_flattens_objects(write):
    path = write(
        '{"id": 12345678901234567891, "tags": ["a;b", "c"], "by": {"age": 3.5}, "y": 1}\n'
        '{"id": 2, "tags": null, "by": {"age": null}, "y": 0}\n'
    )
    data = nbx.load(path, label="y", tokens="tags", numbers="by.age", id="id")
    assert data.id_of(0) == "12345678901234567891"
    assert features_of(data, 0) == ["a;b", "by.age = 3.5", "c"]
    assert features_of(data, 1) == ["by.age = (missing)"]
    assert labels_of(data) == [1, 0]


def test_parquet_keeps_its_types(write):
    frame = pd.DataFrame(
        {
            "tags": [["a", "b"], [], None],
            "size": pd.array([1, None, 3], dtype="Int64"),
            "colour": pd.Categorical(["red", None, "red"]),
            "y": pd.array([10, 2, None], dtype="Int64"),
        }
    )
    data = nbx.load(write(frame.to_parquet(), "data"), label="y")
    assert labels_of(data) == [10, 2, None]
    assert features_of(data, 0) == ["a", "b", "colour = red", "size = 1"]
    assert features_of(data, 1) == ["colour = (missing)", "size = (missing)"]


def test_dense_arff():
    rows = "'it\\'s, a cat', 1.5, \"2024-02-01\", cat\n% skip\n\n?,?,?,'big dog'\n"
    assert rows_of(ARFF + rows) == [
        ["the note", "weight", "seen", "kind"],
        ["it's, a cat", "1.5", "2024-02-01", "cat"],
        ["", "", "", "big dog"],
    ]


def test_in_sparse_arff_what_is_left_out_is_zero_or_the_first_value():
    rows = rows_of(ARFF + "{0 'a b', 1 2, 3 dog}\n{0 c}\n{0 d, 1 ?}\n")
    assert [(row[0], row[1], row[3]) for row in rows[1:]] == [
        ("a b", "2", "dog"),
        ("c", "0", "cat"),
        ("d", "", "cat"),
    ]


def test_arff_as_people_type_it():
    header = "@relation my data\n@attribute a string % note\n@attribute y{p, q}\n@data\n"
    rows = rows_of(header + "'5 % off',p % checked\n5%,q\n")
    assert rows == [["a", "y"], ["5 % off", "p"], ["5%", "q"]]


def test_json_keys_that_differ_in_case_are_one_column_unless_a_row_has_both():
    assert rows_of('{"a": "x"}\n{"A": "y"}\n') == [["a"], ["x"], ["y"]]
    assert rows_of('{"a": "x", "A": "y"}\n') == [["a", "A"], ["x", "y"]]


def test_lists_that_pandas_wrote_into_a_csv_are_tokens(write):
    tags = [["a, b", "it's", "both ' and \""], [], np.array(["c", "d"])]
    data = nbx.load(
        write(pd.DataFrame({"tags": tags, "y": [0, 1, 0]}).to_csv(index=False)), label="y"
    )
    tokens = [features_of(data, row) for row in range(3)]
    assert tokens == [sorted(tags[0]), [], ["c", "d"]]
