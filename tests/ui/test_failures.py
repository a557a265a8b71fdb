import nbx_widgets as nbx
from nbx_widgets.public.explanations import Explanation
from nbx_widgets.ui.widgets.panels import trace
from tests.ui.screen import Screen, messages, on_messages


def fail(*_):
    raise ZeroDivisionError("out of luck")


def test_a_failing_action_shows_a_message_and_changes_nothing(monkeypatch):
    screen = on_messages()
    before, sentence = screen.dashboard.explanation, screen.texts("sentence")
    monkeypatch.setattr(Explanation, "changed", fail)
    screen.press("win", "chips")
    assert "out of luck" in screen.message
    assert screen.dashboard.explanation is before
    assert screen.texts("sentence") == sentence
    screen.press("Dismiss")
    assert screen.message == ""


def test_a_failing_panel_leaves_the_open_tab_as_it_was(monkeypatch):
    screen = on_messages()
    monkeypatch.setattr(trace, "data_trace", fail)
    screen.press("Data trace")
    assert "out of luck" in screen.message
    assert screen.find("Compare labels")[1][1]["aria-selected"] == "true"


def test_a_failing_trace_function_leaves_the_other_sources():
    screen = Screen(nbx.dashboard(messages(), label="label", text="text", trace=fail))
    screen.press("Data trace")
    assert "out of luck" in screen.texts("problem")[0]
    assert "win cash" in screen.texts("raw")


def test_a_bad_cut_off_is_refused():
    screen = on_messages()
    screen.set("Cut-off", "-1")
    assert "0 or more" in screen.message
    assert screen.find("Cut-off")[1][1]["value"] == "0.2"
