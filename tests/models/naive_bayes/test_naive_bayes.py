import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.naive_bayes import BernoulliNB, CategoricalNB

import nbx_widgets as nbx
from tests.refit import assert_agrees, mail, quick, subject, worlds
from tests.views.pictures import names, picture

LABELS = np.repeat(["a", "b", "c", "d"], [30, 18, 9, 3])
ALPHAS = [1, 0.01, 7.5]


def assert_same_chances(explanations, fitted, rows):
    chances = np.array([e.probabilities[fitted.classes_] for e in explanations])
    assert chances == pytest.approx(fitted.predict_proba(rows), abs=1e-9)
    # Small probabilities pass an absolute tolerance whatever they are; their logarithms do not.
    assert np.log(chances) == pytest.approx(fitted.predict_log_proba(rows), abs=1e-9)


@pytest.mark.parametrize("alpha", ALPHAS)
def test_tokens_give_bernoulli_naive_bayes(alpha):
    rows = (np.random.default_rng(0).random((80, 25)) < 0.3).astype(int)
    rows[-1], rows[-2] = 0, 1
    training, queries = rows[:60], rows[60:]
    model = nbx.explainer(nbx.load(sparse.csr_array(training), label=LABELS), smoothing=alpha)
    fitted = BernoulliNB(alpha=alpha).fit(training, LABELS)
    assert_same_chances(map(model.explain, queries), fitted, queries)


@pytest.mark.parametrize("alpha", ALPHAS)
def test_categories_give_categorical_naive_bayes(alpha):
    rows = np.random.default_rng(0).integers([2, 3, 7], size=(80, 3))
    frame = pd.DataFrame(rows, columns=["u", "v", "w"]).map("value {}".format)
    model = nbx.explainer(
        frame[:60].assign(y=LABELS), label="y", categories=["u", "v", "w"], smoothing=alpha
    )
    fitted = CategoricalNB(alpha=alpha).fit(rows[:60], LABELS)
    assert_same_chances(map(model.explain, frame[60:].to_dict("records")), fitted, rows[60:])


def test_lidstones_parts_keep_the_prior_where_the_count_is_zero():
    # "lunch" is in 2 of the 4 ham rows and in none of the 3 spam rows.
    graph = picture(mail(smoothing=0.5).explain("lunch"), ["lunch"], split=True).why
    assert names(graph) == ["ham", "spam"]
    assert graph.lengths[:2] == pytest.approx(np.log2([[5 / 5, 5 / 4], [1 + 2 / 0.5, 1]]))


@quick
@given(worlds())
def test_a_held_out_explanation_equals_a_refit_without_the_row(world):
    model = world.explainer()
    for row_id, row in world.training.items():
        if world.held_out(row_id):
            assert_agrees(model.explain_row(row_id), world.held_out(row_id), row)
        else:
            with pytest.raises(nbx.NbxError, match="cannot be held out"):
                model.explain_row(row_id)


@quick
@given(worlds().filter(lambda w: w.smoothing == "proportional"), st.data())
def test_each_term_follows_from_a_count_of_the_other_rows(world, data):
    explanation, query, rest = subject(data.draw, world, world.explainer())
    terms = explanation.terms
    for label in rest.labels:
        own = [row for row in rest.training.values() if row.label == label]
        for token in rest.tokens:
            alike = sum((token in row.tokens) == (token in query.tokens) for row in own)
            expected = math.log2(len(rest.training) * alike / len(own) + 1)
            assert terms.loc[token, label] == pytest.approx(expected, abs=1e-9)


@quick
@given(worlds(), st.data())
def test_gains_and_the_prior_add_up_to_the_log_odds(world, data):
    explanation, query, rest = subject(data.draw, world, world.explainer())
    a, b = data.draw(st.permutations(world.labels))[:2]
    prior = 0 if world.even_prior else math.log2(rest.size(a) / rest.size(b))
    chances, total = explanation.probabilities, rest.gain(query, a, b)
    assert explanation.gains(a, b).sum() + prior == pytest.approx(total, abs=1e-9)
    assert math.log2(chances[a] / chances[b]) == pytest.approx(total, abs=1e-9)
    assert chances.sum() == pytest.approx(1)
    assert (np.diff(chances) < 1e-9).all()
    assert explanation.favourite == rest.favourite(query) == chances.index[0]


@quick
@given(worlds(), st.data())
def test_the_default_focus_has_the_largest_cumulative_gains(world, data):
    explanation, _, _ = subject(data.draw, world, world.explainer())
    assert_focus_is_strongest(explanation, only_present=world.multinomial)


def test_absent_features_compete_for_the_focus_in_a_large_vocabulary():
    random = np.random.default_rng(0)
    rates = random.beta(0.3, 1.5, (4, 900))[np.unique(LABELS, return_inverse=True)[1]]
    rows = sparse.csr_array(random.random(rates.shape) < rates)
    model = nbx.explainer(nbx.load(rows, label=LABELS))
    empty = model.explain([])
    assert [entry["present"] for entry in empty.to_dict()["focus"]] == [False] * 5
    for explanation in (empty, *map(model.explain_row, model.data.frame.index[::7])):
        assert_focus_is_strongest(explanation)


def assert_focus_is_strongest(explanation, only_present=False):
    terms = explanation.terms.iloc[explanation.present] if only_present else explanation.terms
    cumulative = terms.shape[1] * terms[explanation.favourite] - terms.sum(axis=1)
    assert len(set(explanation.focus)) == min(5, len(terms))
    assert cumulative[explanation.focus].tolist() == pytest.approx(
        cumulative.nlargest(5).tolist(), abs=1e-8
    )


@pytest.mark.parametrize("labels", [["b", "a", "c"], ["c", "b", "a"], [10, 2, 30]])
def test_a_tie_goes_to_the_first_label_in_sorted_order(labels):
    frame = pd.DataFrame({"text": ["aa bb", "cc dd", "ee ff"], "y": labels})
    explanation = nbx.explainer(frame, label="y", text="text").explain("aa cc ee")
    assert explanation.probabilities.index.tolist() == sorted(labels)
    assert [explanation.favourite, explanation.contender] == sorted(labels)[:2]
    assert explanation.to_dict()["tie"]


def test_counting_in_blocks_skips_no_row_and_counts_no_query(monkeypatch):
    monkeypatch.setattr("nbx_widgets.data.dataset._ENTRIES_AT_ONCE", 1)
    held = np.random.default_rng(0).random((101, 3)) < 0.6
    labels = np.array(["a", "b", ""])[np.arange(101) % 3]
    counts = nbx.load(sparse.csr_array(held), label=labels).count()
    assert counts.T.tolist() == [held[labels == label].sum(axis=0).tolist() for label in "ab"]
