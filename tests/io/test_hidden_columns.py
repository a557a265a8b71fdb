"""A workbook's hidden columns are left out of the model and of what is sent on, unless named."""

import base64
import io
import json
import pickle
import zipfile

import pandas as pd
from sklearn.tree import DecisionTreeClassifier

import nbx_widgets as nbx
from nbx_widgets.io.new_rows import read_new_rows
from nbx_widgets.models.saved import model_with_table
from tests.io.files import hiding, notes_of, workbook
from tests.ui.screen import Screen, on_messages

TEXTS = {"spam": "win a cash prize now", "ham": "see you at team lunch"}
ROWS = [["code", "text", "salary", "verdict", "class"]] + [
    [f"secret{n}", f"{TEXTS[label]} w{n}", 77_100 + n % 7, "ham" if n == 4 else label, "xy"[n % 2]]
    for n, label in enumerate(["spam", "ham"] * 15)
]
BOOK = hiding(ROWS, "A", "C", "E")


def test_they_are_left_out_with_a_note_unless_named(write):
    data = nbx.load(write(BOOK), "verdict")
    assert (list(data.to_frame()), list(data.featurizer.columns)) == (["text", "verdict"], ["text"])
    assert "hidden in the workbook are left out: class, code, salary" in notes_of(data)
    named = nbx.load(write(BOOK), "class", numbers="salary", id="code")
    assert (named.id_of(0), list(named.features.names)) == ("secret0", ["salary"])
    assert "hidden" not in notes_of(named)


def test_the_right_column_is_hidden_where_the_table_starts_further_right(write):
    book = hiding([[None, None, *row[1:4]] for row in ROWS], "D")
    assert list(nbx.load(write(book), "verdict").frame) == ["text", "verdict"]


def test_a_note_on_a_skipped_row_does_not_quote_them(write):
    total = sum(row[2] for row in ROWS[1:])
    data = nbx.load(write(hiding([*ROWS, ["", "Total", total]], "C")), "verdict")
    assert "Skipped 1 row below" in notes_of(data)
    assert str(total) not in notes_of(data)


def test_rows_to_predict_show_only_those_that_the_model_reads(write):
    data = nbx.load(write(workbook(Data=ROWS)), "verdict", text="text", numbers="salary")
    rows = read_new_rows(write(BOOK, "new"), data)
    assert list(rows.cells) == ["text", "salary", "verdict"]
    assert rows.original.hidden_columns == {"code", "salary", "class"}


def uploaded():
    screen = on_messages()
    screen.press("Data", "header")
    screen.upload("Open your own file", "staff.xlsx", BOOK)
    return screen


def test_the_preview_marks_them_and_never_takes_one_for_the_label_or_the_id():
    screen = uploaded()
    assert screen.chosen("Column to predict") == "verdict"
    assert {screen.chosen(f"Kind of {name}") for name in ("code", "salary", "class")} == {
        "Leave out"
    }
    assert screen.text("drawer").count("(hidden)") == 3
    screen.choose("Kind of salary", "Number")
    assert "are left out: class, code. To use one, give it a kind" in screen.text("drawer")
    screen.press("Explain this data")
    assert list(screen.dashboard.data.frame) == ["text", "salary", "verdict"]


def unpacked(content):
    if not content.startswith(b"PK"):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def test_nothing_that_is_sent_on_holds_them(write):
    screen = Screen(nbx.dashboard(write(BOOK, "staff.xlsx"), label="verdict"))
    model, explanation = screen.dashboard.explainer, screen.dashboard.explanation
    sent = [explanation.to_html().encode(), json.dumps(explanation.to_dict()).encode()]
    sent += [
        pickle.dumps(model.to_estimator()),
        screen.go("Review").wait().press("Send a review sheet")[1],
    ]
    for content in map(unpacked, sent):
        assert b"cash" in content
        assert not [word for word in (b"salary", b"7710", b"secret") if word in content]


def test_a_fitted_model_names_those_that_it_reads(write):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    fitted = DecisionTreeClassifier().fit(frame[["salary"]], frame["verdict"])
    model = model_with_table(fitted, nbx.load(write(BOOK), "verdict"))
    assert set(model.data.frame) == {"text", "salary", "verdict"}


def test_a_test_set_goes_into_saved_work_without_them(write):
    def opened():
        return Screen(nbx.dashboard(write(BOOK), label="verdict"))

    screen = opened()
    rows = [[code, f"{text} again", *others] for code, text, *others in ROWS[1:]]
    screen.add_test_set("test.xlsx", hiding([ROWS[0], *rows], "A", "C", "E"))
    name, work = screen.export("Work in progress")
    packed = io.BytesIO(base64.b64decode(json.loads(work)["test"]["content"]))
    assert list(pd.read_excel(packed, engine="openpyxl")) == ["text", "verdict"]
    assert opened().open_work(name, work).go("Model").text("scores") == screen.text("scores")


def test_rows_that_differ_only_in_them_are_no_plain_repeats(write):
    rows = [*ROWS, ROWS[1], ROWS[2], ["another", *ROWS[3][1:]]]
    screen = Screen(nbx.dashboard(write(hiding(rows, "A", "C", "E")), label="verdict")).go("Review")
    screen.press("Duplicates")
    assert screen.has("Remove the 2 plain repeats")
