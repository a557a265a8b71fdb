import numpy as np
import pandas as pd
import pytest

import nbx_widgets as nbx
from nbx_widgets.io.roles import guess_label
from tests.io.files import notes_of

ROWS = range(120)
COLUMNS = {
    "review": ("text", ["cold; sadly", "very good"] * 60),
    "story": ("text", [f"the soup number {n} was cold; we sent it back twice" for n in ROWS]),
    "title": ("text", [f"{('good', 'bad', 'fine')[n % 3]} soup{n // 3}" for n in ROWS]),
    "评论": ("text", [f"这个汤很好喝{n}" for n in ROWS]),
    "terms": ("tokens", [f"ion transport; term {n % 9};ATP" for n in ROWS]),
    "lists": ("tokens", [["a", str(n)] for n in ROWS]),
    "city": ("category", ["New York", "Rio"] * 60),
    "postcode": ("category", ["01234", "99501"] * 60),
    "paid": ("category", [True, False] * 60),
    "age": ("number", [str(20 + n % 37) if n % 9 else "NA" for n in ROWS]),
    "price": ("number", np.linspace(0, 1, 120)),
    "row": ("identifier", list(ROWS)),
    "CustomerID": ("identifier", [n * 977 for n in ROWS]),
    "ticket": ("identifier", [f"T-{n}" for n in ROWS]),
    "day": ("date", pd.date_range("2024-01-01", periods=120).strftime("%d %b %Y")),
    "constant": ("identifier", ["same"] * 120),
    "empty": ("identifier", [None] * 120),
    "remark": ("identifier", ["checked", *[""] * 119]),
}
FRAME = pd.DataFrame({name: cells for name, (_, cells) in COLUMNS.items()}).assign(y=[0, 1] * 60)


@pytest.mark.parametrize("name", COLUMNS)
def test_each_kind_is_recognised(name):
    columns = nbx.load(FRAME[[name, "y"]].assign(other=["a", "b"] * 60), "y").featurizer.columns
    assert (columns[name].kind if name in columns else "identifier") == COLUMNS[name][0]


def test_the_choice_is_shown_and_an_identifier_never_sets_the_ids():
    data = nbx.load(FRAME[["ticket", "review", "age", "y"]], label="y")
    assert list(data.featurizer.columns) == ["review", "age"]
    assert "text: review; numbers: age; left out" in notes_of(data)
    assert data.id_of(5) == 5


def test_once_a_kind_is_named_only_named_columns_are_used():
    data = nbx.load(FRAME, label="y", categories=["AGE", "city"])
    kinds = {name: column.kind for name, column in data.featurizer.columns.items()}
    assert kinds == {"city": "category", "age": "category"}


def test_a_handful_of_short_texts_is_text():
    frame = pd.DataFrame({"text": ["win cash", "team lunch", "team win"]})
    frame = frame.rename(columns={"text": "note"}).assign(y=[0, 1, 1])
    assert nbx.load(frame, "y").featurizer.columns["note"].kind == "text"


def test_only_identifiers_gets_a_message():
    with pytest.raises(nbx.NbxError, match="No column looks like a feature"):
        nbx.load(FRAME[["ticket", "y"]], label="y")


def test_the_label_is_guessed_by_name_then_by_place():
    assert guess_label(FRAME[["city", "y", "paid"]]) == "y"
    assert guess_label(FRAME[["city", "price", "paid"]]) == "paid"
    assert guess_label(FRAME[["city", "price"]]) == "city"
    spilled = FRAME[["city", "price"]].assign(more=["a", "b", "a"] + [""] * 117)
    assert guess_label(spilled) == "city"
    assert guess_label(FRAME[["ticket", "price"]]) is None
