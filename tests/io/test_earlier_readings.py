"""Saved work finds the table that release 636d2b7 made of its file."""

import pytest

import nbx_widgets as nbx
from nbx_widgets.io.earlier_readings import earlier_readings
from nbx_widgets.work.identity import Identity, match
from tests.io.files import changed_workbook, delimited, hiding, labels_of, workbook

TEXTS = [f"please help with ticket w{n}" for n in range(4)]


def table(labels, *extra):
    return [["text", "label"], *extra, *map(list, zip(TEXTS, labels, strict=True))]


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        (changed_workbook(table("aabb"), lambda s: s.merge_cells("B2:B3")), ["a", None, "b", "b"]),
        (delimited(table("aabb", ["Response", "Response"])), ["Response", *"aabb"]),
        (delimited(table(["спам", "спам", "b", "b"])).encode("cp1251"), ["ñïàì", "ñïàì", "b", "b"]),
    ],
    ids=["merged", "survey", "cyrillic"],
)
def test_the_labels_that_it_read(write, content, labels):
    today, count = nbx.load(write(content), "label"), len(list(filter(None, labels)))
    first = next(earlier_readings(today.source, "label", ["text"], count))
    assert labels_of(nbx.load(first, "label")) == labels != labels_of(today)


def test_work_in_which_a_hidden_column_was_a_feature_gets_it_back(write):
    rows = [["salary", "text", "label"], *zip([10, 10, 30, 45], TEXTS, "aabb", strict=True)]
    saved = Identity.of(nbx.load(write(workbook(Data=rows), "shown"), "label"))
    found = match(saved, nbx.load(write(hiding(rows, "A")), "label"), "work.json")
    assert list(found.data.featurizer.columns) == ["salary", "text"]
