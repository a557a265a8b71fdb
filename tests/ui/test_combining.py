"""Other people's work adds to mine."""

import csv
import io
from datetime import UTC, datetime

import pandas as pd

from tests.ui.screen import MESSAGES, on_messages
from tests.ui.tables import as_csv, assert_like, on_tickets, tickets
from tests.ui.test_predict_page import column


def relabelled(screen, name, labels):
    screen.go("Review").set("Your name", name)
    for row, label in labels.items():
        screen.visit(row)
        screen.relabel(row, label)
    return screen


def changes(screen):
    return list(csv.DictReader(io.StringIO(screen.export("List of changes")[1].decode())))


def test_a_colleagues_file_is_one_step_that_counts_agreements_and_holds_conflicts():
    theirs = relabelled(on_messages(), "reviewer", {7: "spam", 1: "ham", 2: "other"})
    screen = relabelled(on_messages(), "=owner", {7: "spam", 2: "ham"})
    before = screen.edits()
    screen.ask(text="win lunch")
    screen.open_work(*theirs.export("Work in progress"))
    assert "3 decisions: 1 the same as yours, and 1 in conflict" in screen.message
    assert_like(screen, [(MESSAGES[0][0], "ham"), *MESSAGES[1:6], ("win cash now", "spam")])
    table = changes(screen)
    screen.press("Export", "header")
    assert "lacks 1 decision to settle" in screen.text("header")
    assert sorted((row["row"], row["new"], row["by"], row["status"]) for row in table) == [
        ("1", "ham", "reviewer", "applied"),
        ("2", "ham", "'=owner", "to settle: in conflict"),
        ("2", "other", "reviewer", "to settle: in conflict"),
        ("7", "spam", "'=owner; reviewer", "applied"),
    ]
    ages = [datetime.now(UTC) - datetime.fromisoformat(row["at"]) for row in table]
    assert all(age.days == 0 for age in ages)
    screen.press("Undo")
    assert (screen.edits(), screen.has("To settle")) == (before, False)


def test_a_conflict_that_was_settled_stays_so_on_both_sides_and_next_week():
    theirs = relabelled(on_tickets(), "reviewer", {"t1-0": "legal"})
    screen, sent = relabelled(on_tickets(), "owner", {"t1-0": "press"}), theirs.export("Work in")
    screen.open_work(*sent).go("Review").press("To settle")
    screen.press("Use this on row t1-0: Relabel as press")
    settled = screen.export("Work in")
    next_week = on_tickets(tickets()[:-1][::-1]).open_work(*settled)
    for each in (screen.open_work(*sent), theirs.open_work(*settled), next_week.open_work(*sent)):
        statuses = [(row["new"], row["status"]) for row in changes(each)]
        assert statuses == [("press", "applied"), ("legal", "overruled")]


def test_a_conflict_that_each_side_settled_its_own_way_is_one_again():
    screens = {name: relabelled(on_tickets(), name, {"t1-0": name}) for name in ("legal", "press")}
    files = [screen.export("Work in") for screen in screens.values()]
    for (name, screen), other in zip(screens.items(), files[::-1], strict=True):
        screen.open_work(*other).go("Review").press("To settle")
        screen.press(f"Use this on row t1-0: Relabel as {name}")
    screen = screens["legal"].open_work(*screens["press"].export("Work in"))
    assert (screen.edits(), screen.has("To settle (1)")) == ([], True)


def test_a_decision_on_a_row_that_has_changed_waits_until_it_is_chosen():
    work = relabelled(on_tickets(), "", {"t1-0": "legal", "t1-1": "legal"}).export("Work in")
    frame = tickets().drop("t1-1")
    frame.loc["t1-0", "text"] = "another text"
    screen = on_tickets(frame).open_work(*work)
    assert "0 new rows, 1 changed, 1 gone; 0 decisions carried over, 2 to settle" in screen.message
    screen.go("Review").press("To settle (2)")
    assert f"Was: {tickets().text['t1-0']}. Now: another text." in screen.text("review")
    assert [row["row"] for row in changes(screen)] == ["t1-0", "t1-1"]
    screen.press("Use this")
    screen.press("Drop the decision")
    labels = screen.dashboard.data.to_frame().team
    assert (labels.index[labels == "legal"].tolist(), screen.has("To settle")) == (["t1-0"], False)


def test_uploading_next_weeks_file_keeps_the_columns_the_work_and_the_rows_on_predict():
    screen = on_messages()
    screen.open_file("may.csv", as_csv(tickets()), label="team")
    screen.choose("Kind of site", "Leave out")
    screen.press("Explain this data")
    screen.go("Review").press("Accept")
    edits = screen.edits()
    screen.go("Predict").upload("Upload a file", "new.csv", as_csv(tickets(count=5, seed=3)))
    screen.press("Predict these rows")
    screen.open_file("june.csv", as_csv(pd.concat([tickets(count=9, seed=2), tickets()])))
    screen.press("Explain this data")
    assert "9 new rows, 0 changed, 0 gone; 1 decision carried over" in screen.message
    assert (screen.edits(), "site" in screen.dashboard.data.featurizer.columns) == (edits, False)
    screen.press("Data", "header")
    screen.press("Change the columns")
    screen.choose("Kind of age", "Leave out")
    screen.press("Explain this data")
    assert column(screen.go("Predict"), "text") == tickets(count=5, seed=3).text.tolist()


def test_dismissed_findings_and_the_thorough_ranking_are_saved_and_combined():
    def choosing(screen, **choices):
        screen.dashboard._session.do(lambda state: state.choosing(**choices))
        return screen

    theirs = choosing(on_messages(), dismissed=("leak a", "leak b"), is_thorough=True)
    work = theirs.export("Work in")
    for screen in (on_messages(), relabelled(on_messages(), "", {7: "spam"})):
        choosing(screen, dismissed=("leak b", "leak c")).open_work(*work)
        choices = screen.dashboard._session.state.choices
        assert (sorted(choices.dismissed), choices.is_thorough) == (
            ["leak a", "leak b", "leak c"],
            True,
        )


def test_a_conflict_comes_back_with_its_row():
    theirs = relabelled(on_tickets(), "reviewer", {"t1-0": "legal"}).export("Work in")
    work = relabelled(on_tickets(), "owner", {"t1-0": "press"}).open_work(*theirs).export("Work in")
    without = on_tickets(tickets().drop("t1-0")).open_work(*work)
    assert [row["status"] for row in changes(without)] == ["to settle: the row is gone"] * 2
    back = on_tickets().open_work(*without.export("Work in"))
    assert [(row["row"], row["status"]) for row in changes(back)] == [
        ("t1-0", "to settle: in conflict")
    ] * 2
