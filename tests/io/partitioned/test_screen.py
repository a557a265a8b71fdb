"""The dashboard on a Dask DataFrame, beside the one on the same table in memory."""

import pytest

import nbx_widgets as nbx
from nbx_widgets.io.partitioned import Partitions
from tests.io.partitioned.tables import CUTS, ROLES, Tag, cut, tagged, tickets
from tests.ui.screen import Screen
from tests.ui.using import click_at_random

pytestmark = pytest.mark.usefixtures("cluster")


def on_partitions():
    return Screen(nbx.dashboard(cut(tickets(), CUTS), **ROLES))


def test_each_page_shows_what_it_does_in_memory_but_no_edits():
    ours, theirs = on_partitions(), Screen(nbx.dashboard(tickets(), **ROLES))
    for screen in (ours, theirs):
        screen.set("Find a row", "T33")
    assert ours.texts("result") == theirs.texts("result") != []
    for control, shown in (
        ("t33", ["answer", "sentence", "standing", "line", "feature", "counts", "row"]),
        ("Most influential", ["row"]),
        ("Source", ["raw", "chips"]),
        ("Review", ["item-text", "change"]),
        ("Model", ["score", "weakest", "mixed-up", "trust"]),
        ("See the", ["row"]),
    ):
        for screen in (ours, theirs):
            screen.press(control)
        assert ours.message == ""
        for name in shown:
            assert ours.texts(name) == theirs.texts(name) != [], (control, name)
        actions = [action for _, node in ours.nodes() for action in node[2].values()]
        assert not [a for a in actions if a.startswith(("relabel", "remove_", "ignore_", "keep"))]
    relied_on = [[line[:3] for line in own.go("Model").table("relies")] for own in (ours, theirs)]
    assert relied_on[0] == relied_on[1] != []


def test_what_it_cannot_do_is_left_out_and_the_model_page_says_why():
    screen = on_partitions()
    assert not screen.has("Most similar")
    assert not screen.go("Review").has("Duplicates")
    assert not screen.has("Add a row")
    assert "need a table in memory" in screen.go("Model").text("about")


def test_a_page_fetches_its_rows_in_one_go(monkeypatch):
    Tag.arrived.clear()
    screen = Screen(nbx.dashboard(tagged(cut(tickets(), CUTS)), **ROLES))
    shown = {"t0", *screen.texts("id")[1:]}
    assert set(Tag.arrived) == shown
    fetches, fetch = [], Partitions.fetch
    monkeypatch.setattr(Partitions, "fetch", lambda *given: fetches.append(1) or fetch(*given))
    screen.go("Review").go("Explain").go("Review")
    assert len(fetches) == 1
    shown |= {text.removeprefix("row ") for text in screen.texts("row-id")}
    assert sorted(Tag.arrived) == sorted(shown)


def test_saved_work_opens_on_the_same_data_however_it_is_cut():
    screen = on_partitions()
    screen.press("Next row")
    screen.press("Export")
    saved = screen.press("Work in progress")
    same, other = (
        Screen(nbx.dashboard(cut(frame, [0, 45, 90]), **ROLES))
        for frame in (tickets(), tickets().assign(body="other words"))
    )
    for opened in (same, other):
        opened.press("Data")
        opened.upload("Open saved work", *saved)
    assert same.dashboard.explanation.row == screen.dashboard.explanation.row
    assert "saved for other data" in other.message


def test_random_clicks(caplog):
    screen = Screen(nbx.dashboard(cut(tickets(), [0, 0, 40, 90]), **ROLES))
    for action in click_at_random(screen, 120, seed=0):
        assert "That did not work" not in screen.message, f"{action}\n{caplog.text}"
        assert "whole table" not in screen.message, action
