"""The dashboard on counts alone."""

import nbx_widgets as nbx
from tests.io.test_counts import SIZES, counts
from tests.ui.screen import Screen, on_messages


def on_counts(**options):
    return Screen(nbx.dashboard(nbx.from_counts(counts(), SIZES), **options))


def test_it_explains_as_the_rows_would():
    ours, theirs = on_counts(smoothing=1), on_messages(smoothing=1)
    ours.submit(text="win cash")
    theirs.ask(text="win cash")
    theirs.press("Compare labels")
    for name in ("answer", "line", "feature", "tiers"):
        assert ours.texts(name) == theirs.texts(name) != []
    for screen in (ours, theirs):
        screen.go("Model").choose("Label to rely for", "For spam")
    assert ours.table("relies") == [line[:3] for line in theirs.table("relies")] != []
    assert "7 training rows · 2 labels · 6 features" in ours.text("about")


def test_what_needs_rows_is_left_out_and_the_model_page_says_what_would_bring_it():
    screen = on_counts()
    assert not screen.has("Training rows")
    assert "no training rows" in screen.go("Review").text("page")
    assert "with its labelled training rows" in screen.go("Model").text("about")


def test_the_report_quotes_no_rows_and_saved_work_opens_again():
    screen, again = on_counts(), on_counts()
    screen.submit(text="win cash")
    assert "training rows behind" not in screen.dashboard.explanation.to_html()
    screen.press("Export")
    again.press("Data")
    again.upload("Open saved work", *screen.press("Work in progress"))
    assert again.texts("sentence") == screen.texts("sentence") != on_counts().texts("sentence")
