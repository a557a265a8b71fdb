"""A message names options in Python, and controls on the screen."""

import copy
import pickle

import pandas as pd
import pytest

import nbx_widgets as nbx
from nbx_widgets.errors import Notice
from nbx_widgets.ui.messages import for_screen

MAIL = "text,label\nwin cash,spam\nteam lunch,ham\nteam win,ham\n"
SIZES = "size;label\n{};a\n{};b\n3;a\n4;b\n"
DAYS = "day,size,label\n01/02/2024,1,a\n03/04/2024,2,b\n05/06/2024,2,a\n"
READING = "under “How the file is read”"
AS_NUMBER = "tick “A number, not labels”"


def labelled(labels):
    return "text,label\n" + "".join(f"win cash,{label}\n" for label in labels)


def message_of(path, content, **options):
    """The error, or else all of the notes."""
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    try:
        return list(nbx.load(path, **{"label": "label", **options}).notes)
    except nbx.NbxError as error:
        return [error]


@pytest.mark.parametrize(
    ("content", "options", "option", "control"),
    [
        (b"text,label\n\x81\x8d,a\n\x90,b\n", {}, "Name its encoding", f"“Encoding” {READING}"),
        (MAIL.replace("cash", "café").encode("cp1252"), {}, "its encoding", "“Encoding”"),
        (MAIL, {"header_row": 9}, "another header_row", "Change “Header in row”"),
        (MAIL, {"label": "kind"}, "header_row names", "“Header in row” names another"),
        (MAIL, {"header": False}, "say so with header", "enter it as “Header in row”"),
        (SIZES.format(1, 2) + "Total;\n", {}, "say so", f"“Keep every row” {READING}"),
        (SIZES.format("1,234", 2), {}, "with decimal", f"mark, {READING}."),
        (SIZES.format("1,5", "2.5"), {}, "with decimal", f"usual mark, {READING}."),
        (DAYS, {"dates": "day"}, "with day_first", f"first, {READING}."),
        (DAYS, {}, "with day_first", f"first, {READING}. Until then"),
        (MAIL + "who,N/A\n", {"text": "text"}, "missing_labels", "“Marks for no label”"),
        (labelled(n + 0.5 for n in range(30)), {"text": "text"}, "as target", AS_NUMBER),
        (labelled(range(100, 130)), {"text": "text"}, "as target", AS_NUMBER),
        (labelled([*range(30)] * 3), {"text": "text"}, "as target", AS_NUMBER),
        (MAIL, {"label": None, "target": "label"}, "column as label", f"un{AS_NUMBER}"),
    ],
)
def test_the_screen_names_a_control_for_each_option(tmp_path, content, options, option, control):
    messages = message_of(tmp_path / "{data}.csv", content, **options)
    (message,) = (message for message in messages if option in str(message))
    assert control in for_screen(message)
    assert option not in for_screen(message)


def test_a_note_on_the_queries_keeps_its_wording_for_the_screen(tmp_path):
    queries = tmp_path / "queries.csv"
    queries.write_bytes("text\nwin café\n".encode("cp1252"))
    note = message_of(tmp_path / "mail.csv", MAIL, text="text", queries=queries)[-1]
    assert for_screen(note) == (
        "Queries: queries.csv is read as Windows-1252. If letters look wrong, name its "
        f"“Encoding” {READING}."
    )


def test_users_text_is_never_reworded():
    frame = pd.DataFrame({"text": ["win cash", "lunch"], "label": ["a", "b"]})
    with pytest.raises(nbx.NbxError) as caught:
        nbx.load(frame, "{0} name it as target")
    assert for_screen(caught.value).startswith("There is no column '{0} name it as target'.")


def test_an_error_keeps_its_code_and_fields_on_the_way_from_a_worker():
    error = nbx.NbxError("Row {row:,} is {what}.", "bad_row", row=1200, what="{empty}")
    for other in (error, pickle.loads(pickle.dumps(error)), copy.deepcopy(error)):
        assert str(other) == for_screen(other) == "Row 1,200 is {empty}."
        assert (other.code, other.fields) == ("bad_row", {"row": 1200, "what": "{empty}"})


def test_a_message_without_a_code_is_no_template():
    error = nbx.NbxError('Write {"a": 1}.')
    assert (for_screen(error), error.code, error.fields) == ('Write {"a": 1}.', None, {})


def test_a_note_is_a_string():
    assert "; ".join([Notice("{count} rows", "rows", count=3), "done"]) == "3 rows; done"
