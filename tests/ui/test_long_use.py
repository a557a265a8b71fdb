"""A dashboard works out only what is on screen, and keeps only what is in use."""

import gc
import weakref
from collections import Counter

import ipywidgets
import pytest

import nbx_widgets as nbx
from nbx_widgets.ui.state import undo_memory
from nbx_widgets.ui.widgets.tabs import Tabs
from tests.ui.screen import Screen, on_messages, text_of
from tests.ui.using import DEMOS, click_around, open_demo


def alive(kind):
    gc.collect()
    return [thing for thing in gc.get_objects() if issubclass(type(thing), kind)]


@pytest.mark.parametrize("demo", ["proteins", "diabetes"])
def test_only_the_open_tab_is_worked_out(demo, monkeypatch):
    screen, shown = Screen(nbx.dashboard(demo=demo)), Counter()
    (strip,) = {surface for surface, node in screen.nodes() if node[1].get("role") == "tab"}
    (tabs,) = (tabs for tabs in alive(Tabs) if tabs._strip is strip)
    for title, panel in tabs._tabs.values():
        monkeypatch.setattr(panel, "show", lambda _, title=title: shown.update([title]))
    titles = [text_of(node) for _, node in screen.nodes() if node[1].get("role") == "tab"]
    assert len(titles) > 1
    for title in titles:
        shown.clear()
        screen.press(title, "strip")
        screen.press("Next ›")
        assert shown == {title: 2}


def test_widgets_stay_as_many_and_old_models_are_freed():
    screen, models, counts = Screen(nbx.dashboard()), [], []
    for seed, demo in enumerate(DEMOS * 2):
        open_demo(screen, demo)
        models.append(weakref.ref(screen.dashboard.explainer))
        click_around(screen, 25, seed)
        models.append(weakref.ref(screen.dashboard.explainer))
        counts.append(len(alive(ipywidgets.Widget)))
        assert [model() for model in models[:-2] if model()] == [], demo
    assert set(counts[len(DEMOS) :]) == {counts[len(DEMOS) - 1]}


def remove_suspects(screen, count):
    screen.press("Suspect labels")
    for _ in range(count):
        screen.press("Remove")


def test_undo_brings_back_the_held_out_score():
    screen = Screen(nbx.dashboard())
    remove_suspects(screen, 2)
    summary = screen.text("summary")
    remove_suspects(screen, 3)
    assert screen.text("summary") != summary
    for _ in range(3):
        screen.press("↶ Undo")
    assert screen.text("summary") == summary


@pytest.mark.parametrize(("budget", "rows"), [(undo_memory.BUDGET, 7), (1, 5)])
def test_past_its_budget_undo_still_takes_back_the_last_edit(budget, rows, monkeypatch):
    monkeypatch.setattr(undo_memory, "BUDGET", budget)
    screen = on_messages()
    remove_suspects(screen, 3)
    for _ in range(3):
        screen.press("↶ Undo")
    assert len(screen.dashboard.data) == rows
    screen.press("↷ Redo")
    screen.press("Edits", "strip")
    screen.press("Revert all")
    assert len(screen.dashboard.data) == 7
