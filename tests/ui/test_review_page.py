import io

import numpy as np
import pandas as pd
import pytest

import nbx_widgets as nbx
from nbx_widgets.models.naive_bayes.model import CountingModel
from nbx_widgets.ui.pages.review.queues import QUEUES, Candidates, Queue
from tests.ui.fitted import LINE, X
from tests.ui.screen import MESSAGES, Screen, messages, never_retraining, on_messages, paced
from tests.ui.tables import (
    as_csv,
    assert_like,
    held_out,
    houses,
    left_out,
    logistic,
    on_houses,
    on_tickets,
    predicted,
    tickets,
)

CORRECTED = [*MESSAGES[:6], ("win cash now", "spam")]


@pytest.fixture
def screen():
    screen = on_messages()
    screen.ask(text="win lunch")
    return screen.go("Review")


def queued(screen):
    return [text.removeprefix("row ") for text in screen.texts("row-id")]


def add_row(screen, text, label):
    screen.go("Review").press("Add a row")
    screen.submit(cell_text=text, label=label)


def edit_row(screen, row, **fields):
    screen.visit(row)
    screen.press(f"Change row {row}:")
    screen.press("Edit the row")
    screen.submit(**fields)


def revert(screen, place):
    """0 is the latest edit on the page, and -1 the oldest."""
    surface, node = list(screen.go("Review").controls("Revert:"))[place]
    screen.send(surface, node[2]["click"])


def test_accepting_a_suggestion_equals_a_refit_and_is_said_to_flatter(screen):
    assert queued(screen)[:4] == ["7", "1", "3", "2"]
    assert screen.texts("similar")[0] == "win cashspam"
    screen.press("Accept")
    assert_like(screen, CORRECTED)
    assert "7" not in queued(screen)
    assert "Only a test set shows" in screen.text("effect")
    assert "flatter" in screen.go("Model").text("score")


def test_each_decision_has_its_key(screen):
    keys = {n[1]["data-key"]: n[3][0] for _, n in screen.nodes("decisions") if "data-key" in n[1]}
    assert keys == {"a": "Accept", "k": "Keep", "o": "Other", "r": "Remove", "e": "Explain"}


def test_a_kept_row_leaves_the_review_until_undone(screen):
    screen.press("Keep")
    assert queued(screen)[0] == "1"
    assert_like(screen)
    screen.press("Undo")
    assert queued(screen)[0] == "7"


def test_a_keep_is_listed_and_can_be_taken_back_alone(screen):
    screen.press("Keep")
    screen.press("Remove", "decisions")
    assert screen.edits() == ["Removed row 1, labelled spam.", "Kept row 7 as ham."]
    screen.press("Revert: Kept")
    assert screen.edits() == ["Removed row 1, labelled spam."]
    assert "7" in queued(screen)
    assert_like(screen, MESSAGES[1:])


def test_the_rows_in_view_keep_their_order_after_a_decision():
    screen = on_tickets().go("Review")
    before = queued(screen)
    for _ in range(4):
        screen.press("Accept")
    assert queued(screen)[:8] == before[4:]


def test_another_label_may_be_new(screen):
    screen.press("Other")
    screen.enter("finder", "offer")
    assert_like(screen, [*MESSAGES[:6], ("win cash now", "offer")])


def test_mistakes_come_a_page_at_a_time_the_surest_first_and_can_be_filtered():
    screen, answers = on_tickets().go("Review"), held_out()
    wrong = answers[answers.predicted != answers.team]
    screen.press("Mistakes")
    rows, suggested = queued(screen), screen.texts("suggested")
    assert len(rows) == 12
    while screen.has("Next page"):
        screen.press("Next page")
        rows, suggested = rows + queued(screen), suggested + screen.texts("suggested")
    assert dict(zip(rows, suggested, strict=True)) == wrong.predicted.to_dict()
    assert wrong.lead[rows].is_monotonic_decreasing
    screen.set("Search or filter", "age < 30")
    assert set(queued(screen)) == set(wrong.index[wrong.age < 30])


def test_duplicates_that_disagree_come_first_and_plain_repeats_go_at_once():
    extra = [("team lunch", "ham"), ("win cash", "spam"), ("win cash", "ham")]
    frame = pd.DataFrame([*MESSAGES, *extra], range(1, 11), ["text", "label"])
    screen = Screen(nbx.dashboard(frame, label="label", text="text")).go("Review")
    screen.press("Duplicates")
    assert (queued(screen), screen.texts("suggested")) == (["10", "8", "9"], ["spam"])
    screen.press("Accept")
    assert sorted(queued(screen)) == ["10", "8", "9"]
    screen.press("Remove the 3 plain repeats")
    assert screen.dashboard.data.to_frame().equals(messages())


