"""The thorough ranking on Review follows edits, and survives a reload."""

import pytest

import nbx_widgets as nbx
from nbx_widgets.analysis import suspects
from tests.analysis.test_thorough import mail
from tests.ui.screen import Screen

pytestmark = pytest.mark.usefixtures("autosave")


def opened():
    return Screen(nbx.dashboard(mail(), label="kind", model="naive-bayes"))


def searched():
    screen = opened().go("Review")
    screen.press("Thorough ranking")
    return screen.wait()


def thoroughly(screen):
    return [f"row {row}" for row in screen.dashboard.explainer.suspects(thorough=True).index]


def is_on(screen):
    return screen.find("Thorough ranking")[1][1]["aria-checked"] == "true"


def test_it_follows_edits_and_leaves_the_rows_in_sight_where_they_are():
    screen = searched()
    before = thoroughly(screen)
    screen.press("Accept")
    assert "Updating" in screen.text("queue")
    in_sight = screen.texts("row-id")
    assert screen.wait().texts("row-id") == in_sight == before[1:13]
    assert "Updating" not in screen.text("queue")
    later = [row for row in thoroughly(screen) if row not in before[:13]]
    screen.press("Next")
    assert screen.texts("row-id") == later[:12] != before[13:25]


def test_a_slow_search_is_only_run_again_when_asked(monkeypatch):
    monkeypatch.setattr(suspects, "_QUICK_WORK", 0)
    screen = searched()
    assert not screen.has("Rank again")
    screen.press("Accept")
    screen.wait().press("Rank again")
    assert "Updating" in screen.text("queue")
    assert not screen.wait().has("Rank again")


def test_it_comes_back_after_a_reload():
    first = searched()
    accepted = first.texts("row-id")[0]
    first.press("Accept")
    screen = opened()
    screen.press("Go on from there")
    screen.go("Review")
    assert "Searching" in screen.text("queue")
    expected = [row for row in thoroughly(screen) if row != accepted]
    assert screen.wait().texts("row-id") == expected[:12]
    assert is_on(screen)


def test_undoing_an_earlier_edit_leaves_it_on_and_stopping_is_for_good():
    screen = opened().go("Review")
    screen.press("Accept")
    screen.press("Thorough ranking")
    screen.wait().press("Undo")
    assert is_on(screen.wait())
    screen.press("Thorough ranking")
    screen.press("Redo")
    assert not is_on(screen.wait())
