"""A rare label, a leak and several labels in a cell: accuracy alone would mislead about each."""

import re
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

import nbx_widgets as nbx
from tests.ui.screen import Screen


def calls(rows=600):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, 2)).round(3), columns=["age", "savings"])
    return table.assign(y=np.where(table.age + 1.3 * random.normal(size=rows) > 2, "yes", "no"))


CALLS = calls()


@cache
def model():
    return nbx.explainer(CALLS, label="y", model="logistic")


@cache
def held_out():
    every = [model().explain_row(row) for row in CALLS.index]
    columns = [(e.probabilities["yes"], e.favourite, e.confidence) for e in every]
    return pd.DataFrame(columns, columns=["chance", "predicted", "confidence"]).assign(y=CALLS.y)


def test_the_ranking_stands_beside_accuracy_and_a_threshold_is_suggested():
    screen, rows = Screen(nbx.dashboard(model())).go("Model").wait(), held_out()
    has, said = rows.y == "yes", rows.predicted == "yes"
    assert f"Ranking (AUC) {roc_auc_score(has, rows.chance):.2f}." in screen.text("score")
    assert f"finds {(has & said).sum()} of the {has.sum()} “yes”" in screen.text("score")
    suggested = int(re.search(r"Try a threshold of (\d+)%", screen.text("score"))[1])
    scores = [f1_score(has, rows.chance >= at / 100) for at in range(1, 100)]
    assert scores[suggested - 1] == max(scores)
    screen.press("Try a threshold")
    screen.press("Use this threshold")
    assert screen.dashboard.explainer.to_estimator().threshold == suggested / 100


def test_the_cut_off_stands_beside_the_trivial_answer_and_the_positives_that_it_misses():
    screen, rows = Screen(nbx.dashboard(model())).go("Model").wait(), held_out()
    handled = rows[rows.confidence >= 0.7]
    missed = handled[(handled.y == "yes") & (handled.predicted == "no")]
    text = screen.text("trust")
    assert f"Always answering “no” gets {(handled.y == 'no').mean():.0%} of those." in text
    assert f"{len(missed)} of the {(rows.y == 'yes').sum()} “yes” rows are missed" in text


@pytest.mark.parametrize("thorough", [False, True])
def test_a_label_that_the_model_cannot_tell_is_only_doubted_by_a_thorough_search(thorough):
    with pytest.warns(UserWarning, match="cannot tell “yes” well enough to doubt it"):
        suspects = model().suspects(thorough=thorough)
    missed = held_out().query("y == 'yes' and chance < 0.2").index
    assert len(missed) > 10
    assert (suspects.score[missed] == 0).all() != thorough


def test_on_review_it_says_so_and_offers_no_accept_for_such_rows():
    screen = Screen(nbx.dashboard(model())).go("Review").wait()
    assert "cannot tell “yes”" in screen.text("caution")
    screen.set("Search or filter", "y = yes")
    assert "the model cannot tell" in screen.text("open")
    assert not screen.has("Accept")


def test_ignoring_a_leak_gives_a_lower_and_truer_score():
    table = calls(200).assign(paid=lambda own: own.y.map({"yes": "paid", "no": "open"}))
    screen = Screen(nbx.dashboard(table, label="y", model="naive-bayes"))
    screen.press("Ignore")
    text = screen.go("Review").text("effect")
    assert "lower and truer" in text
    assert "broken" not in text


def test_several_labels_in_a_cell_are_named_and_rows_that_share_a_tag_are_not_doubted():
    tags = ["atm", "fees", "card", "loan"]
    alone = [(f"{tag} n{at}", tag) for tag in tags for at in range(20)]
    pairs = [(f"{a} {b} m{at}", f"{a};{b}") for a, b in pairwise(tags) for at in range(2)]
    table = pd.DataFrame([*alone, *pairs, ("loan please", "atm")], columns=["text", "y"])
    own = nbx.explainer(table, label="y", text="text", model="logistic")
    assert "several labels in 'y'" in own.data.notes[0]
    assert "several labels" in Screen(nbx.dashboard(own)).go("Model").text("caution")
    with pytest.warns(UserWarning, match="Keep one label a row"):
        suspects = own.suspects()
    assert suspects.index[suspects.score > 0].tolist() == [len(table) - 1]