@pytest.mark.parametrize(("press", "labels"), [("Accept", "spam"), ("Keep", "ham")])
def test_of_two_twins_that_disagree_either_can_win(press, labels):
    frame = pd.DataFrame([*MESSAGES, ("win cash", "ham")], range(1, 9), ["text", "label"])
    screen = Screen(nbx.dashboard(frame, label="label", text="text")).go("Review")
    screen.press("Duplicates")
    twins = frame.index[frame.text == "win cash"]
    assert sorted(queued(screen)) == list(map(str, twins))
    is_later_first = queued(screen)[0] == "8"
    screen.press(press if is_later_first else {"Accept": "Keep", "Keep": "Accept"}[press])
    if screen.has("Accept"):
        screen.press("Accept")
    assert screen.dashboard.data.to_frame().label[twins].tolist() == [labels] * 2


def test_rows_that_differ_in_a_column_that_is_left_out_are_no_plain_repeats():
    frame = pd.concat([messages()] * 3, ignore_index=True).assign(name=[*"abcdefg" * 2, *"hijklmn"])
    screen = Screen(nbx.dashboard(frame, label="label", text="text")).go("Review")
    screen.press("Duplicates")
    screen.press("Remove the 7 plain repeats")
    assert screen.dashboard.data.to_frame().name.tolist() == list("abcdefghijklmn")


def test_undo_brings_each_row_back_into_sight():
    screen = on_tickets().go("Review")
    before = queued(screen)
    for name in ["Accept"] * 4 + ["Undo"] * 4:
        screen.press(name)
    assert queued(screen) == before


def test_one_record_adds_a_list(monkeypatch):
    last_two = Queue("last", "Last rows", "The newest.", lambda state: Candidates(np.array([6, 5])))
    monkeypatch.setattr("nbx_widgets.ui.pages.review.actions.QUEUES", [*QUEUES, last_two])
    screen = on_messages().go("Review")
    screen.press("Last rows")
    assert queued(screen) == ["7", "6"]
    screen.press("Keep")
    again = on_messages().open_work(*screen.export("Work in progress"))
    assert (queued(again), again.edits()) == (["6"], ["Kept row 7 as ham."])


def test_it_counts_the_recent_changes_and_says_when_to_stop():
    screen = on_tickets().go("Review")
    for decision in ["Accept"] * 3 + ["Keep"] * 17:
        screen.press(decision)
    assert screen.text("progress") == "20 reviewed; you changed 3"
    screen.press("Keep")
    assert "changed 2 of the last 20, so you could stop" in screen.text("progress")


@pytest.mark.parametrize("has_test", [True, False])
def test_edits_are_judged_on_the_test_set_or_else_on_the_rows_that_none_touched(has_test):
    screen, edited, test = on_tickets().go("Review"), tickets(), tickets(count=60, seed=2)
    touched = []
    for _ in range(6):
        touched.append(queued(screen)[0])
        edited.loc[touched[-1], "team"] = screen.texts("suggested")[0]
        screen.press("Accept")
    if has_test:
        screen.add_test_set("later.csv", as_csv(test.reset_index(drop=True), index=False))
        pair = [predicted(own, test.set_axis(range(1, 61))) for own in (tickets(), edited)]
    else:
        pair = [own.drop(touched) for own in (held_out(), left_out(edited))]
    before, after = (own.predicted == own.team for own in pair)
    assert screen.text("figure-big") == f"{before.mean():.1%} → {after.mean():.1%}"
    assert ("later.csv" if has_test else "64 rows that no edit touched") in screen.text("effect")
    assert ("Only a test set" in screen.text("effect")) != has_test
    changes = {"fixed": after & ~before, "broken": before & ~after}
    assert ", ".join(f"{rows.sum()} {name}" for name, rows in changes.items()) in screen.text(
        "effect"
    )
    assert (before != after).any()
    for name, rows in (own for own in changes.items() if own[1].any()):
        screen.press(f"{rows.sum()} {name}")
        assert sorted(line[1] for line in screen.table("listed")) == sorted(pair[0].text[rows])
        screen.press("‹ Back")


def test_the_row_form_changes_label_and_text_at_once(screen):
    screen.press("Other")
    screen.press("Edit the row")
    screen.submit(label="spam", cell_text="lunch voucher")
    assert_like(screen, [*MESSAGES[:6], ("lunch voucher", "spam")])


def test_reverting_an_added_row_takes_its_later_edits_along_and_spares_the_rest(screen):
    add_row(screen, "lunch cash", "spam")
    add_row(screen, "lunch team", "spam")
    edit_row(screen, 8, label="ham")
    edit_row(screen, 9, label="other")
    screen.ask(text="win lunch")
    revert(screen, -1)
    assert_like(screen, [*MESSAGES, ("lunch team", "other")])
    assert len(screen.edits()) == 2


