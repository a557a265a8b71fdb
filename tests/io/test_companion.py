import pandas as pd
import pytest

import nbx_widgets as nbx
from tests.io.files import MAIL, labels_of, notes_of, read, workbook

SIZES = "id,size,colour,y\na,1.5,red,1\nb,1.5,red,1\nc,8,blue,0\nd,8,blue,0\n"


@pytest.mark.parametrize(
    "content",
    [
        "text\ncash, now\nlunch, then\n",
        'TEXT\n"cash, now"\n"lunch, then"\n',
        "cash, now\nlunch, then\n",
        "label;Text;more\nham;cash, now;1\n;lunch, then;2\n",
        '"cash, now",ham\n"lunch, then",ham\n',
        '{"text": "cash, now"}\n{"text": "lunch, then"}\n',
        workbook(Data=[["text"], ["cash, now"], ["lunch, then"]]),
    ],
    ids=range(7),
)
def test_queries_follow_the_rows_and_teach_nothing(write, content):
    data = nbx.load(write(MAIL), label="label", queries=write(content, "queries"))
    assert data.frame["text"].iloc[3:].to_dict() == {
        "query 1": "cash, now",
        "query 2": "lunch, then",
    }
    assert labels_of(data)[3:] == [None, None]
    assert data.queries == range(3, 5)
    explanation = nbx.explainer(data).explain_row("query 1")
    assert (explanation.favourite, explanation.ignored) == ("spam", ["now"])


@pytest.mark.parametrize("content", ["x,8,blue\n", "8;blue\n", "Colour;Size\nblue;8,0\n"])
def test_one_query_of_several_columns(write, content):
    data = nbx.load(write(SIZES), label="y", id="id", queries=write(content, "queries"))
    assert data.query_of(4).slots.tolist() == data.slots_of(3).tolist()


def test_a_lacking_column_gets_a_note_and_all_of_them_a_message(write):
    options = {"source": write(SIZES), "label": "y", "id": "id"}
    data = nbx.load(**options, queries=pd.DataFrame({"size": [8]}))
    assert "count as empty: colour" in notes_of(data)
    with pytest.raises(nbx.NbxError, match="They need: size, colour"):
        nbx.load(**options, queries=pd.DataFrame({"other": [8]}))
    with pytest.raises(nbx.NbxError, match="no rows"):
        nbx.load(**options, queries=write("size,colour\n", "queries"))


@pytest.mark.parametrize(
    "content",
    [
        "size,colour,y\n1.5,red,1\n8,blue,0\n8,blue,1\n",
        "Held back\n\nY;Colour;SIZE\n1.0;Red;1,5\n0.0;blue;8\n1.0;blue;8\n;red;8\n",
        "p,1.5,red,1\nq,8,blue,0\nr,8,blue,1\n",
        "1.5,red,1\n8,blue,0\n8,blue,1\n",
    ],
)
def test_test_rows_are_read_as_tolerantly_as_the_data(write, content):
    model = nbx.explainer(write(SIZES), label="y", id="id")
    for source in (write(content, "test"), read(content)):
        assert model.evaluate(source).right.tolist() == [True, True, False]


def test_test_rows_for_data_without_a_header(write):
    model = nbx.explainer(write("1,1,1\n1,1,1\n2,2,2\n2,2,2\n"), label=3)
    for content in ("2,2,2\n1,1,2\n", "1,2,3\n2,2,2\n1,1,2\n"):
        assert model.evaluate(write(content, "test")).right.tolist() == [True, False]


@pytest.mark.parametrize(
    ("content", "message"),
    [("text\nwin\n", "lacks .*: label"), ("body,class\nwin,spam\n", "starts with 'class'")],
)
def test_test_rows_with_other_columns(write, content, message):
    with pytest.raises(nbx.NbxError, match=message):
        nbx.explainer(write(MAIL), label="label").evaluate(write(content, "test"))


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("Ticket no,Received,Message\n1,2024-01-05,win cash\n", "Ticket no, Received, Message"),
        ("Ticket no, Received, Message\n1, 2024-01-05, win cash\n", "Ticket no, Received, Message"),
        ("Ticket no,Message\n1,win cash\n2,team lunch\n", "Ticket no, Message"),
        ("Customer;Message\nAnn;win cash now or never\n", "Customer, Message"),
        (workbook(Data=[["No", "Message"], [1, "win cash"]]), "No, Message"),
        ("1,Ann,win cash\n2,Bob,team lunch\n", "1, 2, 3"),
    ],
    ids=range(6),
)
def test_a_table_with_other_headings_is_not_taken_for_texts(write, content, columns):
    with pytest.raises(nbx.NbxError, match=f"They need: text. Their columns are: {columns}\\."):
        nbx.load(write(MAIL), label="label", queries=write(content, "queries"))


@pytest.mark.parametrize("heading", ["", "Message\n"])
def test_lines_of_prose_are_texts(write, heading):
    lines = ["Hi, all", "win cash, and win it right now", "lunch is at 12,30 in the usual place"]
    queries = write(heading + "\n".join(lines), "queries")
    assert nbx.load(write(MAIL), "label", queries=queries).frame["text"].tolist()[3:] == lines


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("2019,2020,2021\n1,5,a\n2,6,b\n2,6,b\n", {"header_row": 1, "label": "2021"}),
        ("Sales,by,year\n2019,2020,y\n1,5,y\n2,6,n\n2,6,n\n", {"header_row": 2, "label": "y"}),
        (
            "Title\n" * 6 + "text,y\nwin,a\nlunch,b\nlunch,b\n",
            {"header_row": 7, "label": "y", "text": "text", "delimiter": ","},
        ),
        (
            workbook(Notes=[["a", "b"]] * 4, Data=[["x", "y"], [1, "a"], [2, "b"], [2, "b"]]),
            {"sheet": "Data", "label": "y"},
        ),
    ],
    ids=range(4),
)
def test_a_file_to_predict_is_read_as_the_data_was(write, content, options):
    data = nbx.load(write(content), **options, queries=write(content, "queries"))
    slots = [data.slots_of(row).tolist() for row in range(len(data.frame))]
    assert slots[3:] == slots[:3]
