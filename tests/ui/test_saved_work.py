import json
from pathlib import Path

import pytest
from sklearn.linear_model import Ridge

import nbx_widgets as nbx
from tests.ui.fitted import CHANCE, X
from tests.ui.screen import MESSAGES, Screen, messages, on_messages
from tests.ui.tables import TWO, assert_like, houses, on_houses, on_tickets, refit, tickets

VERSION_1 = Path(__file__).with_name("work_version_1.json")


def worked():
    screen = on_messages()
    screen.ask(text="win lunch")
    screen.go("Review").press("Accept")
    screen.press("Keep")
    screen.press("Remove", "decisions")
    screen.press("Add a row")
    screen.submit(cell_text="=1+1 voucher", label="offer")
    screen.go("Explain").set("Find a feature", "team")
    screen.press("no team", "selector")
    screen.press("Ignore it")
    screen.set("Find a feature", "")
    screen.press("win", "words")
    screen.press("Draw lunch")
    return screen


def opened(content, screen=None):
    return (screen or on_messages()).open_work("work.json", content)


def is_unsaved(screen):
    return "data-unsaved" in next(screen.nodes("header"))[1][1]


def saved(screen):
    return screen.export("Work in progress")[1]


def test_saved_work_comes_back_whole():
    first = worked()
    assert is_unsaved(first)
    content = saved(first)
    assert not is_unsaved(first)
    second = opened(content)
    for part in ("headline", "sentence", "line", "on-bar", "feature", "word"):
        assert second.texts(part) == first.texts(part) != []
    assert second.edits() == first.edits()
    assert len(second.edits()) == 5
    assert not is_unsaved(second)
    assert saved(second.go("Explain")) == content


def test_work_that_the_first_release_saved_opens():
    screen = opened(VERSION_1.read_bytes())
    rows = [*MESSAGES[:5], ("win cash now", "spam"), ("=1+1 voucher", "offer")]
    expected = refit([(text.replace("team", ""), label) for text, label in rows])
    shown = screen.dashboard.explanation.probabilities.to_dict()
    assert shown == pytest.approx(expected.explain("lunch").probabilities.to_dict())
    ticked = (n[1] for _, n in screen.nodes("selector") if n[1].get("aria-checked") == "true")
    assert {own["aria-label"].split()[-1] for own in ticked} == {"prize", "now", "win", "cash"}
    assert "Kept row 5 as ham." in screen.edits()
    assert not is_unsaved(screen)


def test_an_ignored_column_comes_back():
    frame = messages().assign(folder=lambda rows: "filed under " + rows.label)
    first, second = (
        Screen(nbx.dashboard(frame, label="label", text=["text", "folder"])) for _ in "ab"
    )
    first.press("Source")
    first.press("Ignore the column folder")
    opened(saved(first), second).ask(text="win lunch")
    assert_like(second)


def test_opening_work_is_one_step_to_undo():
    screen = opened(saved(worked()))
    screen.press("Undo")
    assert screen.edits() == []


def test_opening_work_leaves_nothing_to_redo():
    screen = on_messages()
    content = saved(screen)
    screen.press("Next row")
    screen.press("Undo")
    assert "disabled" in opened(content, screen).find("Redo")[1][1]


def test_corrected_data_does_not_count_as_saving_a_keep():
    screen = on_messages().go("Review")
    screen.press("Accept")
    screen.export("Corrected data (CSV)")
    assert not is_unsaved(screen)
    screen.press("Keep")
    screen.export("Corrected data (CSV)")
    assert is_unsaved(screen)


def test_the_cut_off_and_the_threshold_come_back():
    first, second = (on_tickets(tickets(TWO)).go("Model") for _ in "ab")
    first.set("Cut-off", "85")
    first.press("Use this cut-off")
    first.go("Explain").option("Threshold", "12.5")
    opened(saved(first), second).go("Predict").enter("paste", "refund")
    assert "less than 85% sure" in second.text("summary")
    assert "probability of 12.5%" in second.text("summary")


def test_work_on_a_network_with_its_threshold_and_its_what_if():
    first, second = (Screen(nbx.dashboard(CHANCE, X, ["no", "no", "yes", "yes"])) for _ in "ab")
    first.relabel(7, "yes")
    first.go("Review").press("Keep")
    first.visit(3)
    first.set("age", "0.74")  # sigmoid(-2.02) is 11.7%
    first.option("Threshold", "10")
    assert opened(saved(first), second).failure == ""
    assert (second.answer, second.lines()["This row"]) == ("yes", "11.7%")
    assert second.edits() == first.edits()
    assert second.dashboard.data.to_frame().iloc[:, -1].tolist() == ["yes", "no", "yes", "yes"]


def test_work_on_a_regressor():
    (first, _), (second, _), (X, y) = on_houses(), on_houses(), houses()
    first.relabel(0, "123.5")
    first.wait().go("Review").press("Keep")
    assert opened(saved(first), second).failure == ""
    assert len(second.edits()) == 2
    expected = Ridge().fit(X, y.mask(y.index == 0, 123.5)).predict(X[:1])[0]
    assert second.dashboard.explanation.output == pytest.approx(expected)
    other = Screen(nbx.dashboard(Ridge().fit(X, y + 1), X, y + 1))
    assert "saved for other data" in opened(saved(first), other).message


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda rows: rows.loc[2:], "7 training rows, not 6"),
        (lambda rows: rows.replace("team win", "team won"), "other ids, labels or cells"),
        (lambda rows: rows.set_axis(range(7)), "other ids, labels or cells"),
    ],
)
def test_other_data_is_refused_with_the_reason(change, reason):
    screen = Screen(nbx.dashboard(change(messages()), label="label", text="text"))
    before = screen.dashboard.explainer
    assert reason in opened(VERSION_1.read_bytes(), screen).message
    assert screen.dashboard.explainer is before


@pytest.mark.parametrize(
    ("changes", "reason"),
    [({"version": 99}, "newer"), ({"edits": [{}]}, "damaged"), ({"format": ""}, "not saved work")],
)
def test_a_file_that_cannot_be_used_is_refused(changes, reason):
    content = json.dumps(json.loads(VERSION_1.read_bytes()) | changes).encode()
    assert reason in opened(content).message


def test_half_a_file_is_refused():
    assert "damaged" in opened(VERSION_1.read_bytes()[:400]).message
