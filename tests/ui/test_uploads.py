import io

import pandas as pd
import pytest

from tests.ui.screen import messages, on_messages

PETS = b"Pets\n\nname;weight;kind\nrex;20,5;dog\ntom;4,1;cat\nfido;31,0;dog\nkit;3,2;cat\n"


@pytest.fixture
def screen():
    screen = on_messages()
    screen.press("Data", "header")
    return screen


def test_the_label_and_the_kinds_can_be_changed(screen):
    screen.upload("Open your own file", "pets.csv", PETS)
    assert "4 rows, 3 columns" in screen.text("drawer")
    screen.choose("Column to predict", "kind")
    screen.choose("Kind of name", "Name of the row")
    screen.press("Explain this data")
    data = screen.dashboard.data
    assert (data.labels, list(data.features.names)) == (("cat", "dog"), ["weight"])
    assert screen.dashboard.explanation.row.id == "rex"


def test_another_sheet_can_be_chosen(screen):
    file = io.BytesIO()
    with pd.ExcelWriter(file) as book:
        messages().head(4).to_excel(book, sheet_name="Few", index=False)
        messages().to_excel(book, sheet_name="All", index=False)
    screen.upload("Open your own file", "book.xlsx", file.getvalue())
    screen.choose("Sheet", "All")
    assert "7 rows, 2 columns" in screen.text("drawer")


@pytest.mark.parametrize(
    ("content", "size", "reason"),
    [(b"", 0, "is empty"), (b"", 10**9, "over the limit of 500 MB"), (PETS, 5, "interrupted")],
)
def test_a_failed_upload_leaves_the_data_and_the_next_one_works(screen, content, size, reason):
    before = screen.dashboard.explanation
    screen.upload("Open your own file", "bad.csv", content, size)
    assert reason in screen.message
    assert screen.dashboard.explanation is before
    screen.upload("Open your own file", "pets.csv", PETS)
    screen.press("Explain this data")
    assert (screen.message, len(screen.dashboard.data)) == ("", 4)


def test_unsaved_edits_are_not_replaced_unasked(screen):
    screen.press("Suspect labels")
    screen.press("Accept")
    screen.press("Food reviews")
    assert "not saved" in screen.message
    assert len(screen.dashboard.data) == 7
    screen.press("Discard")
    screen.press("Food reviews")
    assert screen.dashboard.data.name == "Food reviews"


TAGGED = (
    b"name,tags,size,kind\nrex,bark|run,1,dog\ntom,purr|run,2,cat\nbo,bark,3,dog\nal,purr,4,cat"
)


def opened(screen):
    screen.upload("Open your own file", "pets.csv", TAGGED)
    screen.press("Explain this data")
    screen.press("Data", "header")
    return screen


def test_columns_can_be_changed_later_and_saved_work_brings_that_choice_back(screen):
    opened(screen).press("Change the columns")
    screen.choose("Kind of name", "Name of the row")
    screen.choose("Kind of size", "Leave out")
    screen.choose("Kind of tags", "List of tokens")
    screen.choose("Between tokens", "bar")
    screen.press("Explain this data")
    screen.press("Edit this row")
    screen.submit(label="cat")
    screen.press("Export")
    work = screen.press("Work in progress")

    later = on_messages()
    later.press("Data", "header")
    opened(later).upload("Open saved work", *work)
    assert later.message == ""
    assert sorted(later.dashboard.data.features.names) == ["bark", "purr", "run"]
    assert later.dashboard.data.to_frame().kind["rex"] == "cat"


def test_a_second_click_on_explain_this_data_does_nothing(screen):
    screen.upload("Open your own file", "pets.csv", TAGGED)
    surface, button = screen.find("Explain this data")
    for _ in range(2):
        screen.send(surface, button[2]["click"])
    assert (screen.message, screen.dashboard.data.name) == ("", "pets.csv")


ODD = "a|b|c\nx|y|z\nтекст|n|y\nда да|1.500|p\nнет нет|2|q\nну ну|3|N/A\nда нет|4|p\n||Total\n"


def test_reading_options_keep_the_other_choices_and_come_back_with_saved_work(screen):
    content = ODD.encode("cp1251")
    screen.upload("Open your own file", "odd", content)
    screen.press("How the file is read")
    screen.choose("Between cells", "bar")
    screen.set("Header in row", "3")
    screen.choose("Column to predict", "y")
    screen.choose("Kind of n", "Number")
    screen.choose("Encoding", "Cyrillic")
    screen.choose("Decimal mark", "comma")
    screen.press("No label: N/A")
    assert "4 rows" in screen.text("drawer")
    screen.press("Keep every row")
    assert "5 rows" in screen.text("drawer")
    screen.press("Explain this data")
    data = screen.dashboard.data
    assert (screen.message, data.labels) == ("", ("Total", "p", "q"))
    assert data.to_frame().iloc[0].tolist() == ["да да", "1500", "p"]

    screen.press("Edit this row")
    screen.submit(cell_n="2.500")
    screen.press("Export")
    work = screen.press("Work in progress")
    later = on_messages()
    later.press("Data", "header")
    later.upload("Open your own file", "odd", content)
    later.press("How the file is read")
    later.set("Header in row", "3")
    later.choose("Column to predict", "y")
    later.press("Explain this data")
    later.press("Data", "header")
    later.upload("Open saved work", *work)
    assert later.message == ""
    assert later.dashboard.data.to_frame().iloc[0].tolist() == ["да да", "2500", "p"]


def test_a_file_that_needs_an_option_to_be_read_gets_the_options(screen):
    screen.upload("Open your own file", "jp", "文,y\n晴れ、です,p\n雨です,q\n".encode("cp932"))
    assert "Name its encoding" in screen.text("drawer")
    screen.choose("Encoding", "Japanese")
    assert "晴れ、です" in screen.text("drawer")


@pytest.mark.parametrize(("text", "reason"), [("top", "number of the header"), ("99", "no rows")])
def test_a_bad_option_leaves_the_preview(screen, text, reason):
    screen.upload("Open your own file", "pets.csv", PETS)
    screen.set("Header in row", text)  # its decimal commas have a note, so the options are open
    assert reason in screen.message
    assert "4 rows, 3 columns" in screen.text("drawer")
