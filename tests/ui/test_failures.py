import nbx_widgets as nbx
from nbx_widgets.analysis.explanation import Explanation
from nbx_widgets.ui.pages.explain import tabs
from nbx_widgets.ui.pages.model import actions
from tests.ui.screen import Screen, messages, on_messages


def fail(*_):
    raise ZeroDivisionError("out of luck")


def test_a_failing_action_shows_a_message_and_changes_nothing(monkeypatch):
    screen = on_messages()
    before, sentence = screen.dashboard.explanation, screen.texts("sentence")
    monkeypatch.setattr(Explanation, "changed", fail)
    screen.press("win", "words")
    assert "out of luck" in screen.message
    assert screen.dashboard.explanation is before
    assert screen.texts("sentence") == sentence
    screen.press("Dismiss")
    assert screen.message == ""


def test_a_failing_panel_leaves_the_open_tab_as_it_was(monkeypatch):
    screen = on_messages()
    monkeypatch.setattr(tabs, "data_trace", fail)
    screen.press("Source")
    assert "out of luck" in screen.message
    assert screen.find("Training rows", "strip")[1][1]["aria-selected"] == "true"


def test_a_failing_trace_function_leaves_the_other_sources():
    screen = Screen(nbx.dashboard(messages(), label="label", text="text", trace=fail))
    screen.press("Source")
    assert "out of luck" in screen.texts("caution")[0]
    assert "win cash" in screen.texts("raw")


def test_a_failing_page_leaves_the_open_one(monkeypatch):
    screen = on_messages()
    monkeypatch.setattr(actions, "scope", fail)
    assert "out of luck" in screen.go("Model").message
    assert (screen.page, screen.answer) == ("Explain", "ham")


def test_a_bad_smallest_gain_is_refused():
    screen = on_messages()
    screen.press("Compare labels")
    screen.set("Smallest gain", "-1")
    assert "0 or more" in screen.message
    assert screen.find("Smallest gain")[1][1]["value"] == "0.2"
