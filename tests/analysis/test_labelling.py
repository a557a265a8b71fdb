"""Which rows to label, and the accuracy that is expected on the rest."""

import numpy as np
import pandas as pd
import pytest

import nbx_widgets as nbx
from nbx_widgets.analysis.expected import (
    curve_step,
    curve_steps_left,
    expected,
    expected_by_cut_off,
    learning_curve,
)
from nbx_widgets.analysis.labelling import rows_to_label
from nbx_widgets.data.edits.edit import Edit
from nbx_widgets.models.validation import edited
from nbx_widgets.public.explainer import Explainer
from tests.models.families import shared


def tickets(count=400, topics=4, noise=0.0, seed=0):
    """Each has four of its topic's twelve words; with `noise`, some are another topic's."""
    random = np.random.default_rng(seed)
    kinds = np.arange(count) % topics
    sources = np.where(
        random.random((count, 4)) < noise, random.integers(topics, size=(count, 4)), kinds[:, None]
    )
    texts = [" ".join(f"t{topic}w{random.integers(12)}" for topic in row) for row in sources]
    return pd.DataFrame({"text": texts, "team": [f"team {kind}" for kind in kinds]})


def with_labels_on(table, rows, model="naive-bayes", **options):
    partly = table.assign(team=table.team.where(table.index.isin(rows)))
    return nbx.explainer(partly, label="team", model=model, **options).model


def true_accuracy(model, table, rows=None):
    rows = np.flatnonzero(model.data.codes < 0) if rows is None else rows
    predicted = model.label_index[model.scores(model.inputs[rows]).argmax(axis=1)]
    return (predicted == table.team[rows]).mean()


def points(count=600, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(count, 5))).add_prefix("x")
    odds = 4 * table.x0 + random.logistic(size=count)
    return table.assign(team=np.where(odds > 0, "yes", "no"))


@pytest.mark.parametrize("choice", ["naive-bayes", "multinomial", "logistic", "boosting"])
def test_the_list_holds_unlabelled_rows_once_and_repeats_itself(choice):
    one, other = (with_labels_on(tickets(), range(40), choice) for _ in range(2))
    rows = rows_to_label(one.data, one, 30).tolist()
    assert len(set(rows)) == 30
    assert min(rows) >= 40
    assert rows_to_label(other.data, other, 10).tolist() == rows[:10]
    assert sorted(rows_to_label(one.data, one, 1000)) == list(range(40, 400))


def test_without_a_model_the_first_rows_are_one_of_each_kind():
    table = tickets(topics=8)
    data = with_labels_on(table, range(160)).data.without(np.arange(160))
    assert table.team[rows_to_label(data, None, 8)].nunique() == 8


def test_with_a_model_four_in_five_are_near_its_boundary():
    model = with_labels_on(points(), range(100), "logistic")
    rows, pool = rows_to_label(model.data, model, 50), np.arange(100, 600)
    leads = pd.Series(np.ptp(model.scores(model.inputs[pool]), axis=1), pool).rank(pct=True)
    ranks = leads[rows].to_numpy().reshape(10, 5)
    assert ranks[:, :4].max() < 0.35
    assert ranks[:, 4].max() > 0.6


def test_the_boundary_follows_the_threshold():
    plain = with_labels_on(points(), range(100), "logistic")
    strict = plain.with_threshold(0.95)
    usual, moved = (points().x0[rows_to_label(one.data, one, 20)] for one in (plain, strict))
    assert moved.median() > usual.median() + 0.4


def test_repeats_and_empty_rows_come_last():
    table = tickets(80)
    table.loc[40:59, "text"] = ["t0w1 t1w1", "T1W1, t0w1!"] * 10  # the least sure of all
    table.loc[60:64, "text"] = table.text[0]
    table.loc[65, "text"] = ""
    model = with_labels_on(table, range(40))
    rows = rows_to_label(model.data, model, 10)
    assert np.isin(rows, range(40, 60)).sum() == 1
    assert not np.isin(rows, range(60, 66)).any()
    assert rows_to_label(model.data, model, 10, skipped=[40]).min() >= 66