def test_a_word_that_is_ignored_goes_with_the_only_row_that_had_it(screen):
    add_row(screen, "lunch voucher", "spam")
    screen.go("Model").press("Ignore voucher")
    assert len(screen.edits()) == 2
    revert(screen, -1)
    assert (screen.message, screen.edits()) == ("", [])
    assert_like(screen)


def test_reverting_the_first_of_two_opposite_edits_leaves_none(screen):
    edit_row(screen, 7, label="spam")
    edit_row(screen, 7, label="ham")
    screen.ask(text="win lunch")
    revert(screen, -1)
    assert (screen.message, screen.edits()) == ("", [])
    assert_like(screen)


@pytest.mark.parametrize(("place", "most_edits"), [(0, 0), (-1, 1)])
def test_a_revert_does_not_replay_the_edits_one_by_one(screen, monkeypatch, place, most_edits):
    for at in range(6):
        edit_row(screen, 7, cell_text=f"win w{at % 2}")
    batches, refit = [], CountingModel.refit
    monkeypatch.setattr(CountingModel, "refit", lambda *call: batches.append(call) or refit(*call))
    revert(screen, place)
    assert len(batches) == most_edits
    assert screen.dashboard.data.to_frame().text[7] == ("win w1" if place else "win w0")


def test_an_edit_that_leaves_one_label_is_refused():
    screen = Screen(nbx.dashboard(messages().loc[3:], label="label", text="text"))
    screen.press("Change row 3")
    screen.press("Remove the row")
    assert "needs two labels" in screen.message
    assert len(screen.dashboard.data) == 5


def test_the_corrected_data_has_the_edits(screen):
    screen.press("Accept")
    removed = int(queued(screen)[0])
    screen.press("Remove", "decisions")
    screen.press("Download corrected data")
    name, content = screen.press("Corrected data (CSV)")
    rows = pd.read_csv(io.BytesIO(content))[["text", "label"]]
    assert name == "Your-data-corrected.csv"
    assert (
        list(rows.itertuples(index=False, name=None))
        == CORRECTED[: removed - 1] + CORRECTED[removed:]
    )


@pytest.mark.parametrize("is_quick", [True, False])
def test_a_model_follows_each_edit_or_else_is_behind_until_it_is_retrained(is_quick):
    frame = tickets()
    explainer = nbx.explainer(logistic(frame), frame.text, frame.team)
    screen = paced(explainer, retrains_at_once=lambda model: is_quick).go("Review")
    assert queued(screen) == []

    def assert_trained_on(rows):
        model = logistic(rows)
        expected = dict(zip(model.classes_, model.predict_proba(frame.text[:1])[0], strict=True))
        shown = screen.dashboard.explanation.probabilities.to_dict()
        assert shown == pytest.approx(expected, abs=1e-3)

    row = queued(screen.wait())[0]
    screen.press("Remove", "decisions")
    assert row not in queued(screen)
    assert screen.has("Retrain") != is_quick
    if not is_quick:
        assert "behind" in screen.text("header")
        assert screen.texts("effect") == []
        assert_trained_on(frame)
        screen.press("Retrain")
        assert not screen.has("Retrain")
    assert_trained_on(frame.drop(row))
    assert "69 rows that no edit touched" in screen.wait().text("effect")


def test_the_explainer_of_a_screen_that_is_behind_has_every_edit():
    model, (X, y) = on_houses()[1], houses()
    screen = never_retraining(nbx.explainer(model, X, y))
    screen.relabel(0, "900")
    assert screen.has("Retrain")
    expected = model.__class__().fit(X, y.mask(y.index == 0, 900)).predict(X[:1])[0]
    assert screen.dashboard.explainer.explain(X.iloc[0]).output == pytest.approx(expected)


def test_a_wrong_number_is_the_first_suspect_and_a_prediction_is_not_offered_as_its_fix():
    X, y = houses()
    y[17] += 150
    screen = Screen(nbx.dashboard(on_houses()[1].fit(X, y), X, y)).wait().go("Review")
    assert queued(screen)[0] == "17"
    assert not screen.has("Accept")
    screen.press("Other")
    screen.enter("finder", "many")
    assert "many" in screen.message
    screen.enter("finder", "123.5")
    assert screen.dashboard.data.to_frame().price[17] == 123.5


def test_a_model_that_cannot_be_trained_says_that_edits_change_only_the_data():
    screen = Screen(nbx.dashboard(LINE, X, [250, 100, 300, 1000])).go("Review")
    assert queued(screen)[:2] == ["0", "7"]  # it says 1300 and 300 for those
    screen.press("Remove", "decisions")
    assert "No copy of this model can be trained" in screen.text("edits")
    assert screen.dashboard.data.to_frame().index.tolist() == [7, 3, 9]
