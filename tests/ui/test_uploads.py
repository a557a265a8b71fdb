import io
import re

import pandas as pd
import pytest

from tests.io.files import workbook
from tests.ui.screen import messages, on_messages
from tests.ui.tables import as_csv, on_tickets, predicted, tickets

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
    screen.go("Review").press("Accept")
    screen.press("Data", "header")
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
    screen.press("Change row")
    screen.press("Edit the row")
    screen.submit(label="cat")
    screen.press("Export")
    work = screen.press("Work in progress")

    later = on_messages()
    later.press("Data", "header")
    opened(later).upload("Open saved work", *work)
    assert later.failure == ""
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

    screen.press("Change row")
    screen.press("Edit the row")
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
    assert later.failure == ""
    assert later.dashboard.data.to_frame().iloc[0].tolist() == ["да да", "2500", "p"]


def test_a_file_that_needs_an_option_to_be_read_gets_the_options(screen):
    screen.upload("Open your own file", "jp", "文,y\n晴れ、です,p\n雨です,q\n".encode("cp932"))
    assert "Name its “Encoding”" in screen.text("drawer")
    screen.choose("Encoding", "Japanese")
    assert "晴れ、です" in screen.text("drawer")


@pytest.mark.parametrize(("text", "reason"), [("top", "number of the header"), ("99", "no rows")])
def test_a_bad_option_leaves_the_preview(screen, text, reason):
    screen.upload("Open your own file", "pets.csv", PETS)
    screen.set("Header in row", text)  # its decimal commas have a note, so the options are open
    assert reason in screen.message
    assert "4 rows, 3 columns" in screen.text("drawer")


def test_the_preview_counts_the_labels_and_warns_of_an_unlikely_column(screen):
    frame = tickets().assign(ticket=[f"T{row % 50}" for row in range(70)])
    screen.open_file("tickets.csv", as_csv(frame), "team")
    counts = [f"{label}{size}" for label, size in frame.team.value_counts().items()]
    assert (screen.texts("chip", "label-counts"), screen.texts("caution")) == (counts, [])
    screen.choose("Column to predict", "ticket")
    assert screen.text("label-counts").startswith("50 labels")
    assert "50 different values in 70 rows" in screen.text("caution")
    assert len(screen.dashboard.data) == 7


@pytest.mark.parametrize(
    ("control", "value"),
    [("Decimal mark", "comma"), ("Kind of age", "Leave out"), ("Header in row", "none")],
)
def test_the_label_the_kinds_the_edits_and_the_test_set_stay_when_an_option_changes(
    screen, control, value
):
    frame = tickets()[["team", "text", "age", "site"]]
    screen.open_file("tickets.csv", as_csv(frame, index=False), "team")
    screen.choose("Kind of site", "Leave out")
    screen.choose("Kind of age", "Category" if value == "none" else "Number")
    screen.press("Explain this data")
    screen.relabel(1, "legal")
    screen.add_test_set("later.csv", as_csv(tickets(count=20, seed=2)[frame.columns], index=False))
    screen.press("Data", "header")
    screen.press("Change the columns")
    screen.press("How the file is read")
    (screen.set if value == "none" else screen.choose)(control, value)
    assert screen.chosen("Column to predict") == ("1" if value == "none" else "team")
    screen.press("Explain this data")
    data = screen.dashboard.data.to_frame()
    assert screen.message == ""
    assert not {"site", "4"} & set(screen.dashboard.data.features.names)
    assert data[data.iloc[:, 0] == "legal"].iloc[:, 1].tolist() == [frame.text.iloc[0]]
    assert len(screen.edits()) == 1
    assert "on later.csv" in screen.text("effect")


def test_a_test_file_has_a_preview_with_its_sheets_and_a_warning_about_training_rows():
    screen, file, test = on_tickets(), io.BytesIO(), tickets(count=20, seed=2)
    with pd.ExcelWriter(file) as book:
        tickets().to_excel(book, sheet_name="Training")
        test.to_excel(book, sheet_name="Later")
    screen.go("Model").upload("Add a test set", "book.xlsx", file.getvalue())
    assert "70 of its 70 rows are the same as training rows" in screen.text("caution")
    screen.choose("Sheet", "Later")
    assert screen.texts("caution") == []
    counts = [f"{label}{size}" for label, size in test.team.value_counts().items()]
    assert screen.texts("chip", "label-counts") == counts
    screen.press("Use as the test set")
    right = (predicted(tickets(), test).predicted == test.team).sum()
    assert f"{right} of 20." in screen.texts("score")[1]


