"""Work saves itself, and is offered when the same data is opened again."""

import errno
import io
import json
import os
import shutil
import stat
import time
from pathlib import Path

import pandas as pd
import pytest

import nbx_widgets as nbx
from nbx_widgets.work import storage
from tests.ui.screen import MESSAGES, Screen, messages, on_messages
from tests.ui.tables import as_csv, assert_like, on_houses, on_tickets, tickets

pytestmark = pytest.mark.usefixtures("autosave")
CORRECTED = [*MESSAGES[:6], ("win cash now", "spam")]
RESUME = "Go on from there"


def accepted(screen):
    screen.go("Review").press("Accept")
    return screen


def resumed(screen):
    screen.press(RESUME)
    assert not screen.failure
    return screen


def files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def uploaded(name, content, screen=None):
    screen = screen or on_messages()
    screen.open_file(name, content, label="team")
    screen.press("Explain this data")
    return screen


def test_looking_around_writes_nothing(autosave):
    screen = on_messages()
    screen.press("Next row")
    screen.go("Review")
    assert (screen.texts("saved"), autosave.exists()) == ([], False)


def test_a_dismissed_finding_alone_is_saved_and_offered():
    on_messages().dashboard._session.do(lambda state: state.choosing(dismissed=("leak text",)))
    assert resumed(on_messages()).dashboard._session.state.choices.dismissed == ("leak text",)


def test_edits_are_offered_and_never_made_unasked(autosave):
    first = accepted(on_messages())
    first.press("Keep")
    assert first.texts("saved") == ["Saved"]
    assert [stat.S_IMODE(own.stat().st_mode) for own in (autosave, *files(autosave))] == [
        0o700,
        0o600,
    ]
    second = on_messages()
    assert "2 decisions on" in second.text("earlier")
    assert second.dashboard.data.to_frame()["label"].tolist() == [own for _, own in MESSAGES]
    assert resumed(second).edits() == first.edits()
    assert not second.has(RESUME)
    second.press("Undo")
    assert len(second.edits()) == 2
    second.ask(text="win lunch")
    assert_like(second, CORRECTED)


def test_other_data_of_the_same_size_is_offered_nothing():
    accepted(on_messages())
    other = messages().assign(text=lambda frame: frame.text + " again")
    assert not Screen(nbx.dashboard(other, label="label", text="text")).has(RESUME)


def test_a_regressors_work_comes_back():
    on_houses()[0].wait().relabel(0, "900")
    assert resumed(on_houses()[0]).dashboard.data.to_frame()["price"].iloc[0] == 900


def test_undoing_everything_leaves_nothing_to_offer(autosave):
    accepted(on_messages()).press("Undo")
    assert (files(autosave), on_messages().has(RESUME)) == ([], False)


def test_an_upload_comes_back_with_its_options_its_test_set_and_the_place():
    content = b"Tickets of May\n" + as_csv(tickets()).replace(b",", b";")
    first = on_messages()
    first.open_file("may.csv", content, label="team")
    first.choose("Kind of site", "Leave out")
    first.press("Explain this data")
    first.add_test_set("june.csv", as_csv(tickets(seed=2)))
    accepted(first).press("Mistakes")
    first.press("Keep")
    second = resumed(on_messages())
    assert (second.page, second.text("review")) == ("Review", first.text("review"))
    assert list(second.dashboard.data.featurizer.columns) == list(
        first.dashboard.data.featurizer.columns
    )
    assert "site" not in second.dashboard.data.featurizer.columns
    assert second.go("Model").text("scores") == first.go("Model").text("scores")
    assert "june.csv" in second.text("scores")


def test_the_same_upload_is_offered_its_work_wherever_the_dashboard_began():
    edits = accepted(uploaded("may.csv", as_csv(tickets()))).edits()
    elsewhere = on_houses()[0]
    assert not elsewhere.has(RESUME)
    assert resumed(uploaded("copy.csv", as_csv(tickets()), elsewhere)).edits() == edits


