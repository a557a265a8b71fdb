"""The dashboard on counts alone."""

import random

import pytest

import nbx_widgets as nbx
from tests.data.readers.test_counts import SIZES, counts
from tests.ui.screen import Screen, on_messages
from tests.ui.test_random_clicks import act


def on_counts(**options):
    return Screen(nbx.dashboard(nbx.from_counts(counts(), SIZES), **options))


def test_it_explains_as_the_rows_would():
    ours, theirs = on_counts(smoothing=1), on_messages(smoothing=1)
    ours.submit(text="win cash")
    theirs.ask(text="win cash")
    for screen in (ours, theirs):
        screen.press("Top features")
    for name in ("sentence", "probability", "feature", "tiers", "group"):
        assert ours.texts(name) == theirs.texts(name) != []
    assert ours.texts("summary") == ["7 training rows · 2 labels · 6 features"]


@pytest.mark.parametrize(
    "tab", ["Training rows", "Influential rows", "Suspect labels", "Duplicates", "Edits"]
)
def test_a_tab_about_rows_says_why_it_is_empty(tab):
    screen = on_counts()
    screen.press(tab)
    assert any("made from counts alone" in text for text in screen.texts("empty"))


def test_the_report_quotes_no_rows_and_saved_work_opens_again():
    screen, again = on_counts(), on_counts()
    screen.submit(text="win cash")
    assert "training rows behind" not in screen.dashboard.explanation.to_html()
    screen.press("Export")
    again.press("Data")
    again.upload("Open saved work", *screen.press("Work in progress"))
    assert again.texts("sentence") == screen.texts("sentence") != on_counts().texts("sentence")


def test_random_clicks(caplog):
    screen, chance = on_counts(), random.Random(0)
    for _ in range(200):
        action = act(screen, chance)
        assert "That did not work" not in screen.message, f"{action}\n{caplog.text}"
        assert "counts alone" not in screen.message, action
