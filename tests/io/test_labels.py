import pandas as pd
import pytest

import nbx_widgets as nbx
from tests.io.files import features_of, labels_of, notes_of


def labelled(labels):
    return nbx.load(pd.DataFrame({"text": "word", "y": labels}), label="y", text="text")


def test_spellings_merge_into_the_commonest_with_a_note():
    data = labelled(["spam ", "Spam", "Spam", "SPAM", "café", "cafe\u0301"])
    assert labels_of(data) == ["Spam"] * 4 + ["café"] * 2
    assert "'spam ' and 'SPAM' as 'Spam'" in notes_of(data)


def test_tokens_merge_likewise(write):
    data = nbx.load(write("tags,y\natp; Ion,p\nATP;ATP ,q\n"), label="y", tokens="tags")
    assert features_of(data, 0) == ["ATP", "Ion"]
    assert "'atp' as 'ATP'" in notes_of(data)


def test_labels_that_only_look_alike_stay_apart_with_a_note():
    data = labelled(["spam", "spam.", "ham"])
    assert len(data.labels) == 3
    assert "'spam' and 'spam.'" in notes_of(data)


def test_na_and_none_are_words_and_labels(write):
    data = nbx.load(write("text,y\nNA,None\nNone,NA\nnull,\n"), label="y", text="text")
    assert labels_of(data) == ["None", "NA", None]
    assert [features_of(data, row) for row in (0, 1)] == [["na"], ["none"]]
    assert len(data) == 2


@pytest.mark.parametrize(
    ("cells", "labels"),
    [("10 2", (2, 10)), ("1.0 0.0", (0, 1)), ("007 7", ("007", "7")), ("1 x", ("1", "x"))],
)
def test_a_files_labels_are_numbers_if_that_loses_nothing(write, cells, labels):
    path = write("text,y\n" + "".join(f"word,{cell}\n" for cell in cells.split()))
    assert nbx.load(path, label="y", text="text").labels == labels


def test_a_gap_does_not_turn_whole_labels_into_floats():
    assert list(map(repr, labelled([10, None, 2]).labels)) == ["2", "10"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [(["spam", "SPAM", None], "only one label, 'spam'"), ([None, " "], "no labels")],
)
def test_fewer_than_two_labels_load_but_give_no_model(labels, message):
    with pytest.raises(nbx.NbxError, match=message):
        nbx.explainer(labelled(labels)).performance()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([n / 7 for n in range(30)] * 2, "looks continuous"),
        ([f"row {n}" for n in range(30)], "nearly unique"),
        ([["a"], ["b"]], "holds lists"),
    ],
)
def test_a_column_that_cannot_be_a_label(labels, message):
    with pytest.raises(nbx.NbxError, match=message):
        labelled(labels)


def test_many_whole_numbers_get_a_note():
    assert "may be continuous" in notes_of(labelled(list(range(40)) * 3))
