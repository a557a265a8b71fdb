"""A dashboard works out only what is on screen, and keeps only what is in use."""

import gc
import weakref

import ipywidgets
import pytest

import nbx_widgets as nbx
from nbx_widgets.ui.pages.explain import questions, tabs, training_rows
from nbx_widgets.ui.pages.explain import view as explain
from nbx_widgets.ui.pages.model import actions as model
from nbx_widgets.ui.pages.predict import view as predict
from nbx_widgets.ui.pages.review import actions as review
from nbx_widgets.ui.state import downloads, state
from tests.ui.screen import Screen, on_messages
from tests.ui.tables import on_tickets
from tests.ui.using import DEMOS, click_around, open_demo


def alive(kind):
    gc.collect()
    return [thing for thing in gc.get_objects() if issubclass(type(thing), kind)]


def test_only_the_open_page_and_the_open_tab_are_worked_out(monkeypatch):
    screen, worked = on_tickets(), set()
    screen.go("Predict").enter("paste", "refund")
    costly = {
        "Explain": (explain, "_verdict"),
        "Training rows": (training_rows, "row_table"),
        "Compare labels": (tabs, "least_gain"),
        "What would change it?": (questions, "wanted_label"),
        "Source": (tabs, "data_trace"),
        "Model": (model, "scopes"),
        "Review": (review, "pending"),
        "Predict": (predict, "row_table"),
        "Export": (downloads, "corrected_choices"),
    }

    def watched(name, own):
        return lambda *given, **named: worked.add(name) or own(*given, **named)

    for name, (module, function) in costly.items():
        monkeypatch.setattr(module, function, watched(name, getattr(module, function)))
    screen.go("Explain")
    for tab in list(costly)[1:5]:
        worked.clear()
        screen.press(tab, "strip")
        screen.press("Next row")
        assert worked == {"Explain", tab}
    for page in ("Model", "Review", "Predict"):
        worked.clear()
        screen.go(page)
        assert worked == {page}


def test_widgets_stay_as_many_and_old_models_are_freed():
    screen, models, counts = Screen(nbx.dashboard()), [], []
    for seed, demo in enumerate(DEMOS):
        open_demo(screen, demo)
        models.append(weakref.ref(screen.dashboard.explainer.model))
        click_around(screen, 12, seed)
        models.append(weakref.ref(screen.dashboard.explainer.model))
        counts.append(len(alive(ipywidgets.Widget)))
        assert [old() for old in models[:-2] if old()] == [], demo
    assert len(set(counts)) == 1


def remove_suspects(screen, count):
    screen.go("Review")
    for _ in range(count):
        screen.press("Remove", "decisions")


def test_undo_brings_back_the_held_out_score():
    screen = on_tickets()
    remove_suspects(screen, 2)
    summary = screen.go("Model").text("score")
    remove_suspects(screen, 3)
    assert screen.go("Model").text("score") != summary
    for _ in range(3):
        screen.press("Undo")
    assert screen.go("Model").text("score") == summary


@pytest.mark.parametrize(("budget", "rows"), [(state.UNDO_BUDGET, 7), (1, 5)])
def test_past_its_budget_undo_still_takes_back_the_last_edit(budget, rows, monkeypatch):
    monkeypatch.setattr(state, "UNDO_BUDGET", budget)
    screen = on_messages()
    remove_suspects(screen, 3)
    for _ in range(3):
        screen.press("Undo")
    assert len(screen.dashboard.data) == rows
    screen.press("Redo")
    screen.press("Remove", "decisions")
    screen.press("Revert all")
    assert len(screen.dashboard.data) == 7
