import pytest

import nbx_widgets as nbx
from tests.io.files import PETS, delimited, labels_of, notes_of, read, rows_of, workbook

HEADER, *BODY = PETS
UNTIDY = {
    "title": ([["Pets, 2024"], [], *PETS], "Pets, 2024"),
    "padded title": ([["Pets", "", ""], *PETS], "1 row above"),
    "many titles": ([["Pets"], ["Vet"], ["Spring"], ["Draft"], ["Page 1"], *PETS], "5 rows above"),
    "pairs above": ([["Author:", "Vet"], ["Rows:", "4"], [], *PETS], "2 rows above"),
    "blank rows": ([*PETS[:2], [], ["", "", ""], *PETS[2:]], "2 blank rows"),
    "totals": ([*PETS, ["Total", "24.75", ""]], "Total, 24.75"),
    "comments": ([["# by a", "b", "c", "d"], ["# more"], *PETS], "2 rows above"),
    "units": ([HEADER, ["", "kg", ""], *BODY], "'kg'"),
    "rule": ([HEADER, ["---"] * 3, *BODY], "below the header"),
    "joined files": ([*PETS[:3], HEADER, *PETS[3:]], "1 repeat of the header"),
    "empty columns": ([["", *row, "", ""] for row in PETS], ""),
    "spaced header": ([[f" {name} " for name in HEADER], *BODY], ""),
}


@pytest.mark.parametrize("save", [delimited, lambda rows: workbook(Data=rows)], ids=["csv", "xlsx"])
@pytest.mark.parametrize("case", UNTIDY)
def test_an_untidy_table_gives_the_clean_one_and_says_what_was_skipped(case, save):
    rows, note = UNTIDY[case]
    assert rows_of(save(rows)) == PETS
    assert note in notes_of(read(save(rows)))


@pytest.mark.parametrize(
    "rows",
    [
        [["text", "y"], ["big win", "p"], ["total", "q"]],
        [["text", "y"], ["big win", "0"], ["team lunch", "1"], ["total", "1"]],
        [["text", "y"], ["big win", "0"], ["team lunch", "1"], ["average", "3"]],
        [["a", "b", "c"], ["x", "", ""], ["y", "1", "p"], ["z", "2", "q"], ["w", "", ""]],
    ],
)
def test_data_that_only_resembles_a_total_or_a_title_is_kept(rows):
    assert rows_of(delimited(rows)) == rows


@pytest.mark.parametrize(
    "content",
    [
        "6,148,1\n1,85,0\n8,183,1\n",
        "ham\tsee you at the match\nspam\twin a big prize now\nham\tis lunch still on today\n",
        "1,5;2,5;a\n3,25;4;b\n5;6,5;a\n",
    ],
)
def test_without_a_header_columns_count_from_one(content):
    table = read(content)
    assert list(table.frame.columns)[:2] == ["1", "2"]
    assert list(table.frame.index) == [1, 2, 3]
    assert "no header" in notes_of(table)


def test_header_overrides_either_way():
    assert rows_of("6,148\n1,85\n", header=True) == [["6", "148"], ["1", "85"]]
    assert rows_of("a,b\n1,2\n", header=False) == [["1", "2"], ["a", "b"], ["1", "2"]]


def test_a_first_row_that_names_the_label_is_the_header(write):
    data = nbx.load(write("10,20,30,y\n1,2,3,p\n4,5,6,q\n"), label="Y")
    assert labels_of(data) == ["p", "q"]


def test_unnamed_and_repeated_headings_are_named_by_place():
    assert rows_of("a,,a\nx,1,2\ny,3,4\n")[0] == ["a", "2", "a (3)"]


def test_short_rows_are_filled_and_listed():
    content = "a,b,c\nx,1,p\ny,2\nz,3,q\n"
    assert rows_of(content)[2] == ["y", "2", ""]
    assert "filled with empty ones: 3" in notes_of(read(content))


@pytest.mark.parametrize(
    "below", ["Total;4.001,0;6", "Mean;2000,5;3", "Totals:;4001;6\nAverage;2000,5;3", "Total;2;"]
)
def test_a_summary_row_does_not_become_a_label(write, below):
    data = nbx.load(write(f"y;a;b\np;1000,5;2\nq;3000,5;4\n{below}\n"), label="y")
    assert labels_of(data) == ["p", "q"]
    assert "below the table" in notes_of(data)


def test_the_labels_name_finds_the_header_below_a_title_as_wide_as_the_table(write):
    data = nbx.load(write("Report,2024\n\ntext,y\nwin cash,p\nteam win,q\n"), label="y")
    assert labels_of(data) == ["p", "q"]
    assert "Report, 2024" in notes_of(data)


@pytest.mark.parametrize("value", ["p", "q", "r"])
def test_a_label_given_for_its_columns_name_is_not_taken_for_a_header(write, value):
    path = write("text,y\nwin cash,p\nteam win,q\nlunch now,r\nwin now,p\nteam lunch,p\n")
    with pytest.raises(nbx.NbxError, match=f"no column '{value}'"):
        nbx.load(path, label=value)


def test_files_joined_with_their_byte_order_marks():
    assert rows_of("\ufeffa,y\n1,p\n\ufeffa,y\n2,q\n\x1a") == [["a", "y"], ["1", "p"], ["2", "q"]]