def test_an_upload_without_decisions_does_not_hide_older_work_on_it():
    accepted(uploaded("may.csv", as_csv(tickets())))
    uploaded("may.csv", as_csv(tickets()))
    screen = on_messages()
    assert ("1 decision on may.csv" in screen.text("earlier"), screen.has("1 more")) == (
        True,
        False,
    )


def test_a_workbooks_second_sheet_comes_back():
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        tickets(seed=2).to_excel(writer, sheet_name="April")
        tickets().to_excel(writer, sheet_name="May")
    first = on_messages()
    first.open_file("tickets.xlsx", book.getvalue())
    first.choose("Sheet", "May")
    first.choose("Column to predict", "team")
    first.press("Explain this data")
    edits, work = accepted(first).edits(), first.export("Work in progress")[1]
    assert "t1-" in edits[0]
    assert resumed(on_messages()).edits() == edits
    assert uploaded("tickets.xlsx", book.getvalue()).open_work("w.json", work).edits() == edits


def test_a_demo_that_was_chosen_on_screen_comes_back():
    first = on_messages()
    first.press("Data", "header")
    first.press("Pima diabetes")
    first.go("Review").press("Keep")
    assert resumed(on_messages()).edits() == first.edits() != []


def test_the_list_and_the_place_in_it_come_back():
    first = accepted(on_tickets()).go("Explain")
    first.choose("Rows to step through", "Predicted wrongly")
    first.press("Next row")
    second = resumed(on_tickets())
    for screen in (first, second):
        screen.press("Next row")
    assert second.chosen("Rows to step through").startswith("Predicted wrongly")
    assert second.text("subject") == first.text("subject")
    assert second.text("place").startswith("3 of")


def test_two_tabs_keep_their_own_work_and_both_are_offered():
    one, two = on_messages(), on_messages()
    accepted(one)
    two.go("Review").press("Remove", "decisions")
    third = on_messages()
    third.press("1 more")
    surface, older = list(third.controls(RESUME))[1]
    third.send(surface, older[2]["click"])
    assert third.edits() == one.edits()
    third.press("Data", "header")
    assert resumed(third).edits() == []  # they disagree
    third.press("To settle (1)")
    third.press("Use this on row 7: Remove")
    assert third.edits() == two.edits()


def test_work_that_was_carried_on_is_offered_once_and_deleted_whole(autosave):
    accepted(uploaded("may.csv", as_csv(tickets())))
    resumed(on_messages()).press("Keep")
    screen = on_messages()
    screen.press("Not now")
    assert not screen.has(RESUME)
    screen.press("Data", "header")
    assert len(list(screen.controls(RESUME))) == 1
    screen.press("Delete")
    assert len(files(autosave)) == 3
    screen.press("Delete for good")
    assert (files(autosave), screen.has(RESUME)) == ([], False)


