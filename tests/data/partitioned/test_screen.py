"""The dashboard on a Dask DataFrame, beside the one on the same table in memory."""

import random

import pytest

import nbx_widgets as nbx
from nbx_widgets.data.readers.partitioned.partitions import Partitions
from tests.data.partitioned.tables import CUTS, ROLES, Tag, cut, tagged, tickets
from tests.ui.screen import Screen
from tests.ui.test_random_clicks import act

pytestmark = pytest.mark.usefixtures("cluster")


def on_partitions():
    return Screen(nbx.dashboard(cut(tickets(), CUTS), **ROLES))


@pytest.mark.parametrize(
    ("tab", "shown"),
    [
        ("Training rows", ["total", "groups", "companions", "excerpt"]),
        ("Data trace", ["source"]),
        ("Influential rows", ["influence-size", "excerpt"]),
        ("Suspect labels", ["suggestion", "confusion", "excerpt"]),
        ("Top features", ["group"]),
    ],
)
def test_a_tab_shows_what_it_does_in_memory_but_no_edits(tab, shown):
    ours, theirs = on_partitions(), Screen(nbx.dashboard(tickets(), **ROLES))
    for screen in (ours, theirs):
        screen.set("Search the rows", "T33")
        screen.press("t33")
        screen.press(tab)
    assert ours.message == ""
    for name in ["summary", "sentence", "record", "standing", "result", *shown]:
        assert ours.texts(name) == theirs.texts(name) != []
    actions = [action for _, node in ours.nodes() for action in node[2].values()]
    assert not [a for a in actions if a.startswith(("relabel", "remove_rows", "ignore_feature"))]


@pytest.mark.parametrize("tab", ["Duplicates", "Edits", "Influential rows"])
def test_a_tab_says_what_it_cannot_do(tab):
    screen = on_partitions()
    screen.press(tab)
    assert any(
        "need the whole table" in text for text in screen.texts("empty") + screen.texts("equation")
    )


def test_a_panel_fetches_its_page_of_rows_in_one_go(monkeypatch):
    Tag.arrived.clear()
    screen = Screen(nbx.dashboard(tagged(cut(tickets(), CUTS)), **ROLES))
    assert set(Tag.arrived) == {"t0", *screen.texts("row-id")}

    fetches, fetch = [], Partitions.fetch
    monkeypatch.setattr(Partitions, "fetch", lambda *given: fetches.append(1) or fetch(*given))
    screen.press("Suspect labels")
    screen.press("Compare labels")
    screen.press("Suspect labels")
    assert len(fetches) == 1
    assert sorted(Tag.arrived) == sorted({"t0", *screen.texts("row-id")})


def test_saved_work_opens_on_the_same_data_however_it_is_cut():
    screen = on_partitions()
    screen.press("Next ›")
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
    screen, chance = (
        Screen(nbx.dashboard(cut(tickets(), [0, 0, 40, 90]), **ROLES)),
        random.Random(0),
    )
    for _ in range(200):
        action = act(screen, chance)
        assert "That did not work" not in screen.message, f"{action}\n{caplog.text}"
        assert "whole table" not in screen.message, action
