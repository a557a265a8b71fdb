import json
from pathlib import Path

import pytest

import nbx_widgets as nbx
from tests.ui.screen import Screen, messages, on_messages

VERSION_1 = Path(__file__).with_name("work_version_1.json")


def worked():
    screen = on_messages()
    screen.ask(text="win lunch")
    screen.press("Suspect labels")
    screen.press("Accept")
    screen.press("Keep")
    screen.press("Remove")
    screen.press("Edits", "strip")
    screen.press("Add a row")
    screen.submit(cell_text="=1+1 voucher", new_label="offer")
    screen.press("Training rows for team")
    screen.press("Ignore everywhere")
    screen.press("win", "chips")
    screen.press("Take lunch out of focus")
    screen.press("Edits", "strip")
    return screen


def opened(content, screen=None):
    screen = screen or on_messages()
    screen.press("Data", "header")
    screen.upload("Open saved work", "work.json", content)
    return screen


def is_unsaved(screen):
    return "data-unsaved" in next(screen.nodes("header"))[1][1]


@pytest.mark.parametrize("stored", [None, VERSION_1])
def test_saved_work_comes_back_whole(stored):
    first = worked()
    assert is_unsaved(first)
    content = first.press("Save the work")[1]
    assert not is_unsaved(first)
    second = opened(stored.read_bytes() if stored else content)
    second.press("Edits", "strip")
    for part in ("sentence", "key", "edit", "chip", "edit-outcome"):
        assert second.texts(part) == first.texts(part) != []
    assert not is_unsaved(second)
    assert second.press("Save the work")[1] == content


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda rows: rows.loc[2:], "7 training rows, not 6"),
        (lambda rows: rows.replace("team win", "team won"), "other ids, labels or cells"),
        (lambda rows: rows.set_axis(range(7)), "other ids, labels or cells"),
    ],
)
def test_other_data_is_refused_with_the_reason(change, reason):
    screen = Screen(nbx.dashboard(change(messages()), label="label", text="text"))
    before = screen.dashboard.explainer
    assert reason in opened(VERSION_1.read_bytes(), screen).message
    assert screen.dashboard.explainer is before


@pytest.mark.parametrize(
    ("changes", "reason"),
    [({"version": 2}, "newer"), ({"edits": [{}]}, "damaged"), ({"format": ""}, "not saved work")],
)
def test_a_file_that_cannot_be_used_is_refused(changes, reason):
    content = json.dumps(json.loads(VERSION_1.read_bytes()) | changes).encode()
    assert reason in opened(content).message


def test_half_a_file_is_refused():
    assert "damaged" in opened(VERSION_1.read_bytes()[:400]).message