def test_a_test_file_without_the_label_is_refused_in_its_preview(screen):
    screen.upload("Add a test set", "test.csv", b"text,site\nwin,Oslo\nlunch,Lima\n")
    assert "label" in screen.text("caution")
    screen.press("Use as the test set")
    assert "label" in screen.message
    assert len(screen.go("Model").texts("score")) == 1


@pytest.mark.parametrize(
    "content",
    [
        b"text,y\naa,p\nbb,N/A\naa,q\nbb,p\n",
        b"day,y\n01/02/2024,p\n02/03/2024,q\n03/04/2024,p\n04/05/2024,q\n",
        "文,y\n晴れ、です,p\n雨です,q\n".encode("cp932"),
        PETS,
        ODD.encode("cp1251"),
    ],
    ids=["marks", "dates", "encoding", "title", "odd"],
)
def test_remarks_name_controls_and_not_pythons_options(screen, content):
    screen.upload("Open your own file", "file.csv", content)
    remarks = " ".join([*screen.texts("notes"), *screen.texts("caution"), screen.message])
    assert remarks.strip()
    assert not re.search(r"[a-z]_[a-z]|\w=|nbx\.|with (header|decimal)\b", remarks), remarks


EXPORT = b"Ticket no,Received,Message,Verdict\n7,2024-01-05,win cash,spam\n8,2024-01-06,lunch,ham\n"


def test_the_user_says_which_column_is_the_text():
    screen = on_messages().go("Predict")
    screen.upload("Upload a file", "export.csv", EXPORT)
    assert "Say below which is which. The model reads: text." in screen.text("drawer")
    screen.choose("Use Received as", "Use as “text”")
    screen.choose("Use Message as", "Use as “text”")
    assert screen.chosen("Use Received as") == "Not used"
    screen.press("Predict these rows")
    screen.press("Download predictions")
    table = pd.read_csv(io.BytesIO(screen.press("Predictions (CSV)")[1]))
    assert list(table)[:4] == ["Ticket no", "Received", "Message", "Verdict"]
    assert table["predicted"].tolist() == ["spam", "ham"]


def test_a_test_set_with_other_headings_is_matched_and_stays_so_in_saved_work(screen):
    screen.upload("Add a test set", "export.csv", EXPORT)
    screen.choose("Use Message as", "Use as “text”")
    screen.choose("Use Verdict as", "Use as “label”")
    screen.press("Use as the test set")
    again = on_messages()
    again.open_work("work.json", screen.export("Work in progress")[1])
    test = again.dashboard.explainer.model.test
    assert (test.frame["text"].tolist(), test.labels.tolist()) == (
        ["win cash", "lunch"],
        ["spam", "ham"],
    )


def test_a_word_among_numbers_opens_as_a_gap(screen):
    sizes = [*range(7, 91, 7), "lots"]
    content = "size,kind\n" + "".join(f"{size},{'ab'[at % 2]}\n" for at, size in enumerate(sizes))
    screen.upload("Open your own file", "sizes.csv", content.encode())
    assert "words count as missing values" in screen.text("drawer")
    screen.press("Explain this data")
    assert (screen.failure, len(screen.dashboard.data)) == ("", 13)


def test_formulas_without_values_are_refused_until_their_column_is_left_out(screen):
    rows = [[size or "=1+1", f"win cash w{size}", "ab"[size % 2]] for size in (0, 2, 3, 3, 8)]
    screen.upload("Open your own file", "a.xlsx", workbook(Data=[["size", "text", "y"], *rows]))
    screen.press("Explain this data")
    assert "values are not stored" in screen.message
    screen.choose("Kind of size", "Leave out")
    screen.press("Explain this data")
    assert (screen.failure, len(screen.dashboard.data)) == ("", 5)
