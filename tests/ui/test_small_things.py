"""What the user chose stays chosen, and what changes is seen."""

import json

import numpy as np
import pandas as pd

import nbx_widgets as nbx
from tests.models.families import shared
from tests.ui.screen import Screen, never_retraining, on_messages
from tests.ui.tables import on_tickets, tickets


def third_label(screen):
    e = screen.dashboard.explanation
    return next(own for own in e.labels if own not in (e.favourite, e.contender))


def focus_of(screen):
    return [own["feature"] for own in json.loads(screen.export("Numbers")[1])["focus"]]


def test_the_compared_label_and_the_focus_reach_why_not_the_numbers_and_back():
    screen = on_tickets()
    third, e = third_label(screen), screen.dashboard.explanation
    screen.choose("Compared label", third)
    dropped = focus_of(screen)[0]
    screen.press(
        next(
            n[1]["aria-label"] for _, n in screen.controls("Draw") if dropped in n[1]["aria-label"]
        )
    )
    focus, numbers = focus_of(screen), json.loads(screen.export("Numbers")[1])
    assert dropped not in focus
    assert numbers["compared"] == [e.favourite, third]
    assert numbers["total_gain"] == e.total_gain(e.favourite, third)
    screen.press("What would change it?")
    assert screen.chosen("Wanted label").startswith(third)

    screen.press("Training rows")
    screen.press("Explain row")
    screen.press("‹ Back")
    assert screen.chosen("Compared label").startswith(third)
    assert focus_of(screen) == focus


def test_the_focus_list_is_not_padded_with_absent_words_that_count_for_nothing():
    screen = on_messages(model="multinomial", row=1)
    assert sorted(screen.texts("wrapped", "features")) == ["cash", "win"]


def test_a_forests_waterfall_says_that_it_measures_a_lead():
    screen = Screen(nbx.dashboard(shared("LightGBM").explainer))
    assert "This row" in screen.lines()
    screen = Screen(nbx.dashboard(shared("forest").explainer))
    screen.press("For and against")
    assert "This row's lead" in screen.lines()
    assert "lead in probability" in screen.text("axis-title")


def test_an_mlp_compares_labels():
    screen = Screen(nbx.dashboard(shared("MLP, three labels").explainer))
    screen.press("Compare labels")
    parts = screen.dashboard.explanation.contributions
    gains = [float(own.replace("−", "-")) for own in screen.lines(1).values()]
    assert gains == sorted(parts[parts.abs() > 0.2].round(2), reverse=True) != []


def test_a_row_shows_its_name_and_names_its_exports():
    screen = Screen(nbx.dashboard(demo="proteins"))
    screen.enter("combo", "kdpA")
    assert screen.text("alias") == "kdpA"
    assert screen.export("Report")[0] == "E-coli-proteins-row-b0698-report.html"
    assert "These counts leave out the row on screen." in screen.text("panel")


def test_any_column_can_be_locked_and_locks_are_saved_with_the_work():
    random = np.random.default_rng(0)
    table = (
        pd.DataFrame(random.choice(["u", "v"], (40, 30))).add_prefix("c").assign(y=["a", "b"] * 20)
    )
    screen, again = (Screen(nbx.dashboard(table, label="y")) for _ in range(2))
    screen.press("What would change it?")
    screen.press("All 30 columns")
    screen.press("c29", "locks")
    again.open_work(*screen.export("Work in progress")).press("What would change it?")
    assert again.find("c29", "locks")[1][1]["aria-checked"] == "false"


def test_a_test_set_can_be_removed_and_undo_brings_it_back():
    screen = on_tickets(test=tickets(seed=2))
    screen.press("Data", "header")
    screen.press("Remove the test set")
    assert len(screen.go("Model").texts("score")) == 1
    screen.press("Undo")
    assert len(screen.go("Model").texts("score")) == 2


def test_an_edit_under_the_graph_says_when_it_changes_the_verdict():
    screen = on_messages(row=1)
    screen.press("Most influential")
    screen.relabel(7, "spam")
    assert screen.message == "The prediction changes from ham to spam."


def test_a_slice_by_a_word_does_not_match_the_label():
    table = tickets().assign(team=lambda own: own.team.replace("billing", "card_lost"))
    screen = on_tickets(table).go("Model")
    screen.set("Only some rows", "card")
    assert f" of {table.text.str.contains('card').sum()}." in screen.text("score")


def test_a_row_shows_its_new_values_while_the_model_is_behind():
    screen = never_retraining(nbx.explainer(tickets(), label="team", text="text", model="logistic"))
    screen.press("Change row t1-0")
    screen.press("Edit the row")
    screen.submit(cell_text="quote demo", label="sales")
    assert screen.has("Retrain")
    assert screen.text("words") == "quote demo"
    assert "sales" in screen.text("own-label")