def test_skipped_rows_are_left_out():
    model = with_labels_on(tickets(), range(40))
    rows = rows_to_label(model.data, model, 1000, skipped={3, 50, 51})
    assert sorted(rows) == [row for row in range(40, 400) if row not in (50, 51)]


def test_words_that_no_labelled_row_has_still_tell_rows_apart():
    table = tickets(topics=8)
    model = with_labels_on(table, [row for row in range(80) if row % 8 < 2])
    assert table.team[rows_to_label(model.data, model, 8)].nunique() >= 6


def test_a_large_file_is_sampled_but_none_of_it_is_out_of_reach():
    model = with_labels_on(tickets(6000, noise=0.5), range(5400))
    assert sorted(rows_to_label(model.data, model, 6000)) == list(range(5400, 6000))


def test_a_model_that_lags_behind_the_data_still_helps():
    model = with_labels_on(tickets(), range(40))
    edits = [Edit("change", (40,), "team 0"), Edit("add", label="", cells={"text": "t0w1 t3w2"})]
    rows = rows_to_label(edited(model, edits).data, model, 1000)
    assert sorted(rows) == list(range(41, 401))


def test_rows_without_a_number_are_chosen_too():
    table = points().assign(team=lambda rows: rows.x0.where(rows.index < 50))
    model = nbx.explainer(table, target="team").model
    assert rows_to_label(model.data, model, 10).min() >= 50
    assert expected(model) is None


@pytest.mark.parametrize("count", [0, -1, 2.5, "3", True])
def test_a_bad_count_is_refused(count):
    model = with_labels_on(tickets(), range(40))
    with pytest.raises(nbx.NbxError, match="whole number from 1 up"):
        rows_to_label(model.data, model, count)


def test_with_every_row_labelled_there_is_nothing_to_ask_or_expect():
    model = with_labels_on(tickets(), range(400))
    assert not len(rows_to_label(model.data, model, 5))
    assert expected(model) is learning_curve(model) is None


@pytest.mark.parametrize("labelled", ["at random", "the hard ones", "the easy ones"])
def test_the_range_covers_the_truth_however_the_labelled_rows_were_picked(labelled):
    table = points(3000)
    hardness = -table.x0.abs() + np.random.default_rng(0).normal(0, 0.3, len(table))
    keys = {"at random": table.x4, "the hard ones": -hardness, "the easy ones": hardness}[labelled]
    rows = np.random.default_rng(0).permutation(3000) if labelled == "at random" else keys.argsort()
    model = with_labels_on(table, rows[:300], "logistic")
    estimate, truth = expected(model), true_accuracy(model, table)
    assert (estimate.rows, estimate.share) == (2700, 1)
    assert estimate.low < truth < estimate.high
    if labelled == "at random":
        assert estimate.accuracy == pytest.approx(truth, abs=0.04)
        assert estimate.high - estimate.low < 0.12


def test_rows_of_unknown_confidence_widen_the_range_and_no_cut_off_handles_them():
    table = tickets(600)
    plain = expected(with_labels_on(table, range(200)))
    table.loc[400:, "text"] = [f"unheard{row}" for row in range(200)]
    model = with_labels_on(table, range(200))
    estimate = expected(model)
    assert estimate.unknown_share == pytest.approx(0.5, abs=0.05)
    assert estimate.high - estimate.low > 0.5 > 0.1 > plain.high - plain.low
    assert estimate.accuracy == pytest.approx(true_accuracy(model, table), abs=0.05)
    assert expected(model, 0.5).rows == pytest.approx(200, abs=20)


def test_with_too_few_labels_nothing_is_claimed():
    estimate = expected(with_labels_on(tickets(), range(12)))
    assert (estimate.low, estimate.high, estimate.unknown_share) == (0, 1, 1)


