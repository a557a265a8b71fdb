"""`work=` names the file that the work is kept in."""

import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import nbx_widgets as nbx
from tests.ui.screen import on_messages
from tests.ui.tables import assert_like, on_tickets
from tests.ui.test_autosave import CORRECTED, RESUME, accepted, resumed

pytestmark = pytest.mark.usefixtures("autosave")


@pytest.fixture
def work(tmp_path):
    return tmp_path / "work.json"


def test_it_is_kept_up_to_date_and_opened_next_time(work, autosave):
    first = accepted(on_messages(work=work))
    assert (first.texts("saved"), stat.S_IMODE(work.stat().st_mode)) == (["Saved"], 0o600)
    assert list(work.parent.iterdir()) == [work]
    second = on_messages(work=str(work))
    second.ask(text="win lunch")
    assert_like(second, CORRECTED)
    second.go("Review").press("Revert:")
    assert on_messages(work=work).edits() == []


@pytest.mark.parametrize("version", [1, 2])
def test_each_version_opens_whole_and_stays_as_it_is_until_something_changes(work, version):
    stored = Path(__file__).with_name(f"work_version_{version}.json")
    shutil.copy(stored, work)
    screen = on_messages(work=work)
    assert work.read_bytes() == stored.read_bytes()
    edits = screen.edits()
    assert len(edits) == 5
    screen.press("Keep")
    assert on_messages(work=work).edits()[1:] == edits


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda own: own[:300], "damaged"),
        (lambda own: own.replace(b'"change"', b'"shuffle"'), "damaged"),
        (lambda own: own.replace(b'"version": 3', b'"version": 4'), "newer"),
        (lambda own: own.replace(b'"label_column": "', b'"label_column": "x'), "other data"),
        (lambda own: b"text,label\n", "not saved work"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_and_left_untouched(work, spoil, reason):
    accepted(on_messages(work=work))
    work.write_bytes(spoilt := spoil(work.read_bytes()))
    with pytest.raises(nbx.NbxError, match=reason):
        on_messages(work=work)
    assert work.read_bytes() == spoilt


@pytest.mark.parametrize(
    ("name", "reason"), [("no/work.json", "no such folder"), (".", "Name a file")]
)
def test_a_place_that_cannot_hold_it_is_refused_at_once(tmp_path, name, reason):
    with pytest.raises(nbx.NbxError, match=reason):
        on_messages(work=tmp_path / name)


def test_of_two_tabs_the_later_one_saves_apart(work):
    one, two = on_messages(work=work), on_messages(work=work)
    two.press("Next row")  # which is no claim to the file
    accepted(one)
    two.go("Review")
    assert not two.message
    two.press("Remove", "decisions")
    assert ("changed elsewhere" in two.failure, two.texts("saved")) == (True, ["Saved apart"])
    one.press("Keep")
    third = on_messages(work=work)
    assert third.edits() == one.edits()
    assert resumed(third).edits() == ["Kept row 1 as spam."]  # they disagree on row 7

    fourth = on_messages(work=work).go("Review")
    assert (fourth.has("To settle (1)"), fourth.has(RESUME)) == (True, False)


def test_work_on_other_data_does_not_go_into_it(work):
    screen = accepted(on_tickets(work=work))
    screen.press("Data", "header")
    before = work.read_bytes()
    screen.press("Pima diabetes")
    screen.go("Review").press("Keep")
    assert (work.read_bytes(), screen.texts("saved")) == (before, ["Saved apart"])
    assert on_tickets(work=work).has(RESUME)


def test_saving_goes_on_at_once_after_a_kill_in_the_middle_of_it(work):
    accepted(on_messages(work=work))
    program = f"""
import os, pathlib
from nbx_widgets.io.writing import replacing
with replacing(pathlib.Path({str(work)!r})) as file:
    file.write(b"half")
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 9
    screen = on_messages(work=work).go("Review")
    screen.press("Keep")
    assert (screen.texts("saved"), list(work.parent.iterdir())) == (["Saved"], [work])
    assert len(on_messages(work=work).edits()) == 2