def test_a_full_disk_is_said_and_leaves_the_last_save_whole(autosave, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    screen = accepted(on_messages())
    before = {path: path.read_bytes() for path in files(autosave)}
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        screen.press("Keep")
    assert screen.texts("saved") == ["Not saved: No space left on device"]
    assert "Download it from Export" in screen.failure
    assert {path: path.read_bytes() for path in files(autosave)} == before
    assert len(screen.edits()) == 2  # by then there is room again
    assert "2 decisions" in on_messages().text("earlier")


def test_a_damaged_file_is_named_and_kept_until_the_user_deletes_it(autosave):
    accepted(on_messages())
    (path,) = files(autosave)
    path.write_bytes(path.read_bytes()[:300])
    screen = on_messages()
    assert (screen.has(RESUME), path.name in screen.text("earlier")) == (False, True)
    screen.press("Data", "header")
    screen.press("Delete")
    assert path.exists()
    screen.press("Delete for good")
    assert not path.exists()


def test_work_whose_upload_has_no_copy_says_to_upload_it_again(autosave):
    edits = accepted(uploaded("may.csv", as_csv(tickets()))).edits()
    next(autosave.glob("*.nbx-upload")).unlink()
    screen = on_messages()
    screen.press(RESUME)
    assert "Upload it again" in screen.failure
    assert resumed(uploaded("may.csv", as_csv(tickets()), screen)).edits() == edits


def test_after_opening_other_data_the_first_data_and_its_work_are_one_click_away():
    screen = accepted(on_messages())
    uploaded("may.csv", as_csv(tickets()), screen).press("Data", "header")
    assert resumed(screen).edits() == ["Row 7: ham → spam."]


def test_work_on_a_file_is_at_hand_whatever_data_is_open(tmp_path):
    (path := tmp_path / "may.csv").write_bytes(as_csv(tickets()))
    edits = accepted(Screen(nbx.dashboard(path, label="team", text="text"))).edits()
    elsewhere = on_houses()[0]
    elsewhere.press("Data", "header")
    assert resumed(elsewhere).edits() == edits


def test_next_weeks_file_is_offered_the_work_on_this_weeks():
    edits = accepted(on_tickets()).edits()
    screen = resumed(on_tickets(pd.concat([tickets(count=10, seed=2), tickets()[::-1]])))
    assert "10 new rows, 0 changed, 0 gone; 1 decision carried over, 0 to settle" in screen.message
    assert screen.edits() == edits


def test_a_released_autosave_folder_is_carried_to_a_changed_file(autosave):
    shutil.copytree(Path(__file__).parents[1] / "released/uploads/plain", autosave)
    heading, *rows = next(autosave.glob("*.nbx-upload")).read_bytes().splitlines(keepends=True)
    screen = uploaded("june.csv", b"".join([heading, b"app is slow,tech\n", *rows[::-1]]))
    screen.press("Data", "header")
    screen.press("Carry")
    assert sorted(screen.edits()) == ["Kept row 10 as billing.", "Row 2: tech → billing."]


def test_it_can_be_turned_off(autosave, monkeypatch):
    accepted(on_messages())
    before = files(autosave)
    by_argument = on_messages(work=False)
    monkeypatch.setenv("NBX_AUTOSAVE", "off")
    for screen in (by_argument, on_messages()):
        assert not screen.has(RESUME)
        assert accepted(screen).texts("saved") == ["Not saved: saving is off"]
    assert files(autosave) == before


def test_decisions_stay_however_old_or_many_and_only_needless_pieces_go(autosave, monkeypatch):
    def pieces():
        works = [json.loads(path.read_bytes()) for path in autosave.glob("*.nbx-work.json")]
        return sorted((work["data"]["name"][:3], len(work["edits"])) for work in works)

    accepted(uploaded("may.csv", as_csv(tickets())))
    uploaded("jun.csv", as_csv(tickets()[:-1]))  # only looked at
    (autosave / "notes.json").write_text("{}")
    for path in files(autosave):
        os.utime(path, (0, time.time() - 91 * 86_400))
    monkeypatch.setattr(storage, "MOST_FILES", 1)
    for row in (1, 2):
        screen = on_messages()
        screen.visit(row)
        screen.relabel(row, "other")
    resumed(on_messages())  # holds the second of those whole
    assert pieces() == [("You", 1), ("You", 1), ("may", 1)]
    assert len(list(autosave.glob("*.nbx-upload"))) == 1
    assert (autosave / "notes.json").exists()
    assert len(resumed(uploaded("may.csv", as_csv(tickets()))).edits()) == 1


def test_under_voila_each_browser_has_its_own_work(monkeypatch):
    def seen_by(viewer):
        screen = on_messages()
        assert not screen.has(RESUME)
        frame = screen.dashboard.children[0]
        frame._handle_custom_msg({"viewer": viewer, "was_away": False}, [])
        return screen

    accepted(on_messages())
    monkeypatch.setenv("VOILA_PREHEAT", "False")
    ann = seen_by("1-1")
    assert not ann.has(RESUME)
    ann.go("Review").press("Keep")
    assert not seen_by("2-2").has(RESUME)
    assert resumed(seen_by("1-1")).edits() == ann.edits()