def test_labels_that_are_still_turning_up_lower_the_range():
    table = tickets(2000, topics=40)
    table.loc[:999, ["text", "team"]] = tickets(1000, seed=1).to_numpy()
    model = with_labels_on(table, np.random.default_rng(0).permutation(2000)[:80])
    assert expected(model).low < true_accuracy(model, table) < 0.9


def test_a_cut_off_handles_fewer_rows_and_gets_more_of_them_right():
    model = with_labels_on(points(3000), range(500), "logistic")
    every, sure = expected(model), expected(model, 0.9)
    assert 0.3 < sure.share < 0.8
    assert sure.accuracy > max(every.accuracy, 0.9)
    assert expected(model, 0.9999) is None
    shares, accuracies = expected_by_cut_off(model)
    assert (shares[-1], accuracies[-1]) == pytest.approx((1, every.accuracy))
    assert accuracies[shares.searchsorted(sure.share)] == pytest.approx(sure.accuracy)


def test_the_curve_follows_the_order_in_which_rows_were_labelled():
    table = tickets(1000, noise=0.2)
    order = sorted(range(2, 160), key=lambda row: row % 4 > 1)  # two teams first
    edits = [Edit("change", (row,), table.team[row]) for row in order]
    model = edited(with_labels_on(table, range(2)), edits)
    assert curve_steps_left(model) == 4
    curve_step(model, edits)
    assert curve_steps_left(model) == 3
    curve = learning_curve(model, edits)
    assert curve.labels == (20, 40, 80, 120, 160)
    rest = np.arange(160, 1000)
    truths = [
        true_accuracy(with_labels_on(table, [0, 1, *order][:size]), table, rest)
        for size in curve.labels
    ]
    assert curve.accuracies == pytest.approx(truths, abs=0.07)
    assert curve.accuracies[-1] == expected(model).accuracy
    assert not curve.has_levelled


def test_the_curve_levels_once_more_labels_change_nothing():
    assert learning_curve(with_labels_on(tickets(1000), range(400))).has_levelled


def test_the_curve_begins_where_there_were_two_labels():
    table = tickets(400, topics=2)
    edits = [Edit("change", (row,), table.team[row]) for row in range(2, 60, 2)]
    edits += [Edit("change", (row,), table.team[row]) for row in (1, *range(3, 60, 2))]
    model = edited(with_labels_on(table, [0, 1]), edits)
    assert learning_curve(model, edits).labels == (45, 60)


@pytest.mark.parametrize("name", ["forest", "sampled SVM"])
def test_a_users_own_model_has_both(name):
    case = shared(name)
    y = case.y.where(np.arange(len(case.y)) % 5 > 0)
    fitted = case.refitted(case.X[y.notna()], case.y[y.notna()])
    model = nbx.explainer(fitted, case.X, y).model
    assert sorted(rows_to_label(model.data, model, 1000)) == list(range(0, len(y), 5))
    estimate = expected(model)
    assert (estimate.rows, estimate.unknown_share) == (12, 0)
    assert learning_curve(model).accuracies[-1] == estimate.accuracy


def test_where_only_one_part_of_the_file_was_labelled_the_rest_is_not_vouched_for():
    """The other teams use words that the model knows, so each row by itself has a confidence."""
    table = tickets(1200, topics=6, noise=0.5)
    model = with_labels_on(table, [row for row in range(900) if row % 6 < 2])
    estimate = expected(model)
    assert estimate.low < true_accuracy(model, table) < 0.15
    assert estimate.unknown_share > 0.5
    confidences = Explainer(model).predict(table.text[model.data.codes < 0]).confidence
    assert expected(model, 0.5).share == pytest.approx((confidences >= 0.5).mean())


def test_the_curve_has_not_levelled_while_a_rare_label_is_being_learnt():
    table = points(3000).assign(team=lambda rows: np.where(rows.x0 + rows.x1 > 2.8, "yes", "no"))
    curve = learning_curve(with_labels_on(table, range(200), "logistic"))
    assert curve.accuracies[-1] - curve.accuracies[2] < 0.01
    assert not curve.has_levelled
